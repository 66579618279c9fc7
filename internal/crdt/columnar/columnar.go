// Package columnar compresses columns of bytes. A table is groups of columns, each of which has
// their number and sizes as unsigned LEB128 numbers, and then a length and a Zstandard stream of their contents.
package columnar

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"

	"github.com/xtxp/xtxp/internal/crdt/framing"
)

const (
	// MaxColumns is the most columns of one table.
	MaxColumns = 255
	// ownGroup is the size from which a column is a group by itself, and so has statistics of its own.
	ownGroup = 1 << 10
	// leastShare is the number of bytes that is worth a goroutine.
	leastShare = 1 << 17
)

// A channel that is made in a bubble of testing/synctest stops the program when it is used in another.
// So encoders, which are shared, are used as streams, which need none; and decoders are not shared.
var encoders = sync.Pool{New: func() any {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), // the options are valid
		zstd.WithAllLitEntropyCompression(true), zstd.WithWindowSize(1<<20))
	return e
}}

func compress(content []byte) []byte {
	e := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(e)
	var frame bytes.Buffer
	e.ResetContentSize(&frame, int64(len(content)))
	_, _ = e.Write(content) // a buffer takes all
	_ = e.Close()
	e.Reset(nil)
	return frame.Bytes()
}

// LeastSize returns the size that a file must have to stand for some bytes, so that a few cannot
// claim all memory. Up to free bytes it may be of any size.
func LeastSize(size, free uint64) uint64 {
	const maxExpansion = 1024
	return (max(size, free) - free + maxExpansion - 1) / maxExpansion
}

// A group is columns that are compressed together.
type group struct {
	first  int // the number of its first column
	sizes  []uint64
	size   uint64
	stream []byte
	err    error
}

// A Table is columns that are still compressed.
type Table struct {
	// Size is that of all the columns together, by the table's own word.
	Size    uint64
	columns int
	groups  []group
}

func (t *Table) addColumn(size uint64) {
	g := &t.groups[len(t.groups)-1]
	g.sizes = append(g.sizes, size)
	g.size += size
	t.Size += size
	t.columns++
}

// workers returns as many cores as the table's size is worth.
func (t Table) workers() int {
	return max(1, min(runtime.GOMAXPROCS(0), len(t.groups), int(t.Size/leastShare)))
}

// eachGroup has the workers take the groups, the largest first.
func (t Table) eachGroup(work func(*group)) {
	order := make([]*group, len(t.groups))
	for i := range order {
		order[i] = &t.groups[i]
	}
	slices.SortFunc(order, func(a, b *group) int { return cmp.Compare(b.size, a.size) })
	var taken atomic.Int32
	worker := func() {
		for i := int(taken.Add(1)); i <= len(order); i = int(taken.Add(1)) {
			work(order[i-1])
		}
	}
	var others sync.WaitGroup
	for range t.workers() - 1 {
		others.Go(worker)
	}
	worker()
	others.Wait()
}

// Pack returns the columns as a table.
func Pack(columns [][]byte) (table []byte) {
	var t Table
	for i, c := range columns {
		if i == 0 || len(c) >= ownGroup || len(c) > 0 && t.groups[len(t.groups)-1].sizes[0] >= ownGroup {
			t.groups = append(t.groups, group{first: i})
		}
		t.addColumn(uint64(len(c)))
	}
	t.eachGroup(func(g *group) {
		content := columns[g.first]
		if uint64(len(content)) < g.size {
			content = slices.Concat(columns[g.first:][:len(g.sizes)]...)
		}
		if len(content) > 0 {
			g.stream = compress(content)
		}
	})
	for _, g := range t.groups {
		table = binary.AppendUvarint(table, uint64(len(g.sizes)))
		for _, size := range g.sizes {
			table = binary.AppendUvarint(table, size)
		}
		table = framing.Append(table, g.stream)
	}
	return table
}

var errSizes = errors.New("the sizes of the columns are unreadable")

// Parse reads what [Pack] wrote, as far as the sizes. The table refers to data.
func Parse(data []byte) (t Table, err error) {
	for len(data) > 0 {
		count, n := binary.Uvarint(data)
		if n <= 0 || count == 0 || count > uint64(MaxColumns-t.columns) {
			return Table{}, errSizes
		}
		data = data[n:]
		t.groups = append(t.groups, group{first: t.columns, sizes: make([]uint64, 0, count)})
		for range count {
			size, n := binary.Uvarint(data)
			if n <= 0 || size > math.MaxUint32 {
				return Table{}, errSizes
			}
			t.addColumn(size)
			data = data[n:]
		}
		stream, rest, ok := framing.Cut(data)
		if !ok {
			return Table{}, errSizes
		}
		t.groups[len(t.groups)-1].stream, data = stream, rest
	}
	return t, nil
}

// Clone returns a table that does not refer to the bytes that t was parsed from.
func (t Table) Clone() Table {
	t.groups = slices.Clone(t.groups)
	for i, g := range t.groups {
		t.groups[i].stream = bytes.Clone(g.stream)
	}
	return t
}

// Columns decompresses the table. It allocates Size bytes, which the caller must have checked.
func (t Table) Columns() ([][]byte, error) {
	columns := make([][]byte, t.columns)
	t.groups = slices.Clone(t.groups)
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(t.workers()), zstd.WithDecodeAllCapLimit(true)) // the options are valid
	defer d.Close()
	t.eachGroup(func(g *group) { g.err = g.unpack(d, columns[g.first:]) })
	for _, g := range t.groups {
		if g.err != nil {
			return nil, g.err
		}
	}
	return columns, nil
}

func (g *group) unpack(d *zstd.Decoder, columns [][]byte) error {
	const slack = 32 // lets the decoder copy in whole words
	all, err := d.DecodeAll(g.stream, make([]byte, 0, g.size+slack))
	if err != nil {
		return fmt.Errorf("the columns do not decompress: %w", err)
	}
	if uint64(len(all)) != g.size {
		return fmt.Errorf("some columns have %d bytes, not %d", len(all), g.size)
	}
	for i, size := range g.sizes {
		columns[i], all = all[:size], all[size:]
	}
	return nil
}
