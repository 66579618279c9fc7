// Package xmlread turns XML 1.0 with namespaces into tokens, from text or from
// an etree.
//
// The parser is the project's own, because encoding/xml accepts much that is
// not XML and misreads some that is. In one pass it checks the grammar, reads
// the DOCTYPE, expands entities and resolves names. It never reads anything
// outside its input, and reports a fault as an [*errcode.XMLError].
package xmlread

import (
	"io"

	"github.com/xtxp/xtxp/errcode"
)

// Limits on input.
const (
	// MaxBytes bounds the input, and what its entities expand to.
	MaxBytes = 1 << 30
	// MaxDepth bounds the nesting of elements.
	MaxDepth = 10_000

	maxEntityDepth = 64
	// Entities may add this much to an input, plus a multiple of its size.
	entityAllowance, entityFactor = 4 << 20, 10
	// Expanded names may likewise total this much.
	nameAllowance, nameFactor = 16 << 20, 64
)

func errTooDeep() error {
	return errcode.LimitExceeded.Errorf("elements are nested more than %d deep", MaxDepth)
}

func errTooLarge() error {
	return errcode.LimitExceeded.Errorf("the XML is larger than %d bytes", MaxBytes)
}

// Read sends a document to sink.
func Read(r io.Reader, sink Sink) error {
	raw, err := ReadAll(r)
	if err == nil {
		_, _, err = Parse(raw, sink)
	}
	return err
}

// Parse is [Read] for a file's bytes. It returns the white space after the last
// node. If entities brought in markup, laidOut is false and no Lead or Source counts.
func Parse(raw string, sink Sink) (tail string, laidOut bool, err error) {
	src, err := decode(raw)
	if err != nil {
		return "", false, err
	}
	p := parser{src: src, sink: sink}
	if err := p.run(); err != nil {
		return "", false, err
	}
	return src[p.sent:], !p.entityMarkup, nil
}

// ReadFragment is [Read] for the content of an element. The fixed prefixes
// need no declaration, and defaultNS is the default namespace.
func ReadFragment(xml, defaultNS string, sink Sink) error {
	p := parser{src: normalizeLines(xml), sink: sink, fragment: true}
	p.names.startFragment(defaultNS)
	return p.run()
}
