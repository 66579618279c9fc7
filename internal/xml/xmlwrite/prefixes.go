package xmlwrite

import (
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// A tagger turns expanded names into tags: it chooses prefixes, and adds the
// declarations that they need.
type tagger struct {
	out     output
	dtd     *xmlread.DTD      // of the DOCTYPE that was written, or nil
	authors map[string]string // for each namespace that a spelling declares, a prefix
	atRoot  []xmlname.Binding // still to be declared, on the next element
	scope   xmlname.Scope
	open    []openTag

	// For the tag being written.
	outer     int // the length of scope before it
	preferred map[string]string
	qnames    []qname
}

type attr struct {
	*name
	value []byte // not yet repaired
}

type openTag struct {
	name  qname
	outer int
}

// start writes a start tag. born lists the declarations that
// were in scope where a moved element was created.
func (t *tagger) start(n *name, attrs []attr, spelling []string, born []xmlname.Binding) {
	t.outer, t.preferred = t.scope.Len(), nil
	for ; len(spelling) >= 2; spelling = spelling[2:] {
		if b, ok := xmltree.Declaration(spelling[0], spelling[1]); ok {
			t.declare(b, n)
			continue
		}
		if t.preferred == nil {
			t.preferred = map[string]string{}
		}
		t.preferred[spelling[0]] = spelling[1]
	}
	for _, b := range born {
		if uri, _ := t.scope.URI(b.Prefix); uri != b.URI {
			t.declare(b, n)
		}
	}
	tag := qname{Local: n.local}
	if n.uri == "" || n.uri == xmlname.SVG && !t.authored(n.uri) {
		t.setDefault(n.uri)
	}
	for _, b := range t.atRoot {
		t.scope.Declare(b.Prefix, b.URI, false)
	}
	t.atRoot = nil
	tag.Prefix = t.prefix("", n.uri, false)
	if t.dtd != nil {
		t.offsetDefaults(t.dtd.Attlist(tag.String()))
	}
	t.nameAttrs(attrs)

	t.out.start(tag)
	for i := t.outer; i < t.scope.Len(); i++ {
		b := t.scope.At(i)
		t.out.attr(b.Attr(), []byte(b.URI))
	}
	for i, a := range attrs {
		t.out.attr(t.qnames[i], a.value)
	}
	t.open = append(t.open, openTag{tag, t.outer})
}

func (t *tagger) end() {
	last := t.open[len(t.open)-1]
	t.open = t.open[:len(t.open)-1]
	t.scope.Truncate(last.outer)
	t.out.end(last.name)
}

func (t *tagger) authored(uri string) bool {
	_, ok := t.authors[uri]
	return ok
}

// declare adds one of the author's declarations to the tag of element, unless
// the prefix is declared there already or the element needs no namespace.
func (t *tagger) declare(b xmlname.Binding, element *name) {
	if !t.scope.BoundSince(t.outer, b.Prefix) && (b.Prefix != "" || b.URI == "" || element.uri != "") {
		t.scope.Bind(b.Prefix, b.URI)
	}
}

// setDefault makes uri the default namespace, if the tag leaves that open.
func (t *tagger) setDefault(uri string) {
	if now, _ := t.scope.URI(""); now != uri && !t.scope.BoundSince(t.outer, "") {
		t.scope.Bind("", uri)
	}
}

// prefix returns the prefix for the name that a spelling calls key, and
// declares one if need be.
func (t *tagger) prefix(key, uri string, attr bool) string {
	if p, ok := t.scope.Pick(t.preferred[key], uri, attr); ok {
		return p
	}
	return t.scope.Declare(t.authors[uri], uri, t.authored(uri) && !attr && !t.scope.BoundSince(t.outer, ""))
}

// offsetDefaults keeps the DOCTYPE's default attributes from changing what the
// tag's names mean, or making it ill-formed.
func (t *tagger) offsetDefaults(list *xmlread.Attlist) {
	if list == nil {
		return
	}
	for _, b := range list.Namespaces {
		uri, bound := t.scope.URI(b.Prefix)
		if !bound {
			t.scope.Bind(b.Prefix, b.URI)
		} else if uri != b.URI && !t.scope.BoundSince(t.outer, b.Prefix) {
			t.scope.Bind(b.Prefix, uri)
		}
	}
	for _, q := range list.Prefixed {
		uri, bound := t.scope.URI(q.Prefix)
		if !bound {
			uri, bound = xmlname.FixedURI(q.Prefix)
			if !bound {
				uri = xmlname.XTXP + "/unbound/" + q.Prefix
			}
			t.scope.Bind(q.Prefix, uri)
		}
		// Under another prefix, the attribute would be there twice.
		if t.preferred == nil {
			t.preferred = map[string]string{}
		}
		t.preferred[xmlname.Join(uri, q.Local)] = q.Prefix
	}
}

// nameAttrs fills t.qnames with the names that attrs are written under.
func (t *tagger) nameAttrs(attrs []attr) {
	t.qnames = t.qnames[:0]
	var taken map[string]bool
	for _, a := range attrs {
		if a.uri == "" && !a.repaired {
			t.qnames = append(t.qnames, qname{Local: a.local})
			continue
		}
		n, key := *a.name, a.expanded
		if n.repaired {
			if taken == nil {
				taken = make(map[string]bool, len(attrs))
				for _, other := range attrs {
					taken[other.expanded] = true
				}
			}
			for key = xmlname.Join(n.uri, n.local); taken[key]; key += "_" {
				n.local += "_"
			}
			taken[key] = true
		}
		q := qname{Local: n.local}
		if n.uri != "" {
			q.Prefix = t.prefix(key, n.uri, true)
		}
		t.qnames = append(t.qnames, q)
	}
}
