package yrs

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

func TestKeysAreInternedAndForgotten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var keys keyTable
		model := map[string]Key{}
		name := func(i int) string { return fmt.Sprintf("%0*d", i%40, i) }
		for range 6 {
			for from, i := rapid.IntRange(0, 300).Draw(t, "from"), rapid.IntRange(0, 100).Draw(t, "count"); i > 0; i-- {
				if _, known := model[name(from+i)]; !known {
					model[name(from+i)] = Key(len(model))
				}
				keys.intern([]byte(name(from + i)))
			}
			kept := rapid.IntRange(0, len(model)).Draw(t, "kept")
			keys.truncate(kept)
			for i := range 401 {
				want, known := model[name(i)]
				if known && int(want) >= kept {
					delete(model, name(i))
					known = false
				}
				if got, found := keys.find(name(i)); found != known || found && (got != want || string(keys.name(got)) != name(i)) {
					t.Fatalf("%q is key %d (%v), want %d (%v)", name(i), got, found, want, known)
				}
			}
		}
	})
}

func TestLongNamesCostNoAllocation(t *testing.T) {
	const known, absent = "{http://www.inkscape.org/namespaces/inkscape}label", "{http://www.w3.org/XML/1998/namespace}id"
	s := NewStore()
	root := s.Root("r")
	s.Begin(1)
	if n := testing.AllocsPerRun(1000, func() {
		s.SetString(root, known, "v")
		if s.Get(root, known) == 0 || s.Get(root, absent) != 0 {
			t.Fatal("a lookup is wrong")
		}
	}); n > 0 {
		t.Errorf("a write and two lookups take %v allocations", n)
	}
}
