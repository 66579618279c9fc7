package xmltree

import (
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// A prefixIndex has the namespace declarations of all elements, in the document or
// not. Like [idIndex], it reads the items that have arrived when it is next asked.
type prefixIndex struct {
	byPrefix map[string]*declared
	byURI    map[string]string // the lowest of its prefixes, so "" if it is a default namespace
	seen     int               // items
	last     int               // one more than the last of them that was a spelling

	generated []xmlname.Binding
	// generatedAt is the state of which those were made, and generatedIn the loan during which they were.
	generatedAt, generatedIn uint64
	loans                    uint64
}

// declared is the declarations of one prefix.
type declared struct {
	on    map[yrs.Branch]string
	first yrs.ID // the lowest of those elements
	uri   string // what that one declares
	// differ tells that the place decides what the prefix means.
	differ bool
}

// abandon forgets the items of a failed transaction.
func (x *prefixIndex) abandon(items int) {
	x.seen, x.generatedAt = min(x.seen, items), 0
	if x.last > items {
		*x = prefixIndex{loans: x.loans}
	}
}

func (t *Tree) indexPrefixes() *prefixIndex {
	x, s := &t.prefixes, t.store
	if x.byPrefix == nil {
		x.byPrefix, x.byURI = map[string]*declared{}, map[string]string{}
	}
	for ; x.seen < s.NumItems(); x.seen++ {
		r := yrs.Ref(x.seen)
		if s.Parent(r) != t.meta {
			continue
		}
		if b := t.spelled(r); b != 0 {
			x.last = x.seen + 1
			for _, d := range Declarations(pairsOf(s.Value(r))) {
				x.add(d, b, s.BranchID(b))
			}
		}
	}
	return x
}

func (x *prefixIndex) add(binding xmlname.Binding, b yrs.Branch, id yrs.ID) {
	if prefix, ok := x.byURI[binding.URI]; !ok || binding.Prefix < prefix {
		x.byURI[binding.URI] = binding.Prefix
	}
	d := x.byPrefix[binding.Prefix]
	if d == nil {
		d = &declared{on: map[yrs.Branch]string{}, first: id, uri: binding.URI}
		x.byPrefix[binding.Prefix] = d
	}
	d.on[b], d.differ = binding.URI, d.differ || d.uri != binding.URI
	if cmp.Or(cmp.Compare(id.Client, d.first.Client), cmp.Compare(id.Clock, d.first.Clock)) < 0 {
		d.first, d.uri = id, binding.URI
	}
}

// Declared returns the namespace that an author gave a prefix: in the nearest
// declaration around a node, or else in that of the element with the lowest ID.
func (t *Tree) Declared(b yrs.Branch, prefix string) (string, bool) {
	d := t.indexPrefixes().byPrefix[prefix]
	if d == nil {
		return "", false
	}
	// A moved element takes along the declarations that were around it, so the walk follows where nodes were created.
	for d.differ && b != 0 {
		if uri, ok := d.on[b]; ok {
			return uri, true
		}
		if t.IsInline(b) {
			b = t.Parent(b)
		} else if home := t.CreatedIn(b); home == t.Parent(b) || d.around(t, home) {
			b = home
		} else {
			b = t.Parent(b)
		}
	}
	return d.uri, true
}

// around reports whether b, or a node in which it was created, has one of the declarations.
func (d *declared) around(t *Tree, b yrs.Branch) bool {
	for ; b != 0; b = t.CreatedIn(b) {
		if _, ok := d.on[b]; ok {
			return true
		}
	}
	return false
}

// DeclaredPrefix returns a prefix that an author gave a namespace; "" if it is a default namespace anywhere.
func (t *Tree) DeclaredPrefix(uri string) (string, bool) {
	prefix, ok := t.indexPrefixes().byURI[uri]
	return prefix, ok
}

// Generated returns the first of survey's bindings that is wanted, and surveys only if the document has
// changed. A binding keeps its meaning to the end of a transaction, whatever that edits.
func (t *Tree) Generated(survey func(*Tree) []xmlname.Binding, wanted func(xmlname.Binding) bool) (xmlname.Binding, bool) {
	x, now := &t.prefixes, t.store.Edits()
	i := slices.IndexFunc(x.generated, wanted)
	if x.generatedAt != now && (i < 0 || x.generatedIn != x.loans) {
		x.generated, x.generatedAt = survey(t), now
		i = slices.IndexFunc(x.generated, wanted)
	}
	x.generatedIn = x.loans
	if i < 0 {
		return xmlname.Binding{}, false
	}
	return x.generated[i], true
}
