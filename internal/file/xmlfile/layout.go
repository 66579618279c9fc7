package xmlfile

import (
	"cmp"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlbytes"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

// A Source is how a node was written in a file. The zero Source leaves that to
// the writer. Whoever changes the text of a node must clear it.
type Source struct {
	// text is a leaf as written, or what follows an element's last attribute.
	// It is empty for a leaf other than text that the writer would write alike.
	text string
	rare *rarities // nil for most nodes; it never changes
}

// rarities are what few nodes need in order to be written as they were read.
type rarities struct {
	// If checked, the Source's text holds only for a node with this name and
	// text, and where its references mean the same.
	checked     bool
	name, value string
	meaning     uint64

	before      passage // references to empty entities before the node
	beforeEnd   passage // and before an element's end tag
	open, close string  // an element's name in its start tag, and its end tag
	entity      expansion

	size int // of a document's file, which is no part of its layout
}

var noRarities rarities

// rarities returns s's, or the zero ones, for reading.
func (s Source) rarities() *rarities { return cmp.Or(s.rare, &noRarities) }

func (s Source) same(t Source) bool {
	if s.text != t.text || s.rare == t.rare {
		return s.text == t.text
	}
	a, b := *s.rarities(), *t.rarities()
	a.size = b.size
	return a == b
}

// A passage is character data as written, with the [prolog.meaning] that it had there.
type passage struct {
	text    string
	meaning uint64
}

// A prolog holds what decides how the rest of a document reads.
type prolog struct {
	declaration string // the text of the XML declaration
	dtd         *xmlread.DTD
}

// noDTD is that of a document without a DOCTYPE.
var noDTD = new(xmlread.DTD)

// readDoctype takes the declarations of a DOCTYPE in a file of a size.
func (p *prolog) readDoctype(text string, size int) error {
	dtd, err := xmlread.FileDoctype(text, p.declaration, size)
	p.dtd = cmp.Or(dtd, noDTD)
	return err
}

func (p *prolog) is11() bool { return strings.HasPrefix(p.declaration, `version="1.1"`) }

// meaning returns a number that two documents agree on if source reads alike in
// both, and 0 if it reads alike in all.
func (p *prolog) meaning(source string) uint64 {
	if strings.IndexByte(source, '&') < 0 {
		return 0
	}
	sum := p.dtd.Fingerprint(xmlbytes.WithoutNotes(source))
	if p.is11() && (sum != 0 || strings.Contains(source, "&#")) {
		sum += 2 // it may refer to a control character
	}
	return sum
}

// valueMeaning is meaning for the value of an attribute, given by its qualified name.
func (p *prolog) valueMeaning(source, element, attr string) uint64 {
	sum := p.meaning(source)
	if p.dtd.Attlist(element).HasTokens(attr) {
		sum += 4
	}
	return sum
}

func (p *prolog) passage(source string) passage { return passage{source, p.meaning(source)} }

// holds reports whether a passage reads under p as it did in its file.
func (p *prolog) holds(s passage) bool { return s.meaning == 0 || s.meaning == p.meaning(s.text) }

// An attrLayout is how an attribute was written. Attributes share them, so it
// never changes.
type attrLayout struct {
	lead    string // the white space before it
	name    string // as written, if that has notes
	opening string // from the end of the name to the opening quote, with that
	// literal says that the value stands as it reads. If not, source may spell it.
	literal bool
	source  passage
	implied bool // the DOCTYPE supplied it
}

// laidOut returns a's layout, or the zero one.
func (a *Attr) laidOut() attrLayout {
	if a.layout == nil {
		return attrLayout{}
	}
	return *a.layout
}

// SetValue changes the value, and forgets how the old one was written between its quotes.
func (a *Attr) SetValue(value string) {
	if l := a.layout; l != nil && value != a.Value {
		a.layout = &attrLayout{lead: l.lead, name: l.name, opening: l.opening}
	}
	a.Value = value
}

// ForgetLead forgets the white space before the attribute.
func (a *Attr) ForgetLead() {
	l := a.laidOut()
	l.lead = ""
	a.layout = &l
}
