package xmlfile

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlbytes"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/tree"
)

// Write writes a document as UTF-8, in its own layout where it has one. A name
// whose prefix is not bound to its namespace gets another, or a declaration.
// Names and comments are taken to be legal. If the document's version of XML or
// its DOCTYPE cannot hold its text, Write fails and writes nothing.
func Write(out io.Writer, top *Node) error { return Format{}.Write(out, top) }

// store returns the bytes of a document in a format.
func store(top *Node, f xmlbytes.Format) ([]byte, error) {
	w := writer{format: f, prolog: prolog{dtd: noDTD}}
	decl := top.Child(tree.KindDecl)
	if decl != nil {
		w.declaration = decl.Text
	}
	if doctype := top.Child(tree.KindDoctype); doctype != nil {
		if err := w.readDoctype(doctype.Text, top.Size()); err != nil {
			return nil, fmt.Errorf("the DOCTYPE of the result: %w", err)
		}
	}
	w.Writer = xmlbytes.NewWriter(f, w.is11())
	w.Expect(top.Size())
	if decl != nil {
		w.leaf(decl)
	} else {
		w.Markup(top.Source.rarities().before.text)
	}
	begun := decl != nil
	for n := range top.Children() {
		if n == decl {
			continue
		}
		if begun && n.LaidOut {
			w.Markup(n.Lead)
		} else if begun {
			w.Markup("\n")
		}
		w.subtree(n)
		begun = true
	}
	if top.LaidOut {
		w.Markup(top.Source.text)
	} else {
		w.Markup("\n")
	}
	data, err := w.Bytes()
	return data, cmp.Or(w.err, err)
}

// Fragment returns a subtree as XML, for a place where bindings are in scope.
func Fragment(n *Node, bindings ...xmlname.Binding) string { return siblings(n, n.Next, bindings) }

// Content is [Fragment] for all the children of n.
func Content(n *Node, bindings ...xmlname.Binding) string { return siblings(n.First, nil, bindings) }

func siblings(n, end *Node, bindings []xmlname.Binding) string {
	w := writer{Writer: xmlbytes.NewWriter(xmlbytes.Format{}, false), prolog: prolog{dtd: noDTD}, fragment: true}
	for _, binding := range bindings {
		w.scope.Bind(binding.Prefix, binding.URI)
	}
	for ; n != end; n = n.Next {
		w.subtree(n)
	}
	data, _ := w.Bytes() // UTF-8 lacks nothing
	return xmlbytes.NormalizeLines(string(data), false)
}

type writer struct {
	*xmlbytes.Writer
	prolog
	format   xmlbytes.Format
	fragment bool
	scope    xmlname.Scope
	added    []Attr // declarations that the current tag needs
	err      error

	budget  xmllimit.Budget // for prefixes and declarations that the author did not write
	counted int             // how many bytes of the file it has earned or spent
}

func (w *writer) subtree(top *Node) {
	type frame struct {
		name  string
		scope int
	}
	var open []frame
	supplied := 0 // how much of n's text a reference has stood for
	for n := top; w.fragment || w.err == nil; {
		text := ""
		if n.Kind == tree.KindText {
			text = n.Text[supplied:]
		}
		supplied = 0
		first := n
		if n.Kind == tree.KindText && n != top {
			first = n.Next
		}
		e, last := w.intact(first, text)
		switch {
		case e != nil:
			if first != n {
				w.text(n, text[:len(text)-len(e.lead)])
			}
			w.before(first)
			w.Markup(e.reference.text)
			n, supplied = last, len(e.trail)
		case n.Kind == tree.KindText:
			w.text(n, text)
		case n.Kind != tree.KindElement:
			w.before(n)
			w.leaf(n)
		default:
			w.before(n)
			outer := w.scope.Len()
			name, needsEnd := w.startTag(n)
			if n.First != nil {
				open, n = append(open, frame{name, outer}), n.First
				continue
			}
			if needsEnd {
				w.endTag(n, name)
			}
			w.scope.Truncate(outer)
		}
		for n != top && n.Next == nil {
			f := open[len(open)-1]
			open, n = open[:len(open)-1], n.Parent
			w.endTag(n, f.name)
			w.scope.Truncate(f.scope)
		}
		if n == top {
			return
		}
		n = n.Next
	}
}

func (w *writer) before(n *Node) {
	if n.Source.rare != nil && n.Parent.Is(tree.KindElement) {
		w.passage(n.Source.rare.before)
	}
}

// passage writes references to empty entities, if they still are empty.
func (w *writer) passage(s passage) {
	if s.text != "" && w.holds(s) {
		w.Markup(s.text)
	}
}

// text writes the part of a text node that no reference to markup stands for.
func (w *writer) text(n *Node, text string) {
	source, r := n.Source.text, n.Source.rarities()
	usable := source != "" && (r.checked && r.value == text || !r.checked && len(text) == len(n.Text))
	// After other text, a literal ">" could complete "]]>".
	if usable && w.holds(passage{source, r.meaning}) && (!n.Prev.Is(tree.KindText) || !strings.Contains(text, ">")) {
		w.Data(source)
	} else {
		w.escape(text, 0)
	}
}

// delimiters returns what stands around the text of a node that is neither text nor an element.
func delimiters(n *Node) (open, closing string) {
	switch n.Kind {
	case tree.KindComment:
		return "<!--", "-->"
	case tree.KindCDATA:
		return "<![CDATA[", "]]>"
	case tree.KindDoctype:
		return "<!DOCTYPE ", ">"
	case tree.KindDecl:
		return "<?xml ", "?>"
	}
	if n.Text == "" {
		return "<?" + n.Name, "?>"
	}
	return "<?" + n.Name + " ", "?>"
}

func (w *writer) leaf(n *Node) {
	source, r := n.Source.text, n.Source.rarities()
	if !r.checked || r.name != n.Name || r.value != n.Text {
		open, closing := delimiters(n)
		source = open + Readable(n.Text) + closing
		if !w.is11() {
			w.err = cmp.Or(w.err, xmlname.CheckText(source))
		}
	}
	switch n.Kind {
	case tree.KindDecl:
		w.Markup(declare(source, w.format))
	case tree.KindCDATA:
		w.Section(source)
	default:
		w.Markup(source)
	}
}
