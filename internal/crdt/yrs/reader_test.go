package yrs

import (
	"bytes"
	"encoding/binary"
	"testing"
)

func TestNumbersMatchTheStandardLibrary(t *testing.T) {
	// Both sides of every boundary between sizes, and of both limits.
	var numbers []uint64
	for bit := range 57 {
		numbers = append(numbers, 1<<bit-1, 1<<bit, 0x5555555555555555>>(63-bit))
	}
	for _, client := range numbers {
		for _, clock := range numbers {
			want, valid := binary.AppendUvarint(binary.AppendUvarint(nil, client), clock), client <= MaxClient && clock <= MaxClock
			for _, after := range []int{0, 1, 20} {
				r := reader{buf: append(bytes.Clone(want), bytes.Repeat([]byte{0xff}, after)...)}
				gotClient, gotClock := r.uint(), r.clock()
				if (r.err == nil) != valid || valid && (gotClient != client || uint64(gotClock) != clock || r.pos != len(want)) {
					t.Fatalf("%x is read as %d:%d up to byte %d, with error %v", r.buf, gotClient, gotClock, r.pos, r.err)
				}
			}
			r := reader{buf: want[:len(want)-1]}
			_, _ = r.uint(), r.clock()
			if r.err == nil {
				t.Fatalf("%x is cut short, but was read", r.buf)
			}
		}
	}
}

func TestASCIIEndsWithTheSlice(t *testing.T) {
	for size := range 80 {
		for high := range size + 9 {
			text := bytes.Repeat([]byte{'a'}, size+9)
			text[high] = 0x80
			if want := high >= size; isASCII(text[:size]) != want || isASCII(text[:size:size]) != want {
				t.Fatalf("%d bytes with a high one at %d: want %v", size, high, want)
			}
		}
	}
}
