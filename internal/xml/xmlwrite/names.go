package xmlwrite

import (
	"strings"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// Namespace returns what a prefix means at a node: it is a fixed one, an author's, or one that [Write] generates.
func Namespace(t *xmltree.Tree, b yrs.Branch, prefix string) (string, bool) {
	if uri, ok := xmlname.FixedURI(prefix); ok {
		return uri, true
	}
	if uri, ok := t.Declared(b, prefix); ok {
		return uri, true
	}
	if number, ok := strings.CutPrefix(prefix, "ns"); !ok || strings.Trim(number, "0123456789") != "" {
		return "", false
	}
	binding, ok := t.Generated(generated, func(b xmlname.Binding) bool { return b.Prefix == prefix })
	return binding.URI, ok
}

// Expand is [xmlname.Expand] with the prefixes that have a meaning at a node.
func Expand(t *xmltree.Tree, b yrs.Branch, name string) (string, error) {
	return xmlname.ExpandWith(name, func(prefix string) (string, bool) { return Namespace(t, b, prefix) })
}

// AttrKey returns the key of a node's attribute. Unless its prefix is a fixed
// one, a name that another program has stored as it is written is its own key.
func AttrKey(t *xmltree.Tree, b yrs.Branch, name string) (string, error) {
	stored := func() bool { return t.Store().Get(b, name) != 0 }
	key, err := xmlname.ExpandWith(name, func(prefix string) (string, bool) {
		if _, fixed := xmlname.FixedURI(prefix); !fixed && stored() {
			return "", false
		}
		return Namespace(t, b, prefix)
	})
	if err != nil && stored() {
		return name, nil
	}
	return key, err
}

// Prefix returns the prefix that names in a namespace are usually written with.
func Prefix(t *xmltree.Tree, uri string) string {
	if prefix, ok := t.DeclaredPrefix(uri); ok || uri == "" || uri == xmlname.SVG {
		return prefix
	}
	if prefix, ok := xmlname.FixedPrefix(uri); ok {
		return prefix
	}
	binding, _ := t.Generated(generated, func(b xmlname.Binding) bool { return b.URI == uri })
	return binding.Prefix
}

// generated returns the declarations that [Write] adds to the root element.
func generated(t *xmltree.Tree) []xmlname.Binding {
	w := writer{t: t}
	w.readSpellings()
	w.survey()
	return w.atRoot
}
