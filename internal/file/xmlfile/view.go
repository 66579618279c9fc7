package xmlfile

import (
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// FromView copies a replica's tree, with each node's ID. It leaves out empty
// text nodes and embeds, as export does, and knows nothing of prefixes.
func FromView(v *tree.View) *Node {
	type pending struct {
		from tree.Node
		to   *Node
	}
	var (
		slab  Slab
		attrs []Attr
		t     = xmltree.Of(v)
		names = expandedNames{}
		top   = slab.New(nil)
	)
	top.Kind = tree.KindTop
	for stack := []pending{{v.Top().Node, top}}; len(stack) > 0; {
		p := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for c := range v.Children(p.from) {
			name, text := "", ""
			attrs = attrs[:0]
			switch c.Kind() {
			case tree.KindElement:
				b := t.Find(xmltree.Handle(c))
				name = names.of(t.Tag(b))
				for key, value := range t.Attrs(b) {
					attrs = append(attrs, Attr{Name: names.of(t.Store().KeyName(key)), Value: string(value)})
				}
			case tree.KindDecl:
				version, _ := v.Attr(c, "version")
				standalone, _ := v.Attr(c, "standalone")
				text = xmlread.FormatDecl(version, "", standalone)
			case tree.KindPI:
				name, _ = v.Attr(c, "target")
				fallthrough
			default:
				text = TextOf(v, c, "")
			}
			if c.Kind() == tree.KindText && text == "" {
				continue
			}
			n := slab.New(attrs)
			n.Kind, n.ID, n.HasID, n.Name, n.Text = c.Kind(), c.ID(), true, name, text
			p.to.Append(n)
			if n.Kind == tree.KindElement {
				stack = append(stack, pending{c, n})
			}
		}
	}
	return top
}

// expandedNames allocates each of a replica's names once.
type expandedNames map[string]string

func (e expandedNames) of(stored []byte) string {
	name, ok := e[string(stored)]
	if !ok {
		key := string(stored)
		name = tree.ParseName(key).String()
		e[key] = name
	}
	return name
}

// TextOf is [tree.View.Text] with a choice of what an embed reads as.
func TextOf(v *tree.View, n tree.Node, embed string) string {
	t := xmltree.Of(v)
	return string(t.AppendText(nil, t.Find(xmltree.Handle(n)), embed))
}
