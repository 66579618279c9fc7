package nats

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/store"
)

// A logbook keeps what a store logs.
type logbook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logbook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logbook) options() Options { return Options{Logger: slog.New(slog.NewTextHandler(l, nil))} }

func (l *logbook) await(t *testing.T, part string) {
	t.Helper()
	text := ""
	for start := time.Now(); !strings.Contains(text, part); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("%q was never logged:\n%s", part, text)
		}
		l.mu.Lock()
		text = l.text.String()
		l.mu.Unlock()
	}
}

func TestAPasswordThatIsRefusedForAWhile(t *testing.T) {
	t.Parallel()
	options := &server.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoLog: true, NoSigs: true, Username: "host", Password: "right"}
	running, err := server.NewServer(options.Clone())
	ok(t, err)
	running.Start()
	t.Cleanup(running.Shutdown)
	if !running.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	var logged logbook
	s := open(t, "nats://host:right@"+running.Addr().(*net.TCPAddr).String(), logged.options())
	log := openLog(t, s)

	changed := options.Clone()
	changed.Password = "other"
	ok(t, running.ReloadOptions(changed))
	logged.await(t, "uthorization")
	time.Sleep(2 * time.Second) // for several attempts to reconnect
	ok(t, running.ReloadOptions(options.Clone()))
	ok(t, log.Append(t.Context(), record("back")))
	if got := rest(t, log); got != "back" {
		t.Errorf("the log holds %q", got)
	}
}

func TestAFullStoreLeaksNothingAndServesReaders(t *testing.T) {
	t.Parallel()
	for size, name := range map[int]string{1: "a lone server", 3: "a cluster"} {
		t.Run(name, func(t *testing.T) {
			var logged logbook
			s := open(t, natstest.Start(t, size, natstest.Options{Server: "max_payload: 4096"}).URL(0), logged.options())
			log := openLog(t, s)
			ok(t, log.Append(t.Context(), record("kept")))
			all, err := store.Load(t.Context(), log)
			ok(t, err)
			awaitMarks(t, s)
			state := func(stream jetstream.Stream) jetstream.StreamState {
				info, err := stream.Info(t.Context())
				ok(t, err)
				return info.State
			}
			limit := func(stream jetstream.Stream, bytes int64) {
				config := stream.CachedInfo().Config
				config.MaxBytes = bytes
				_, err := s.js.UpdateStream(t.Context(), config)
				ok(t, err)
			}
			objects, big := state(s.objectStream), make([]byte, 20_000)
			for stream, room := range map[jetstream.Stream]int64{s.stream: 1, s.objectStream: 10_000} {
				limit(stream, int64(state(stream).Bytes)+room)
				for _, err := range []error{
					log.Append(t.Context(), store.Record{Data: big}),
					log.Checkpoint(t.Context(), all.Pos, big),
					s.Create(t.Context(), "new", store.Batch{Checkpoint: big}),
				} {
					if !errors.Is(err, errcode.StoreFailed) {
						t.Errorf("a write gave %v", err)
					}
				}
				if now := state(s.objectStream).Msgs; now != objects.Msgs {
					t.Errorf("the object store went from %d messages to %d", objects.Msgs, now)
				}
				s.healthyAt = time.Time{}
				got, err := load(t, s, "d")
				if err := errors.Join(err, s.Health(t.Context())); err != nil || got != "|kept" {
					t.Errorf("a reader got %q and %v", got, err)
				}
				limit(stream, -1)
			}
			logged.await(t, "stream is full")
			ok(t, log.Append(t.Context(), store.Record{Data: big}))
		})
	}
}

func TestOpenRefusesAsyncPersistence(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, 1, natstest.Options{}).URL(0)
	s := open(t, url, Options{})
	for _, stream := range []jetstream.Stream{s.objectStream, s.stream} {
		config := stream.CachedInfo().Config
		config.PersistMode = jetstream.AsyncPersistMode // which only a new stream can be given
		ok(t, s.js.DeleteStream(t.Context(), config.Name))
		_, err := s.js.CreateStream(t.Context(), config)
		ok(t, err)
		if _, err := Open(t.Context(), url, Options{}); !errors.Is(err, errcode.StoreFormat) || !strings.Contains(err.Error(), "stream "+config.Name+" could lose ack") {
			t.Errorf("%s: got %v", config.Name, err)
		}
	}
}

func TestOldServersAreRefused(t *testing.T) {
	for version, refused := range map[string]bool{"2.9.25": true, "1.40.0": true, "2.10.0": false, "2.15.3-RC.1": false, "3.0.0": false} {
		if err := checkServer(version); errors.Is(err, errcode.StoreFailed) != refused {
			t.Errorf("%s: %v", version, err)
		}
	}
}

func TestAFollowerReportsItsFailures(t *testing.T) {
	t.Parallel()
	var logged logbook
	s := open(t, natstest.Start(t, 1, natstest.Options{}).URL(0), logged.options())
	log := openLog(t, s)
	ok(t, log.Append(t.Context(), record("a")))
	rest(t, log)
	ok(t, s.js.DeleteStream(t.Context(), s.name))
	logged.await(t, "cannot follow a document's log")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := log.Next(ctx); !errors.Is(err, errcode.StoreFailed) || !errors.Is(err, jetstream.ErrStreamNotFound) {
		t.Errorf("got %v", err)
	}
}
