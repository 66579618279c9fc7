package bolt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/storetest"
)

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() (store.Store, error) {
		dir := t.TempDir()
		return func() (store.Store, error) { return Open(dir) }
	})
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	ok(t, err)
	t.Cleanup(func() { ok(t, s.Close()) })
	return s
}

func create(t testing.TB, s *Store, name string) store.Log {
	t.Helper()
	ok(t, s.Create(t.Context(), name, store.Batch{}))
	log, err := s.Open(t.Context(), name)
	ok(t, err)
	return log
}

// text returns a document as "checkpoint|record|record".
func text(t *testing.T, s *Store, name string) string {
	t.Helper()
	log, err := s.Open(t.Context(), name)
	ok(t, err)
	all, err := store.Load(t.Context(), log)
	ok(t, err)
	return textOf(all)
}

func textOf(b store.Batch) string {
	text := string(b.Checkpoint)
	for _, r := range b.Records {
		text += "|" + string(r.Data)
	}
	return text
}

func TestOpenRefuses(t *testing.T) {
	edit := func(fn func(*bbolt.Tx) error) func(dir string) {
		return func(dir string) {
			s := open(t, dir)
			ok(t, errors.Join(s.db.Update(fn), s.Close()))
		}
	}
	for _, c := range []struct {
		prepare func(dir string)
		code    errcode.Code
		text    string
	}{
		{edit(func(tx *bbolt.Tx) error { return tx.Bucket([]byte(metaBucket)).Put([]byte(formatKey), []byte("3")) }), errcode.StoreFormat, `has format "3"`},
		{edit(func(tx *bbolt.Tx) error { return tx.DeleteBucket([]byte(metaBucket)) }), errcode.StoreFormat, "not an xtxp store"},
		{func(dir string) {
			ok(t, os.WriteFile(filepath.Join(dir, FileName), []byte(strings.Repeat("text ", 9000)), 0o600))
		}, errcode.StoreFormat, FileName},
		{func(dir string) { open(t, dir) }, errcode.StoreFailed, "in use"},
	} {
		dir := t.TempDir()
		c.prepare(dir)
		if _, err := Open(dir); !errors.Is(err, c.code) || !strings.Contains(err.Error(), c.text) {
			t.Errorf("got %v, want %s and %q", err, c.code, c.text)
		}
	}
}

func TestFailedWriteIsReportedAndNotDelivered(t *testing.T) {
	s := open(t, t.TempDir())
	log := create(t, s, "d")
	s.db.MaxSize = 1 << 20 // a full disk
	if err := log.Append(t.Context(), store.Record{Data: make([]byte, 2<<20)}); !errors.Is(err, errcode.StoreFailed) {
		t.Fatalf("got %v", err)
	}
	if err := s.Health(t.Context()); !errors.Is(err, errcode.StoreFailed) {
		t.Fatalf("health is %v", err)
	}
	s.db.MaxSize = 0
	ok(t, s.Health(t.Context()))
	ok(t, log.Append(t.Context(), store.Record{Data: []byte("small")}))
	if got := text(t, s, "d"); got != "|small" {
		t.Fatalf("the log holds %.40q", got)
	}
}

func TestDocumentsShareCommits(t *testing.T) {
	const documents, appends = 32, 10
	s := open(t, t.TempDir())
	commits := func() (id int) {
		ok(t, s.db.View(func(tx *bbolt.Tx) error { id = tx.ID(); return nil }))
		return id
	}
	var logs []store.Log
	for i := range documents {
		logs = append(logs, create(t, s, fmt.Sprint(i)))
	}
	before := commits()
	var wg sync.WaitGroup
	for _, log := range logs {
		wg.Go(func() {
			for range appends {
				if err := log.Append(t.Context(), store.Record{Data: []byte("x")}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	if n := commits() - before; n >= documents*appends {
		t.Fatalf("%d appends took %d commits", documents*appends, n)
	}
}

func TestCheckpointsBoundTheFile(t *testing.T) {
	s := open(t, t.TempDir())
	log := create(t, s, "d")
	for range 40 {
		ok(t, log.Append(t.Context(), store.Record{Data: make([]byte, 256<<10)}))
		all, err := store.Load(t.Context(), log)
		ok(t, err)
		ok(t, log.Checkpoint(t.Context(), all.Pos, []byte("state")))
	}
	ok(t, s.db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > 2<<20 {
			return fmt.Errorf("10 MiB of compacted records take %d bytes", tx.Size())
		}
		return nil
	}))
}
