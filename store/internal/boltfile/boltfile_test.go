package boltfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample returns a file with branch, leaf, overflow and inline pages.
func sample(t testing.TB) []byte {
	db, err := bbolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, &bbolt.Options{PageSize: minPageSize, NoFreelistSync: true})
	ok(t, err)
	ok(t, db.Update(func(tx *bbolt.Tx) error {
		outer, err := tx.CreateBucket([]byte("outer"))
		ok(t, err)
		inner, err := outer.CreateBucket([]byte("inner"))
		ok(t, err)
		for i := range 80 {
			ok(t, outer.Put(fmt.Append(nil, "key ", i), fmt.Append(nil, "value ", i)))
		}
		return errors.Join(inner.Put([]byte("small"), []byte("value")), outer.Put([]byte("large"), bytes.Repeat([]byte("x"), 3000)))
	}))
	var file bytes.Buffer
	ok(t, db.View(func(tx *bbolt.Tx) error {
		_, err := tx.WriteTo(&file)
		return err
	}))
	ok(t, db.Close())
	return file.Bytes()
}

// walk returns a line for each entry, and whether the file is sound.
func walk(file []byte) (lines []string, sound bool) {
	f, err := Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, false
	}
	_, _ = f.FreePages() // must not panic
	sound = !f.Cut && !f.Doubtful && !f.Mended
	f.Walk(func(e Entry) error {
		value, err := e.Value()
		if e.Bucket {
			value = nil
		}
		lines = append(lines, strings.Join(e.Path, "/")+"="+string(value))
		return err
	}, func([]string, error) { sound = false })
	return lines, sound
}

// agree fails unless bbolt, given a file that the walk finds sound, reads the same of it.
func agree(t *testing.T, file []byte) (sound bool) {
	got, sound := walk(file)
	if !sound {
		return false
	}
	path := filepath.Join(t.TempDir(), "db")
	ok(t, os.WriteFile(path, file, 0o600))
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoFreelistSync: true})
	ok(t, err)
	defer db.Close()
	var want []string
	var list func(path string, b *bbolt.Bucket) error
	list = func(path string, b *bbolt.Bucket) error {
		return b.ForEach(func(key, value []byte) error {
			want = append(want, path+string(key)+"="+string(value))
			if inner := b.Bucket(key); inner != nil {
				return list(path+string(key)+"/", inner)
			}
			return nil
		})
	}
	ok(t, db.View(func(tx *bbolt.Tx) error { return list("", tx.Cursor().Bucket()) }))
	if !slices.Equal(got, want) {
		t.Fatalf("the walk found %.300q, and bbolt %.300q", got, want)
	}
	return true
}

func TestBboltReadsWhatTheWalkPasses(t *testing.T) {
	file := sample(t)
	if !agree(t, file) {
		t.Fatal("a sound file has a fault")
	}
	for page := 0; page < len(file); page += minPageSize {
		for at := page; at < page+96; at++ {
			flipped := slices.Clone(file)
			flipped[at] ^= 1 << (at / 3 % 8)
			agree(t, flipped)
		}
	}
}

func TestFreePagesAreBbolts(t *testing.T) {
	for _, size := range []int{10, 1 << 16} { // in pages; the count of the second does not fit a header
		path := filepath.Join(t.TempDir(), "db")
		db, err := bbolt.Open(path, 0o600, &bbolt.Options{PageSize: minPageSize, NoSync: true})
		ok(t, err)
		ok(t, db.Update(func(tx *bbolt.Tx) error {
			b, err := tx.CreateBucket([]byte("b"))
			return errors.Join(err, b.Put([]byte("key"), make([]byte, size*minPageSize)))
		}))
		ok(t, db.Update(func(tx *bbolt.Tx) error { return tx.DeleteBucket([]byte("b")) }))
		file, err := os.Open(path)
		ok(t, err)
		ok(t, db.View(func(tx *bbolt.Tx) error {
			var want []uint64
			for id := range int(tx.Size() / minPageSize) {
				if page, _ := tx.Page(id); page.Type == "free" {
					want = append(want, uint64(id))
				}
			}
			f, err := Open(file, tx.Size())
			ok(t, err)
			got, err := f.FreePages()
			if len(want) < size || !slices.Equal(got, want) {
				t.Errorf("got %d pages, and bbolt has %d", len(got), len(want))
			}
			return err
		}))
		ok(t, errors.Join(file.Close(), db.Close()))
	}
}

func FuzzWalk(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, file []byte) { agree(t, file) })
}
