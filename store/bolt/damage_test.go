package bolt

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

var trials = flag.Int("trials", 100, "how many damaged files each property tries")

// A sample is a file, and what its documents hold. Each checkpoint is the text
// before it, so what is left of a document is a prefix of its text.
type sample struct {
	file []byte
	want map[string]string
}

// newSample has documents in a page of their own, in several, in a shared one and in the journal.
func newSample(t testing.TB) sample {
	dir := t.TempDir()
	s, want, logs := open(t, dir), map[string]string{}, map[string]store.Log{}
	s.db.NoSync = true
	for _, name := range []string{"busy", "compacted", "idle", "large", "small"} {
		logs[name] = create(t, s, name)
	}
	add := func(name, data string) {
		ok(t, logs[name].Append(t.Context(), store.Record{Data: []byte(data)}))
		want[name] += "|" + data
	}
	add("small", "grant")
	add("small", "revocation")
	add("large", strings.Repeat("a large record ", 700))
	for i := range 100 {
		if i == 70 {
			journalAll(s, journalLength)
		}
		add("busy", fmt.Sprint("the busy document's edit ", i))
		if i%5 == 0 {
			add("compacted", fmt.Sprint("edit ", i))
		}
		if i%40 == 39 {
			all, err := store.Load(t.Context(), logs["compacted"])
			ok(t, err)
			ok(t, logs["compacted"].Checkpoint(t.Context(), all.Pos, []byte(want["compacted"])))
		}
	}
	want["idle"] = ""
	var size int64
	ok(t, s.db.view(func(tx *bbolt.Tx) error { size = tx.Size(); return nil }))
	file, err := os.ReadFile(filepath.Join(dir, FileName)) // with what earlier commits left, which Close wipes
	ok(t, errors.Join(err, s.Close()))
	return sample{file[:size], want}
}

func folderOf(t testing.TB, file []byte) string {
	dir := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(dir, FileName), file, 0o600))
	return dir
}

func hush(t testing.TB) *bytes.Buffer {
	var logged bytes.Buffer
	old := slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(&logged, nil)))
	t.Cleanup(func() { slog.SetDefault(old) })
	return &logged
}

func load(t testing.TB, s *Store, name string) (string, error) {
	log, err := s.Open(t.Context(), name)
	if err != nil {
		return "", err
	}
	defer log.Close()
	all, err := store.Load(t.Context(), log)
	return textOf(all), err
}

// read returns the documents that dir refuses, or fails as Open does. The others
// must be whole and take a write. With complete, none may be missing.
func (m sample) read(t testing.TB, dir string, complete bool) (refused []string, err error) {
	t.Helper()
	s, err := Open(dir)
	if err != nil {
		if !errors.Is(err, errcode.StoreFormat) {
			t.Fatalf("Open failed with %v", err)
		}
		return nil, err
	}
	defer s.Close()
	s.db.NoSync = true
	for name, want := range m.want {
		got, err := load(t, s, name)
		switch {
		case err == nil && got == want:
			log, err := s.Open(t.Context(), name)
			ok(t, err)
			ok(t, log.Append(t.Context(), store.Record{Data: []byte("more")}))
		case errors.Is(err, errcode.StoreFormat) && strings.Contains(err.Error(), name) && strings.HasPrefix(want, got),
			errors.Is(err, errcode.NoDocument) && !complete:
			refused = append(refused, name)
		default:
			t.Fatalf("%s has %d bytes of %d, and the error %v", name, len(got), len(want), err)
		}
	}
	return refused, nil
}

// An outcome is what became of a damaged file, when opened and when recovered.
type outcome struct {
	fileRefused     bool
	refused, broken int
}

func (m sample) try(t testing.TB, file []byte) outcome {
	t.Helper()
	dir, recovered := folderOf(t, file), t.TempDir()
	defer os.RemoveAll(dir)
	defer os.RemoveAll(recovered)
	complete, err := Recover(recovered, dir)
	ok(t, err)
	broken, err := m.read(t, recovered, complete)
	ok(t, err)
	refused, err := m.read(t, dir, true)
	return outcome{err != nil, len(refused), len(broken)}
}

// property tries files with seeded damage, and counts their outcomes.
func property(t *testing.T, damage func(r *rand.Rand, file []byte) []byte) map[outcome]int {
	hush(t)
	m, counts := newSample(t), map[outcome]int{}
	for seed := range uint64(*trials) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			counts[m.try(t, damage(rand.New(rand.NewPCG(seed, 0)), slices.Clone(m.file)))]++
		})
	}
	t.Logf("%+v", counts)
	return counts
}

func TestAFlippedBitIsNeverSilent(t *testing.T) {
	counts := property(t, func(r *rand.Rand, file []byte) []byte {
		// Half of the flips go to the start of a page, where its links and sizes are.
		page := os.Getpagesize()
		file[r.IntN(len(file)/page)*page+r.IntN([]int{page, 160}[r.IntN(2)])] ^= 1 << r.IntN(8)
		return file
	})
	// Only the few bytes that lead to the directories can do more harm. About 2% of the flips
	// hit them, but the file's layout varies from run to run, and so does a small sample.
	if contained := counts[outcome{}] + counts[outcome{refused: 1}]; contained < *trials*90/100 || counts[outcome{refused: 1}] == 0 {
		t.Errorf("%d of %d flips cost at most one document, and were mended", contained, *trials)
	}
}

func TestWipedOrMisplacedPagesAreNeverSilent(t *testing.T) {
	property(t, func(r *rand.Rand, file []byte) []byte {
		size := []int{512, os.Getpagesize()}[r.IntN(2)]
		block := func() []byte { return file[r.IntN(len(file)/size)*size:][:size] }
		for range 1 + r.IntN(3) {
			copy(block(), [][]byte{make([]byte, size), block()}[r.IntN(2)])
		}
		return file
	})
}

func TestACutFileIsRefused(t *testing.T) {
	counts := property(t, func(r *rand.Rand, file []byte) []byte {
		return file[:r.IntN(len(file))&^[]int{0, 4095}[r.IntN(2)]]
	})
	for got := range counts {
		if !got.fileRefused {
			t.Errorf("a cut file had the outcome %+v", got)
		}
	}
}

func FuzzDamage(f *testing.F) {
	hush(f)
	m := newSample(f)
	f.Add(uint32(4096+64), []byte{1})
	f.Add(uint32(3*4096+10), []byte{0xFF, 0xFF, 0xFF, 0xFF})
	f.Fuzz(func(t *testing.T, at uint32, noise []byte) {
		file := slices.Clone(m.file)
		for i, b := range noise {
			file[(int(at)+i)%len(file)] ^= b
		}
		m.try(t, file)
	})
}

func FuzzParseEntry(f *testing.F) {
	f.Add(head{name: "d", id: 7, base: 1, last: 2}.seal())
	f.Add(head{name: "d", id: 7, base: 1, last: 2, unfiled: 1, newest: 9}.seal())
	f.Add(entry{slot: slot{recordsKind, 7, 2, 0}, parts: 1, data: []byte("x")}.seal())
	f.Fuzz(func(t *testing.T, b []byte) {
		e, size := parseEntry(b)
		e.head()
		parseLink(b)
		if again, _ := parseEntry(e.seal()); size > 0 && (again.slot != e.slot || !bytes.Equal(again.data, e.data)) {
			t.Fatalf("%+v became %+v", e, again)
		}
	})
}

// Each change leaves every page and every checksum sound.
func TestLostAndSwappedRecordsShow(t *testing.T) {
	m := newSample(t)
	key := func(pos uint64) []byte { return slot{pos: pos}.key() }
	for name, change := range map[string]func(small, busy document) error{
		"lost":      func(d, _ document) error { return d.log.Delete(key(3)) },
		"last lost": func(d, _ document) error { return d.log.Delete(key(4)) },
		"head lost": func(d, _ document) error { return d.heads.Delete([]byte(d.name)) },
		"cut":       func(d, _ document) error { return d.log.Put(key(4), d.log.Get(key(4))[:20]) },
		"foreign":   func(d, other document) error { return d.log.Put(key(4), other.log.Get(key(4))) },
		"swapped": func(d, _ document) error {
			third, fourth := d.log.Get(key(3)), d.log.Get(key(4))
			return errors.Join(d.log.Put(key(3), fourth), d.log.Put(key(4), third))
		},
		"earlier head": func(d, _ document) error {
			d.last--
			return d.append()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, folderOf(t, m.file))
			ok(t, s.db.update(func(tx *bbolt.Tx) error {
				small, _ := findDocument(tx, "small")
				busy, _ := findDocument(tx, "busy")
				return change(small, busy)
			}))
			if got, err := load(t, s, "small"); !errors.Is(err, errcode.StoreFormat) {
				t.Errorf("got %q and %v", got, err)
			}
			if err := s.Create(t.Context(), "small", store.Batch{}); !errors.Is(err, errcode.DocumentExists) {
				t.Errorf("creating it again gave %v", err)
			}
			copied, _, err := store.Copy(t.Context(), open(t, t.TempDir()), s)
			if len(copied) != len(m.want)-1 || !errors.Is(err, errcode.StoreFormat) {
				t.Errorf("copied %q, with %v", copied, err)
			}
		})
	}
}

// bbolt would go back one commit, and say nothing.
func TestADamagedHeaderDropsNoCommit(t *testing.T) {
	hush(t)
	m, size := newSample(t), os.Getpagesize()
	for page := range 2 {
		flipped, replaced := slices.Clone(m.file), slices.Clone(m.file)
		flipped[page*size+64] ^= 2
		copy(replaced[page*size:][:size], m.file[(1-page)*size:])
		if got := m.try(t, flipped); got != (outcome{}) {
			t.Errorf("a flip in header %d: %+v", page, got)
		}
		if got := m.try(t, replaced); !got.fileRefused || got.broken != len(m.want) {
			t.Errorf("header %d replaced by the other: %+v", page, got)
		}
	}
}

func TestARebuildIsReportedAndKeepsTheOldFile(t *testing.T) {
	logged, m := hush(t), newSample(t)
	file := bytes.ReplaceAll(m.file, slot{pos: 50}.key(), slot{pos: 2}.key())
	dir := folderOf(t, file)
	for range 2 {
		ok(t, open(t, dir).Close())
	}
	kept, _ := filepath.Glob(filepath.Join(dir, FileName+".damaged-*"))
	if len(kept) != 1 || strings.Count(logged.String(), kept[0]) != 1 {
		t.Fatalf("kept %q, and logged %q", kept, logged)
	}
	old, err := os.ReadFile(kept[0])
	ok(t, err)
	if refused, err := m.read(t, dir, true); err != nil || len(refused) > 0 || !bytes.Equal(old, file) {
		t.Errorf("refused %q, with %v; the old file is as it was: %v", refused, err, bytes.Equal(old, file))
	}
}

func TestAFileThatIsCutWhileOpen(t *testing.T) {
	m := newSample(t)
	for _, pages := range []int{0, 2} {
		dir := folderOf(t, m.file)
		s, err := Open(dir)
		ok(t, err)
		log, err := s.Open(t.Context(), "busy")
		ok(t, err)
		if err := os.Truncate(filepath.Join(dir, FileName), int64(pages*os.Getpagesize())); err != nil {
			t.Skip("a mapped file cannot be cut here:", err)
		}
		_, readErr := log.Next(t.Context())
		_, listErr := s.List(t.Context())
		for _, err := range []error{readErr, listErr, log.Append(t.Context(), store.Record{})} {
			if !errors.Is(err, errcode.StoreFormat) {
				t.Errorf("with %d pages left: %v", pages, err)
			}
		}
		_ = s.Close() // it must return
	}
}

func TestADamagedDocumentFailsNoOtherWrite(t *testing.T) {
	s := open(t, t.TempDir())
	var group []*write
	for _, name := range []string{"a", "panics", "b"} {
		group = append(group, &write{done: make(chan error, 1), apply: func(tx *bbolt.Tx) (refusal, err error) {
			err = createDocument(tx, name, contents{})
			if name == "panics" {
				panic("a damaged page")
			}
			return nil, err
		}})
	}
	s.commit(slices.Clone(group))
	names, err := s.List(t.Context())
	ok(t, errors.Join(err, <-group[0].done, <-group[2].done, s.Health(t.Context())))
	if err := <-group[1].done; !errors.Is(err, errcode.StoreFormat) || !slices.Equal(names, []string{"a", "b"}) {
		t.Errorf("got %v, and the documents %q", err, names)
	}
}

// A survey that faulted a sound file would rebuild it at every start.
func TestSoundFilesPassTheSurvey(t *testing.T) {
	dir, r := t.TempDir(), rand.New(rand.NewPCG(1, 0))
	logged, want := hush(t), map[string]string{}
	for range 12 {
		s := open(t, dir)
		s.db.NoSync = true
		journalAll(s, 100)
		for range 400 {
			name := strings.Repeat(fmt.Sprint(r.IntN(1+r.IntN(60)), "/"), 30)
			if _, ok := want[name]; !ok {
				create(t, s, name)
			}
			log, err := s.Open(t.Context(), name)
			ok(t, err)
			data := strings.Repeat("x", r.IntN(1<<r.IntN(15)))
			ok(t, log.Append(t.Context(), store.Record{Data: []byte(data)}))
			want[name] += "|" + data
			if r.IntN(40) == 0 {
				head, err := log.Head(t.Context())
				ok(t, errors.Join(err, log.Checkpoint(t.Context(), head, []byte(want[name]))))
			}
		}
		ok(t, s.Close())
	}
	s := open(t, dir)
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if text(t, s, name) != want[name] || logged.Len() > 0 {
			t.Fatalf("%s differs, or the store logged %q", name, logged)
		}
	}
}

func TestNoValueGrowsWithARecord(t *testing.T) {
	s, large := open(t, t.TempDir()), bytes.Repeat([]byte("0123456"), partSize)
	ok(t, s.Create(t.Context(), "d", store.Batch{Checkpoint: large, Records: []store.Record{{Data: large}}}))
	ok(t, s.db.view(func(tx *bbolt.Tx) error {
		d, err := findDocument(tx, "d")
		check := func(_, value []byte) error {
			if len(value) > partSize+64 {
				return fmt.Errorf("a value has %d bytes", len(value))
			}
			return nil
		}
		return errors.Join(err, d.log.ForEach(check), d.checkpoint.ForEach(check))
	}))
	if text(t, s, "d") != string(large)+"|"+string(large) {
		t.Error("the parts do not add up")
	}
}
