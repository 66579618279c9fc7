package xmltree

import (
	"cmp"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

// A Builder writes new nodes, each after the one before.
type Builder struct {
	// First is the first item written.
	First yrs.Ref

	t         *Tree
	parent    yrs.Branch
	left      yrs.Ref
	depth     int
	inline    bool // text goes directly into elements
	spellings []spelling
}

type spelling struct {
	element yrs.Branch
	content []byte
}

// Build returns a builder that writes into parent, after the item left.
func (t *Tree) Build(parent yrs.Branch, left yrs.Ref) Builder {
	return Builder{t: t, parent: parent, left: left, inline: t.WritesInline(parent)}
}

// WritesInline reports whether new text goes directly into an element, and into those built in it.
func (t *Tree) WritesInline(parent yrs.Branch) bool {
	return t.store.Inlined() && t.nodes[parent].flags&flagInMain == 0 && t.store.Holds(parent)&yrs.HoldsXMLTexts == 0
}

// Add is the [xmlread.Sink] that writes a token.
func (b *Builder) Add(t *xmlread.Token) {
	switch t.Kind {
	case None:
		b.close()
	case Text:
		b.Text(t.Text)
	case Element:
		b.Element(t.Name, t.Attrs)
		if len(t.Spelling) > 0 {
			b.spellings = append(b.spellings, spelling{b.parent, yrs.AppendAnyStrings(nil, t.Spelling)})
		}
	default:
		b.Element(xmlread.ReservedTags[t.Kind], t.Attrs)
		if t.Kind == PI {
			b.t.store.SetString(b.parent, "target", t.Name)
		}
		if t.Kind != Decl {
			b.Text(t.Text)
		}
		b.close()
	}
}

// gap returns the item that the next one follows. New nodes take no marks from the text before them.
func (b *Builder) gap() yrs.Ref {
	if b.First != 0 {
		return b.left
	}
	return b.t.store.UnmarkedGap(b.parent, b.left)
}

func (b *Builder) open(typ yrs.Type, tag []byte) {
	node := b.t.store.InsertType(b.parent, b.gap(), typ, tag)
	if b.depth == 0 {
		b.First = cmp.Or(b.First, b.t.store.ItemOf(node))
		b.t.log.NoteInsert(b.t.store, node)
	}
	b.parent, b.left = node, 0
	b.depth++
}

func (b *Builder) close() {
	b.parent, b.left = b.t.nodes[b.parent].parent, b.t.store.ItemOf(b.parent)
	b.depth--
}

// Element opens an element.
func (b *Builder) Element(name string, attrs []xmlread.Attr) {
	b.t.tag = append(b.t.tag[:0], name...)
	b.open(yrs.TypeXMLElement, b.t.tag)
	for i := range attrs {
		if a := &attrs[i]; !a.Declares {
			b.t.store.SetString(b.parent, a.Name, a.Value)
		}
	}
}

// Text writes a text node.
func (b *Builder) Text(text string) {
	if s := b.t.store; b.inline && text != "" && b.t.Kind(b.parent) == Element {
		first := s.Insert(b.parent, b.gap(), yrs.KindString, []byte(text), yrs.UTF16Len([]byte(text)))
		if b.depth == 0 {
			b.First = cmp.Or(b.First, first)
		}
		b.left = s.Newest()
		return
	}
	b.open(yrs.TypeXMLText, nil)
	if text != "" {
		b.t.store.InsertText(b.parent, 0, text)
	}
	b.close()
}

// Finish writes the elements' spellings, if the profile has room for them.
func (b *Builder) Finish() error {
	t := b.t
	if t.tx.linked && t.nodes[b.parent].flags&flagInMain != 0 {
		for _, sp := range b.spellings {
			t.store.Set(t.meta, []byte(spellingKey(t.store.BranchID(sp.element))), yrs.KindAny, sp.content)
		}
	}
	return t.store.Err()
}
