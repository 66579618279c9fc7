package framing

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/xtxp/xtxp/errcode"
)

func TestFormat(t *testing.T) {
	long := bytes.Repeat([]byte{7}, 300)
	want := slices.Concat([]byte{2, 0, 0, 0xAC, 0x02}, long)
	if got := Append(Append(nil, []byte{0, 0}), long); !bytes.Equal(got, want) {
		t.Errorf("Append wrote %x", got)
	}
	for n := range len(want) + 1 {
		records, err := Split(want[:n])
		count, whole := map[int]int{0: 0, 3: 1, len(want): 2}[n]
		if len(records) != count || errors.Is(err, errcode.MalformedUpdate) == whole {
			t.Errorf("%d bytes: %d records, %v", n, len(records), err)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add([]byte{2, 0, 0, 1, 9})
	f.Add(bytes.Repeat([]byte{0xFF}, 11))
	f.Fuzz(func(t *testing.T, data []byte) {
		records, _ := Split(data)
		var joined []byte
		for _, r := range records {
			joined = Append(joined, r)
		}
		if again, err := Split(joined); err != nil || !slices.EqualFunc(again, records, bytes.Equal) {
			t.Errorf("%x became %x, %v", records, again, err)
		}
	})
}
