package xmlfile

import (
	"bufio"
	"cmp"
	"io"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmlwrite"
	"github.com/xtxp/xtxp/tree"
)

// Write writes a document as UTF-8, in its own layout where it has one. A name
// whose prefix is not bound to its namespace gets another, or a declaration.
// Names and comments are taken to be legal.
func Write(out io.Writer, top *Node) error {
	w := writer{Writer: bufio.NewWriterSize(out, 32<<10), doctype: doctypeOf(top)}
	decl := top.Child(tree.KindDecl)
	if decl != nil {
		w.node(decl)
	}
	begun := decl != nil
	for n := range top.Children() {
		if n == decl {
			continue
		}
		if begun && n.LaidOut {
			w.put(n.Lead)
		} else if begun {
			w.put("\n")
		}
		w.node(n)
		begun = true
	}
	if top.LaidOut {
		w.put(top.Source.text)
	} else {
		w.put("\n")
	}
	return w.Flush()
}

// Fragment returns a subtree as XML, for a place where bindings are in scope.
func Fragment(n *Node, bindings ...xmlname.Binding) string {
	var b strings.Builder
	w := writer{Writer: bufio.NewWriterSize(&b, 128)}
	for _, binding := range bindings {
		w.scope.Bind(binding.Prefix, binding.URI)
	}
	w.node(n)
	w.Flush()
	return b.String()
}

type writer struct {
	*bufio.Writer // remembers any error
	doctype       uint64
	scope         xmlname.Scope
	added         []Attr // declarations that the current tag needs
}

func (w *writer) usable(s Source) bool {
	return s.text != "" && (s.doctype == 0 || s.doctype == w.doctype)
}

func (w *writer) put(parts ...string) {
	for _, s := range parts {
		_, _ = w.WriteString(s) // Flush reports it
	}
}

func (w *writer) node(top *Node) {
	type frame struct {
		name  string
		scope int
	}
	var open []frame
	for n := top; ; n = n.Next {
		for n.Kind == tree.KindElement {
			f := frame{scope: w.scope.Len()}
			f.name = w.startTag(n)
			if n.First == nil {
				if end := n.Source.text; end == "" || strings.HasSuffix(end, "/>") {
					w.put(cmp.Or(end, "/>"))
				} else {
					w.put(end, "</", f.name, ">")
				}
				w.scope.Truncate(f.scope)
				break
			}
			if end := n.Source.text; end == "" || strings.HasSuffix(end, "/>") {
				w.put(">")
			} else {
				w.put(end)
			}
			open, n = append(open, f), n.First
		}
		w.leaf(n)
		for ; n != top && n.Next == nil; n = n.Parent {
			f := open[len(open)-1]
			open = open[:len(open)-1]
			w.put("</", f.name, ">")
			w.scope.Truncate(f.scope)
		}
		if n == top {
			return
		}
	}
}

func (w *writer) leaf(n *Node) {
	switch n.Kind {
	case tree.KindText:
		// After other text, a literal ">" could complete "]]>".
		if w.usable(n.Source) && (!n.Prev.Is(tree.KindText) || !strings.Contains(n.Text, ">")) {
			w.put(n.Source.text)
		} else {
			xmlwrite.EscapeText(w.Writer, n.Text)
		}
	case tree.KindComment:
		w.put("<!--", n.Text, "-->")
	case tree.KindCDATA:
		w.put("<![CDATA[", n.Text, "]]>")
	case tree.KindDoctype:
		w.put("<!DOCTYPE ", n.Text, ">")
	case tree.KindDecl:
		w.put(cmp.Or(n.Source.text, "<?xml "+n.Text+"?>"))
	case tree.KindPI:
		w.put("<?", n.Name)
		if n.Text != "" {
			w.put(" ", n.Text)
		}
		w.put("?>")
	}
}

// startTag writes all of a start tag but its end, and returns the name it used.
func (w *writer) startTag(n *Node) string {
	outer := w.scope.Len()
	n.Bind(&w.scope)
	w.added = w.added[:0]
	name := w.qualify(n.Name, n.Prefix, false, outer)
	// An element in no namespace can overrule its own default declaration.
	overruled := len(w.added) > 0 && w.added[0].Name == "xmlns"
	w.put("<", name)
	lead := " "
	for i := range n.Attrs {
		a := &n.Attrs[i]
		lead = cmp.Or(a.laidOut().lead, lead)
		if !a.IsDeclaration() {
			w.attr(lead, w.qualify(a.Name, a.Prefix, true, outer), a)
		} else if a.Name != "xmlns" || !overruled {
			w.attr(lead, a.Name, a)
		}
	}
	for i := range w.added {
		w.attr(lead, w.added[i].Name, &w.added[i])
	}
	return name
}

func (w *writer) attr(lead, name string, a *Attr) {
	w.put(lead, name)
	if l := a.layout; l != nil && w.usable(l.source) {
		w.put(l.source.text)
		if l.literal {
			w.put(a.Value, l.source.text[len(l.source.text)-1:])
		}
		return
	}
	w.put(`="`)
	xmlwrite.EscapeValue(w.Writer, a.Value)
	w.put(`"`)
}

// qualify returns a name as it must be written, with the wanted prefix if
// possible. outer is the length of the scope around the element.
func (w *writer) qualify(name, prefix string, attr bool, outer int) string {
	uri, local := xmlname.Split(name)
	if attr && uri == "" {
		return local
	}
	picked, ok := w.scope.Pick(prefix, uri, attr)
	if !ok {
		picked = w.scope.Declare(prefix, uri, !attr && !w.scope.BoundSince(outer, ""))
		w.added = append(w.added, Declaration(picked, uri))
	}
	return Qualified(local, picked)
}

// Bindings returns the prefixes that n's own names use.
func (n *Node) Bindings() []xmlname.Binding {
	if n.Kind != tree.KindElement {
		return nil
	}
	uri, _ := xmlname.Split(n.Name)
	used := []xmlname.Binding{{Prefix: n.Prefix, URI: uri}}
	for _, a := range n.Attrs {
		if a.Prefix != "" {
			uri, _ := xmlname.Split(a.Name)
			used = append(used, xmlname.Binding{Prefix: a.Prefix, URI: uri})
		}
	}
	return used
}
