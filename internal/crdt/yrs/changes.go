package yrs

import "slices"

// Changes is what the latest transaction or update did.
type Changes struct {
	Added, Deleted []Span
	// Mangled lists the texts in which a surrogate pair was cut in two.
	Mangled []Branch

	// cuts are those pairs, and restated the older units whose new form follows from nothing in Added.
	cuts, restated       []Span
	cutAdded, cutDeleted int
}

// Changes returns the record of the latest change, valid until the next one.
func (s *Store) Changes() *Changes { return &s.changes }

// Empty reports whether nothing changed.
func (c *Changes) Empty() bool {
	return len(c.Added) == 0 && len(c.Deleted) == 0 && len(c.restated) == 0
}

// restateCuts restates all but the first n cuts.
func (c *Changes) restateCuts(n int) { c.restated = append(c.restated, c.cuts[n:]...) }

func (c *Changes) reset() {
	c.cutAdded, c.cutDeleted = 0, 0
	if len(c.cuts)+len(c.restated) > 0 {
		c.cuts, c.restated = nil, nil
	}
	c.Added, c.Deleted, c.Mangled = reuse(c.Added), reuse(c.Deleted), reuse(c.Mangled)
}

// Cut returns what the open transaction has added and deleted since the last cut.
func (c *Changes) Cut() (added, deleted []Span) {
	added, deleted = slices.Clone(c.Added[c.cutAdded:]), slices.Clone(c.Deleted[c.cutDeleted:])
	c.cutAdded, c.cutDeleted = len(c.Added), len(c.Deleted)
	return added, deleted
}

// appendSince is appendSpan, but leaves the spans before a cut as they are.
func appendSince(spans []Span, cut int, sp Span) []Span {
	if len(spans) == cut {
		return append(spans, sp)
	}
	return appendSpan(spans, sp)
}
