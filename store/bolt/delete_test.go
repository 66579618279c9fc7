package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

const marker = "s3cr3t-marker"

func filler(size int) []byte { return bytes.Repeat([]byte("public. "), size/8) }

// search returns the size of all files in dir, and whether any has text in it.
func search(t testing.TB, dir, text string) (size int, found bool) {
	t.Helper()
	files, err := os.ReadDir(dir)
	ok(t, err)
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if !errors.Is(err, os.ErrNotExist) { // a draft comes and goes
			ok(t, err)
		}
		size, found = size+len(data), found || bytes.Contains(data, []byte(text))
	}
	return size, found
}

// withSecret gives the document "secret" about size bytes with the marker all through them,
// in records and in checkpoints, some of them replaced already.
func withSecret(t testing.TB, s *Store, size int) store.Log {
	log := create(t, s, "secret")
	for i := range 30 {
		ok(t, log.Append(t.Context(), store.Record{Data: bytes.Repeat([]byte(marker), 1+i%2*size/len(marker)/10)}))
		if i%10 == 5 {
			checkpoint(t, log, bytes.Repeat([]byte(marker), size/len(marker)))
		}
	}
	return log
}

func checkpoint(t testing.TB, log store.Log, state []byte) {
	head, err := log.Head(t.Context())
	ok(t, errors.Join(err, log.Checkpoint(t.Context(), head, state)))
}

func TestErasedBytesLeaveTheFiles(t *testing.T) {
	for name, erase := range map[string]func(*Store, store.Log) error{
		"delete": func(s *Store, _ store.Log) error { return s.Delete(t.Context(), "secret", nil) },
		"purge": func(s *Store, log store.Log) error {
			checkpoint(t, log, []byte("collected"))
			return s.Purge(t.Context(), "secret")
		},
	} {
		// The second store is too large to be written anew for so little.
		for _, c := range []struct{ public, secret int }{{1 << 20, 2 << 20}, {24 << 20, 20 << 10}} {
			t.Run(fmt.Sprint(name, c), func(t *testing.T) {
				dir := t.TempDir()
				s := open(t, dir)
				ok(t, s.Create(t.Context(), "public", store.Batch{Checkpoint: filler(c.public)}))
				log := withSecret(t, s, c.secret)
				before, err := os.Stat(s.path)
				ok(t, errors.Join(err, os.Chmod(s.path, 0o640)))
				if _, found := search(t, dir, marker); !found {
					t.Fatal("the search finds nothing")
				}
				ok(t, erase(s, log))
				size, found := search(t, dir, marker)
				if found || size > c.public*21/20+64<<10 {
					t.Errorf("the files have %d bytes for %d, and the marker: %v", size, c.public, found)
				}
				after, err := os.Stat(s.path)
				ok(t, err)
				if kept := os.SameFile(before, after); kept != (c.secret < c.public) || after.Mode() != 0o640 {
					t.Errorf("the file is the same one: %v, with mode %v", kept, after.Mode())
				}
				if _, err := Open(dir); !errors.Is(err, store.ErrInUse) {
					t.Errorf("opening it twice: %v", err)
				}
				create(t, s, "later")
				ok(t, s.Close())
				logged, again := hush(t), open(t, dir)
				if text(t, again, "public") != string(filler(c.public)) || text(t, again, "later") != "" || logged.Len() > 0 {
					t.Errorf("the other documents differ, or the store logged %q", logged)
				}
			})
		}
	}
}

func TestZerosStandInForHoles(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "file"))
	ok(t, err)
	defer file.Close()
	const size = 3 << 20
	_, err = file.Write(bytes.Repeat([]byte{1}, size))
	ok(t, errors.Join(err, writeZeros(file, 2, size-3)))
	got, err := os.ReadFile(file.Name())
	if err != nil || !bytes.Equal(got, slices.Concat([]byte{1, 1}, make([]byte, size-5), []byte{1, 1, 1})) {
		t.Errorf("the file differs, or %v", err)
	}
}

// Each case is the folder as a crash leaves it right after the commit.
func TestAnInterruptedErasureIsFinished(t *testing.T) {
	for name, drop := range map[string]func(*Store, store.Log){
		"delete": func(s *Store, _ store.Log) {
			ok(t, s.db.update(func(tx *bbolt.Tx) error { return replaceDocument(tx, "secret", contents{deleted: true}) }))
		},
		"checkpoint": func(_ *Store, log store.Log) { checkpoint(t, log, []byte("collected")) },
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, t.TempDir())
			drop(s, withSecret(t, s, 100<<10))
			file, err := os.ReadFile(s.path)
			ok(t, err)
			file = append(file, marker...) // as from a commit that did not finish
			dir, recovered := folderOf(t, file), t.TempDir()
			ok(t, os.WriteFile(draftName(filepath.Join(dir, FileName)), file, 0o600))
			_, err = Recover(recovered, dir)
			ok(t, err)
			for _, dir := range []string{dir, recovered} {
				got, err := load(t, open(t, dir), "secret")
				if got != "collected" && !errors.Is(err, errcode.DocumentDeleted) {
					t.Errorf("the document is %.20q, with %v", got, err)
				}
				if size, found := search(t, dir, marker); found || size > 100<<10 {
					t.Errorf("the files have %d bytes, and the marker: %v", size, found)
				}
			}
		})
	}
}

func TestDeleteReachesWhatAMigrationAndARebuildLeft(t *testing.T) {
	hush(t)
	for name, c := range map[string]struct {
		file       []byte
		name, text string
	}{
		"migration": {format1Sample(t).file, "drawing.svg", "three"},
		"rebuild":   {bytes.ReplaceAll(newSample(t).file, slot{pos: 50}.key(), slot{pos: 2}.key()), "small", "revocation"},
	} {
		dir := folderOf(t, c.file)
		s := open(t, dir)
		_, before := search(t, dir, c.text)
		ok(t, s.Delete(t.Context(), c.name, nil))
		if _, after := search(t, dir, c.text); !before || after {
			t.Errorf("after a %s the text was found: %v, and after the deletion: %v", name, before, after)
		}
	}
}

func TestAShrinkKeepsDamageAndADeletionEndsIt(t *testing.T) {
	s := open(t, folderOf(t, bytes.ReplaceAll(newSample(t).file, []byte("revocation"), []byte("Revocation"))))
	ok(t, s.shrink(t.Context()))
	if got, err := load(t, s, "small"); got != "|grant" || !errors.Is(err, errcode.StoreFormat) {
		t.Errorf("got %q and %v", got, err)
	}
	ok(t, s.Delete(t.Context(), "small", nil))
	if _, err := load(t, s, "small"); !errors.Is(err, errcode.DocumentDeleted) {
		t.Errorf("got %v", err)
	}
}

// The file still has the deleted document's entries in its free pages.
func TestDamageUndoesNoDeletion(t *testing.T) {
	hush(t)
	s := open(t, t.TempDir())
	withSecret(t, s, 1000)
	ok(t, s.db.update(func(tx *bbolt.Tx) error { return replaceDocument(tx, "secret", contents{deleted: true}) }))
	sound, err := os.ReadFile(s.path)
	ok(t, err)
	for seed := range uint64(*trials) {
		r, file, recovered := rand.New(rand.NewPCG(seed, 0)), slices.Clone(sound), t.TempDir()
		file[r.IntN(len(file)/4096)*4096+r.IntN(400)] ^= 1 << r.IntN(8)
		_, err := Recover(recovered, folderOf(t, file))
		ok(t, err)
		again := open(t, recovered)
		if got, err := load(t, again, "secret"); got != "" || !errors.Is(err, errcode.DocumentDeleted) && !errors.Is(err, errcode.StoreFormat) {
			t.Errorf("seed %d: got %.20q and %v", seed, got, err)
		}
		ok(t, again.Close())
	}
}

func TestWritesGoOnThroughErasures(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	ok(t, s.Create(t.Context(), "large", store.Batch{Checkpoint: filler(2*copyStepBytes + 8)}))
	journalAll(s, 50)
	var stop atomic.Bool
	var wg sync.WaitGroup
	want := make([]string, 4)
	for w := range want {
		log := create(t, s, fmt.Sprint(w))
		wg.Go(func() {
			for i := 0; !stop.Load(); i++ {
				data := fmt.Sprint(i, strings.Repeat(".", i%7*100))
				want[w] += "|" + data
				err := log.Append(t.Context(), store.Record{Data: []byte(data)})
				next, nextErr := log.Next(t.Context())
				if i%(10+w*30) == 9 {
					err = errors.Join(err, log.Checkpoint(t.Context(), next.Pos, []byte(want[w])))
				}
				if got, loadErr := load(t, s, fmt.Sprint(w)); got != want[w] || errors.Join(err, nextErr, loadErr) != nil {
					t.Errorf("document %d differs, or %v", w, errors.Join(err, nextErr, loadErr))
					return
				}
			}
		})
	}
	for i := range 6 {
		name := fmt.Sprint("secret ", i)
		ok(t, s.Create(t.Context(), name, store.Batch{Checkpoint: bytes.Repeat([]byte(marker), 100<<(i%2*10))}))
		ok(t, s.Delete(t.Context(), name, nil))
		if _, found := search(t, dir, marker); found {
			t.Errorf("%s is still there", name)
		}
	}
	stop.Store(true)
	wg.Wait()
	ok(t, s.Close())
	logged, again := hush(t), open(t, dir)
	for w, want := range want {
		if text(t, again, fmt.Sprint(w)) != want || logged.Len() > 0 {
			t.Errorf("document %d differs, or the store logged %q", w, logged)
		}
	}
	if text(t, again, "large") != string(filler(2*copyStepBytes+8)) {
		t.Error("the large document differs")
	}
}

func TestAFileAtRestIsLittleMoreThanItsCheckpoint(t *testing.T) {
	const state = 3 << 20
	for _, closed := range []bool{false, true} {
		dir := t.TempDir()
		s := open(t, dir)
		log := create(t, s, "d")
		for range 3 {
			for range 40 {
				ok(t, log.Append(t.Context(), store.Record{Data: filler(100 << 10)}))
			}
			checkpoint(t, log, filler(state))
		}
		size, _ := search(t, dir, "")
		if closed {
			ok(t, s.Close())
			size, _ = search(t, dir, "")
		}
		for start := time.Now(); !closed && size > state*11/10 && time.Since(start) < 30*time.Second; time.Sleep(100 * time.Millisecond) {
			size, _ = search(t, dir, "")
		}
		if size > state*11/10 {
			t.Errorf("closed: %v; the files have %d bytes for %d", closed, size, state)
		}
	}
}

// Growth leaves some of a small file unused, too.
func TestAFileThatOnlyGrowsIsNotWrittenAnew(t *testing.T) {
	s := open(t, t.TempDir())
	log, file := create(t, s, "d"), s.db.file
	for range 40 {
		ok(t, log.Append(t.Context(), store.Record{Data: filler(2000)}))
		s.rest()
	}
	if s.db.file != file {
		t.Error("the file is another")
	}
}

func TestAWipeLooksOnlyAtFreePages(t *testing.T) {
	s := open(t, t.TempDir())
	ok(t, s.Create(t.Context(), "public", store.Batch{Checkpoint: filler(4 << 20)}))
	checkpoint(t, withSecret(t, s, 1000), []byte("collected"))
	pages, err := s.pagesToWipe()
	if size := len(pages) * os.Getpagesize(); err != nil || size == 0 || size > 1<<20 {
		t.Errorf("it would look at %d bytes, or %v", size, err)
	}
}

// A process that waits for the lock of a file that is then replaced must not get the old one.
func TestAShrinkLetsNoOtherProcessIn(t *testing.T) {
	s := open(t, t.TempDir())
	opened := make(chan error)
	go func() {
		_, err := openDatabase(s.path, false)
		opened <- err
	}()
	time.Sleep(100 * time.Millisecond)
	ok(t, s.shrink(t.Context()))
	if err := <-opened; !errors.Is(err, store.ErrInUse) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkDelete deletes from a store of 1 GiB, and reports how long another document's appends take meanwhile.
func BenchmarkDelete(b *testing.B) {
	s := open(b, b.TempDir())
	for i := range 1024 {
		ok(b, s.Create(b.Context(), fmt.Sprint(i), store.Batch{Checkpoint: filler(1 << 20)}))
	}
	log, deletions := create(b, s, "busy"), 0
	for _, size := range []int{1 << 20, 64 << 20} {
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			var waits []time.Duration
			for b.Loop() {
				b.StopTimer()
				deletions++
				name, done := fmt.Sprint("gone ", deletions), make(chan error, 1)
				ok(b, s.Create(b.Context(), name, store.Batch{Checkpoint: filler(size)}))
				b.StartTimer()
				go func() { done <- s.Delete(b.Context(), name, nil) }()
				for len(done) == 0 {
					start := time.Now()
					ok(b, log.Append(b.Context(), store.Record{Data: []byte("edit")}))
					waits = append(waits, time.Since(start))
					time.Sleep(time.Millisecond)
				}
				ok(b, <-done)
			}
			slices.Sort(waits)
			for name, rank := range map[string]int{"p50-ms": len(waits) / 2, "p99-ms": len(waits) * 99 / 100, "max-ms": len(waits) - 1} {
				b.ReportMetric(waits[rank].Seconds()*1000, name)
			}
		})
	}
}
