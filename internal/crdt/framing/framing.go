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

// Split returns the records in data, which share its memory.
func Split(data []byte) ([][]byte, error) {
	var records [][]byte
	for rest := data; len(rest) > 0; {
		size, n := binary.Uvarint(rest)
		if n <= 0 || size == 0 || size > uint64(len(rest)-n) {
			return nil, errcode.MalformedUpdate.Errorf("update %d, at byte %d, is empty or cut short", len(records)+1, len(data)-len(rest))
		}
		end := n + int(size)
		records, rest = append(records, rest[n:end:end]), rest[end:]
	}
	return records, nil
}
