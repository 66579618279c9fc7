package yrs

import (
	"bytes"
	"encoding/hex"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/errcode"
)

func unhex(s string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

// samples are written by hand from the format. Root "r" is 01 01 72.
var samples = map[string]string{
	"text in a type": "01 02 01 00  07 01 01 72 06  04 00 01 00 06 61 f09f8c8d 62  00",
	"every content": "01 08 02 00  02 01 01 72 02 01 31 09 756e646566696e6564  83 02 01 02 ff00  85 02 02 02 7b7d  86 02 03 01 62 04 74727565" +
		"  88 02 04 03 7d 41 76 01 01 6b 75 01 7e 7c 3fc00000  89 02 07 01 67 76 00  87 02 08 05 01 68  28 00 02 09 01 6b 01 77 00  00",
	"collected":        "01 02 03 00  00 04  01 01 01 72 02  01 03 01 00 06",
	"gap":              "01 03 04 02  84 01 01 01 78  0a 05  84 04 02 01 79  00",
	"insert in a pair": "01 01 05 00  c4 01 02 01 03 01 2d  00",
	"early delete":     "00 01 01 01 01 02",
}

func TestStateCarriesEverythingUnchanged(t *testing.T) {
	for name, sample := range samples {
		s := NewStore()
		mustApply(t, s, unhex(sample))
		s.check(t)
		if !bytes.Equal(s.Diff(nil), unhex(sample)) {
			t.Errorf("%s: the state is %x", name, s.Diff(nil))
		}
	}
}

func TestTruncatedUpdatesAreRefused(t *testing.T) {
	for name, sample := range samples {
		for n := range len(unhex(sample)) {
			if err := new(Update).Decode(unhex(sample)[:n]); !errors.Is(err, errcode.MalformedUpdate) {
				t.Errorf("%s cut to %d bytes: %v", name, n, err)
			}
		}
	}
}

func TestMalformedUpdatesNameTheCause(t *testing.T) {
	for sample, cause := range map[string]string{
		"00 00 00":                           "follow the end",
		"ffffffff0f":                         "too early",
		"01 ffffffff0f 01 00":                "too early",
		"01 01 ffffffffffffff10 00 00 01 00": "2^53",
		"01 01 01 8080808010 00 01 00":       "2^32",
		"01 01 01 ffffffff0f 00 01 00":       "has length",
		"01 01 01 00 04 01 01 72 00 00":      "has length 0",
		"01 01 01 00 04 01 01 72 01 ff 00":   "UTF-8",
		"01 01 01 00 05 01 01 72 01 7b 00":   "JSON",
		"01 01 01 00 0b 01 01 72 00":         "content type",
		"01 01 01 00 07 01 01 72 09 00":      "shared type",
		"01 01 01 00 08 01 01 72 01 05 00":   "value tag",
		"01 01 01 00 84 01 00 01 61 00":      "own client",
		"01 01 01 00 04 02 01 72 01 61 00":   "parent",
		"00 01 01 01 ffffffff0f 02":          "deleted range",
		"01 01 01 00 08 01 01 72 01" + strings.Repeat("7501", 2000) + "7e 00": "nests",
	} {
		if err := new(Update).Decode(unhex(sample)); !errors.Is(err, errcode.MalformedUpdate) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.60s: got %v, want a cause with %q", sample, err, cause)
		}
	}
}

func TestClaimedCountsAllocateLittle(t *testing.T) {
	update := append(unhex("01 a0c21e 01 00 0b"), make([]byte, 1<<20)...) // 500,000 structs, the first bad
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := new(Update).Decode(update)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > 10*uint64(len(update)) {
		t.Errorf("allocated %d bytes for an update of %d: %v", allocated, len(update), err)
	}
}

func TestClashes(t *testing.T) {
	const ab = "01 01 01 00 04 01 01 72 02 6162 00"
	for name, c := range map[string]struct {
		first, second string
		want          error
	}{
		"other text":        {ab, "01 01 01 01 84 01 00 02 6364 00", errcode.ClientClash},
		"other root":        {ab, "01 01 01 00 04 01 01 73 02 6162 00", errcode.ClientClash},
		"other origin":      {ab, "01 01 01 01 84 02 00 01 62 00", errcode.ClientClash},
		"while waiting":     {"01 01 01 01 84 01 00 01 63 00", ab, errcode.ClientClash},
		"listed twice":      {"00 00", "02 01 01 00 04 01 01 72 01 61  01 01 00 04 01 01 72 01 62 00", errcode.ClientClash},
		"same twice":        {"00 00", "02 01 01 00 04 01 01 72 01 61  01 01 00 04 01 01 72 02 6162 00", nil},
		"overlapping":       {ab, "01 01 01 01 84 01 00 02 6263 00", nil},
		"collected":         {ab, "01 01 01 00 00 02 00", nil},
		"split pair":        {"01 01 01 00 04 01 01 72 04 f09f8c8d 00", "01 01 01 00 04 01 01 72 06 efbfbd efbfbd 00", nil},
		"reordered object":  {"01 01 01 00 08 01 01 72 01 76 02 0161 78 0162 79 00", "01 01 01 00 08 01 01 72 01 76 02 0162 79 0161 78 00", nil},
		"different objects": {"01 01 01 00 08 01 01 72 01 76 01 0161 78 00", "01 01 01 00 08 01 01 72 01 76 01 0161 79 00", errcode.ClientClash},
	} {
		s := NewStore()
		mustApply(t, s, unhex(c.first))
		before := s.Diff(nil)
		if err := s.apply(unhex(c.second)); !errors.Is(err, c.want) || err != nil && !bytes.Equal(before, s.Diff(nil)) {
			t.Errorf("%s: got %v, want %v and no change on failure", name, err, c.want)
		}
	}
}

func TestDeletionsThatTheDeleteSetLeavesOut(t *testing.T) {
	for name, updates := range map[string][]string{
		"collected":     {"01 01 01 00 04 01 01 72 01 61 00", "01 01 01 00 00 01 00"},
		"run of writes": {"01 01 01 00 28 01 01 72 01 6b 02 78 79 00"},
	} {
		s := NewStore()
		for _, update := range updates {
			mustApply(t, s, unhex(update))
		}
		s.check(t)
		if !slices.Equal(s.DeleteSet(), []Span{{1, 0, 1}}) {
			t.Errorf("%s: deleted %v", name, s.DeleteSet())
		}
	}
}

func TestPendingSaysWhatItWaitsFor(t *testing.T) {
	s := NewStore()
	mustApply(t, s, unhex(samples["gap"]), unhex("00 01 09 01 04 02"))
	p := s.Pending()
	if !slices.Equal(p.Items, []Span{{4, 2, 3}, {4, 8, 9}}) || !slices.Equal(p.Deletes, []Span{{9, 4, 6}}) ||
		!slices.Equal(p.Missing, []ID{{1, 0}, {4, 0}, {9, 0}}) {
		t.Errorf("got %+v", p)
	}
}

func TestPendingLimit(t *testing.T) {
	s := NewStore()
	s.PendingLimit = 20_000
	late := func(clock int) []byte {
		return append(appendID(unhex("01 01"), ID{1, uint32(clock)}), unhex("04 01 01 72 01 61 00")...)
	}
	clock := 1
	for s.apply(late(clock)) == nil && clock < 1000 {
		clock++
	}
	before := s.Diff(nil)
	if err := s.apply(late(clock)); !errors.Is(err, errcode.PendingLimit) || s.Pending().Bytes > s.PendingLimit || !bytes.Equal(before, s.Diff(nil)) {
		t.Fatalf("got %v with %d bytes waiting", err, s.Pending().Bytes)
	}
	mustApply(t, s, late(1), late(0), late(clock)) // redelivery and the missing update still get in
	if s.Clock(1) != uint32(clock+1) || s.Pending().Bytes != 0 {
		t.Errorf("clock %d, pending %+v", s.Clock(1), s.Pending())
	}
}

func TestSnapshotEncoding(t *testing.T) {
	want := []byte{2, 2, 7, 5, 3, 2, 2, 1, 4, 1, 5, 1, 0, 3}
	sn := Snapshot{[]ID{{2, 7}, {5, 3}}, []Span{{2, 4, 5}, {5, 0, 3}}}
	if back, err := DecodeSnapshot(sn.Encode()); !bytes.Equal(sn.Encode(), want) || err != nil || !bytes.Equal(back.Encode(), want) {
		t.Errorf("got %v, and back %v, %v", sn.Encode(), back, err)
	}
}

// FuzzApply applies two updates. Whatever is accepted leaves a sound store
// whose state loads again, and whatever is refused changes nothing.
func FuzzApply(f *testing.F) {
	for _, a := range samples {
		for _, b := range samples {
			f.Add(unhex(a), unhex(b))
		}
	}
	f.Fuzz(func(t *testing.T, a, b []byte) {
		s := NewStore()
		for _, update := range [][]byte{a, b, a} {
			before := s.Diff(nil)
			if err := s.apply(update); err != nil && (errcode.Of(err) == "" || !bytes.Equal(before, s.Diff(nil))) {
				t.Fatalf("%v has no code, or changed the store", err)
			}
			s.check(t)
		}
		state, loaded := s.Diff(nil), NewStore()
		mustApply(t, loaded, state)
		mustApply(t, s, state)
		loaded.check(t)
		if !slices.Equal(loaded.StateVector(), s.StateVector()) || !slices.Equal(loaded.Pending().Items, s.Pending().Items) {
			t.Fatalf("the state %x loads as %v, not %v", state, loaded.StateVector(), s.StateVector())
		}
	})
}

func FuzzDecodeSnapshot(f *testing.F) {
	f.Add([]byte{2, 2, 7, 5, 3, 2, 2, 1, 4, 1, 5, 1, 0, 3})
	f.Fuzz(func(t *testing.T, data []byte) {
		sn, err := DecodeSnapshot(data)
		if err != nil {
			return
		}
		if back, err := DecodeSnapshot(sn.Encode()); err != nil || !slices.Equal(back.State, sn.State) || !slices.Equal(back.Deleted, sn.Deleted) {
			t.Fatalf("%v came back as %v, %v", sn, back, err)
		}
	})
}
