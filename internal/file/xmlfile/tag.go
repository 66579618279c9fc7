package xmlfile

import (
	"cmp"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlbytes"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/tree"
)

// maxCopiedLead bounds the white space that a new attribute takes from the one before it.
const maxCopiedLead = 256

// startTag writes a start tag, and returns the name it used and whether an end tag must follow.
func (w *writer) startTag(n *Node) (name string, open bool) {
	outer := w.scope.Len()
	n.Bind(&w.scope)
	w.added = w.added[:0]
	name = w.qualify(n.Name, n.Prefix, false, outer)
	// An element in no namespace can overrule its own default declaration.
	overruled := len(w.added) > 0 && w.added[0].Name == "xmlns"
	w.Byte('<')
	w.name(name, n.Source.rarities().open)
	lead := " "
	for i := range n.Attrs {
		a := &n.Attrs[i]
		if l := a.layout; l != nil && l.lead != "" && len(l.lead) <= maxCopiedLead {
			lead = l.lead
		}
		if !a.IsDeclaration() {
			w.attr(lead, name, w.qualify(a.Name, a.Prefix, true, outer), a)
		} else if (a.Name != "xmlns" || !overruled) && !w.implied(name, a) {
			w.attr(lead, name, a.Name, a)
		}
	}
	for i := range w.added {
		before := w.Len()
		if w.err == nil || w.fragment {
			w.attr(lead, name, w.added[i].Name, &w.added[i])
		}
		w.spend(w.Len() - before)
	}
	end := cmp.Or(n.Source.text, "/>")
	open = !strings.HasSuffix(end, "/>")
	if !open && n.First != nil {
		end, open = ">", true
	}
	w.Markup(end)
	return name, open
}

func (w *writer) endTag(n *Node, name string) {
	r := n.Source.rarities()
	w.passage(r.beforeEnd)
	if r.close != "" && strings.TrimRight(xmlbytes.WithoutNotes(r.close), xmlname.Space+">") == "</"+name {
		w.Markup(r.close)
		return
	}
	w.Byte('<')
	w.Byte('/')
	w.Markup(name)
	w.Byte('>')
}

// name writes a qualified name, in the bytes that it was written in if it is still the same.
func (w *writer) name(name, written string) {
	if written != "" && xmlbytes.WithoutNotes(written) == name {
		name = written
	}
	w.Markup(name)
}

// implied reports whether a declaration came from a DOCTYPE, and this one supplies it too.
func (w *writer) implied(element string, a *Attr) bool {
	if a.layout == nil || !a.layout.implied {
		return false
	}
	prefix, _ := a.Declares()
	return w.dtd.Attlist(element).Binds(prefix, a.Value)
}

var noLayout attrLayout

func (w *writer) attr(lead, element, name string, a *Attr) {
	l := cmp.Or(a.layout, &noLayout)
	opening := cmp.Or(l.opening, `="`)
	quote := opening[len(opening)-1]
	w.Markup(cmp.Or(l.lead, lead))
	w.name(name, l.name)
	w.Markup(opening)
	s := l.source
	switch {
	case l.literal:
		w.Data(a.Value)
	case s.text != "" && (s.meaning == 0 || s.meaning == w.valueMeaning(s.text, element, name)):
		w.Data(s.text)
	default:
		w.escape(a.Value, quote)
	}
	w.Byte(quote)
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
	if picked != prefix {
		w.spend(2 * len(picked)) // an end tag repeats it
	}
	if w.err != nil && !w.fragment {
		return local
	}
	return Qualified(local, picked)
}

// spend counts bytes that the writer adds for the sake of a name, against the rest of what it has written.
func (w *writer) spend(n int) {
	earned := max(w.Len()-w.counted-n, 0)
	w.counted += earned + n
	w.budget.Earn(earned)
	w.err = cmp.Or(w.err, w.budget.Names(n))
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
