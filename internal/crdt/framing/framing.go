// Package framing reads and writes ".updates" files: a sequence of records,
// each after its length as an unsigned LEB128 number.
package framing

import (
	"encoding/binary"

	"github.com/xtxp/xtxp/errcode"
)

// Ext ends the name of a file that holds many updates.
const Ext = ".updates"

// Append appends one record to dst.
func Append(dst, record []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(record))), record...)
}

// Cut returns the first record of data, which may be empty, and what follows it.
func Cut(data []byte) (record, rest []byte, ok bool) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil, false
	}
	end := n + int(size)
	return data[n:end:end], data[end:], true
}

// Split returns the updates in data, which share its memory.
func Split(data []byte) ([][]byte, error) {
	var updates [][]byte
	for rest := data; len(rest) > 0; {
		update, after, _ := Cut(rest)
		if len(update) == 0 {
			return nil, errcode.MalformedUpdate.Errorf("update %d, at byte %d, is empty or cut short", len(updates)+1, len(data)-len(rest))
		}
		updates, rest = append(updates, update), after
	}
	return updates, nil
}
