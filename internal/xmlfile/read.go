package xmlfile

import (
	"bytes"
	"io"
	"strings"

	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/internal/xmlname"
	"github.com/xtxp/xtxp/internal/xmlread"
	"github.com/xtxp/xtxp/internal/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// Read parses a document. No two of its text nodes are adjacent.
func Read(r io.Reader) (*Node, error) {
	var raw bytes.Buffer
	d, err := xmlread.Parse(io.TeeReader(r, &raw))
	if err != nil {
		return nil, err
	}
	src, err := xmlread.Source(&raw)
	if err != nil {
		return nil, err
	}
	type frame struct {
		rest  []etree.Token
		scope int
	}
	var (
		top    = &Node{Kind: tree.KindTop}
		parent = top
		stack  = []frame{{rest: d.Child}}
		names  = resolver{known: map[[2]string]string{}}
	)
	for len(stack) > 0 {
		f := &stack[len(stack)-1]
		if len(f.rest) == 0 {
			names.Truncate(f.scope)
			stack, parent = stack[:len(stack)-1], parent.Parent
			continue
		}
		t := f.rest[0]
		f.rest = f.rest[1:]
		if e, ok := t.(*etree.Element); ok {
			stack = append(stack, frame{e.Child, names.Len()})
			parent.Append(names.element(e))
			parent = parent.Last
			continue
		}
		switch n := leaf(t); {
		case n.Kind != tree.KindText:
			parent.Append(n)
		case parent.Last.Is(tree.KindText):
			parent.Last.Text += n.Text
		case parent != top && n.Text != "":
			parent.Append(n)
		}
	}
	layOut(top, src)
	return top, nil
}

func leaf(t etree.Token) *Node {
	switch t := t.(type) {
	case *etree.Comment:
		return &Node{Kind: tree.KindComment, Text: t.Data}
	case *etree.Directive:
		return &Node{Kind: tree.KindDoctype, Text: strings.Trim(strings.TrimPrefix(t.Data, "DOCTYPE"), xmlname.Space)}
	case *etree.ProcInst:
		if t.Target == "xml" {
			return &Node{Kind: tree.KindDecl, Text: t.Inst}
		}
		return &Node{Kind: tree.KindPI, Name: t.Target, Text: strings.TrimLeft(t.Inst, xmlname.Space)}
	case *etree.CharData:
		if t.IsCData() {
			return &Node{Kind: tree.KindCDATA, Text: t.Data}
		}
		return &Node{Kind: tree.KindText, Text: t.Data}
	}
	return &Node{Kind: tree.KindText}
}

// A resolver expands names that the parser has already checked.
type resolver struct {
	xmlname.Scope
	known map[[2]string]string
}

func (r *resolver) element(e *etree.Element) *Node {
	n := &Node{Kind: tree.KindElement, Prefix: e.Space, Attrs: make([]Attr, len(e.Attr))}
	for i, a := range e.Attr {
		n.Attrs[i] = Attr{Name: a.Key, Prefix: a.Space, Value: a.Value}
		if a.Space == "xmlns" {
			n.Attrs[i] = Declaration(a.Key, a.Value)
		}
	}
	n.Bind(&r.Scope)
	n.Name = r.expand(e.Space, e.Tag)
	for i := range n.Attrs {
		if a := &n.Attrs[i]; a.Prefix != "" {
			a.Name = r.expand(a.Prefix, a.Name)
		}
	}
	return n
}

func (r *resolver) expand(prefix, local string) string {
	uri, _ := r.URI(prefix)
	return r.join(uri, local)
}

// join allocates each expanded name once.
func (r *resolver) join(uri, local string) string {
	if uri == "" {
		return local
	}
	name, ok := r.known[[2]string{uri, local}]
	if !ok {
		name = xmlname.Join(uri, local)
		r.known[[2]string{uri, local}] = name
	}
	return name
}

// Bind adds n's namespace declarations to a scope.
func (n *Node) Bind(s *xmlname.Scope) {
	for i := range n.Attrs {
		if prefix, ok := n.Attrs[i].Declares(); ok {
			s.Bind(prefix, n.Attrs[i].Value)
		}
	}
}

// FromView copies a replica's tree, with each node's ID. It leaves out empty
// text nodes and embeds, as export does, and knows nothing of prefixes.
func FromView(v *tree.View) *Node {
	type pending struct {
		from tree.Node
		to   *Node
	}
	top := &Node{Kind: tree.KindTop}
	names := resolver{known: map[[2]string]string{}}
	for stack := []pending{{v.Top().Node, top}}; len(stack) > 0; {
		p := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for c := range v.Children(p.from) {
			n := &Node{Kind: c.Kind(), ID: c.ID(), HasID: true}
			switch n.Kind {
			case tree.KindElement:
				e, _ := c.Element()
				name := v.Name(e)
				n.Name = names.join(name.Space, name.Local)
				for name, value := range v.Attrs(e) {
					n.Attrs = append(n.Attrs, Attr{Name: names.join(name.Space, name.Local), Value: value})
				}
				stack = append(stack, pending{c, n})
			case tree.KindDecl:
				version, _ := v.Attr(c, "version")
				standalone, _ := v.Attr(c, "standalone")
				n.Text = xmlread.FormatDecl(version, "", standalone)
			case tree.KindPI:
				n.Name, _ = v.Attr(c, "target")
				fallthrough
			default:
				n.Text = TextOf(v, c, "")
			}
			if n.Kind != tree.KindText || n.Text != "" {
				p.to.Append(n)
			}
		}
	}
	return top
}

// TextOf is [tree.View.Text] with a choice of what an embed reads as.
func TextOf(v *tree.View, n tree.Node, embed string) string {
	t := (*xmltree.Tree)(v)
	return string(t.AppendText(nil, t.Find(xmltree.Handle(n)), embed))
}
