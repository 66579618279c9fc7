// Package frame lays out the records of one append, as both stores keep them:
// each record after its length, an unsigned LEB128 number.
package frame

import (
	"encoding/binary"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/framing"
	"github.com/xtxp/xtxp/store"
)

// Encode returns the data of records as one value.
func Encode(records []store.Record) []byte {
	size := 0
	for _, r := range records {
		size += binary.MaxVarintLen32 + len(r.Data)
	}
	out := make([]byte, 0, size)
	for _, r := range records {
		out = framing.Append(out, r.Data)
	}
	return out
}

// Decode appends the records in value to dst. They share value's memory and,
// unlike the updates in a file, may be empty.
func Decode(dst []store.Record, value []byte) ([]store.Record, error) {
	for len(value) > 0 {
		record, rest, ok := framing.Cut(value)
		if !ok {
			return nil, errcode.StoreFormat.Errorf("a stored record is cut short")
		}
		dst = append(dst, store.Record{Data: record})
		value = rest
	}
	return dst, nil
}
