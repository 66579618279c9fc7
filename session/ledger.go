package session

import (
	"iter"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// pageRows is the number of rows in every page of a ledger but the last.
const pageRows = 1 << 14

// A row says who sent an edit, when a session gained it, and which clocks and deletes it had.
// With the session's replica, that gives the edit again, and every version.
type row struct {
	author         int   // an index into the ledger's authors
	time           int64 // in Unix seconds, or zero if it is not known
	items, deletes []yrs.Span
}

// A ledger has a row for each edit of a shared session. It is only unpacked to be read.
type ledger struct {
	authors []Key
	numbers map[Key]int // of the authors; made on demand
	// pages never change. The last may lack rows, if it was loaded so.
	pages [][]byte
	paged uint64 // the rows in the pages
	open  pageWriter
}

var errLedger = errcode.MalformedRecord.Errorf("the table of the document's edits is damaged")

func (l *ledger) add(author Key, time int64, items, deletes []yrs.Span) {
	l.open.write(row{l.number(author), time, items, deletes})
	if rows := l.paged + l.open.rows; rows%pageRows == 0 {
		l.pages, l.paged, l.open = l.packed(), rows, pageWriter{}
	}
}

func (l *ledger) number(author Key) int {
	if n := len(l.authors) - 1; n >= 0 && l.authors[n] == author {
		return n
	}
	for n := len(l.numbers); n < len(l.authors); n++ {
		put(&l.numbers, l.authors[n], n)
	}
	n, known := l.numbers[author]
	if !known {
		n, l.authors = len(l.authors), append(l.authors, author)
	}
	return n
}

// frozen returns a ledger that can be read while l grows.
func (l *ledger) frozen() *ledger {
	return &ledger{authors: l.authors, pages: l.pages, paged: l.paged, open: pageWriter{columns: l.open.columns, rows: l.open.rows}}
}

// packed returns all rows in pages, which do not depend on when the ledger was loaded.
func (l *ledger) packed() [][]byte {
	if l.open.rows == 0 {
		return l.pages
	}
	full := l.paged / pageRows
	last := &l.open
	if l.paged%pageRows > 0 {
		last = new(pageWriter)
		for r, err := range l.rows(full*pageRows, l.paged+l.open.rows) {
			if err != nil {
				break // reading the page will report it
			}
			last.write(r)
		}
	}
	return append(l.pages[:full:full], last.pack())
}

// rows yields the rows between two versions. The spans of each are valid until the next.
func (l *ledger) rows(from, to uint64) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		for from < to {
			p, at, end := l.pageOf(from)
			for ; at < min(end, to); at++ {
				r, ok := p.read()
				if !ok || r.author >= len(l.authors) {
					yield(row{}, errLedger)
					return
				}
				if at >= from && !yield(r, nil) {
					return
				}
			}
			from = end
		}
	}
}

// pageOf returns a reader of the page that has a row, and the versions that the page lies between.
func (l *ledger) pageOf(index uint64) (p *pageReader, start, end uint64) {
	if index >= l.paged {
		return readColumns(l.open.columns[:]), l.paged, max(l.paged+l.open.rows, index+1)
	}
	start = index / pageRows * pageRows
	return readPage(l.pages[index/pageRows]), start, min(start+pageRows, l.paged)
}

// An extent is the clocks and the deletes of some edits, in normal form.
// It leaves out the deletes that only follow from them.
type extent struct{ items, deletes []yrs.Span }

func extentOf(sn yrs.Snapshot) extent { return extent{sn.Spans(), sn.Deleted} }

// extend returns e with the rows between two versions.
func (l *ledger) extend(e extent, from, to uint64) (extent, error) {
	e = extent{slices.Clone(e.items), slices.Clone(e.deletes)}
	for r, err := range l.rows(from, to) {
		if err != nil {
			return extent{}, err
		}
		e.add(r)
	}
	e.normalize()
	return e, nil
}

// add adds a row's spans, and leaves e to be normalized.
func (e *extent) add(r row) {
	e.items, e.deletes = appendSpans(e.items, r.items), appendSpans(e.deletes, r.deletes)
}

func (e *extent) normalize() { e.items, e.deletes = yrs.Normalize(e.items), yrs.Normalize(e.deletes) }

// appendSpans joins each span that it can to the one before it.
func appendSpans(spans, more []yrs.Span) []yrs.Span {
	for _, sp := range more {
		if n := len(spans) - 1; n >= 0 && spans[n].Client == sp.Client && spans[n].End == sp.Start {
			spans[n].End = sp.End
		} else {
			spans = append(spans, sp)
		}
	}
	return spans
}
