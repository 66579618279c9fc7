// Package checksum is the stores' CRC-64, which can also locate one flipped bit.
package checksum

import (
	"encoding/binary"
	"hash/crc64"
	"slices"
	"sync"
)

// Size is the length of a checksum in bytes.
const Size = crc64.Size

var table = sync.OnceValue(func() *crc64.Table { return crc64.MakeTable(crc64.ECMA) })

// Of returns the checksum of a list of fields. It covers their lengths, so no
// byte can pass from one field to the next.
func Of(fields ...[]byte) (sum uint64) {
	for _, field := range fields {
		sum = crc64.Update(sum, table(), binary.AppendUvarint(nil, uint64(len(field))))
		sum = crc64.Update(sum, table(), field)
	}
	return sum
}

// Seal appends data's checksum to it.
func Seal(data []byte) []byte {
	return binary.LittleEndian.AppendUint64(data, crc64.Checksum(data, table()))
}

// Stated returns the checksum that sealed ends in, or 0 if it is too short for one.
func Stated(sealed []byte) uint64 {
	if len(sealed) < Size {
		return 0
	}
	return binary.LittleEndian.Uint64(sealed[len(sealed)-Size:])
}

// Holds reports whether sealed is as [Seal] left it.
func Holds(sealed []byte) bool { return len(sealed) >= Size && syndrome(sealed) == 0 }

// Mend returns a copy of sealed that holds, if one flipped bit is all that is
// wrong with it, and otherwise nil.
func Mend(sealed []byte) []byte {
	if len(sealed) < Size {
		return nil
	}
	// A CRC is linear: what a flip does to the syndrome depends only on its
	// distance from the end, and each bit further is one step of the register.
	found, effect := syndrome(sealed), uint64(1)<<63
	for bit := len(sealed)*8 - 1; bit >= 0; bit-- {
		if effect == found {
			mended := slices.Clone(sealed)
			mended[bit/8] ^= 1 << (bit % 8)
			return mended
		}
		effect = effect>>1 ^ effect&1*crc64.ECMA
	}
	return nil
}

func syndrome(sealed []byte) uint64 {
	return crc64.Checksum(sealed[:len(sealed)-Size], table()) ^ Stated(sealed)
}
