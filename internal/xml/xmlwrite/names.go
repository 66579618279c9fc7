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
