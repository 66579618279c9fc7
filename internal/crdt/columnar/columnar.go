// Package columnar compresses columns of bytes: their number and sizes as
// unsigned LEB128 numbers, then one Zstandard stream of all their contents.
package columnar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// MaxColumns is the most columns of one table.
	MaxColumns = 255
	// ownFrame is the size from which a column starts a frame, and so has statistics of its own.
	ownFrame = 1 << 10
)

// The options are valid, so the constructors cannot fail. Neither uses a channel that it makes on
// demand: one from a bubble of testing/synctest would stop the program when it is used in another.
var (
	encoders = sync.Pool{New: func() any {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
			zstd.WithAllLitEntropyCompression(true), zstd.WithWindowSize(1<<20))
		return e
	}}
	decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
)

// Pack returns the columns as a table.
func Pack(columns [][]byte) []byte {
	table := binary.AppendUvarint(nil, uint64(len(columns)))
	for _, c := range columns {
		table = binary.AppendUvarint(table, uint64(len(c)))
	}
	e := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(e)
	var small []byte
	for _, c := range columns {
		if len(c) < ownFrame {
			small = append(small, c...)
			continue
		}
		table = appendFrame(e, table, small)
		table = appendFrame(e, table, c)
		small = small[:0]
	}
	return appendFrame(e, table, small)
}

func appendFrame(e *zstd.Encoder, dst, content []byte) []byte {
	if len(content) == 0 {
		return dst
	}
	frame := bytes.NewBuffer(dst)
	e.ResetContentSize(frame, int64(len(content)))
	_, _ = e.Write(content) // a buffer takes all
	_ = e.Close()
	e.Reset(nil)
	return frame.Bytes()
}

// A Table is columns that are still compressed.
type Table struct {
	// Size is that of all the columns together, by the table's own word.
	Size   uint64
	sizes  []uint64
	stream []byte
}

var errSizes = errors.New("the sizes of the columns are unreadable")

// Parse reads what [Pack] wrote, as far as the sizes. The table refers to data.
func Parse(data []byte) (Table, error) {
	count, n := binary.Uvarint(data)
	if n <= 0 || count > MaxColumns {
		return Table{}, errSizes
	}
	t := Table{sizes: make([]uint64, count), stream: data[n:]}
	for i := range t.sizes {
		t.sizes[i], n = binary.Uvarint(t.stream)
		if n <= 0 || t.sizes[i] > math.MaxUint32 {
			return Table{}, errSizes
		}
		t.Size += t.sizes[i]
		t.stream = t.stream[n:]
	}
	return t, nil
}

// Clone returns a table that does not refer to the bytes that t was parsed from.
func (t Table) Clone() Table {
	t.stream = bytes.Clone(t.stream)
	return t
}

// Columns decompresses the table. It allocates Size bytes, which the caller must have checked.
func (t Table) Columns() ([][]byte, error) {
	const slack = 32 // lets the decoder copy in whole words
	all, err := decoder.DecodeAll(t.stream, make([]byte, 0, t.Size+slack))
	if err != nil {
		return nil, fmt.Errorf("the columns do not decompress: %w", err)
	}
	if uint64(len(all)) != t.Size {
		return nil, fmt.Errorf("the columns have %d bytes, not %d", len(all), t.Size)
	}
	columns := make([][]byte, len(t.sizes))
	for i, size := range t.sizes {
		columns[i], all = all[:size], all[size:]
	}
	return columns, nil
}
