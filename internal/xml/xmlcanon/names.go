package xmlcanon

import (
	"bytes"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// names works out how the document's names are written. The root element
// declares every prefix, so this takes a pass of its own.
type names struct {
	prefixes map[string]string // by namespace, with the colon
	declared []xmlname.Binding // sorted by prefix
	scope    xmlname.Scope     // which stays empty, and numbers the prefixes
	attrs    []attrName        // by key
}

// An attrName is what is known of one map key.
type attrName struct {
	used  bool
	order uint32 // the position in canonical order
	start []byte // ` prefix:local="`
}

const svgSpace = "{" + xmlname.SVG + "}"

// splitTag is xmltree.SplitName, with a short cut for the usual case.
func splitTag(tag []byte) (space, local []byte) {
	if n := len(svgSpace); len(tag) > n && string(tag[:n]) == svgSpace && !slices.Contains(tag[n:], '}') {
		return tag[1 : n-1], tag[n:]
	}
	return xmltree.SplitName(tag)
}

func unprefixed(space []byte) bool { return len(space) == 0 || string(space) == xmlname.SVG }

func (n *names) collect(t *xmltree.Tree) {
	s := t.Store()
	n.attrs = make([]attrName, s.NumKeys())
	byName := func(a, b yrs.Key) int { return xmltree.CompareNames(s.KeyName(a), s.KeyName(b)) }
	var keys []yrs.Key
	for b := t.FirstChild(t.Top()); b != 0; b = t.Next(b, t.Top(), t.Kind(b) == xmltree.Element) {
		if t.Kind(b) != xmltree.Element {
			continue
		}
		if space, _ := splitTag(t.Tag(b)); !unprefixed(space) {
			n.prefix(space)
		}
		known := len(keys)
		for i, key := range s.EntryKeys(b) {
			if n.attrs[key].used {
				continue
			}
			if r := s.Entries(b)[i]; !s.Deleted(r) {
				if _, ok := t.AttrText(r); ok {
					n.attrs[key].used, keys = true, append(keys, key)
				}
			}
		}
		if len(keys) > known {
			slices.SortFunc(keys[known:], byName)
			for _, key := range keys[known:] {
				space, local := xmltree.SplitName(s.KeyName(key))
				n.attrs[key].start = bytes.Join([][]byte{[]byte(" "), []byte(n.prefix(space)), local, []byte(`="`)}, nil)
			}
		}
	}
	slices.SortFunc(keys, byName)
	for i, key := range keys {
		n.attrs[key].order = uint32(i)
	}
	slices.SortFunc(n.declared, func(a, b xmlname.Binding) int { return strings.Compare(a.Prefix, b.Prefix) })
}

// prefix returns a namespace's prefix with its colon, giving it one on first use.
func (n *names) prefix(space []byte) string {
	if len(space) == 0 {
		return ""
	}
	if prefix, ok := n.prefixes[string(space)]; ok {
		return prefix
	}
	uri := string(space)
	prefix := "xml"
	if uri != xmlname.XML {
		prefix = n.scope.Unused("", uri)
		n.declared = append(n.declared, xmlname.Binding{Prefix: prefix, URI: uri})
	}
	if n.prefixes == nil {
		n.prefixes = map[string]string{}
	}
	n.prefixes[uri] = prefix + ":"
	return prefix + ":"
}
