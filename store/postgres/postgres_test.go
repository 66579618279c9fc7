package postgres_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/internal/test/pgtest"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/postgres"
	"github.com/xtxp/xtxp/store/storetest"
)

var (
	ok    = hosttest.Must
	quiet = postgres.Options{Logger: slog.New(slog.DiscardHandler)}
)

func connect(t *testing.T, url string) *postgres.Store {
	t.Helper()
	s, err := postgres.Open(t.Context(), url, quiet)
	ok(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func openLog(t *testing.T, s store.Store, name string) store.Log {
	t.Helper()
	log, err := s.Open(t.Context(), name)
	ok(t, err)
	return log
}

func records(texts ...string) (list []store.Record) {
	for _, text := range texts {
		list = append(list, store.Record{Data: []byte(text)})
	}
	return list
}

func textOf(b store.Batch) string {
	text := string(b.Checkpoint)
	for _, r := range b.Records {
		text += string(r.Data)
	}
	return text
}

func wantCode(t *testing.T, err error, code errcode.Code) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
}

// A pair is two stores on the same tables, which take turns to open logs.
type pair struct {
	*postgres.Store
	other *postgres.Store
	mu    sync.Mutex
	turn  bool
}

func (p *pair) Open(ctx context.Context, name string) (store.Log, error) {
	p.mu.Lock()
	p.turn = !p.turn
	s := map[bool]*postgres.Store{true: p.Store, false: p.other}[p.turn]
	p.mu.Unlock()
	return s.Open(ctx, name)
}

func (p *pair) Close() error { return errors.Join(p.Store.Close(), p.other.Close()) }

func TestOnOneServer(t *testing.T) {
	server := pgtest.Start(t, "fsync=off", "default_transaction_isolation=serializable")
	t.Run("contract", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) func() (store.Store, error) {
			url := server.Fresh(t)
			return func() (store.Store, error) { return postgres.Open(t.Context(), url, quiet) }
		})
	})
	t.Run("contract across two hosts", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) func() (store.Store, error) {
			url := server.Fresh(t)
			return func() (store.Store, error) { return &pair{Store: connect(t, url), other: connect(t, url)}, nil }
		})
	})
	for name, test := range map[string]func(*testing.T, string){
		"hosts start at once":       hostsStartAtOnce,
		"many documents":            manyDocuments,
		"a long log":                longLog,
		"a large broadcast":         largeBroadcast,
		"replace":                   replace,
		"a database that went back": wentBack,
		"no tables":                 noTables,
		"no writes":                 noWrites,
		"a later format":            laterFormat,
	} {
		t.Run(name, func(t *testing.T) { test(t, server.Fresh(t)) })
	}
	for _, c := range damages {
		t.Run(c.name, func(t *testing.T) { c.check(t, server.Fresh(t)) })
	}
}

func hostsStartAtOnce(t *testing.T, url string) {
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			s, err := postgres.Open(t.Context(), url, quiet)
			if err == nil {
				err = s.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
}

// Two hosts append to the same documents at once, so that their transactions overlap in every order.
func manyDocuments(t *testing.T, url string) {
	const documents, rounds = 40, 10
	hosts := []*postgres.Store{connect(t, url), connect(t, url)}
	var wg sync.WaitGroup
	for d := range documents {
		name := fmt.Sprint(d)
		ok(t, hosts[0].Create(t.Context(), name, store.Batch{}))
		for _, s := range hosts {
			log := openLog(t, s, name)
			wg.Go(func() {
				for range rounds {
					if err := log.Append(t.Context(), records(name+" ")...); err != nil {
						t.Error(err)
					}
				}
			})
		}
	}
	wg.Wait()
	for d := range documents {
		all, err := store.Load(t.Context(), openLog(t, hosts[1], fmt.Sprint(d)))
		ok(t, err)
		if got := textOf(all); got != strings.Repeat(fmt.Sprint(d, " "), 2*rounds) {
			t.Errorf("document %d has %q", d, got)
		}
	}
}

func longLog(t *testing.T, url string) {
	const appends = 4200 // more than one query reads
	s := connect(t, url)
	ok(t, s.Create(t.Context(), "d", store.Batch{}))
	log := openLog(t, s, "d")
	for range appends {
		ok(t, log.Append(t.Context(), records("x")...))
	}
	all, err := store.Load(t.Context(), openLog(t, s, "d"))
	if err != nil || len(all.Records) != appends {
		t.Errorf("%d records, %v", len(all.Records), err)
	}
}

func largeBroadcast(t *testing.T, url string) {
	a, b := connect(t, url), connect(t, url)
	ok(t, a.Create(t.Context(), "d", store.Batch{}))
	hearer, want := openLog(t, b, "d"), bytes.Repeat([]byte{0}, 100_000)
	openLog(t, a, "d").Broadcast(want)
	select {
	case got := <-hearer.Broadcasts():
		if !bytes.Equal(got, want) {
			t.Errorf("heard %d bytes", len(got))
		}
	case <-time.After(time.Minute):
		t.Error("heard nothing")
	}
}

func replace(t *testing.T, url string) {
	ctx, s := t.Context(), connect(t, url)
	ok(t, s.Replace(ctx, "d", store.Batch{Checkpoint: []byte("old")}))
	log, restored := openLog(t, s, "d"), store.Batch{Checkpoint: []byte("new"), Records: records(" one")}
	if err := s.Replace(ctx, "d", restored); !errors.Is(err, store.ErrInUse) {
		t.Errorf("replacing an open document: %v", err)
	}
	ok(t, log.Close())
	ok(t, s.Delete(ctx, "d", nil))
	ok(t, s.Replace(ctx, "d", restored))
	all, err := store.Load(ctx, openLog(t, connect(t, url), "d"))
	if err != nil || textOf(all) != "new one" {
		t.Errorf("the log is %q, %v", textOf(all), err)
	}
	if err := s.Replace(ctx, "d", restored); !errors.Is(err, store.ErrInUse) {
		t.Errorf("replacing beside another host: %v", err)
	}
}

// A standby that lagged, or a restored backup, has lost an append. Another then takes its position.
func wentBack(t *testing.T, url string) {
	ctx, a, b := t.Context(), connect(t, url), connect(t, url)
	ok(t, a.Create(ctx, "d", store.Batch{}))
	ahead := openLog(t, a, "d")
	ok(t, ahead.Append(ctx, records("lost")...))
	_, err := store.Load(ctx, ahead)
	ok(t, err)
	pgtest.Exec(t, url, `DELETE FROM xtxp_parts WHERE pos = 3; UPDATE xtxp_heads SET pos = 2, token = prior`)
	ok(t, openLog(t, b, "d").Append(ctx, records("other")...))
	ok(t, ahead.Append(ctx, records("later")...))
	_, err = ahead.Next(ctx)
	wantCode(t, err, errcode.StoreFailed)
	all, err := store.Load(ctx, openLog(t, a, "d"))
	if err != nil || textOf(all) != "otherlater" {
		t.Errorf("opened again, the log is %q, %v", textOf(all), err)
	}
}

func noTables(t *testing.T, url string) {
	_, err := postgres.Open(t.Context(), url, postgres.Options{MustExist: true})
	wantCode(t, err, errcode.StoreFailed)
}

func noWrites(t *testing.T, url string) {
	connect(t, url)
	wantCode(t, connect(t, url+"&default_transaction_read_only=on").Health(t.Context()), errcode.StoreFailed)
}

func laterFormat(t *testing.T, url string) {
	connect(t, url)
	pgtest.Exec(t, url, `UPDATE xtxp_format SET version = 2`)
	_, err := postgres.Open(t.Context(), url, quiet)
	wantCode(t, err, errcode.StoreFormat)
}

// A damage befalls a log with the checkpoint "C", and then "a", "b", 5 MiB and "z" at positions 2 to 5.
type damage struct{ name, sql, readable string }

var damages = []damage{
	{"a changed byte", `UPDATE xtxp_parts SET data = set_byte(data, 1, 0) WHERE pos = 3`, "Ca"},
	{"a lost append", `DELETE FROM xtxp_parts WHERE pos = 3`, "Ca"},
	{"a lost first part", `DELETE FROM xtxp_parts WHERE remaining = 2`, "Cab"},
	{"a lost last part", `DELETE FROM xtxp_parts WHERE pos = 4 AND remaining = 0`, "Cab"},
	{"a lost end", `DELETE FROM xtxp_parts WHERE pos >= 4`, "Cab"},
	{"a lost checkpoint", `DELETE FROM xtxp_parts WHERE checkpoint`, ""},
	{"a lost head", `DELETE FROM xtxp_heads`, ""},
}

func (d damage) check(t *testing.T, url string) {
	ctx, s := t.Context(), connect(t, url)
	ok(t, s.Create(ctx, "d", store.Batch{Checkpoint: []byte("C"), Records: records("a")}))
	log := openLog(t, s, "d")
	for _, text := range []string{"b", strings.Repeat("x", 5<<20), "z"} {
		ok(t, log.Append(ctx, records(text)...))
	}
	pgtest.Exec(t, url, d.sql)
	all, err := store.Load(ctx, openLog(t, s, "d"))
	wantCode(t, err, errcode.StoreFormat)
	if got := textOf(all); got != d.readable {
		t.Errorf("before the damage it read %.20q, want %q", got, d.readable)
	}
}

// Two hosts write on while the server is shut down, and then crashes. Its own setting would lose commits.
func TestRestartsLoseNoAcknowledgedAppend(t *testing.T) {
	server := pgtest.Start(t, "synchronous_commit=off", "wal_writer_delay=10s")
	url := server.Fresh(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	a, b := connect(t, url), connect(t, url)
	ok(t, a.Create(ctx, "d", store.Batch{}))
	follower := openLog(t, b, "d")

	writing, stop := context.WithCancel(ctx)
	acks := make(chan string)
	var wg sync.WaitGroup
	for w, s := range []store.Store{a, b} {
		log := openLog(t, s, "d")
		wg.Go(func() {
			for i := 0; writing.Err() == nil; i++ {
				text := fmt.Sprintf("%d:%d", w, i)
				if log.Append(writing, records(text+" ")...) == nil {
					acks <- text
				}
			}
		})
	}
	go func() {
		wg.Wait()
		close(acks)
	}()
	var acknowledged []string
	await := func(n int) {
		for text := range acks {
			acknowledged = append(acknowledged, text)
			n--
			if n == 0 {
				return
			}
		}
	}
	for _, mode := range []string{"fast", "immediate"} {
		await(100)
		wg.Go(func() { // while the writers go on
			server.Stop(mode)
			if err := a.Health(ctx); !errors.Is(err, errcode.StoreFailed) {
				t.Errorf("without a server the health is %v", err)
			}
			server.Resume()
			acks <- ""
		})
		for !slices.Contains(acknowledged, "") && ctx.Err() == nil {
			await(1)
		}
		acknowledged = slices.DeleteFunc(acknowledged, func(text string) bool { return text == "" })
	}
	await(100)
	stop()
	await(-1)

	all, err := store.Load(ctx, follower)
	ok(t, errors.Join(err, a.Health(ctx)))
	stored := slices.Sorted(strings.FieldsSeq(textOf(all)))
	if len(slices.Compact(slices.Clone(stored))) != len(stored) {
		t.Error("an append is stored twice")
	}
	for _, text := range acknowledged {
		if _, found := slices.BinarySearch(stored, text); !found {
			t.Fatalf("%s was acknowledged, and is lost", text)
		}
	}
}

func TestErrorsHideThePassword(t *testing.T) {
	for _, url := range []string{"", "postgres://u:hunter2@[bad", "postgres://u:hunter2@127.0.0.1:x/d", "password=hunter2 port=x"} {
		_, err := postgres.Open(t.Context(), url, quiet)
		wantCode(t, err, errcode.StoreFailed)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v", url, err)
		}
	}
}
