// Package xmlread reads XML 1.0 with namespaces into etree, and from etree
// into a [Sink].
//
// etree alone accepts much that is not XML and misreads some that is, so a
// pre-pass runs first. It decodes the bytes, checks the grammar, reads the
// DOCTYPE, expands entities and normalises attribute values; it also knows the
// line and column of a fault. Nothing outside the input is ever read.
//
// The file tools need the source's layout too, and take their nodes from the
// pre-pass itself, through [Scan].
package xmlread

import (
	"io"

	"github.com/beevik/etree"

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

// Read parses a document and sends it to sink. A fault in the input is
// reported as an [*errcode.XMLError].
func Read(r io.Reader, sink Sink) error {
	_, err := read(r, sink, pieceSize)
	return err
}

// read returns the first piece, which is the whole document if pieceSize is 0.
func read(r io.Reader, sink Sink, pieceSize int) (*etree.Document, error) {
	raw, err := ReadAll(r)
	if err != nil {
		return nil, err
	}
	src, err := Decode(raw)
	if err != nil {
		return nil, err
	}
	p := prepass{src: src, pieceSize: pieceSize}
	d, err := p.parse()
	if err != nil {
		return nil, err
	}
	w := p.walker(sink)
	if err := w.document(d.Child); err != nil {
		return nil, p.atElement(w.elements, err)
	}
	return d, nil
}

// ReadFragment is [Read] for the content of an element. The fixed prefixes
// need no declaration, and defaultNS is the default namespace.
func ReadFragment(xml, defaultNS string, sink Sink) error {
	p := prepass{src: normalizeLines(xml), fragment: true}
	d, err := p.parse()
	if err != nil {
		return err
	}
	w := p.walker(sink)
	if err := w.fragment(d.Child, defaultNS); err != nil {
		return p.atElement(w.elements, err)
	}
	return nil
}

// ParseFragment parses the content of an element. Prefixes and repeated
// attributes are left for [WalkFragment] to check.
func ParseFragment(xml string) ([]etree.Token, error) {
	p := prepass{src: normalizeLines(xml), fragment: true}
	d, err := p.parse()
	if err != nil {
		return nil, err
	}
	return append([]etree.Token(nil), d.Child...), nil
}

// parse runs the pre-pass and has etree parse the first piece of its output.
func (p *prepass) parse() (*etree.Document, error) {
	var err error
	p.text, err = p.run()
	if err != nil {
		return nil, err
	}
	d, err := p.nextPiece()
	if err != nil {
		return nil, err
	}
	if p.doctype != "" {
		for _, t := range d.Child {
			if t, ok := t.(*etree.Directive); ok {
				t.Data = "DOCTYPE " + p.doctype
			}
		}
	}
	if p.decl.version != "" {
		d.InsertChildAt(0, etree.NewProcInst("xml", FormatDecl(p.decl.version, "", p.decl.standalone)))
	}
	return d, nil
}

func (p *prepass) walker(sink Sink) walker {
	return walker{sink: sink, source: p, maxNameBytes: nameAllowance + nameFactor*int64(len(p.src))}
}

// atElement gives err the position of the n-th start tag. etree keeps no
// positions, so the pre-pass runs again as far as that tag.
func (p *prepass) atElement(n int, err error) error {
	again := prepass{src: p.src, fragment: p.fragment, stopAt: n, stopWith: err}
	if _, located := again.run(); located != nil {
		return located
	}
	return err
}
