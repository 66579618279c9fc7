package session

import "github.com/xtxp/xtxp/internal/crdt/columnar"

// What packed bytes may stand for, so that a few cannot claim all memory.
const (
	freeExpansion = 1 << 20
	maxExpansion  = 1024 // for each of them
)

func leastPacked(size uint64) int {
	return int((max(size, freeExpansion) - freeExpansion + maxExpansion - 1) / maxExpansion)
}

// pack compresses columns, and pads those that shrink too far.
func pack(columns ...[]byte) []byte {
	var size uint64
	for _, c := range columns {
		size += uint64(len(c))
	}
	table := columnar.Pack(columns)
	var c coder
	c.bytes(&table)
	return append(c.buf, make([]byte, max(leastPacked(size)-len(c.buf), 0))...)
}

// unpack reads what pack made of n columns.
func unpack(packed []byte, n int) (columns [][]byte, ok bool) {
	c := coder{buf: packed, reading: true}
	var data []byte
	c.bytes(&data)
	table, err := columnar.Parse(data)
	if err != nil || len(packed) < leastPacked(table.Size) {
		return nil, false
	}
	columns, err = table.Columns()
	if err != nil || len(columns) != n {
		return nil, false
	}
	return columns, true
}
