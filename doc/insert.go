package doc

import (
	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// InsertXML inserts the nodes of an XML fragment at an index of parent, and
// returns the outermost ones. The fixed prefixes need no declaration, and the
// default namespace is that of the root element.
func (tx *Tx) InsertXML(parent tree.Element, index int, xml string) ([]tree.Node, error) {
	return tx.insertFragment(parent, index, func(defaultNS string, sink xmlread.Sink) error {
		return xmlread.ReadFragment(xml, defaultNS, sink)
	})
}

// InsertEtree is [Tx.InsertXML] for parsed or hand-built nodes.
func (tx *Tx) InsertEtree(parent tree.Element, index int, tokens ...etree.Token) ([]tree.Node, error) {
	return tx.insertFragment(parent, index, func(defaultNS string, sink xmlread.Sink) error {
		return xmlread.WalkFragment(tokens, defaultNS, sink)
	})
}

// InsertElement inserts an empty element at an index of parent. A name with no
// prefix is in the root element's namespace, as in [Tx.InsertXML].
func (tx *Tx) InsertElement(parent tree.Element, index int, name string) (tree.Element, error) {
	into, left, err := tx.locateGap(parent, index)
	if err != nil {
		return tree.Element{}, err
	}
	tag, err := xmlname.Expand(name)
	if err != nil {
		return tree.Element{}, err
	}
	if tag == name && tag[0] != '{' {
		tag = xmlname.Join(tx.defaultSpace(), tag)
	}
	if xmlread.KindOf(tag) != xmlread.Element {
		return tree.Element{}, errcode.ReservedName.Errorf("the format keeps the element name %s for itself", tag)
	}
	roots, err := tx.build(into, left, xmlread.Token{Kind: xmlread.Element, Name: tag})
	if err != nil {
		return tree.Element{}, err
	}
	return tree.Element{Node: tx.d.node(roots[0])}, nil
}

// InsertTextNode inserts a text node at an index of parent. It stays apart from any text beside it.
func (tx *Tx) InsertTextNode(parent tree.Element, index int, text string) (tree.Text, error) {
	into, left, err := tx.locateGap(parent, index)
	if err == nil {
		err = xmlname.CheckText(text)
	}
	if err != nil {
		return tree.Text{}, err
	}
	roots, err := tx.build(into, left, xmlread.Token{Kind: xmlread.Text, Text: text})
	if err != nil {
		return tree.Text{}, err
	}
	return tree.Text{Node: tx.d.node(roots[0])}, nil
}

func (tx *Tx) insertFragment(parent tree.Element, index int, read func(string, xmlread.Sink) error) ([]tree.Node, error) {
	into, left, err := tx.locateGap(parent, index)
	if err != nil {
		return nil, err
	}
	// Read all of it first, so that a fault at its end leaves nothing behind.
	var tokens []xmlread.Token
	if err := read(tx.defaultSpace(), func(t *xmlread.Token) { tokens = append(tokens, t.Clone()) }); err != nil {
		return nil, err
	}
	roots, err := tx.build(into, left, tokens...)
	if err != nil {
		return nil, err
	}
	nodes := make([]tree.Node, len(roots))
	for i, root := range roots {
		nodes[i] = tx.d.node(root)
	}
	return nodes, nil
}

// build writes nodes into a branch after the item left, and returns the outermost ones.
func (tx *Tx) build(into yrs.Branch, left yrs.Ref, tokens ...xmlread.Token) ([]yrs.Branch, error) {
	creates, err := tx.checkTopLevel(into, tokens)
	if err != nil {
		return nil, err
	}
	b := tx.d.tree.Build(into, left)
	for i := range tokens {
		b.Add(&tokens[i])
	}
	if creates {
		tx.d.writeProfile()
	}
	return b.Roots, tx.check(b.Finish())
}

func (tx *Tx) defaultSpace() string {
	space, _ := xmltree.SplitName(tx.d.tree.Tag(tx.d.tree.Root()))
	if string(space) == xmlname.SVG {
		return xmlname.SVG
	}
	return string(space)
}

// checkTopLevel refuses nodes that XML does not allow beside the root element,
// and reports whether the insert creates that element.
func (tx *Tx) checkTopLevel(into yrs.Branch, tokens []xmlread.Token) (creates bool, err error) {
	if into != tx.d.tree.Top() || !tx.d.tree.IsMain() {
		return false, nil
	}
	depth := 0
	for _, t := range tokens {
		switch {
		case t.Kind == xmlread.None:
			depth--
		case t.Kind == xmlread.Element && (depth > 0 || !creates && tx.d.tree.Root() == 0):
			creates = true
			depth++
		case depth == 0 && t.Kind != xmlread.Comment && t.Kind != xmlread.PI:
			return false, errcode.TopLevel.Errorf("a node of kind %v cannot stand beside the root element", tree.Kind(t.Kind))
		}
	}
	return creates, nil
}
