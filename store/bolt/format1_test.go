package bolt

import (
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// format1Sample was written in format 1, and must never be written again.
func format1Sample(t *testing.T) sample {
	f, err := os.Open("testdata/format1.db.gz")
	ok(t, err)
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	ok(t, err)
	file, err := io.ReadAll(unzipped)
	ok(t, err)
	return sample{file, map[string]string{"drawing.svg": "|one|two|three", "notes/é.xml": "state|tail"}}
}

func TestFormat1Opens(t *testing.T) {
	m := format1Sample(t)
	if got := m.try(t, m.file); got != (outcome{}) {
		t.Errorf("got %+v", got)
	}
}

func TestAnInterruptedMigrationIsFinished(t *testing.T) {
	m := format1Sample(t)
	path := filepath.Join(folderOf(t, m.file), FileName)
	db, err := openDatabase(path, false)
	ok(t, err)
	ok(t, db.update(func(tx *bbolt.Tx) error {
		_, err := migrateSome(tx, 1)
		if left, _ := tx.Bucket([]byte(format1Bucket)).Cursor().First(); string(left) != "notes/é.xml" {
			t.Errorf("the first document left is %q", left)
		}
		return err
	}))
	ok(t, db.close())
	file, err := os.ReadFile(path)
	ok(t, err)
	if got := m.try(t, file); got != (outcome{}) {
		t.Errorf("got %+v", got)
	}
}

// Format 1 has no checksums, so what is read may be wrong. It must not bring the process down.
func TestDamageInFormat1GivesErrors(t *testing.T) {
	m := format1Sample(t)
	for seed := range uint64(*trials) {
		r, file := rand.New(rand.NewPCG(seed, 0)), slices.Clone(m.file)
		file[r.IntN(6)*4096+r.IntN(320)] ^= 1 << r.IntN(8)
		dir, recovered := folderOf(t, file), t.TempDir()
		_, err := Recover(recovered, dir)
		ok(t, err)
		for _, dir := range []string{dir, recovered} {
			s, err := Open(dir)
			if err == nil {
				dst := open(t, t.TempDir())
				_, _, err = store.Copy(t.Context(), dst, s)
				ok(t, errors.Join(s.Close(), dst.Close()))
			}
			if err != nil && !errors.Is(err, errcode.StoreFormat) && !errors.Is(err, errcode.InvalidDocumentName) {
				t.Errorf("seed %d: %v", seed, err)
			}
		}
	}
}
