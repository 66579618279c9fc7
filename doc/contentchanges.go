package doc

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// An edit is an item that came alive or died in a node that stayed in the document.
type edit struct {
	node   yrs.Branch
	item   yrs.Ref
	isAttr bool
	added  bool
	at     uint32 // an attribute's key, or the offset in the new text
}

// appendEdits appends the edits of nodes that stayed, grouped by node and attribute.
func (c *comparison) appendEdits(edits []edit) []edit {
	s, changes := c.store, c.store.Changes()
	changes.Added, changes.Deleted = yrs.Normalize(changes.Added), yrs.Normalize(changes.Deleted)
	collect := func(spans []yrs.Span, added bool) {
		for _, sp := range spans {
			s.Isolate(sp)
			for r := range s.Items(sp) {
				e := edit{node: s.Parent(r), item: r, added: added}
				key, isAttr := s.Key(r)
				if kind := c.tree.Kind(e.node); kind == xmltree.None || !isAttr && kind != xmltree.Text ||
					s.Deleted(r) == added || !c.stayed(e.node) {
					continue
				}
				e.isAttr, e.at = isAttr, uint32(key)
				if !isAttr {
					e.at = s.Rank(r)
				}
				edits = append(edits, e)
			}
		}
	}
	// Deletions go first, and the stable sort keeps them first at each key and offset.
	collect(yrs.Subtract(changes.Deleted, changes.Added), false)
	collect(changes.Added, true)
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(compareGroups(a, b), cmp.Compare(a.at, b.at)) })
	return edits
}

// contents reports the attributes and text that changed in nodes that stayed.
func (c *comparison) contents(edits []edit) {
	s, changes := c.store, c.store.Changes()
	mangled := map[yrs.Branch]bool{}
	for _, b := range changes.Mangled {
		mangled[b] = c.tree.Kind(b) == xmltree.Text && c.stayed(b)
	}
	for len(edits) > 0 {
		n := 1
		for n < len(edits) && compareGroups(edits[0], edits[n]) == 0 {
			n++
		}
		if b := edits[0].node; edits[0].isAttr {
			c.attribute(edits[:n])
		} else {
			c.text(edits[:n], mangled[b])
			delete(mangled, b)
		}
		edits = edits[n:]
	}
	for _, b := range changes.Mangled {
		if mangled[b] {
			c.rewriteText(b, int(s.Count(b)))
			delete(mangled, b)
		}
	}
}

// compareGroups keeps together the edits of one text, and those of one attribute.
func compareGroups(a, b edit) int {
	group := func(e edit) int64 {
		if e.isAttr {
			return int64(e.at)
		}
		return -1
	}
	return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(group(a), group(b)))
}

func (c *comparison) attribute(edits []edit) {
	var old []byte
	had, key := false, yrs.Key(edits[0].at)
	if !edits[0].added {
		old, had = c.tree.AttrText(edits[0].item)
	}
	change := Change{Kind: AttrRemoved, Node: c.node(edits[0].node), Name: c.keyName(key)}
	if value, has := c.tree.AttrText(c.store.Entry(edits[0].node, key)); has {
		if had && string(old) == string(value) {
			return
		}
		change.Kind, change.Value = AttrSet, string(value)
	} else if !had {
		return
	}
	c.report(change)
}

// text reports the edits of one text from left to right. A text in which a
// surrogate pair was cut has changed beside them, and is reported whole.
func (c *comparison) text(edits []edit, mangled bool) {
	s, b := c.store, edits[0].node
	start, oldLength, formatted := len(c.out), int(s.Count(b)), false
	var value strings.Builder
	end := -1 // where the change being built ends in the new text
	for _, e := range edits {
		if s.Kind(e.item) == yrs.KindFormat {
			formatted = true
			continue
		}
		if int(e.at) != end {
			end = int(e.at)
			c.report(Change{Kind: TextEdited, Node: c.node(b), Offset: end})
			value.Reset()
		}
		change, n := &c.out[len(c.out)-1], int(s.Len(e.item))
		if !e.added {
			change.Deleted, oldLength = change.Deleted+n, oldLength+n
			continue
		}
		if s.Kind(e.item) == yrs.KindString {
			value.Write(s.Content(e.item))
		} else {
			value.WriteString(strings.Repeat(xmltree.EmbedRune, n))
		}
		change.Value, end, oldLength = value.String(), end+n, oldLength-n
	}
	if mangled {
		c.out = c.out[:start]
		c.rewriteText(b, oldLength)
	} else if formatted {
		c.report(Change{Kind: Formatted, Node: c.node(b)})
	}
}

// rewriteText reports all of a text in place of its old content.
func (c *comparison) rewriteText(b yrs.Branch, oldLength int) {
	if text := c.tree.AppendText(nil, b, xmltree.EmbedRune); len(text) > 0 || oldLength > 0 {
		c.report(Change{Kind: TextEdited, Node: c.node(b), Deleted: oldLength, Value: string(text)})
	}
	if c.store.Formatted(b) {
		c.report(Change{Kind: Formatted, Node: c.node(b)})
	}
}
