package xmllike

import (
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A styler gives a document's nodes their layout, in document order.
type styler struct {
	mates      map[*xmlfile.Node]*xmlfile.Node // the model's node, by the document's
	speller    *xmlfile.Speller
	namespaces *namespaces
	tags       tags
	lent       map[*xmlfile.Node]int // how many new texts follow each of the model's
}

// restyle gives a document the model's layout, and returns it.
func restyle(top, model *xmlfile.Node) *xmlfile.Node {
	takeDecl(top, model)
	m := pair(model, top)
	s := styler{
		mates: m.Old, speller: treediff.NewSpeller(model), lent: map[*xmlfile.Node]int{},
		namespaces: newNamespaces(model, top, m.Old), tags: newTags(model, m.Old),
	}
	top.Source, top.LaidOut = model.Source, model.LaidOut
	for n := top.First; n != nil; n = n.Following(top) {
		old := s.mates[n]
		switch {
		case n.Kind == tree.KindElement:
			s.element(n, old)
		case n.Kind == tree.KindText:
			s.text(n, old)
		case old != nil:
			n.Source = old.Source // the writer tells whether it still holds
		}
	}
	s.topLevel(top)
	return top
}

// takeDecl gives a document the model's XML declaration, or its lack of one,
// unless that says something else.
func takeDecl(top, model *xmlfile.Node) {
	meaning := func(decl *xmlfile.Node) string {
		if decl == nil {
			return `version="1.0"`
		}
		return strings.TrimSuffix(decl.Text, ` standalone="no"`)
	}
	own, models := top.Child(tree.KindDecl), model.Child(tree.KindDecl)
	if meaning(own) != meaning(models) && own != nil {
		return
	}
	if own != nil {
		own.Remove()
	}
	if models == nil {
		return
	}
	decl := models.Shell()
	if meaning(own) != meaning(models) {
		decl.Text = meaning(own)
	}
	top.InsertAfter(nil, decl)
}

// topLevel sets the white space around the root element. A new node is a new
// line, put before the node that follows it.
func (s *styler) topLevel(top *xmlfile.Node) {
	for n := range top.Children() {
		n.Lead, n.LaidOut = "", false
	}
	first := top.First // of the new nodes before n, or else n
	for n := range top.Children() {
		if old := s.mates[n]; old != nil {
			first.Lead, first.LaidOut = old.Lead, old.LaidOut
			first = n.Next
		}
	}
}

// maxLent bounds how often one text is compared with others.
const maxLent = 4

// text spells a text like its mate. If it has none it may be cut off the text
// beyond the element beside it.
func (s *styler) text(n, old *xmlfile.Node) {
	if old == nil && !n.Blank() {
		old = s.cutFrom(n)
	}
	if old != nil {
		s.speller.Text(n, old)
	}
}

func (s *styler) cutFrom(n *xmlfile.Node) *xmlfile.Node {
	if s.mates[n.Parent] == nil && n.Prev == nil {
		n = n.Parent // a wrapped word
	}
	before, after := n, n
	for range maxLent {
		if before != nil {
			before = before.Prev
		}
		if after != nil {
			after = after.Next
		}
		for _, old := range [...]*xmlfile.Node{s.mates[before], s.mates[after]} {
			if old.Is(tree.KindText) && s.lent[old] < maxLent {
				s.lent[old]++
				return old
			}
		}
	}
	return nil
}

func (s *styler) element(n, old *xmlfile.Node) {
	own := n.Attrs
	n.Attrs = nil
	if old != nil {
		n.Source, n.Prefix = old.Source, old.Prefix
		n.Attrs = s.keptAttrs(old, own)
	}
	kept, inOld := len(n.Attrs), old.AttrLookup()
	s.namespaces.enter(n)
	for _, a := range own {
		if inOld(a.Name) == nil && (!a.IsDeclaration() || s.namespaces.declare(n, a)) {
			n.Attrs = append(n.Attrs, a)
		}
	}
	s.tags.layOut(n, kept)
}

// keptAttrs returns the declarations of a model's element, and those of its
// attributes that are among own, with the values that they have there.
func (s *styler) keptAttrs(old *xmlfile.Node, own []xmlfile.Attr) []xmlfile.Attr {
	inOwn := (&xmlfile.Node{Attrs: own}).AttrLookup()
	kept := slices.DeleteFunc(slices.Clone(old.Attrs), func(a xmlfile.Attr) bool { return !a.IsDeclaration() && inOwn(a.Name) == nil })
	for i := range kept {
		if a := &kept[i]; !a.IsDeclaration() {
			s.speller.Value(a, inOwn(a.Name).Value)
		}
	}
	return kept
}
