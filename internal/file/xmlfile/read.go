package xmlfile

import (
	"io"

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
	src, err := xmlread.Decode(raw)
	if err != nil {
		return nil, err
	}
	var b builder
	top := b.slab.New(nil)
	top.Kind, b.parent = tree.KindTop, top
	inSource, err := xmlread.Scan(src, &b)
	if err != nil {
		return nil, err
	}
	top.Source.text, top.LaidOut = b.space, true
	if !inSource {
		forgetLayout(top)
	}
	return top, nil
}

// A builder is the [xmlread.FileSink] that makes a tree.
type builder struct {
	slab   Slab
	layout layout
	parent *Node
	space  string // before the next top-level node
	attrs  []Attr
}

func (b *builder) add(kind tree.Kind, name, text string, attrs []Attr) *Node {
	n := b.slab.New(attrs)
	n.Kind, n.Name, n.Text = kind, name, text
	b.parent.Append(n)
	if b.parent.Kind == tree.KindTop {
		n.Lead, n.LaidOut = b.space, n.Prev != nil
	}
	return n
}

func (b *builder) Start(tag *xmlread.Tag) {
	b.attrs = b.attrs[:0]
	for i := range tag.Attrs {
		a := &tag.Attrs[i]
		b.attrs = append(b.attrs, Attr{a.Name, a.Prefix, a.Value, b.layout.attr(a)})
	}
	b.parent = b.add(tree.KindElement, tag.Name, "", b.attrs)
	b.parent.Prefix, b.parent.Source.text = tag.Prefix, tag.End
}

func (b *builder) End()                   { b.parent = b.parent.Parent }
func (b *builder) Space(space string)     { b.space = space }
func (b *builder) Comment(text string)    { b.add(tree.KindComment, "", text, nil) }
func (b *builder) CDATA(text string)      { b.add(tree.KindCDATA, "", text, nil) }
func (b *builder) PI(target, data string) { b.add(tree.KindPI, target, data, nil) }

func (b *builder) Text(text, source string) {
	b.add(tree.KindText, "", text, nil).Source = b.layout.source(source, false)
}

func (b *builder) Doctype(text string) {
	b.add(tree.KindDoctype, "", text, nil)
	b.layout.setDoctype(text)
}

func (b *builder) Decl(text, source string) {
	b.add(tree.KindDecl, "", text, nil).Source.text = otherEncoding.ReplaceAllStringFunc(source, asUTF8)
}

// Bind adds n's namespace declarations to a scope.
func (n *Node) Bind(s *xmlname.Scope) {
	for i := range n.Attrs {
		if prefix, ok := n.Attrs[i].Declares(); ok {
			s.Bind(prefix, n.Attrs[i].Value)
		}
	}
}
