package xmltree

import (
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

// A Builder is an [xmlread.Sink] that writes new nodes, each after the one before.
type Builder struct {
	// Roots lists the outermost nodes.
	Roots []yrs.Branch

	t         *Tree
	parent    yrs.Branch
	left      yrs.Ref
	depth     int
	spellings []spelling
}

type spelling struct {
	element yrs.Branch
	content []byte
}

// Build returns a builder that writes into parent, after the item left.
func (t *Tree) Build(parent yrs.Branch, left yrs.Ref) Builder {
	return Builder{t: t, parent: parent, left: left}
}

func (b *Builder) open(typ yrs.Type, tag []byte) {
	node := b.t.store.InsertType(b.parent, b.left, typ, tag)
	if b.depth == 0 {
		b.Roots = append(b.Roots, node)
		b.t.noteInsert(node)
	}
	b.parent, b.left = node, 0
	b.depth++
}

// Start opens an element.
func (b *Builder) Start(name string, attrs []xmlread.Attr, pairs []string) {
	b.t.tag = append(b.t.tag[:0], name...)
	b.open(yrs.TypeXMLElement, b.t.tag)
	for _, a := range attrs {
		b.t.store.SetString(b.parent, a.Name, a.Value)
	}
	if len(pairs) > 0 {
		b.spellings = append(b.spellings, spelling{b.parent, yrs.AppendAnyStrings(nil, pairs)})
	}
}

// End closes the open node.
func (b *Builder) End() {
	b.parent, b.left = b.t.nodes[b.parent].parent, b.t.store.ItemOf(b.parent)
	b.depth--
}

// Text writes a text node.
func (b *Builder) Text(text string) {
	b.open(yrs.TypeXMLText, nil)
	if text != "" {
		b.t.store.InsertText(b.parent, 0, text)
	}
	b.End()
}

func (b *Builder) reserved(kind Kind, text string) {
	b.open(yrs.TypeXMLElement, reservedTags[kind])
	b.Text(text)
	b.End()
}

// Comment writes a comment.
func (b *Builder) Comment(text string) { b.reserved(Comment, text) }

// CDATA writes a CDATA section.
func (b *Builder) CDATA(text string) { b.reserved(CDATA, text) }

// Doctype writes a DOCTYPE.
func (b *Builder) Doctype(text string) { b.reserved(Doctype, text) }

// PI writes a processing instruction.
func (b *Builder) PI(target, data string) {
	b.open(yrs.TypeXMLElement, reservedTags[PI])
	b.t.store.SetString(b.parent, "target", target)
	b.Text(data)
	b.End()
}

// Decl writes an XML declaration.
func (b *Builder) Decl(version, standalone string) {
	b.open(yrs.TypeXMLElement, reservedTags[Decl])
	b.t.store.SetString(b.parent, "version", version)
	if standalone != "" {
		b.t.store.SetString(b.parent, "standalone", standalone)
	}
	b.End()
}

// Finish writes the elements' spellings, if the profile has room for them.
func (b *Builder) Finish() error {
	t := b.t
	if t.tx.linked {
		for _, sp := range b.spellings {
			t.store.Set(t.meta, t.appendSpellingKey(nil, sp.element), yrs.KindAny, sp.content)
		}
	}
	return t.store.Err()
}
