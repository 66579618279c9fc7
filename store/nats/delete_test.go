package nats

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/store"
)

const marker = "s3cr3t-marker"

// secret is too large for one message if size is large.
func secret(size int) store.Record { return record(strings.Repeat(marker, 1+size/len(marker))) }

// held returns the subjects of all that the servers can still give out, but for the health
// probe, and whether any of it has the marker.
func held(t *testing.T, s *Store) (subjects []string, found bool) {
	for _, stream := range []jetstream.Stream{s.stream, s.objectStream} {
		for seq := uint64(1); ; {
			m, err := stream.GetMsg(t.Context(), seq, jetstream.WithGetMsgSubject(">"))
			if errors.Is(err, jetstream.ErrMsgNotFound) {
				break
			}
			ok(t, err)
			if m.Subject != s.name+".health" {
				subjects = append(subjects, m.Subject)
			}
			seq, found = m.Sequence+1, found || bytes.Contains(m.Data, []byte(marker))
		}
	}
	return subjects, found
}

// onlyNames reports whether the servers hold nothing but the two messages of each deleted document.
func onlyNames(t *testing.T, s *Store, names ...string) bool {
	var want []string
	for _, name := range names {
		d, _ := s.document(s.life, name)
		want = append(want, d.subject(baseKind), d.subject(deletedKind))
	}
	got, _ := held(t, s)
	return slices.Equal(got, want)
}

// withSecret gives the document "d" the marker in each kind of message and object.
func withSecret(t *testing.T, url string) (document, store.Log) {
	s := open(t, url, Options{Stream: rand.Text()})
	log := openLog(t, s)
	for range 2 {
		ok(t, log.Append(t.Context(), secret(large)))
		checkpoint(t, log, secret(large).Data)
		ok(t, log.Append(t.Context(), secret(0)))
	}
	if _, found := held(t, s); !found {
		t.Fatal("the search finds nothing")
	}
	d, _ := s.document(s.life, "d")
	return d, log
}

func checkpoint(t *testing.T, log store.Log, state []byte) {
	head, err := log.Head(t.Context())
	ok(t, errors.Join(err, log.Checkpoint(t.Context(), head, state)))
}

// abandonUpload leaves a chunk with no description, as a host does that dies.
func abandonUpload(t *testing.T, d document) {
	_, err := d.s.js.Publish(t.Context(), d.s.chunkSubject(d.chunksID(rand.Text())), []byte(marker))
	ok(t, err)
}

func TestErasure(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, 1, natstest.Options{Server: "max_payload: 4096"}).URL(0)
	deleted := func(t *testing.T, d document) {
		t.Helper()
		if _, err := d.s.Open(t.Context(), "d"); !errors.Is(err, errcode.DocumentDeleted) || !onlyNames(t, d.s, "d") {
			subjects, _ := held(t, d.s)
			t.Errorf("got %v, and the servers hold %q", err, subjects)
		}
	}
	for name, test := range map[string]func(*testing.T, document, store.Log){
		"a deletion leaves the name alone": func(t *testing.T, d document, log store.Log) {
			d.s.writeMarks()
			ok(t, errors.Join(log.Append(t.Context(), secret(0)), log.Close())) // so that another end mark is due
			abandonUpload(t, d)
			ok(t, d.s.Delete(t.Context(), "d", nil))
			d.s.writeMarks()
			if !onlyNames(t, d.s, "d") {
				t.Error(held(t, d.s))
			}
		},
		"an interrupted deletion is finished": func(t *testing.T, d document, log store.Log) {
			m := nats.NewMsg(d.subject(baseKind))
			m.Header.Set(posHeader, endsAll)
			ok(t, log.Close())
			_, err := d.publish(t.Context(), m, rand.Text(), nil)
			ok(t, err)
			deleted(t, d)
		},
		"what arrives late is swept": func(t *testing.T, d document, log store.Log) {
			ok(t, errors.Join(log.Close(), d.s.Delete(t.Context(), "d", nil)))
			abandonUpload(t, d)
			deleted(t, d)
			d.markEnd(&trail{tips: []link{{seq: 1}}})
			d.s.writeMarks()
			deleted(t, d)
		},
		"another host takes back its writes": func(t *testing.T, d document, log store.Log) {
			other := open(t, url, Options{Stream: d.s.name})
			var writers sync.WaitGroup
			for _, size := range []int{0, 50 * large} {
				writers.Go(func() {
					for log.Append(t.Context(), secret(size)) == nil {
						continue
					}
				})
			}
			err := other.Delete(t.Context(), "d", nil)
			writers.Wait()
			ok(t, err)
			hosttest.Eventually(t, "only the name is left", func() bool { return onlyNames(t, other, "d") })
		},
		"a purge leaves the last checkpoint and its tail": func(t *testing.T, d document, log store.Log) {
			checkpoint(t, log, []byte("collected"))
			ok(t, errors.Join(log.Append(t.Context(), record("tail")), d.s.Purge(t.Context(), "d")))
			_, found := held(t, d.s)
			if got, err := load(t, d.s, "d"); found || got != "collected|tail" || err != nil {
				t.Errorf("got %.40q and %v, and the marker: %v", got, err, found)
			}
		},
		"an abandoned upload goes once it is old": func(t *testing.T, d document, log store.Log) {
			abandonUpload(t, d)
			checkpoint(t, log, []byte("collected"))
			ok(t, d.s.Purge(t.Context(), "d"))
			_, young := held(t, d.s)
			ok(t, d.removeOrphans(t.Context(), 0))
			_, old := held(t, d.s)
			if got, err := load(t, d.s, "d"); !young || old || got != "collected" || err != nil {
				t.Errorf("got %.40q and %v; the upload is there while young: %v, and when old: %v", got, err, young, old)
			}
		},
		"an upload that times out is removed": func(t *testing.T, d document, _ store.Log) {
			chunks := func() map[string]uint64 {
				counts, err := d.s.count(t.Context(), d.s.objectStream, d.s.chunkSubject(d.chunksID("*")))
				ok(t, err)
				return counts
			}
			before := chunks()
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			_, err := d.s.conn.Subscribe(d.s.chunkSubject(d.chunksID("*")), func(*nats.Msg) { giveUp() })
			ok(t, err)
			if _, err := d.putObject(ctx, secret(8<<20).Data); !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v", err)
			}
			if after := chunks(); !maps.Equal(before, after) {
				t.Errorf("the chunks were %v, and are %v", before, after)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, log := withSecret(t, url)
			test(t, d, log)
		})
	}
}

func TestErasureReachesWhatTheFirstReleaseWrote(t *testing.T) {
	t.Parallel()
	s, names := released(t), []string{"drawing.svg", "notes/é.xml"}
	ok(t, errors.Join(s.Delete(t.Context(), names[0], nil), s.Purge(t.Context(), names[1])))
	if got, err := load(t, s, names[1]); got != "state|tail" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
	ok(t, s.Delete(t.Context(), names[1], nil))
	if !onlyNames(t, s, names...) {
		t.Error(held(t, s))
	}
}
