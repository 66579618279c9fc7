package session

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/tree"
)

// pair finds the two sides of a merge. An empty target is the source's parent.
func (m *Machine) pair(sourceName, targetName string) (source, target *session, err error) {
	source, err = m.find(sourceName)
	if err != nil {
		return nil, nil, err
	}
	if targetName == "" {
		return source, cmp.Or(source.parent, source), nil
	}
	target, err = m.findShared(targetName)
	return source, target, err
}

// Preview returns a new replica of target with all of source over it, admitted or not.
// An empty target is the source's parent. Keep it apart from any replica that
// edits: work built on a preview is held until the source is admitted.
func (m *Machine) Preview(source, target string) (*doc.Doc, error) {
	return m.all().Preview(source, target)
}

// Preview is [Machine.Preview] for the view's key.
func (v View) Preview(source, target string) (*doc.Doc, error) {
	m := v.m
	_, t, err := m.pair(source, target)
	if err != nil {
		return nil, err
	}
	d, err := m.Doc(t.name)
	if err != nil {
		return nil, err
	}
	state, err := v.Diff(source, nil)
	if err == nil {
		err = d.Apply(state)
	}
	if err != nil {
		return nil, err
	}
	if v.whole {
		return d, nil
	}
	both, err := yrs.Load(d.State())
	if err != nil {
		return nil, err
	}
	return m.load(both.DiffCollected(nil, yrs.Keep{}))
}

// A Revision is one line of a redline.
type Revision struct {
	// Author sent the edit. It is [Anyone] for an anonymous one, and for one from
	// another host whose bindings name no single key.
	Author Key `json:"author"`
	// User is the name under which Author is enrolled, if it is.
	User string `json:"user,omitempty"`
	// Kind is the text of a [doc.ChangeKind], such as "attr_set". Outside the XML
	// document it is "key_set", "key_removed" or "delta".
	Kind string  `json:"kind"`
	Node tree.ID `json:"node"`
	// Path is where the node is after the author's edits, or was before if it is removed.
	Path []int `json:"path"`
	// At stands in for Path outside the XML document. It is a JSON array: a root's name, then keys and indexes.
	At string `json:"at,omitempty"`
	// Name is an element's expanded name, or else the kind of node, as in "#text".
	Name string `json:"name"`
	// Attr is the attribute or key that changed, if any.
	Attr string `json:"attr,omitempty"`
	// Old and New are the attribute's value or the node's text, before and after.
	// With At they are JSON: a key's value, or in New a Quill delta.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
}

// String describes the revision, without its author, on one line.
func (r Revision) String() string {
	if r.At != "" {
		return r.describeType()
	}
	s := fmt.Sprintf("%s %s %v", r.Kind, tree.ParseName(r.Name).Local, r.Path)
	if r.Attr != "" {
		s += " " + r.Attr
	}
	if r.Old != "" || r.New != "" {
		s += fmt.Sprintf(" %q -> %q", r.Old, r.New)
	}
	return s
}

// Redline lists what merging source into target would change, in the order of the
// edits. An empty target is the source's parent. A run of edits by one author counts
// by its net effect, and an inserted subtree is one revision. Redline fails with
// [errcode.HeldDependency] or [errcode.MissingDependency] if source builds on work that
// target lacks, since the list would leave out changes that a merge later makes.
func (m *Machine) Redline(source, target string) ([]Revision, error) {
	return m.all().Redline(source, target)
}

// Redline is [Machine.Redline] for the view's key. If that lacks deleted content, it lists nothing that a later edit deletes.
func (v View) Redline(source, target string) ([]Revision, error) {
	m := v.m
	s, t, err := m.pair(source, target)
	if err != nil {
		return nil, err
	}
	r, err := m.replica(t)
	if err != nil {
		return nil, err
	}
	defer r.forget()
	if ancestor := m.unadmittedAncestor(s, t, r); ancestor != nil {
		return nil, m.explain(&hold{code: errcode.HeldDependency, ancestor: ancestor}, s, s.name, s.owner)
	}
	edits, err := v.edits(s, t)
	if err != nil {
		return nil, err
	}
	// Only in a connection's session can edits be incomplete, and so not show.
	if s.isConnection() && len(edits) > 0 && r.examineAll(edits) == nil && len(r.news.Missing) > 0 {
		h := r.try()
		return nil, m.explain(&h, s, s.name, s.owner)
	}
	red := redliner{root: m.root}
	state := r.store.Diff(nil)
	red.before, err = m.load(state)
	if err != nil {
		return nil, err
	}
	red.after, err = m.load(state)
	if err != nil {
		return nil, err
	}
	red.after.Subscribe(func(e doc.Event) { red.changes = e.Changes }) // one update makes one event
	red.after.Observe(false, func(c doc.ChangeSet) { red.edits = c.Edits })
	for len(edits) > 0 {
		n := 1
		for n < len(edits) && *edits[n].author == *edits[0].author {
			n++
		}
		update, err := red.add(edits[:n])
		edits = edits[n:]
		if err == nil && len(edits) > 0 {
			err = red.before.Apply(update)
		}
		if err != nil {
			return nil, err
		}
	}
	for i, rev := range red.revisions {
		red.revisions[i].User = m.User(rev.Author)
	}
	return red.revisions, nil
}

// edits returns what a merge would take. A connection has one author, whose edits count by their net effect anyway.
func (v View) edits(source, target *session) ([]edit, error) {
	edits, err := v.m.edits(source, target.holds(source), source.version())
	if err != nil || v.whole || source.isConnection() || len(edits) == 0 {
		return edits, err
	}
	merged, err := v.m.past(target, target.version())
	if err != nil {
		return nil, err
	}
	merged.show(edits)
	edits = slices.Clone(edits)
	for i := range edits {
		edits[i].update, err = merged.withoutDeleted(edits[i].update)
		if err != nil {
			return nil, err
		}
	}
	return edits, nil
}

// A redliner applies edits to after, and compares the two replicas.
type redliner struct {
	before, after *doc.Doc
	root          string
	changes       []doc.Change
	edits         []doc.Edit
	revisions     []Revision
}

// add appends the revisions of a run of edits by one author, and returns them as the update that before lacks.
func (r *redliner) add(edits []edit) ([]byte, error) {
	update, err := join(edits)
	if err != nil {
		return nil, err
	}
	r.changes, r.edits = nil, nil
	if err := r.after.Apply(update); err != nil {
		return nil, err
	}
	err = r.before.View(func(before *tree.View) error {
		return r.after.View(func(after *tree.View) error {
			for i, c := range r.changes {
				// One text can change in several places, and is shown whole.
				if i > 0 && (c.Kind == doc.TextEdited || c.Kind == doc.Formatted) && r.changes[i-1].Kind == c.Kind && r.changes[i-1].Node == c.Node {
					continue
				}
				if rev, ok := revise(c, before, after); ok {
					rev.Author = *edits[0].author
					r.revisions = append(r.revisions, rev)
				}
			}
			r.addTypes(*edits[0].author, before, after)
			return nil
		})
	})
	return update, err
}

// revise describes a change, unless it is part of an insertion or has no effect.
func revise(c doc.Change, before, after *tree.View) (rev Revision, ok bool) {
	shown, existed := after, before.Contains(c.Node)
	rev = Revision{Kind: c.Kind.String(), Node: c.Node.ID(), Name: "#" + c.Node.Kind().String()}
	ok = existed
	switch c.Kind {
	case doc.Inserted:
		ok = before.Contains(c.Parent)
		rev.New = textOf(after, c.Node)
	case doc.Removed:
		shown, rev.Old = before, textOf(before, c.Node)
	case doc.AttrSet, doc.AttrRemoved:
		rev.Attr = c.Name.String()
		old, had := before.Attr(c.Node, rev.Attr)
		rev.Old, rev.New = old, c.Value
		ok = existed && (c.Kind == doc.AttrRemoved || !had || old != c.Value)
	case doc.TextEdited:
		rev.Old, rev.New = before.Text(c.Node), after.Text(c.Node)
		ok = existed && rev.Old != rev.New
	}
	if !ok {
		return Revision{}, false
	}
	rev.Path, _ = shown.Path(c.Node)
	if e, isElement := c.Node.Element(); isElement && c.Node.Kind() == tree.KindElement {
		rev.Name = shown.Name(e).String()
	}
	return rev, true
}

func textOf(v *tree.View, n tree.Node) string {
	if n.Kind() == tree.KindElement {
		return ""
	}
	return v.Text(n)
}
