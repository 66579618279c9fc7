package xmlfile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/tree"
)

// Textual reports whether n is text or a CDATA section. XPath sees a run of
// such nodes as one text node.
func (n *Node) Textual() bool { return n.Is(tree.KindText) || n.Is(tree.KindCDATA) }

// A Position places a node among its siblings as XPath does, from 1.
type Position struct {
	OfName int // among those of its kind and name
	OfKind int // among those of its kind
}

// Positions remembers the positions in trees that no longer change.
type Positions struct{ known Table[Position] }

// Of returns n's position. The first call for a parent counts all its children.
func (p *Positions) Of(n *Node) Position {
	if p.known.Get(n) == (Position{}) {
		var kinds [256]int
		type key struct {
			kind tree.Kind
			name string
		}
		names := map[key]int{}
		for c := range n.Parent.Children() {
			k := key{c.Kind, c.Name}
			if c.Textual() {
				k.kind = tree.KindText
			}
			if !c.Textual() || !c.Prev.Textual() {
				kinds[k.kind]++
				names[k]++
			}
			p.known.Set(c, Position{names[k], kinds[k.kind]})
		}
	}
	return p.known.Get(n)
}

// LeafStep returns the XPath step to a node that is not an element.
func (p *Positions) LeafStep(n *Node) string {
	test := "text()"
	switch n.Kind {
	case tree.KindComment:
		test = "comment()"
	case tree.KindPI:
		test = "processing-instruction()"
	case tree.KindDoctype:
		return "doctype()"
	case tree.KindDecl:
		return "declaration()"
	}
	return test + "[" + strconv.Itoa(p.Of(n).OfKind) + "]"
}

// Describe returns a short path by which a person can find n: from the nearest
// element with an id, or else from the top.
func (p *Positions) Describe(n *Node) string {
	const maxSteps = 32
	steps := make([]string, 0, 8)
	for ; n.Parent != nil && len(steps) < maxSteps; n = n.Parent {
		id := shortened(n.IDAttr())
		_, local := xmlname.Split(n.Name)
		name := xmlname.QName{Prefix: shortened(n.Prefix), Local: shortened(local)}.String()
		switch {
		case n.Kind != tree.KindElement:
			steps = append(steps, p.LeafStep(n))
		case n.Parent.Parent == nil:
			steps = append(steps, name)
		case id == "":
			steps = append(steps, name+"["+strconv.Itoa(p.Of(n).OfName)+"]")
		default:
			steps = append(steps, name+"[@id="+strconv.Quote(id)+"]")
			return "//" + join(steps)
		}
	}
	if n.Parent != nil {
		return "//" + join(steps)
	}
	return "/" + join(steps)
}

// shortened cuts a name or an id that would swell the path of every node below it.
func shortened(s string) string {
	const most = 200
	if len(s) > most {
		s = strings.ToValidUTF8(s[:most], "") + "…"
	}
	return Readable(s)
}

func join(backwards []string) string {
	slices.Reverse(backwards)
	return strings.Join(backwards, "/")
}

// Qualified returns an expanded name with the given prefix in place of its namespace.
func Qualified(name, prefix string) string {
	_, local := xmlname.Split(name)
	return xmlname.QName{Prefix: prefix, Local: local}.String()
}
