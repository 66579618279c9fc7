// Package xmlread turns XML 1.0 and 1.1 with namespaces into tokens, from text or from
// an etree.
//
// The parser is the project's own, because encoding/xml accepts much that is
// not XML and misreads some that is. In one pass it checks the grammar, reads
// the DOCTYPE, expands entities and resolves names. It never reads anything
// outside its input, and reports a fault as an [*errcode.XMLError].
package xmlread

import (
	"io"

	"github.com/xtxp/xtxp/internal/xml/xmlbytes"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
)

// Read sends a document to sink.
func Read(r io.Reader, sink Sink) error {
	raw, err := ReadAll(r)
	if err != nil {
		return err
	}
	text, err := xmlbytes.Decode(raw)
	if err != nil {
		return err
	}
	return Parse(text, Options{}, sink)
}

// Options are for a file that is to be written again.
type Options struct {
	// KeepUnread lets a reference to an entity that is, or may be declared,
	// outside the input stay in text and values, behind [Unread].
	KeepUnread bool
	// SplitText ends a text token where an entity that holds markup starts or
	// ends, so that each token is either in that entity or outside it.
	SplitText bool
}

// Unread stands before a reference that [Options.KeepUnread] has kept. XML
// cannot hold this character.
const Unread = "\uFFFF"

// Parse is [Read] for a file's text.
func Parse(text *xmlbytes.Text, options Options, sink Sink) error {
	p := parser{src: text.Chars, options: options, sink: sink, budget: new(xmllimit.Budget)}
	p.budget.Earn(text.Size)
	return p.run()
}

// ReadFragment is [Read] for the content of an element.
func ReadFragment(xml string, around Context, sink Sink) error {
	p := parser{src: xmlbytes.NormalizeLines(xml, false), sink: sink, fragment: true, budget: new(xmllimit.Budget)}
	p.budget.Earn(len(xml))
	p.names.startFragment(around)
	return p.run()
}
