package session

import (
	"encoding/binary"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A page is some rows of a ledger, in columns. Each number is told from the one that
// predicts it best, so that typing and dragging make columns of one value.
const (
	authorColumn = iota
	timeColumn   // how much the time has changed, in each row where it has
	pauseColumn  // and the number of rows since it last did
	countColumn  // of the spans of items, then of deletes
	idColumn     // of each client, where the page first names it
	itemColumns  // and the two after it: the client's number, the start and the length
	_
	_
	deleteColumns // likewise
	_
	_
	pageColumns
)

// A trail is where the last spans of one client ended.
type trail struct {
	id uint64
	// ends has that of its items, then that of its deletes.
	ends [2]uint32
}

type pageWriter struct {
	columns [pageColumns][]byte
	rows    uint64
	time    int64
	changed uint64 // the row in which the time last did
	trails  []trail
	numbers map[uint64]int // of the trails
	last    int            // the trail that was used last
}

func (w *pageWriter) put(column int, n uint64) {
	w.columns[column] = binary.AppendUvarint(w.columns[column], n)
}

func zigzag(n int64) uint64   { return uint64(n<<1 ^ n>>63) }
func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

func (w *pageWriter) write(r row) {
	w.put(authorColumn, uint64(r.author))
	if r.time != w.time {
		w.put(timeColumn, zigzag(r.time-w.time))
		w.put(pauseColumn, w.rows-w.changed)
		w.time, w.changed = r.time, w.rows
	}
	w.put(countColumn, uint64(len(r.items)))
	w.put(countColumn, uint64(len(r.deletes)))
	w.rows++
	if len(r.items) > 1 {
		r.items = yrs.Normalize(slices.Clone(r.items)) // an update lists its clients in another order
	}
	for _, sp := range r.items {
		w.span(itemColumns, 0, sp)
	}
	for _, sp := range r.deletes {
		w.span(deleteColumns, 1, sp)
	}
}

// span writes a start as its distance from the nearer end of its client's trail, with one bit for which.
func (w *pageWriter) span(columns, end int, sp yrs.Span) {
	t := w.trail(columns, sp.Client)
	fromItems := zigzag(int64(sp.Start) - int64(t.ends[0]))
	fromDeletes := zigzag(int64(sp.Start) - int64(t.ends[1]))
	w.put(columns+1, min(fromItems<<1, fromDeletes<<1|1))
	w.put(columns+2, uint64(sp.End-sp.Start))
	t.ends[end] = sp.End
}

func (w *pageWriter) trail(column int, id uint64) *trail {
	if w.last >= len(w.trails) || w.trails[w.last].id != id {
		n, known := w.numbers[id]
		if !known {
			n, w.trails = len(w.trails), append(w.trails, trail{id: id})
			put(&w.numbers, id, n)
			w.put(idColumn, id)
		}
		w.last = n
	}
	w.put(column, uint64(w.last))
	return &w.trails[w.last]
}

func (w *pageWriter) pack() []byte { return pack(w.columns[:]...) }

type pageReader struct {
	columns [pageColumns]coder
	failed  bool
	row     row
	pause   uint64 // the rows before the time next changes
	trails  []trail
}

func readPage(page []byte) *pageReader {
	columns, _ := unpack(page, pageColumns) // without them, the first row fails
	return readColumns(columns)
}

func readColumns(columns [][]byte) *pageReader {
	p := new(pageReader)
	for i := range p.columns {
		p.columns[i].reading = true
	}
	for i, c := range columns {
		p.columns[i].buf = c
	}
	p.readPause()
	return p
}

func (p *pageReader) readPause() {
	p.pause = pageRows
	if len(p.columns[pauseColumn].buf) > 0 {
		p.pause = p.get(pauseColumn, pageRows)
	}
}

func (p *pageReader) get(column int, limit uint64) (n uint64) {
	c := &p.columns[column]
	codeUint(c, &n, limit)
	p.failed = p.failed || c.failed
	return n
}

func (p *pageReader) read() (_ row, ok bool) {
	r := &p.row
	r.author = int(p.get(authorColumn, 1<<31-1))
	if p.pause == 0 {
		r.time += unzigzag(p.get(timeColumn, 1<<64-1))
		p.readPause()
	}
	p.pause--
	items := p.get(countColumn, yrs.MaxClock)
	deletes := p.get(countColumn, yrs.MaxClock)
	r.items = p.spans(r.items[:0], itemColumns, 0, items)
	r.deletes = p.spans(r.deletes[:0], deleteColumns, 1, deletes)
	return *r, !p.failed
}

func (p *pageReader) spans(spans []yrs.Span, columns, end int, count uint64) []yrs.Span {
	for ; count > 0 && !p.failed; count-- {
		n := p.get(columns, uint64(len(p.trails)))
		if n == uint64(len(p.trails)) {
			p.trails = append(p.trails, trail{id: p.get(idColumn, yrs.MaxClient)})
		}
		t := &p.trails[n]
		distance := p.get(columns+1, 1<<35)
		start := int64(t.ends[distance&1]) + unzigzag(distance>>1)
		stop := start + int64(p.get(columns+2, yrs.MaxClock))
		p.failed = p.failed || start < 0 || stop <= start || stop > yrs.MaxClock
		t.ends[end] = uint32(stop)
		spans = append(spans, yrs.Span{Client: t.id, Start: uint32(start), End: uint32(stop)})
	}
	return yrs.Normalize(spans)
}
