package xmlfile

import (
	"io"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlbytes"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/tree"
)

// Read parses a document whose content is meant for a replica, so a reference
// to an entity outside the file is an error. No two of its text nodes are adjacent.
func Read(r io.Reader) (*Node, error) { return new(Format).Read(r) }

// Parse is [Read] for a file's bytes, which the tree keeps alive. References to
// entities outside the file stay in the text and values: see [Readable].
func Parse(raw string) (*Node, error) { return new(Format).Parse(raw) }

func (f *Format) parse(raw string, keepUnread bool) (*Node, error) {
	text, err := xmlbytes.DecodeExactly(raw)
	if err != nil {
		return nil, err
	}
	b := builder{text: text, prolog: prolog{dtd: noDTD}}
	top := b.slab.New(nil)
	top.Kind, top.LaidOut = tree.KindTop, true
	top.rare().size = text.Size
	b.parent = top
	if err := xmlread.Parse(text, xmlread.Options{KeepUnread: keepUnread, SplitText: true}, b.add); err != nil {
		return nil, err
	}
	top.Source.text = text.Written(b.done, len(text.Chars))
	f.stored = text.Format
	return top, nil
}

// Size returns the size of the file that a document was parsed from, as the
// limits count it, or 0 for any other node.
func (n *Node) Size() int { return n.Source.rarities().size }

// A builder makes a tree of tokens.
type builder struct {
	prolog
	text   *xmlbytes.Text
	slab   Slab
	parent *Node
	done   int // how much of the text the nodes account for

	attrs []Attr
	last  *attrLayout // the last literal one, which the next attribute is likely to share

	expanding expanding
}

func (b *builder) add(t *xmlread.Token) {
	if b.expanding.parent != nil && (!t.InEntity || t.To != b.done) {
		b.endExpansion()
	}
	if t.InEntity {
		b.addFromEntity(t)
		return
	}
	gap := ""
	if t.From > b.done {
		gap = b.text.Written(b.done, t.From)
	}
	b.done = t.To
	switch t.Kind {
	case xmlread.None:
		b.endTag(t, gap)
	case xmlread.Text:
		b.ownText(t)
	default:
		before := b.placeGap(gap)
		n := b.node(t)
		b.spell(n, t)
		b.lead(n, before)
	}
}

// node appends the node of a token, without its layout.
func (b *builder) node(t *xmlread.Token) *Node {
	b.attrs = b.attrs[:0]
	for i := 0; i < len(t.Attrs) && t.Kind == xmlread.Element; i++ {
		a := &t.Attrs[i]
		b.attrs = append(b.attrs, Attr{Name: a.Name, Prefix: a.Prefix, Value: a.Value})
	}
	n := b.slab.New(b.attrs)
	n.Kind, n.Name, n.Prefix, n.Text = tree.Kind(t.Kind), t.Name, t.Prefix, t.Text
	b.parent.Append(n)
	switch t.Kind {
	case xmlread.Element:
		b.parent = n
	case xmlread.Decl:
		b.declaration = t.Text
	case xmlread.Doctype:
		_ = b.readDoctype(t.Text, b.text.Size) // the parser has accepted it
	}
	return n
}

// rare returns n's, for the builder to fill in.
func (n *Node) rare() *rarities {
	if n.Source.rare == nil {
		n.Source.rare = new(rarities)
	}
	return n.Source.rare
}

// lead records what stands between n and the node before it.
func (b *builder) lead(n *Node, gap string) {
	switch {
	case n.Parent.Kind == tree.KindTop && n.Prev != nil:
		n.Lead, n.LaidOut = gap, true
	case gap == "":
	case n.Parent.Kind == tree.KindTop:
		n.Parent.rare().before.text = gap
	default:
		n.rare().before = b.passage(gap)
	}
}

// ownText adds text that stands in the file itself.
func (b *builder) ownText(t *xmlread.Token) {
	source := b.text.Written(t.From, t.To)
	if n := b.parent.Last; n.Is(tree.KindText) {
		n.Text += t.Text // to what an entity ended with
		b.check(n, source, t.Text)
		return
	}
	n := b.node(t)
	n.Source.text = source
	if source != t.Text && b.meaning(source) != 0 {
		b.check(n, source, t.Text)
	}
}

// check gives n a source that holds as long as it has the same value and meaning.
func (b *builder) check(n *Node, source, value string) {
	r := n.rare()
	n.Source.text, r.checked, r.name, r.value = source, true, n.Name, value
	if n.Kind == tree.KindText {
		r.meaning = b.meaning(source)
	}
}

// spell records how a start tag or other markup is written.
func (b *builder) spell(n *Node, t *xmlread.Token) {
	if n.Kind == tree.KindElement {
		b.startTag(n, t)
		return
	}
	source := b.text.Written(t.From, t.To)
	open, closing := delimiters(n)
	if len(source) != len(open)+len(n.Text)+len(closing) || !strings.HasPrefix(source, open) || !strings.HasPrefix(source[len(open):], n.Text) {
		b.check(n, source, n.Text)
	}
}

func qualifiedLen(name, prefix string) int {
	_, local := xmlname.Split(name)
	if prefix == "" {
		return len(local)
	}
	return len(prefix) + 1 + len(local)
}

func (b *builder) startTag(n *Node, t *xmlread.Token) {
	at := t.From + 1
	next := func(length int) string {
		at += length
		return b.text.Written(at-length, at)
	}
	length := qualifiedLen(t.Name, t.Prefix)
	element := next(length)
	if len(element) != length {
		n.rare().open = element
		element = Qualified(t.Name, t.Prefix)
	}
	for i := range t.Attrs {
		a := &t.Attrs[i]
		if a.Source == "" {
			n.Attrs[i].layout = impliedLayout
			continue
		}
		l := attrLayout{lead: next(len(a.Lead))}
		length := qualifiedLen(a.Name, a.Prefix)
		name := next(length)
		if len(name) != length {
			l.name, name = name, Qualified(a.Name, a.Prefix)
		}
		opening := strings.IndexByte(a.Source, a.Source[len(a.Source)-1]) + 1
		l.opening = next(opening)
		source := next(len(a.Source) - opening - 1)
		at++
		l.literal = source == a.Value
		switch {
		case !l.literal:
			l.source = passage{source, b.valueMeaning(source, element, name)}
			n.Attrs[i].layout = new(l)
		case b.last == nil || *b.last != l:
			b.last = new(l)
			fallthrough
		default:
			n.Attrs[i].layout = b.last
		}
	}
	n.Source.text = b.text.Written(at, t.To)
}

var impliedLayout = &attrLayout{implied: true}

func (b *builder) endTag(t *xmlread.Token, gap string) {
	n := b.parent
	if gap := b.placeGap(gap); gap != "" {
		n.rare().beforeEnd = b.passage(gap)
	}
	if source := b.text.Written(t.From, t.To); source != "" && len(source) != len("</>")+qualifiedLen(n.Name, n.Prefix) {
		n.rare().close = source
	}
	b.parent = n.Parent
}

// Bind adds n's namespace declarations to a scope.
func (n *Node) Bind(s *xmlname.Scope) {
	for i := range n.Attrs {
		if prefix, ok := n.Attrs[i].Declares(); ok {
			s.Bind(prefix, n.Attrs[i].Value)
		}
	}
}
