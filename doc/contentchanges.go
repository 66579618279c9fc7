package doc

import (
	"strings"

	"github.com/xtxp/xtxp/internal/crdt/changeset"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// hasContent reports whether the keys, or else the list, of a branch are content of a node that stayed in the document.
func (c *comparison) hasContent(b yrs.Branch, keys bool) bool {
	kind := c.tree.Kind(b)
	return kind != xmltree.None && (keys || kind == xmltree.Text || c.tree.Mixed(b)) && c.stayed(b)
}

// contents reports the attributes and text that changed in nodes that stayed.
func (c *comparison) contents() {
	for t := range c.set.Types {
		node := c.node(t.Branch)
		if c.tree.Kind(t.Branch) == xmltree.Text {
			text := textChanges{comparison: c, node: node, out: c.out}
			t.Steps(text.add)
			c.out = text.finish()
		}
		for w := range t.Writes() {
			c.attribute(node, w)
		}
	}
}

// fill reports the attributes and text of a node that is new to the document.
func (c *comparison) fill(b yrs.Branch, node tree.Node) {
	t := c.tree
	for key, value := range t.Attrs(b) {
		c.reportAttr(node, key, c.store.Winner(b, key), value)
	}
	if t.Kind(b) == xmltree.Text {
		st := t.Stretch(b)
		text := textChanges{comparison: c, node: node, base: st.From, out: c.out}
		changeset.Fill(c.store, st, text.add)
		c.out = text.finish()
	}
}

func (c *comparison) attribute(node tree.Node, w changeset.Write) {
	if value, has := c.tree.AttrText(w.New); has {
		c.reportAttr(node, w.Key, w.New, value)
	} else if _, had := c.tree.AttrText(w.Old); had {
		c.report(Change{Kind: AttrRemoved, Node: node, Name: c.keyName(w.Key)})
	}
}

func (c *comparison) reportAttr(node tree.Node, key yrs.Key, r yrs.Ref, text []byte) {
	change := Change{Kind: AttrSet, Node: node, Name: c.keyName(key), Value: string(text)}
	if _, isString := c.store.StringValue(r); !isString {
		value, _ := c.store.EntryValue(r)
		if _, isString := value.(string); !isString {
			change.Typed, change.Data = true, value
		}
	}
	c.report(change)
}

// textChanges turns the steps of one text into changes: first those of its characters, then those of its marks.
type textChanges struct {
	*comparison
	node tree.Node
	base uint32 // where the text starts in its list
	out  []Change
	// open tells that the last of out can grow, by what comes at the offset end.
	open    bool
	end     uint32
	chars   strings.Builder
	formats []changeset.Step
}

func (t *textChanges) add(step changeset.Step) {
	step.At -= t.base
	if len(step.Marks) > 0 {
		t.format(step)
	}
	switch {
	case step.Op == changeset.Format:
	case step.Op == changeset.Delete:
		t.editAt(step.At).Deleted += int(step.Len)
	case t.store.Kind(step.Item) == yrs.KindString:
		change := t.editAt(step.At)
		t.chars.Write(t.store.Content(step.Item))
		change.Value = t.chars.String()
		t.end += step.Len
	default:
		view := new(tree.View)
		xmltree.Lend(view, t.tree)
		for value := range t.store.Values(step.Item) {
			t.out = append(t.out, Change{Kind: TextEdited, Node: t.node, Offset: int(step.At), Value: xmltree.EmbedRune, Typed: true, Data: public(view, value)})
			step.At++
		}
		t.open = false
	}
}

// editAt returns the change that ends at an offset, starting one if need be.
func (t *textChanges) editAt(at uint32) *Change {
	if !t.open || t.end != at {
		t.out = append(t.out, Change{Kind: TextEdited, Node: t.node, Offset: int(at)})
		t.open, t.end = true, at
		t.chars.Reset()
	}
	return &t.out[len(t.out)-1]
}

func (t *textChanges) format(step changeset.Step) {
	if n := len(t.formats); n > 0 && t.formats[n-1].At+t.formats[n-1].Len == step.At && t.formats[n-1].Marks.Equal(step.Marks) {
		t.formats[n-1].Len += step.Len
	} else {
		t.formats = append(t.formats, step)
	}
}

func (t *textChanges) finish() []Change {
	for _, f := range t.formats {
		t.out = append(t.out, Change{Kind: Formatted, Node: t.node, Offset: int(f.At), Length: int(f.Len), Marks: f.Marks.Values()})
	}
	return t.out
}
