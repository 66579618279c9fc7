package checksum

import (
	"bytes"
	"slices"
	"testing"
)

func TestSealIsCRC64XZ(t *testing.T) {
	if got := Stated(Seal([]byte("123456789"))); got != 0x995dc9bbdf1939fa { // the algorithm's check value
		t.Fatalf("got %x", got)
	}
}

func TestFieldsDoNotRunTogether(t *testing.T) {
	if Of([]byte("ab"), []byte("c")) == Of([]byte("a"), []byte("bc")) {
		t.Fatal("a byte moved between fields unseen")
	}
}

func TestOneFlipIsMendedAndTwoAreNot(t *testing.T) {
	sealed := Seal([]byte("a record"))
	for i := range len(sealed) * 8 {
		once := slices.Clone(sealed)
		once[i/8] ^= 1 << (i % 8)
		if Holds(once) || !bytes.Equal(Mend(once), sealed) {
			t.Fatalf("bit %d: mended to %q", i, Mend(once))
		}
		for j := range i {
			twice := slices.Clone(once)
			twice[j/8] ^= 1 << (j % 8)
			if Holds(twice) || Mend(twice) != nil {
				t.Fatalf("bits %d and %d passed", i, j)
			}
		}
	}
}
