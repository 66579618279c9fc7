package nats

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/storetest"
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, url string, o Options) *Store {
	t.Helper()
	s, err := Open(t.Context(), url, o)
	ok(t, err)
	t.Cleanup(func() { ok(t, s.Close()) })
	return s
}

func openLog(t testing.TB, s *Store) store.Log {
	t.Helper()
	if err := s.Create(t.Context(), "d", store.Batch{}); !errors.Is(err, errcode.DocumentExists) {
		ok(t, err)
	}
	log, err := s.Open(t.Context(), "d")
	ok(t, err)
	return log
}

// awaitMarks returns once the end mark of the document "d" names its last message.
func awaitMarks(t *testing.T, s *Store) {
	t.Helper()
	d, _ := s.document(s.life, "d")
	last, err := d.last(t.Context(), "*")
	ok(t, err)
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		links, _, err := d.endMark(t.Context())
		ok(t, err)
		if slices.ContainsFunc(links, func(l link) bool { return l.seq == last.Sequence }) {
			return
		}
	}
	t.Fatal("no end mark names the last message")
}

func record(text string) store.Record { return store.Record{Data: []byte(text)} }

// rest returns the records from where log stands to its end, joined.
func rest(t *testing.T, log store.Log) (text string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	all, err := store.Load(ctx, log)
	ok(t, err)
	for _, r := range all.Records {
		text += string(r.Data)
	}
	return text
}

func contract(t *testing.T, c *natstest.Cluster) {
	storetest.Run(t, func(t *testing.T) func() (store.Store, error) {
		o := Options{Stream: rand.Text()}
		return func() (store.Store, error) { return Open(t.Context(), c.URL(0), o) }
	})
}

func TestContract(t *testing.T) {
	t.Parallel()
	contract(t, natstest.Start(t, 1, natstest.Options{Server: "max_payload: 64KB"}))
}

func TestClusterContract(t *testing.T) {
	t.Parallel()
	contract(t, natstest.Start(t, 3, natstest.Options{}))
}

func TestClusterLosesItsLeader(t *testing.T) {
	t.Parallel()
	const appends = 60
	c := natstest.Start(t, 3, natstest.Options{})
	var logs []store.Log
	for i := range 3 {
		s := open(t, c.URL(i), Options{})
		if n := s.stream.CachedInfo().Config.Replicas; n != 3 {
			t.Fatalf("the stream has %d replicas", n)
		}
		logs = append(logs, openLog(t, s))
	}
	var wg sync.WaitGroup
	midway := make(chan struct{})
	for w, log := range logs {
		wg.Go(func() {
			for i := range appends {
				if w == 0 && i == appends/3 {
					close(midway)
				}
				if err := log.Append(t.Context(), record(fmt.Sprintf("<%d.%d>", w, i))); err != nil {
					t.Error(err)
				}
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	<-midway
	c.Kill(c.Leader(defaultStream))
	wg.Wait()

	text := rest(t, logs[0])
	for w, log := range logs {
		for i := range appends {
			if n := strings.Count(text, fmt.Sprintf("<%d.%d>", w, i)); n != 1 {
				t.Errorf("append %d of host %d is in the log %d times", i, w, n)
			}
		}
		if w > 0 && rest(t, log) != text {
			t.Errorf("host %d has read another log than host 0", w)
		}
	}
}

func TestClusterWithoutMajorityAcknowledgesNothing(t *testing.T) {
	t.Parallel()
	c := natstest.Start(t, 3, natstest.Options{})
	open(t, c.URL(0), Options{})
	leader := c.Leader(defaultStream)
	s := open(t, c.URL(leader), Options{})
	log := openLog(t, s)
	c.Kill((leader + 1) % 3)
	c.Kill((leader + 2) % 3)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if log.Append(ctx, record("x")) == nil {
		t.Error("one server of three acknowledged an append")
	}
	if err := s.Health(t.Context()); !errors.Is(err, errcode.StoreFailed) {
		t.Errorf("health is %v", err)
	}
}

func TestOutageAndRecovery(t *testing.T) {
	t.Parallel()
	c := natstest.Start(t, 1, natstest.Options{})
	s := open(t, c.URL(0), Options{})
	log := openLog(t, s)
	ok(t, log.Append(t.Context(), record("a")))
	c.Kill(0)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if log.Append(ctx, record("lost")) == nil {
		t.Error("an append was acknowledged without NATS")
	}
	if err := s.Health(t.Context()); !errors.Is(err, errcode.StoreFailed) {
		t.Errorf("health is %v", err)
	}
	c.Restart(0)
	ok(t, log.Append(t.Context(), record("b")))
	ok(t, s.Health(t.Context()))
	if got := rest(t, log); got != "ab" {
		t.Errorf("the log holds %q", got)
	}
}

func TestPublishingAgainIsHarmless(t *testing.T) {
	t.Parallel()
	l := openLog(t, open(t, natstest.Start(t, 1, natstest.Options{}).URL(0), Options{})).(*log)
	for range 2 {
		m := nats.NewMsg(l.subject(recordsKind))
		m.Data = []byte("\x01x")
		_, err := l.publish(t.Context(), m, "the same ID", nil)
		ok(t, err)
	}
	if got := rest(t, l); got != "x" {
		t.Errorf("the log holds %q", got)
	}
}

func TestCompactionFreesMessagesAndObjects(t *testing.T) {
	t.Parallel()
	s := open(t, natstest.Start(t, 1, natstest.Options{Server: "max_payload: 4096"}).URL(0), Options{})
	log := openLog(t, s)
	for range 6 {
		ok(t, log.Append(t.Context(), record(strings.Repeat("x", 5000))))
		log.Broadcast([]byte("cursor"))
		all, err := store.Load(t.Context(), log)
		ok(t, err)
		ok(t, log.Checkpoint(t.Context(), all.Pos, []byte("state")))
	}
	awaitMarks(t, s)
	// What is left is two bases and the large append between them: three
	// objects, in four chunks, and the end mark.
	for stream, want := range map[jetstream.Stream]uint64{s.stream: 3, s.objectStream: 3 + 4 + 1} {
		info, err := stream.Info(t.Context())
		ok(t, err)
		if info.State.Msgs != want {
			t.Errorf("%s holds %d messages, want %d", info.Config.Name, info.State.Msgs, want)
		}
	}
}

func TestFollowsOnlyOpenDocuments(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, 1, natstest.Options{}).URL(0)
	busy, idle := open(t, url, Options{}), open(t, url, Options{})
	ok(t, idle.Create(t.Context(), "other", store.Batch{}))
	other, err := idle.Open(t.Context(), "other")
	ok(t, err)
	log := openLog(t, busy)
	for range 10 {
		ok(t, log.Append(t.Context(), record(strings.Repeat("x", 100_000))))
	}
	ok(t, other.Append(t.Context(), record("y")))
	if got, n := rest(t, other), idle.conn.Stats().InBytes; got != "y" || n > 100_000 {
		t.Errorf("a host read %.20q and received %d bytes", got, n)
	}
}

func TestFullStreamRefusesAppends(t *testing.T) {
	t.Parallel()
	s := open(t, natstest.Start(t, 1, natstest.Options{}).URL(0), Options{})
	log := openLog(t, s)
	ok(t, log.Append(t.Context(), record("kept")))
	config := s.stream.CachedInfo().Config
	config.MaxBytes = 4096
	_, err := s.js.UpdateStream(t.Context(), config)
	ok(t, err)
	if err := log.Append(t.Context(), record(strings.Repeat("x", 4000))); !errors.Is(err, errcode.StoreFailed) {
		t.Errorf("got %v", err)
	}
	if got := rest(t, log); got != "kept" {
		t.Errorf("the log holds %.20q", got)
	}
}

func TestOpenRefusesUnsafeStreams(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, 1, natstest.Options{}).URL(0)
	for text, change := range map[string]func(*jetstream.StreamConfig){
		`has format "3"`:       func(c *jetstream.StreamConfig) { c.Metadata = map[string]string{formatKey: "3"} },
		"not an xtxp store":    func(c *jetstream.StreamConfig) { c.Metadata = nil },
		"could lose documents": func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour },
		"duplicate window":     func(c *jetstream.StreamConfig) { c.Duplicates = time.Second },
		"direct gets":          func(c *jetstream.StreamConfig) { c.AllowDirect = true },
	} {
		o := Options{Stream: rand.Text()}
		s := open(t, url, o)
		config := s.stream.CachedInfo().Config
		change(&config)
		_, err := s.js.UpdateStream(t.Context(), config)
		ok(t, err)
		if _, err := Open(t.Context(), url, o); !errors.Is(err, errcode.StoreFormat) || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}

func TestOpenKeepsPasswordsOutOfErrors(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, 1, natstest.Options{Server: "authorization {user: host, password: right}"}).URL(0)
	open(t, strings.Replace(url, "//", "//host:right@", 1), Options{})
	for _, user := range []string{"host:secret@", "host:secret%zz@"} {
		_, err := Open(t.Context(), strings.Replace(url, "//", "//"+user, 1), Options{})
		if !errors.Is(err, errcode.StoreFailed) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v", err)
		}
	}
}
