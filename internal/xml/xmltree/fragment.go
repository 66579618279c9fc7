package xmltree

import (
	"slices"

	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

// A Fragment is an [xmlread.Sink] that keeps nodes for later.
type Fragment struct {
	events []event
	depth  int
	kinds  []Kind
}

// An event is one call of a sink; kind None is End.
type event struct {
	kind       Kind
	name, text string
	attrs      []xmlread.Attr
	spelling   []string
}

func (f *Fragment) add(e event) {
	if f.depth == 0 {
		f.kinds = append(f.kinds, e.kind)
	}
	f.events = append(f.events, e)
}

// Kinds returns the kinds of the outermost nodes.
func (f *Fragment) Kinds() []Kind { return f.kinds }

// Start opens an element.
func (f *Fragment) Start(name string, attrs []xmlread.Attr, spelling []string) {
	f.add(event{kind: Element, name: name, attrs: slices.Clone(attrs), spelling: slices.Clone(spelling)})
	f.depth++
}

// End closes an element.
func (f *Fragment) End() {
	f.add(event{})
	f.depth--
}

// Text keeps a text node.
func (f *Fragment) Text(text string) { f.add(event{kind: Text, text: text}) }

// Comment keeps a comment.
func (f *Fragment) Comment(text string) { f.add(event{kind: Comment, text: text}) }

// CDATA keeps a CDATA section.
func (f *Fragment) CDATA(text string) { f.add(event{kind: CDATA, text: text}) }

// Doctype keeps a DOCTYPE.
func (f *Fragment) Doctype(text string) { f.add(event{kind: Doctype, text: text}) }

// PI keeps a processing instruction.
func (f *Fragment) PI(target, data string) { f.add(event{kind: PI, name: target, text: data}) }

// Decl keeps an XML declaration.
func (f *Fragment) Decl(version, standalone string) {
	f.add(event{kind: Decl, name: version, text: standalone})
}

// Replay sends the nodes to a builder.
func (f *Fragment) Replay(b *Builder) {
	for _, e := range f.events {
		switch e.kind {
		case None:
			b.End()
		case Element:
			b.Start(e.name, e.attrs, e.spelling)
		case Text:
			b.Text(e.text)
		case PI:
			b.PI(e.name, e.text)
		case Decl:
			b.Decl(e.name, e.text)
		default:
			b.reserved(e.kind, e.text)
		}
	}
}
