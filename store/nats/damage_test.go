package nats

import (
	"archive/zip"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/store"
)

var trials = flag.Int("trials", 16, "how many bits to flip in a server's files")

// serveFolder runs a server on the files in dir, until stop or the end of the test.
func serveFolder(t *testing.T, dir string) (s *Store, stop func()) {
	t.Helper()
	running, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: dir, NoLog: true, NoSigs: true})
	ok(t, err)
	running.Start()
	t.Cleanup(running.Shutdown)
	if !running.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	s = open(t, running.ClientURL(), Options{Logger: slog.New(slog.DiscardHandler)})
	return s, func() {
		ok(t, s.Close())
		running.Shutdown()
		running.WaitForShutdown()
	}
}

// load returns as much of a document as can be read, as "checkpoint|record|record".
func load(t *testing.T, s *Store, name string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	log, err := s.Open(ctx, name)
	if err != nil {
		return "", err
	}
	defer log.Close()
	all, err := store.Load(ctx, log)
	text := string(all.Checkpoint)
	for _, r := range all.Records {
		text += "|" + string(r.Data)
	}
	return text, err
}

// released serves a folder that was written through the first release. It must never be written again.
func released(t *testing.T) *Store {
	fixture, err := zip.OpenReader("testdata/unsealed.zip")
	ok(t, err)
	defer fixture.Close()
	dir := t.TempDir()
	ok(t, os.CopyFS(dir, fixture))
	s, _ := serveFolder(t, dir)
	return s
}

func TestAStoreWithoutChecksumsOpens(t *testing.T) {
	t.Parallel()
	s := released(t)
	info, err := s.stream.Info(t.Context())
	ok(t, err)
	if got := info.Config.Metadata[formatKey]; got != format {
		t.Errorf("the stream has format %q", got)
	}
	for name, want := range map[string]string{"drawing.svg": "genesis|one|two|three|" + strings.Repeat("x", 1<<20), "notes/é.xml": "state|tail"} {
		log, err := s.Open(t.Context(), name)
		ok(t, err)
		all, err := store.Load(t.Context(), log)
		ok(t, errors.Join(err, log.Append(t.Context(), record("new"))))
		if got, err := load(t, s, name); got != want+"|new" || err != nil {
			t.Errorf("%s holds %.60q, with %v", name, got, err)
		}
		ok(t, s.stream.DeleteMsg(t.Context(), all.Pos))
		if _, err := load(t, s, name); !errors.Is(err, errcode.StoreFormat) {
			t.Errorf("%s lost the message that a new one names, and gave %v", name, err)
		}
	}
}

// A site is a store whose document "d" holds the appends a, b, a large one, and c.
type site struct {
	*testing.T
	document
	seqs []uint64 // of its base and its appends
}

const large = 5000

func newSite(t *testing.T, url string) site {
	s := open(t, url, Options{Stream: rand.Text()})
	ok(t, s.Create(t.Context(), "neighbour", store.Batch{Records: []store.Record{record("whole")}}))
	at, log := site{T: t}, openLog(t, s)
	at.document, _ = s.document(s.life, "d")
	for _, text := range []string{"", "a", "b", strings.Repeat("x", large), "c"} {
		if text != "" {
			ok(t, log.Append(t.Context(), record(text)))
		}
		all, err := store.Load(t.Context(), log)
		ok(t, err)
		at.seqs = append(at.seqs, all.Pos)
	}
	awaitMarks(t, s)
	ok(t, log.Close())
	return at
}

func (at site) get(i int) *jetstream.RawStreamMsg {
	m, err := at.s.stream.GetMsg(at.Context(), at.seqs[i])
	ok(at, err)
	return m
}

func (at site) lose(i int) { ok(at, at.s.stream.DeleteMsg(at.Context(), at.seqs[i])) }

func (at site) loseChunks(i int, keep uint64) {
	info, err := at.s.objects.GetInfo(at.Context(), at.get(i).Header.Get(objectHeader))
	ok(at, err)
	ok(at, at.s.objectStream.Purge(at.Context(), jetstream.WithPurgeSubject("$O."+at.s.name+".C."+info.NUID), jetstream.WithPurgeKeep(keep)))
}

func TestLossesShow(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, 1, natstest.Options{Server: "max_payload: 4096"}).URL(0)
	big := "|a|b|" + strings.Repeat("x", large)
	for name, c := range map[string]struct {
		damage func(site)
		left   string
	}{
		"an append":       {func(at site) { at.lose(2) }, "|a"},
		"the last append": {func(at site) { at.lose(4) }, big},
		"the base":        {func(at site) { at.lose(0) }, ""},
		"every message": {func(at site) {
			ok(at, at.s.stream.Purge(at.Context(), jetstream.WithPurgeSubject(at.subject("*"))))
		}, ""},
		"a chunk":   {func(at site) { at.loseChunks(3, 1) }, "|a|b"},
		"an object": {func(at site) { ok(at, at.removeObject(at.Context(), at.get(3).Header.Get(objectHeader))) }, "|a|b"},
		"another object": {func(at site) {
			_, err := at.s.objects.PutBytes(at.Context(), at.get(3).Header.Get(objectHeader), []byte("\x01y"))
			ok(at, err)
		}, "|a|b"},
		"a changed message": {func(at site) {
			header := nats.Header{sumHeader: {at.get(1).Header.Get(sumHeader)}}
			_, err := at.s.js.PublishMsg(at.Context(), &nats.Msg{Subject: at.subject(recordsKind), Header: header, Data: []byte("\x01y")})
			ok(at, err)
		}, big + "|c"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			at := newSite(t, url)
			c.damage(at)
			if got, err := load(t, at.s, "d"); got != c.left || !errors.Is(err, errcode.StoreFormat) || !strings.Contains(err.Error(), `"d"`) {
				t.Errorf("got %.20q and %v", got, err)
			}
			if err := at.s.Create(t.Context(), "d", store.Batch{}); !errors.Is(err, errcode.DocumentExists) {
				t.Errorf("creating it again gave %v", err)
			}
			names, err := at.s.List(t.Context())
			got, loadErr := load(t, at.s, "neighbour")
			if err := errors.Join(err, loadErr); err != nil || got != "|whole" || !slices.Equal(names, []string{"d", "neighbour"}) {
				t.Errorf("the store has %q, and the neighbour %q, with %v", names, got, err)
			}
		})
	}
}

// The second host's append does not name the lost one, and was decided after it.
func TestNothingAfterAGapIsDelivered(t *testing.T) {
	t.Parallel()
	s := open(t, natstest.Start(t, 1, natstest.Options{}).URL(0), Options{})
	first := openLog(t, s).(*log)
	ok(t, first.Append(t.Context(), record("revocation")))
	lost, err := first.Head(t.Context())
	ok(t, err)
	_, err = first.publish(t.Context(), &nats.Msg{Subject: first.subject(recordsKind), Header: nats.Header{}, Data: []byte("\x04edit")}, rand.Text(), nil)
	ok(t, errors.Join(err, first.Append(t.Context(), record("later")), s.stream.DeleteMsg(t.Context(), lost)))
	if got, err := load(t, s, "d"); got != "" || !errors.Is(err, errcode.StoreFormat) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestADamagedCheckpointLeavesTheOneBefore(t *testing.T) {
	t.Parallel()
	s := open(t, natstest.Start(t, 1, natstest.Options{}).URL(0), Options{})
	l := openLog(t, s).(*log)
	for _, state := range []string{"first", "second", "third"} {
		ok(t, l.Append(t.Context(), record("edit")))
		all, err := store.Load(t.Context(), l)
		ok(t, errors.Join(err, l.Checkpoint(t.Context(), all.Pos, []byte(state))))
	}
	latest, err := l.latestBase(t.Context())
	ok(t, errors.Join(err, l.removeObject(t.Context(), latest.object.name)))
	if got, err := load(t, s, "d"); got != "second" || !errors.Is(err, errcode.StoreFormat) {
		t.Errorf("got %q and %v", got, err)
	}
}

// flipInMessage spares a message's length and sequence, its first 12 bytes. The server
// fills a gap in sequences before it checks anything, and can run out of memory.
func flipInMessage(r *mathrand.Rand, block []byte) {
	var messages [][]byte
	for len(block) > 0 {
		size := binary.LittleEndian.Uint32(block) &^ (1 << 31)
		messages, block = append(messages, block[12:size]), block[size:]
	}
	m := messages[r.IntN(len(messages))]
	m[r.IntN(len(m))] ^= 1 << r.IntN(8)
}

func TestAFlippedBitInTheServersFilesIsNeverSilent(t *testing.T) {
	t.Parallel()
	sound, want := t.TempDir(), map[string]string{}
	s, stop := serveFolder(t, sound)
	for i := range 12 {
		name := fmt.Sprint("document ", i%2)
		if i < 2 {
			ok(t, s.Create(t.Context(), name, store.Batch{Checkpoint: []byte(name)}))
			want[name] = name
		}
		log, err := s.Open(t.Context(), name)
		ok(t, err)
		_, err = store.Load(t.Context(), log)
		ok(t, errors.Join(err, log.Append(t.Context(), record(fmt.Sprint("edit ", i))), log.Close()))
		want[name] += fmt.Sprint("|edit ", i)
	}
	stop()
	refusals := 0
	for seed := range uint64(*trials) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			dir, r := t.TempDir(), mathrand.New(mathrand.NewPCG(seed, 0))
			ok(t, os.CopyFS(dir, os.DirFS(sound)))
			messages := filepath.Join(dir, "jetstream", "$G", "streams", []string{"XTXP", "XTXP", "OBJ_XTXP"}[r.IntN(3)], "msgs")
			block, err := os.ReadFile(filepath.Join(messages, "1.blk"))
			ok(t, err)
			flipInMessage(r, block)
			ok(t, os.WriteFile(filepath.Join(messages, "1.blk"), block, 0o600))
			if r.IntN(2) == 0 { // as after a crash, when the server reads every block
				ok(t, os.Remove(filepath.Join(messages, "index.db")))
			}
			s, _ := serveFolder(t, dir)
			for name, want := range want {
				got, err := load(t, s, name)
				if errors.Is(err, errcode.StoreFormat) && strings.HasPrefix(want, got) {
					refusals++
				} else if err != nil || got != want {
					t.Errorf("%s holds %q, with %v", name, got, err)
				}
			}
		})
	}
	t.Logf("%d refusals", refusals)
	if refusals == 0 {
		t.Error("no flip hit a message")
	}
}

func FuzzParseLinks(f *testing.F) {
	f.Add(formatLinks([]link{{1, 2}, {1 << 63, 0}}))
	f.Fuzz(func(t *testing.T, text string) {
		links, _ := parseLinks(text)
		if again, ok := parseLinks(formatLinks(links)); !ok || !slices.Equal(again, links) {
			t.Fatalf("%v became %v", links, again)
		}
	})
}
