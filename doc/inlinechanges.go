package doc

import (
	"github.com/xtxp/xtxp/internal/crdt/changeset"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// An inline text stays the same node while the children on either side of it do, and it is not emptied.
// Otherwise it is removed, and what is there now is inserted.

// bounds are the items that show the children around an inline text; zero for an end of the list.
type bounds struct{ left, right yrs.Ref }

// inlineTexts returns the inline texts of a list, in which shown says what counts.
func (c *comparison) inlineTexts(list yrs.Branch, shown func(yrs.Ref) bool) (texts []bounds) {
	var left yrs.Ref
	filled := false
	for r := c.store.First(list); r != 0; r = c.store.Right(r) {
		switch {
		case !shown(r) || c.store.Kind(r) == yrs.KindFormat:
		case !c.tree.ShowsChild(r):
			filled = true
		default:
			if filled {
				texts = append(texts, bounds{left, r})
			}
			left, filled = r, false
		}
	}
	if filled {
		texts = append(texts, bounds{left: left})
	}
	return texts
}

// compareInline reports the inline texts that are gone, and notes those that are new. It returns the edits of the others.
func (c *comparison) compareInline() (edits []Change) {
	for t := range c.set.Types {
		if c.tree.Kind(t.Branch) != xmltree.Text && t.ListChanged() {
			edits = c.compareList(t, edits)
		}
	}
	return edits
}

func (c *comparison) compareList(t changeset.Type, edits []Change) []Change {
	s, toggled := c.store, t.Toggled()
	now := c.inlineTexts(t.Branch, s.Shown)
	stays := map[bounds]bool{}
	for _, text := range now {
		stays[text] = false
	}
	for _, text := range c.inlineTexts(t.Branch, func(r yrs.Ref) bool { return s.Shown(r) != toggled[r] }) {
		if _, ok := stays[text]; ok && !t.Rewritten() {
			stays[text] = true
		} else {
			c.report(Change{Kind: Removed, Node: tree.Node(c.tree.InlineHandle(t.Branch, text.left)), OldParent: c.node(t.Branch)})
		}
	}
	var steps []changeset.Step
	t.Steps(func(step changeset.Step) { steps = append(steps, step) })
	for _, text := range now {
		handle := c.tree.InlineHandle(t.Branch, text.left)
		b := c.tree.Find(handle)
		if !stays[text] {
			c.inline = append(c.inline, b)
			continue
		}
		st := c.tree.Stretch(b)
		changes := textChanges{comparison: c, node: tree.Node(handle), base: st.From, out: edits}
		for ; len(steps) > 0 && (steps[0].At < st.To || steps[0].At == st.To && steps[0].Op == changeset.Delete); steps = steps[1:] {
			if steps[0].At >= st.From {
				changes.add(steps[0])
			}
		}
		edits = changes.finish()
	}
	return edits
}
