package xmlfile

import "github.com/xtxp/xtxp/internal/xml/xmlbytes"

// changed returns first, unless that is as in the base.
func changed[T comparable](base, first, second T) T {
	if first == base {
		return second
	}
	return first
}

// MergeSources returns how to write an element of which there are three
// versions: as the first, unless only the second has changed that.
func MergeSources(base, first, second Source) Source {
	if first.same(base) {
		return second
	}
	return first
}

// WithMergedLayout returns a, which is first or second, with the changes that
// either made to the white space before it and, if the values are equal, to its spelling.
func (a *Attr) WithMergedLayout(base, first, second *Attr) Attr {
	was, ours, theirs := base.laidOut(), first.laidOut(), second.laidOut()
	lead := changed(was.lead, ours.lead, theirs.lead)
	ours.lead = was.lead
	if first.Value == second.Value && ours == was && first.Prefix == base.Prefix {
		a = second
	}
	return a.WithSpaceBefore(lead)
}

// CanHold reports whether a comment in this format can have a character.
func (f Format) CanHold(r rune) bool {
	w := xmlbytes.NewWriter(f.stored, false)
	w.Markup(string(r))
	_, err := w.Bytes()
	return err == nil
}

// SpaceBefore returns the white space before the attribute, or "" if that is unknown.
func (a *Attr) SpaceBefore() string { return a.laidOut().lead }

// WithSpaceBefore returns the attribute with other white space before it.
func (a *Attr) WithSpaceBefore(space string) Attr {
	out := *a
	if l := a.laidOut(); l.lead != space {
		l.lead = space
		out.layout = new(l)
	}
	return out
}
