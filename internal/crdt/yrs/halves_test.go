package yrs

import (
	"bytes"
	"runtime"
	"strings"
	"testing"
)

func TestTwoCoresWriteWhatOneDoes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	// Long values make one half or the other outgrow its part of the buffer.
	for long := range uint64(5) {
		s := NewStore()
		root := s.Root("r")
		for client := uint64(1); client <= 4; client++ {
			value := "v"
			if client == long {
				value = strings.Repeat("v", 100)
			}
			edit(s, client, func() {
				for range leastHalf / 3 {
					s.SetString(s.InsertType(root, s.Last(root), TypeXMLElement, []byte("e")), "k", value)
				}
			})
		}
		spans := s.Snapshot().Spans()
		if at, _ := s.halve(spans); at == 0 {
			t.Fatal("the state is not divided")
		}
		want := append(s.appendSections([]byte{'x', byte(len(spans))}, spans, nil), 0)
		for _, room := range []int{1, 100, len(want) - 1, len(want), 2 * len(want), 10 * len(want)} {
			if got := s.AppendUpdate(append(make([]byte, 0, room), 'x'), spans, nil); !bytes.Equal(got, want) {
				t.Fatalf("with long values from client %d and room for %d bytes, the halves differ from the whole", long, room)
			}
		}
	}
}
