package yrs

import (
	"encoding/binary"
	"math/bits"
)

// maxVarint is the size of the longest number, which is below 2^53.
const maxVarint = 8

func uvarintLen(n uint64) int { return (bits.Len64(n|1) + 6) / 7 }

// putUint writes n at buf[i:], and returns where it ends.
func putUint(buf []byte, i int, n uint64) int { return i + binary.PutUvarint(buf[i:], n) }

func putID(buf []byte, i int, id ID) int {
	return putUint(buf, putUint(buf, i, id.Client), uint64(id.Clock))
}

func appendUint(dst []byte, n uint64) []byte { return binary.AppendUvarint(dst, n) }

func appendID(dst []byte, id ID) []byte {
	return appendUint(appendUint(dst, id.Client), uint64(id.Clock))
}
