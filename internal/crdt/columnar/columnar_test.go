package columnar

import (
	"bytes"
	"encoding/hex"
	"slices"
	"testing"
)

func TestATableOfRawFramesIsRead(t *testing.T) {
	// Columns of 2, 0 and 1 bytes, in two groups with a frame of one raw block each, as RFC 8878 lays them out.
	data, _ := hex.DecodeString("0202000b" + "28b52ffd2002110000" + "6162" + "01010a" + "28b52ffd2001090000" + "63")
	table, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	columns, err := table.Columns()
	if got := string(bytes.Join(columns, []byte("|"))); err != nil || got != "ab||c" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAStreamMustHaveTheSizeOfItsColumns(t *testing.T) {
	packed := Pack([][]byte{bytes.Repeat([]byte("x"), 100)})
	for _, size := range []byte{0, 99, 101} {
		packed[1] = size
		table, err := Parse(packed)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := table.Columns(); err == nil {
			t.Errorf("100 bytes pass for %d", size)
		}
	}
}

// FuzzTable reads its input as a table, and also packs it as columns.
func FuzzTable(f *testing.F) {
	f.Add(Pack([][]byte{[]byte("one"), nil, bytes.Repeat([]byte("two"), ownGroup)}))
	f.Add(append(bytes.Repeat([]byte("large"), ownGroup), "\x00small\x00\x00end"...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if table, err := Parse(data); err == nil && table.Size < 1<<20 {
			_, _ = table.Columns() // it may fail, and must not panic
		}
		want := bytes.SplitN(data, []byte{0}, MaxColumns)
		table, err := Parse(Pack(want))
		if err != nil {
			t.Fatal(err)
		}
		got, err := table.Columns()
		if err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
