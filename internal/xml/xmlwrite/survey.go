package xmlwrite

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// readSpellings collects every element's spelling. Those of removed elements
// count too, since their children may have moved out.
func (w *writer) readSpellings() {
	w.spellings, w.authors = map[yrs.Branch][]string{}, map[string]string{}
	firsts := map[string]yrs.ID{} // of the elements that gave those prefixes, which do not depend on the order of arrival
	for b, spelling := range w.t.Spellings {
		w.spellings[b] = spelling
		id := w.t.Store().BranchID(b)
		for _, d := range xmltree.Declarations(spelling) {
			first := firsts[d.URI]
			earlier := cmp.Or(cmp.Compare(id.Client, first.Client), cmp.Compare(id.Clock, first.Clock)) < 0
			if w.authors[d.URI] == "" || earlier && d.Prefix != "" {
				w.authors[d.URI], firsts[d.URI] = d.Prefix, id
			}
		}
	}
}

// survey finds the namespaces in use that no author declared. They go on the
// root element, under the prefixes that canonical form gives them.
func (w *writer) survey() {
	t, s := w.t, w.t.Store()
	w.tags, w.keys = map[string]*name{}, make([]*name, s.NumKeys())
	seen := map[string]bool{"": true, xmlname.XML: true}
	undeclared := func(uri string) bool { return !seen[uri] && !w.authored(uri) }
	use := func(uri string) {
		if undeclared(uri) {
			seen[uri] = true
			w.atRoot = append(w.atRoot, xmlname.Binding{Prefix: w.scope.Unused("", uri), URI: uri})
		}
	}
	// Attributes are read only while one of their names is still to be found.
	sought := map[yrs.Key]bool{}
	for key := range yrs.Key(s.NumKeys()) {
		if bytes.HasPrefix(s.KeyName(key), []byte("{")) && undeclared(w.key(key).uri) {
			sought[key] = true
		}
	}
	var fresh []*name
	for b := t.FirstChild(t.Top()); b != 0; b = t.Next(b, t.Top(), t.Kind(b) == xmltree.Element) {
		if t.Kind(b) != xmltree.Element {
			continue
		}
		if uri := w.tag(b).uri; uri != xmlname.SVG {
			use(uri)
		}
		if len(sought) == 0 {
			continue
		}
		fresh = fresh[:0]
		for key := range t.Attrs(b) {
			if sought[key] {
				delete(sought, key)
				fresh = append(fresh, w.keys[key])
			}
		}
		slices.SortFunc(fresh, func(a, b *name) int { return cmp.Compare(a.uri, b.uri) })
		for _, n := range fresh {
			use(n.uri)
		}
	}
	slices.SortFunc(w.atRoot, func(a, b xmlname.Binding) int { return cmp.Compare(a.Prefix, b.Prefix) })
}

func (w *writer) key(key yrs.Key) *name {
	if w.keys[key] == nil {
		w.keys[key] = parseName(string(w.t.Store().KeyName(key)), true)
	}
	return w.keys[key]
}

func (w *writer) tag(b yrs.Branch) *name {
	tag := w.t.Tag(b)
	n := w.tags[string(tag)]
	if n == nil {
		n = parseName(string(tag), false)
		w.tags[n.expanded] = n
	}
	return n
}

// A birthScope is the declarations around the place where a node was created.
type birthScope struct {
	own   []xmlname.Binding
	outer *birthScope
}

// carried returns the declarations that a moved element takes along: those in
// scope where it was created, innermost first.
func (w *writer) carried(b yrs.Branch) (list []xmlname.Binding) {
	home := w.t.CreatedIn(b)
	if home == w.t.Parent(b) && b != w.alone {
		return nil
	}
	seen := map[string]bool{}
	for scope := w.scopeIn(home); scope != nil; scope = scope.outer {
		for _, d := range scope.own {
			if !seen[d.Prefix] && (b != w.alone || d.Prefix == "") {
				seen[d.Prefix], list = true, append(list, d)
			}
		}
	}
	return list
}

// scopeIn returns the scope of the nodes that were created in b.
func (w *writer) scopeIn(b yrs.Branch) *birthScope {
	if w.scopes == nil {
		w.scopes = map[yrs.Branch]*birthScope{}
	}
	var path []yrs.Branch
	scope, known := w.scopes[b]
	for !known && w.t.Kind(b) == xmltree.Element {
		path, b = append(path, b), w.t.CreatedIn(b)
		scope, known = w.scopes[b]
	}
	for _, b := range slices.Backward(path) {
		if own := xmltree.Declarations(w.spellings[b]); own != nil {
			scope = &birthScope{own, scope}
		}
		w.scopes[b] = scope
	}
	return scope
}
