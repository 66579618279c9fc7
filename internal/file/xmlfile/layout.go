package xmlfile

import (
	"regexp"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/tree"
)

// An attrLayout is how an attribute was written. Attributes share them, so it
// never changes.
type attrLayout struct {
	lead   string // the white space before it
	source Source // from the end of the name
	// literal says that the value stands as it reads, and source ends at its opening quote.
	literal bool
}

// laidOut returns a's layout, or the zero one.
func (a *Attr) laidOut() attrLayout {
	if a.layout == nil {
		return attrLayout{}
	}
	return *a.layout
}

// SetValue changes the value, and forgets how the old one was written.
func (a *Attr) SetValue(value string) {
	a.Value = value
	if a.layout != nil {
		a.layout = &attrLayout{lead: a.layout.lead}
	}
}

// ForgetLead forgets the white space before the attribute.
func (a *Attr) ForgetLead() {
	l := a.laidOut()
	l.lead = ""
	a.layout = &l
}

// forgetLayout leaves a tree as if it had not come from a file.
func forgetLayout(top *Node) {
	for n := range top.All() {
		n.Source, n.Lead, n.LaidOut = Source{}, "", false
		for i := range n.Attrs {
			n.Attrs[i].layout = nil
		}
	}
}

var otherEncoding = regexp.MustCompile(`encoding\s*=\s*["'][^"']*["']`)

func asUTF8(field string) string {
	if strings.Contains(strings.ToUpper(field), "UTF-8") {
		return field
	}
	return `encoding="UTF-8"`
}

func doctypeHash(text string) uint64 { return xxhash.Sum64String(text) | 1 }

// doctypeOf returns the hash of a document's DOCTYPE, or 0.
func doctypeOf(top *Node) uint64 {
	if n := top.Child(tree.KindDoctype); n != nil {
		return doctypeHash(n.Text)
	}
	return 0
}

// A layout records how one file spells its nodes.
type layout struct {
	doctype uint64
	attlist bool        // the DOCTYPE may change how attribute values read
	last    *attrLayout // the last literal one, which the next attribute is likely to share
}

func (l *layout) source(text string, attr bool) Source {
	if l.doctype != 0 && (attr && l.attlist || strings.Contains(text, "&")) {
		return Source{text, l.doctype}
	}
	return Source{text: text}
}

// attr returns an attribute's layout. One that a DOCTYPE supplies has none.
func (l *layout) attr(a *xmlread.Attr) *attrLayout {
	if a.Source == "" {
		return nil
	}
	source, end := l.source(a.Source, true), len(a.Source)-1
	start := 1
	for a.Source[start-1] != a.Source[end] {
		start++
	}
	if a.Source[start:end] != a.Value {
		return &attrLayout{a.Lead, source, false}
	}
	source.text = a.Source[:start]
	if literal := (attrLayout{a.Lead, source, true}); l.last == nil || *l.last != literal {
		l.last = new(literal)
	}
	return l.last
}
