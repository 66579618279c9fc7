package xmllike

import (
	"strings"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// namespaces decides which of a document's declarations to write beside the
// model's. A name that is left without a prefix gets one from the writer.
type namespaces struct {
	mates     map[*xmlfile.Node]*xmlfile.Node
	inModel   map[string]bool // the namespaces that it declares anywhere
	mentioned map[string]bool // prefixes that new values seem to use, as xs:string does

	scope xmlname.Scope
	open  []openElement
}

type openElement struct {
	node  *xmlfile.Node
	outer int // the length of the scope around it
}

func newNamespaces(model, top *xmlfile.Node, mates map[*xmlfile.Node]*xmlfile.Node) *namespaces {
	ns := &namespaces{mates: mates, inModel: map[string]bool{"": true}, mentioned: map[string]bool{}}
	for n := range model.All() {
		for _, a := range n.Attrs {
			if a.IsDeclaration() {
				ns.inModel[a.Value] = true
			}
		}
	}
	for n := top.First; n != nil; {
		old := mates[n]
		if old != nil && old.Parent == mates[n.Parent] {
			ns.noteChanges(old, n)
			n = n.Following(top)
			continue
		}
		for c := range n.All() { // it is new in this place
			ns.noteChanges(&xmlfile.Node{}, c)
		}
		n = n.Skip(top)
	}
	return ns
}

func (ns *namespaces) noteChanges(old, n *xmlfile.Node) {
	if n.Text != old.Text {
		ns.note(n.Text)
	}
	for _, is := range xmlfile.ChangedAttrs(old, n) {
		if is != nil && !is.IsDeclaration() {
			ns.note(is.Value)
		}
	}
}

func (ns *namespaces) note(value string) {
	for {
		before, after, found := strings.Cut(value, ":")
		if !found {
			return
		}
		ns.mentioned[before[strings.LastIndexAny(before, xmlname.Space+`/@[(|,=$'"`)+1:]] = true
		value = after
	}
}

// enter goes on to the next element in document order, which has the model's declarations.
func (ns *namespaces) enter(n *xmlfile.Node) {
	for last := len(ns.open) - 1; last >= 0 && ns.open[last].node != n.Parent; last-- {
		ns.scope.Truncate(ns.open[last].outer)
		ns.open = ns.open[:last]
	}
	ns.open = append(ns.open, openElement{n, ns.scope.Len()})
	n.Bind(&ns.scope)
}

// declare reports whether the element that was last entered needs one of its own
// declarations, which then is in scope.
func (ns *namespaces) declare(n *xmlfile.Node, a xmlfile.Attr) bool {
	prefix, _ := a.Declares()
	if uri, _ := ns.scope.URI(prefix); uri == a.Value {
		return false
	}
	_, hasPrefix := ns.scope.Prefix(a.Value, false)
	needed := !ns.inModel[a.Value] || ns.mates[n] == nil && !hasPrefix || prefix != "" && ns.mentioned[prefix]
	if needed {
		ns.scope.Bind(prefix, a.Value)
	}
	return needed
}
