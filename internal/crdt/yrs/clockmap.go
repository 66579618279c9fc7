package yrs

import "slices"

const pageEntries = 256

type entry struct{ clock, val uint32 }

type clockPage struct {
	first   uint32 // entries[0].clock, kept here so that a search stays in one array
	entries []entry
}

// A clockMap is an ordered map from clocks to numbers. Pages keep an insert in
// the middle cheap, and none is ever empty.
type clockMap struct {
	pages []clockPage
	// hint is the latest search or insert; the next is often at the same place.
	hint cursor
}

// A cursor is a position in a clockMap; any insert or removal invalidates it.
type cursor struct{ page, i int }

// floor returns the last entry at or before clock.
func (m *clockMap) floor(clock uint32) (cursor, bool) {
	p := len(m.pages) - 1
	if p < 0 || clock < m.pages[0].first {
		return cursor{}, false
	}
	e := m.pages[p].entries
	if newest := e[len(e)-1].clock; newest <= clock {
		return cursor{p, len(e) - 1}, true
	} else if back := newest - clock; back < uint32(len(e)) && e[len(e)-1-int(back)].clock == clock {
		return cursor{p, len(e) - 1 - int(back)}, true // as when clients take turns to write one attribute each
	}
	if h := m.hint; h.page <= p {
		if e := m.pages[h.page].entries; h.i+1 < len(e) && e[h.i].clock <= clock && clock < e[h.i+1].clock {
			return h, true
		}
	}
	m.hint = m.search(clock)
	return m.hint, true
}

// search is floor for a clock that is not before the first entry.
func (m *clockMap) search(clock uint32) cursor {
	p := len(m.pages) - 1
	if clock < m.pages[p].first {
		p = 0
		for n := len(m.pages); n > 1; {
			half := n / 2
			p += half & atMost(m.pages[p+half].first, clock)
			n -= half
		}
	}
	page, e := &m.pages[p], m.pages[p].entries
	var end uint32
	if p+1 < len(m.pages) {
		end = m.pages[p+1].first - 1
	} else {
		end = max(clock, e[len(e)-1].clock)
	}
	// Runs are mostly of like length, so a guess lands within a cache line or two.
	// Widen it until it holds the clock, and search there.
	lo := int(uint64(clock-page.first) * uint64(len(e)) / (uint64(end-page.first) + 1))
	hi := lo + 1
	for step := 2; e[lo].clock > clock; step *= 2 {
		lo, hi = max(lo-step, 0), lo
	}
	for step := 2; hi < len(e) && e[hi].clock <= clock; step *= 2 {
		lo, hi = hi, min(hi+step, len(e))
	}
	for n := hi - lo; n > 1; {
		half := n / 2
		lo += half & atMost(e[lo+half].clock, clock)
		n -= half
	}
	return cursor{p, lo}
}

// atMost returns all ones if a <= b, and else zero. A search's branches cannot be predicted.
func atMost(a, b uint32) int { return int((int64(a) - int64(b) - 1) >> 63) }

// seek is floor, or the first entry if all are later.
func (m *clockMap) seek(clock uint32) cursor {
	c, _ := m.floor(clock)
	return c
}

func (m *clockMap) empty() bool         { return len(m.pages) == 0 }
func (m *clockMap) valid(c cursor) bool { return c.page < len(m.pages) }
func (m *clockMap) at(c cursor) entry   { return m.pages[c.page].entries[c.i] }

func (m *clockMap) next(c cursor) cursor {
	if c.i+1 < len(m.pages[c.page].entries) {
		return cursor{c.page, c.i + 1}
	}
	return cursor{c.page + 1, 0}
}

// push adds an entry after all others.
func (m *clockMap) push(e entry) {
	switch n := len(m.pages); {
	case n == 0:
		m.pages = append(m.pages, clockPage{e.clock, append(make([]entry, 0, 8), e)})
	case len(m.pages[n-1].entries) >= pageEntries:
		m.pages = append(m.pages, clockPage{e.clock, append(make([]entry, 0, pageEntries), e)})
	default:
		m.pages[n-1].entries = append(m.pages[n-1].entries, e)
	}
}

// insert adds an entry whose clock is not yet present.
func (m *clockMap) insert(e entry) {
	if m.empty() {
		m.push(e)
		return
	}
	c, ok := m.floor(e.clock)
	if ok {
		c.i++
	}
	p := &m.pages[c.page]
	if len(p.entries) >= pageEntries {
		const half = pageEntries / 2
		upper := append(make([]entry, 0, pageEntries), p.entries[half:]...)
		p.entries = p.entries[:half]
		m.pages = slices.Insert(m.pages, c.page+1, clockPage{upper[0].clock, upper})
		if c.i > half {
			c = cursor{c.page + 1, c.i - half}
		}
		p = &m.pages[c.page]
	}
	p.entries = append(p.entries, entry{})
	copy(p.entries[c.i+1:], p.entries[c.i:])
	p.entries[c.i], m.hint = e, c
	p.first = p.entries[0].clock
}

func (m *clockMap) remove(c cursor) {
	p := &m.pages[c.page]
	p.entries = removeAt(p.entries, c.i)
	if len(p.entries) > 0 {
		p.first = p.entries[0].clock
		return
	}
	p.entries = nil
	m.pages = removeAt(m.pages, c.page)
}

// removeAt takes constant time at either end.
func removeAt[T any](s []T, i int) []T {
	if i == 0 {
		return s[1:]
	}
	return slices.Delete(s, i, i+1)
}
