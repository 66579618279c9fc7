package yrs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/errcode"
)

func mustOpen(t fataler, saved []byte) *Store {
	t.Helper()
	s := NewStore()
	if err := s.Open(saved); err != nil {
		t.Fatalf("open %x: %v", saved, err)
	}
	return s
}

// Twins get the same edits and updates. One of them is saved and opened again now and then.
type twins struct {
	client      uint64
	kept, saved *Store
}

func (w *twins) both(t *rapid.T, what string, fn func(*Store) []byte) []byte {
	want, got := fn(w.kept), fn(w.saved)
	if !bytes.Equal(got, want) {
		t.Fatalf("%s: the opened store gives\n%x, the other\n%x", what, got, want)
	}
	return want
}

// scribble makes a few writes to keys, of a root or of a map in it, and to a text.
func scribble(s *Store, moves []int) {
	root := s.Root("m")
	for _, move := range moves {
		key, parent := fmt.Sprint("k", move%2), root
		if inner := s.BranchOf(s.Get(root, "inner")); inner != 0 && move%5 == 0 {
			parent = inner
		}
		switch move % 11 {
		case 0:
			s.Set(root, []byte("inner"), KindType, []byte{byte(TypeMap)})
		case 1:
			if r := s.Get(parent, key); r != 0 {
				s.Delete(r)
			}
		case 2:
			s.InsertText(s.Root("t"), s.Count(s.Root("t"))/2, "é")
		default:
			s.SetString(parent, key, fmt.Sprint(move))
		}
	}
}

func TestAnOpenedStoreActsAsOneThatWasNeverSaved(t *testing.T) {
	packedSteps := 0
	rapid.Check(t, func(t *rapid.T) {
		all := make([]*twins, 3)
		for i := range all {
			all[i] = &twins{uint64(9 - i*i), NewStore(), NewStore()}
		}
		var updates [][]byte
		pick := func() *twins {
			w := rapid.SampledFrom(all).Draw(t, "replica")
			if rapid.Bool().Draw(t, "reopen") {
				w.saved = mustOpen(t, w.both(t, "saving", (*Store).Save))
			}
			if w.saved.past != nil {
				packedSteps++
			}
			return w
		}
		moves := rapid.SliceOfN(rapid.IntRange(0, 999), 1, 6)
		apply := func(w *twins, update []byte) {
			mustApply(t, w.kept, update)
			mustApply(t, w.saved, update)
		}
		t.Repeat(map[string]func(*rapid.T){
			"edit": func(t *rapid.T) {
				w, moves := pick(), moves.Draw(t, "moves")
				if update := w.both(t, "an edit", func(s *Store) []byte { return edit(s, w.client, func() { scribble(s, moves) }) }); update != nil {
					updates = append(updates, update)
				}
			},
			"fail": func(t *rapid.T) {
				w, moves := pick(), moves.Draw(t, "moves")
				w.saved.Begin(w.client)
				scribble(w.saved, moves)
				if rapid.Bool().Draw(t, "unpack") {
					w.saved.unpack()
				}
				scribble(w.saved, moves)
				w.saved.Rollback()
			},
			"deliver": func(t *rapid.T) {
				if len(updates) > 0 {
					apply(pick(), rapid.SampledFrom(updates).Draw(t, "update"))
				}
			},
			"sync": func(t *rapid.T) {
				from, to := pick(), pick()
				sv := Clocks(to.kept.StateVector())
				update := from.saved.Diff(sv)
				if rapid.Bool().Draw(t, "collected") {
					update = from.both(t, "collecting", func(s *Store) []byte { return s.DiffCollected(sv, Keep{}) })
				}
				apply(to, update)
			},
			"": func(t *rapid.T) {
				for _, w := range all {
					w.both(t, "the snapshot", func(s *Store) []byte { return s.Snapshot().Encode() })
				}
			},
		})
		for _, w := range all {
			w.both(t, "the state", func(s *Store) []byte { return s.Diff(nil) })
			w.saved.check(t)
		}
	})
	if packedSteps < 100 {
		t.Errorf("only %d steps met a packed past", packedSteps)
	}
}

// dragged returns a store in which two clients have overwritten one key n times.
func dragged(t fataler, n int) *Store {
	a, b := NewStore(), NewStore()
	for i := range n / 2 {
		fromA := edit(a, 1, func() { a.SetString(a.Root("m"), "x", fmt.Sprint("a", i)) })
		fromB := edit(b, 2, func() { b.SetString(b.Root("m"), "x", fmt.Sprint("b", i)) })
		mustApply(t, a, fromB)
		mustApply(t, b, fromA)
	}
	return a
}

func TestThePastStaysPackedThroughEverydayWork(t *testing.T) {
	other := dragged(t, 1000)
	s := mustOpen(t, other.Save())
	mustApply(t, other, edit(s, 3, func() { s.SetString(s.Root("m"), "x", "mine") }))
	edit(other, 1, func() { other.SetString(other.Root("m"), "x", "theirs") })
	var u Update
	if err := u.Decode(other.Diff(Clocks(s.StateVector()))); err != nil {
		t.Fatal(err)
	}
	plan, err := s.Plan(&u)
	if err != nil {
		t.Fatal(err)
	}
	var news News
	s.Inspect(plan, &news)
	s.Commit(plan)
	s.Diff(Clocks(other.StateVector()))
	s.EntryOrder(s.Root("m"))
	if value, _ := s.StringValue(s.Get(s.Root("m"), "x")); string(value) != "theirs" || len(news.Deletes) != 1 {
		t.Errorf("the value is %q, after the deletes %v", value, news.Deletes)
	}
	if s.NumItems() > 10 {
		t.Errorf("%d items for 1,002 writes to one key", s.NumItems())
	}
}

func TestEveryDamagedSavedFormIsRefused(t *testing.T) {
	saved := dragged(t, 20).Save()
	for bit := range 8 * len(saved) {
		damaged := bytes.Clone(saved)
		damaged[bit/8] ^= 1 << (bit % 8)
		for _, data := range [][]byte{damaged, saved[:bit/8]} {
			if _, err := Load(data); !errors.Is(err, errcode.MalformedUpdate) {
				t.Fatalf("%x gives %v", data, err)
			}
		}
	}
}

func sealed(body []byte) []byte {
	return binary.BigEndian.AppendUint32(body, crc32.Checksum(body, castagnoli))
}

func TestASavedFormStandsForABoundedAmount(t *testing.T) {
	s := NewStore()
	edit(s, 1, func() { s.InsertText(s.Root("t"), 0, strings.Repeat("a", 64<<20)) })
	saved := s.Save()
	if got := mustOpen(t, saved); got.Count(got.Root("t")) != 64<<20 {
		t.Errorf("the text has %d characters", got.Count(got.Root("t")))
	}
	r := reader{buf: saved, pos: len(savedMagic) + 1}
	r.savedTable()
	r.savedTable()
	unpadded := sealed(append(saved[:r.pos], 0))
	if _, err := Load(unpadded); !errors.Is(err, errcode.LimitExceeded) {
		t.Errorf("64 MiB in %d bytes gives %v", len(unpadded), err)
	}
}

func TestALaterVersionOfTheSavedFormIsNamed(t *testing.T) {
	if _, err := Load(sealed([]byte(savedMagic + "\x02"))); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v", err)
	}
}

// FuzzOpen changes a column under the checksum and the compression, and also takes the input whole.
func FuzzOpen(f *testing.F) {
	s := dragged(f, 12)
	edit(s, 7, func() { scribble(s, []int{0, 5, 10, 15, 2, 13, 24, 1, 3, 4, 7, 9, 11}) })
	present, past, err := parseSaved(s.Save())
	if err != nil {
		f.Fatal(err)
	}
	var tables [2][][]byte
	for i, table := range []savedTable{present, past} {
		tables[i], _ = table.Columns()
		for column, data := range tables[i] {
			for at := range data {
				changed := bytes.Clone(data)
				changed[at]++
				f.Add(uint8(i), uint8(column), changed)
			}
		}
	}
	f.Fuzz(func(t *testing.T, table, column uint8, data []byte) {
		if _, err := Load(sealed(append([]byte(savedMagic), data...))); err != nil && errcode.Of(err) == "" {
			t.Fatalf("no code: %v", err)
		}
		mine := [2][][]byte{append([][]byte{}, tables[0]...), append([][]byte{}, tables[1]...)}
		mine[table%2][int(column)%len(mine[table%2])] = data
		body, _ := appendTable([]byte(savedMagic+"\x01"), uint32(len(mine[0][presentShapes])), mine[0])
		body, _ = appendTable(body, uint32(len(mine[1][pastKinds])), mine[1])
		s, err := Load(sealed(append(body, 0)))
		if err != nil {
			return
		}
		edit(s, 1<<40, func() { scribble(s, []int{3, 4}) })
		state := s.Diff(nil)
		s.check(t)
		if _, err := Load(state); err != nil {
			t.Fatalf("the state does not load: %v", err)
		}
		if _, err := Load(s.Save()); err != nil {
			t.Fatalf("saved again, it does not open: %v", err)
		}
	})
}
