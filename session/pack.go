package session

import "github.com/xtxp/xtxp/internal/crdt/columnar"

// freeExpansion is what packed bytes of any size may stand for.
const freeExpansion = 1 << 20

func leastPacked(size uint64) int { return int(columnar.LeastSize(size, freeExpansion)) }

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
