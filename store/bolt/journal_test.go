package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/storetest"
)

// journalAll makes even a lone append use the journal, which is to keep so many.
func journalAll(s *Store, length uint64) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.journal = journalLimits{group: 1, length: length}
}

func journalKeys(t *testing.T, s *Store) (keys [][]byte) {
	ok(t, s.db.view(func(tx *bbolt.Tx) error {
		return tx.Bucket([]byte(journalBucket)).ForEach(func(key, _ []byte) error {
			keys = append(keys, bytes.Clone(key))
			return nil
		})
	}))
	return keys
}

// crashed returns a folder with the file as a kill would leave it.
func crashed(t *testing.T, s *Store) string {
	s.writing.Lock()
	defer s.writing.Unlock()
	file, err := os.ReadFile(s.path)
	ok(t, err)
	return folderOf(t, file)
}

func TestContractThroughTheJournal(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() (store.Store, error) {
		dir := t.TempDir()
		return func() (store.Store, error) {
			s, err := Open(dir)
			if err == nil {
				s.db.NoSync = true
				journalAll(s, 5)
			}
			return s, err
		}
	})
}

func TestTheJournalFollowsAModelThroughCrashes(t *testing.T) {
	const length = 12
	logged, r, want := hush(t), rand.New(rand.NewPCG(2, 0)), map[string]string{}
	s := open(t, t.TempDir())
	for round := range 8 {
		s.db.NoSync = true
		journalAll(s, length)
		for i := range 150 {
			name := fmt.Sprint("d", r.IntN(1+r.IntN(30)))
			_, known := want[name]
			if !known || r.IntN(50) == 0 {
				want[name] = fmt.Sprint("new ", i)
				ok(t, s.Replace(t.Context(), name, store.Batch{Checkpoint: []byte(want[name])}))
			}
			log, err := s.Open(t.Context(), name)
			ok(t, err)
			before, err := log.Head(t.Context())
			ok(t, err)
			state, data := want[name], fmt.Sprint(round, i, strings.Repeat("x", r.IntN(10)/9*journalValue))
			ok(t, log.Append(t.Context(), store.Record{Data: []byte(data)}))
			want[name] += "|" + data
			if r.IntN(10) == 0 {
				ok(t, log.Checkpoint(t.Context(), before, []byte(state)))
			}
			ok(t, log.Close())
			got, err := load(t, s, name)
			if got != want[name] || err != nil {
				t.Fatalf("round %d, step %d: %s differs, or %v", round, i, name, err)
			}
		}
		n := len(journalKeys(t, s))
		if n == 0 || n > 2*length {
			t.Fatalf("the journal has %d entries", n)
		}
		s = open(t, crashed(t, s))
		for name := range want {
			got, err := load(t, s, name)
			if got != want[name] || err != nil || logged.Len() > 0 {
				t.Fatalf("after crash %d, %s differs, or %v, or the store logged %q", round, name, err, logged)
			}
		}
	}
}

// journalled returns a store in whose journal two documents take turns, and whose file is too large to be written anew.
func journalled(t *testing.T) (s *Store, secret store.Log) {
	s = open(t, t.TempDir())
	ok(t, s.Create(t.Context(), "large", store.Batch{Checkpoint: filler(8 << 20)}))
	secret, public := create(t, s, "secret"), create(t, s, "public")
	journalAll(s, journalLength)
	for i := range 3 {
		ok(t, secret.Append(t.Context(), store.Record{Data: []byte(marker)}))
		ok(t, public.Append(t.Context(), store.Record{Data: fmt.Append(nil, i)}))
	}
	return s, secret
}

func TestErasedBytesLeaveTheJournal(t *testing.T) {
	for name, erase := range map[string]func(*Store, store.Log) *Store{
		"delete": func(s *Store, _ store.Log) *Store {
			ok(t, s.Delete(t.Context(), "secret", nil))
			return s
		},
		"purge": func(s *Store, log store.Log) *Store {
			checkpoint(t, log, []byte("collected"))
			ok(t, s.Purge(t.Context(), "secret"))
			return s
		},
		"crash before the purge": func(s *Store, log store.Log) *Store {
			checkpoint(t, log, []byte("collected"))
			return open(t, crashed(t, s))
		},
	} {
		s := erase(journalled(t))
		_, found := search(t, filepath.Dir(s.path), marker)
		if found || text(t, s, "public") != "|0|1|2" {
			t.Errorf("%s: the marker is there (%v), or the other document differs", name, found)
		}
	}
}

func TestAnEntryThatTheJournalLosesCostsOnlyItsDocument(t *testing.T) {
	hush(t)
	for _, lost := range []int{0, 2, 4} {
		s, _ := journalled(t)
		key := journalKeys(t, s)[lost]
		ok(t, s.db.update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte(journalBucket)).Delete(key) }))
		for range 2 { // before it is filed, and after
			_, err := load(t, s, "secret")
			if !errors.Is(err, errcode.StoreFormat) || text(t, s, "public") != "|0|1|2" {
				t.Errorf("without entry %d: %v, or the other document differs", lost, err)
			}
			ok(t, s.drainJournal(t.Context()))
		}
	}
}
