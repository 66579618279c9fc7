package xmlfile

import (
	"io"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/tree"
)

// Read parses a document. No two of its text nodes are adjacent.
func Read(r io.Reader) (*Node, error) {
	raw, err := xmlread.ReadAll(r)
	if err != nil {
		return nil, err
	}
	return Parse(raw)
}

// Parse is [Read] for a file's bytes, which the tree keeps alive.
func Parse(raw string) (*Node, error) {
	var b builder
	top := b.slab.New(nil)
	top.Kind = tree.KindTop
	b.parent = top
	var err error
	top.Source.text, top.LaidOut, err = xmlread.Parse(raw, b.add)
	if err != nil {
		return nil, err
	}
	if !top.LaidOut {
		forgetLayout(top)
	}
	return top, nil
}

// A builder makes a tree of tokens.
type builder struct {
	slab   Slab
	layout layout
	parent *Node
	attrs  []Attr
}

func (b *builder) add(t *xmlread.Token) {
	if t.Kind == xmlread.None {
		b.parent = b.parent.Parent
		return
	}
	b.attrs = b.attrs[:0]
	for i := 0; i < len(t.Attrs) && t.Kind == xmlread.Element; i++ {
		a := &t.Attrs[i]
		b.attrs = append(b.attrs, Attr{a.Name, a.Prefix, a.Value, b.layout.attr(a)})
	}
	n := b.slab.New(b.attrs)
	n.Kind, n.Name, n.Prefix, n.Text = tree.Kind(t.Kind), t.Name, t.Prefix, t.Text
	b.parent.Append(n)
	if b.parent.Kind == tree.KindTop {
		n.Lead, n.LaidOut = t.Lead, n.Prev != nil
	}
	switch t.Kind {
	case xmlread.Element:
		n.Source.text = t.Source
		b.parent = n
	case xmlread.Text:
		n.Source = b.layout.source(t.Source, false)
	case xmlread.Doctype:
		b.layout.doctype = doctypeHash(t.Text)
		b.layout.attlist = strings.Contains(t.Text, "<!ATTLIST")
	case xmlread.Decl:
		n.Source.text = otherEncoding.ReplaceAllStringFunc(t.Source, asUTF8)
	}
}

// Bind adds n's namespace declarations to a scope.
func (n *Node) Bind(s *xmlname.Scope) {
	for i := range n.Attrs {
		if prefix, ok := n.Attrs[i].Declares(); ok {
			s.Bind(prefix, n.Attrs[i].Value)
		}
	}
}
