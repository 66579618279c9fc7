package doc

import (
	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/internal/xml/xmlwrite"
	"github.com/xtxp/xtxp/tree"
)

// InsertXML inserts the nodes of an XML fragment at an index of parent, and
// returns the outermost ones. The prefixes that a [tree.Name] may have at parent
// need no declaration, and the default namespace is that of the root element.
func (tx *Tx) InsertXML(parent tree.Element, index int, xml string) ([]tree.Node, error) {
	return tx.insertFragment(parent, index, func(around xmlread.Context, sink xmlread.Sink) error {
		return xmlread.ReadFragment(xml, around, sink)
	})
}

// InsertEtree is [Tx.InsertXML] for parsed or hand-built nodes.
func (tx *Tx) InsertEtree(parent tree.Element, index int, tokens ...etree.Token) ([]tree.Node, error) {
	return tx.insertFragment(parent, index, func(around xmlread.Context, sink xmlread.Sink) error {
		return xmlread.WalkFragment(tokens, around, sink)
	})
}

// InsertElement inserts an empty element at an index of parent. A name with no
// prefix is in the root element's namespace, as in [Tx.InsertXML].
func (tx *Tx) InsertElement(parent tree.Element, index int, name string) (tree.Element, error) {
	into, left, err := tx.locateGap(parent, index)
	if err != nil {
		return tree.Element{}, err
	}
	tag, err := tx.tagIn(into, name)
	if err != nil {
		return tree.Element{}, err
	}
	creates, err := tx.checkTopLevel(into, xmlread.Element)
	if err != nil {
		return tree.Element{}, err
	}
	b := tx.d.tree.Build(into, left)
	b.Element(tag, nil)
	return tree.Element{Node: tx.d.node(tx.d.tree.NodeAt(b.First))}, tx.finish(&b, creates)
}

// tagIn expands the name of a new child element.
func (tx *Tx) tagIn(parent yrs.Branch, name string) (string, error) {
	tag, err := xmlwrite.Expand(tx.d.tree, parent, name)
	if err != nil {
		return "", err
	}
	if tag == name && tag[0] != '{' {
		tag = xmlname.Join(tx.defaultSpace(parent), tag)
	}
	if xmlread.KindOf(tag) != xmlread.Element {
		return "", errcode.ReservedName.Errorf("the format keeps the element name %s for itself", tag)
	}
	return tag, nil
}

// InsertTextNode inserts a text node at an index of parent. It stays apart from any text
// beside it, except in a document that has its text directly in elements, as Yjs 14 writes it.
func (tx *Tx) InsertTextNode(parent tree.Element, index int, text string) (tree.Text, error) {
	into, left, err := tx.locateGap(parent, index)
	if err == nil {
		err = xmlname.CheckText(text)
	}
	if err == nil {
		_, err = tx.checkTopLevel(into, xmlread.Text)
	}
	if err != nil {
		return tree.Text{}, err
	}
	b := tx.d.tree.Build(into, left)
	b.Text(text)
	return tree.Text{Node: tx.d.node(tx.d.tree.NodeAround(b.First))}, tx.finish(&b, false)
}

func (tx *Tx) insertFragment(parent tree.Element, index int, read func(xmlread.Context, xmlread.Sink) error) ([]tree.Node, error) {
	into, left, err := tx.locateGap(parent, index)
	if err != nil {
		return nil, err
	}
	// Read all of it first, so that a fault at its end leaves nothing behind.
	var f xmlread.Fragment
	namespace := func(prefix string) (string, bool) { return xmlwrite.Namespace(tx.d.tree, into, prefix) }
	if err := read(xmlread.Context{Default: tx.defaultSpace(into), Namespace: namespace}, f.Add); err != nil {
		return nil, err
	}
	creates, err := tx.checkTopLevel(into, f.Outermost...)
	if err != nil {
		return nil, err
	}
	b := tx.d.tree.Build(into, left)
	for i := range f.Tokens {
		b.Add(&f.Tokens[i])
	}
	if err := tx.finish(&b, creates); err != nil {
		return nil, err
	}
	nodes := make([]tree.Node, len(f.Outermost))
	node := tx.d.tree.NodeAround(b.First)
	for i := range nodes {
		nodes[i] = tx.d.node(node)
		node = tx.d.tree.NextSibling(node)
	}
	return nodes, nil
}

func (tx *Tx) finish(b *xmltree.Builder, creates bool) error {
	if creates {
		tx.d.writeProfile()
	}
	return tx.check(b.Finish())
}

// defaultSpace returns the namespace of unprefixed names in a parent: that of its root element.
func (tx *Tx) defaultSpace(parent yrs.Branch) string {
	t := tx.d.tree
	var root yrs.Branch
	if t.Visible(parent) {
		root = t.Root()
	} else if t.InMain(parent) {
		root = t.FirstElement(t.Main())
	}
	space, _ := xmltree.SplitName(t.Tag(root))
	if string(space) == xmlname.SVG {
		return xmlname.SVG
	}
	return string(space)
}

// checkTopLevel refuses nodes that XML does not allow beside the root element,
// and reports whether the insert creates that element.
func (tx *Tx) checkTopLevel(into yrs.Branch, kinds ...xmlread.Kind) (creates bool, err error) {
	if into != tx.d.tree.Main() {
		return false, nil
	}
	for _, kind := range kinds {
		switch {
		case kind == xmlread.Comment || kind == xmlread.PI:
		case kind == xmlread.Element && !creates && tx.d.tree.FirstElement(into) == 0:
			creates = true
		default:
			return false, errcode.TopLevel.Errorf("a node of kind %v cannot stand beside the root element", tree.Kind(kind))
		}
	}
	return creates, nil
}
