package yrs

// A weak link is a shared type of Yrs that quotes a value or a range of another
// type. Its content is a byte of flags, then a start and an end.
const (
	linkQuote     = 1 << 0 // the end is given, and is not the start again
	linkOpenStart = 1 << 3 // the start is that of a type, not a unit
	linkOpenEnd   = 1 << 4
	linkRooted    = 1 << 5 // that type is a root, which has a name instead of an ID
)

// weakLink reads a link's content. It gives field the bytes of all but the
// names of roots, for each of which it calls name: format v2 keeps those apart.
func (r *reader) weakLink(field func([]byte), name func()) {
	start := r.pos
	flags := r.byte()
	field(r.buf[start:r.pos])
	for _, open := range [...]byte{linkOpenStart, linkOpenEnd} {
		switch {
		case flags&open != 0 && flags&linkRooted != 0:
			name()
		case open == linkOpenStart || flags&(open|linkQuote) != 0:
			start = r.pos
			r.uint()
			r.clock()
			field(r.buf[start:r.pos])
		}
	}
}
