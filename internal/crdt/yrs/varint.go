package yrs

import (
	"encoding/binary"
	"math/bits"
)

// Numbers are written seven bits to a byte, and are below 2^53, so one fits a
// 64-bit word. Writing the word whole avoids a branch for each byte, which
// the processor cannot predict.

// maxVarint is the size of the longest number, and the room that putUint needs.
const maxVarint = 8

const moreBits = 0x8080808080808080 // set in each byte but a number's last

func uvarintLen(n uint64) int { return (bits.Len64(n|1)*9 + 64) / 64 }

// putUint writes n at buf[i:], overwriting maxVarint bytes, and returns where it ends.
func putUint(buf []byte, i int, n uint64) int {
	size := uvarintLen(n)
	n = n&0x0fffffff | n>>28<<32
	n = n&0x00003fff00003fff | n&0x0fffc0000fffc000<<2
	n = n&0x007f007f007f007f | n&0x3f803f803f803f80<<1
	binary.LittleEndian.PutUint64(buf[i:], n|moreBits>>8>>((maxVarint-size)*8&63))
	return i + size
}

// putLength is putUint for a number that is mostly small.
func putLength(buf []byte, i int, n uint32) int {
	return i + binary.PutUvarint(buf[i:], uint64(n))
}

func putID(buf []byte, i int, id ID) int {
	return putUint(buf, putUint(buf, i, id.Client), uint64(id.Clock))
}

func appendUint(dst []byte, n uint64) []byte { return binary.AppendUvarint(dst, n) }

func appendID(dst []byte, id ID) []byte {
	return appendUint(appendUint(dst, id.Client), uint64(id.Clock))
}
