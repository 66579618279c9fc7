package doc

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/changeset"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// A reporter turns the store's latest change into edits.
type reporter struct {
	*Doc
	view tree.View
	// paths has, for the types that were asked about, nil if they have not stayed in their place.
	paths map[yrs.Branch]*Path
	out   []Edit
	// arrived are the types whose content is still to be reported.
	arrived []arrival
}

type arrival struct {
	b    yrs.Branch
	path *Path
}

func (d *Doc) newReporter() *reporter {
	d.tree.Resolve()
	r := &reporter{Doc: d, paths: map[yrs.Branch]*Path{}}
	xmltree.Lend(&r.view, d.tree)
	return r
}

// edits returns the edits of the latest change.
func (d *Doc) edits() []Edit {
	r := d.newReporter()
	shifts := d.log.Net()
	for b := d.log.FirstNew; int(b) < d.store.NumBranches(); b++ {
		if d.store.PlaceOf(b) != d.store.ItemOf(b) { // its placement may have come before it
			shifts = append(shifts, yrs.Shift{Node: b})
		}
	}
	for _, shift := range shifts {
		if d.store.PlaceOf(shift.Node) != shift.From {
			r.paths[shift.Node] = nil
		}
	}
	for _, b := range slices.Compact(slices.Sorted(slices.Values(d.store.Changes().Mangled))) { // such a list is reported anew, with all that it holds
		for item := range d.store.Marked(d.store.Whole(b)) {
			r.paths[d.store.TypeAt(item)] = nil
		}
	}
	var set changeset.Set
	set.Collect(d.store, shifts, func(b yrs.Branch, _ bool) bool { return r.pathOf(b) != nil })
	for t := range set.Types {
		r.changed(t)
	}
	slices.SortStableFunc(r.out, func(a, b Edit) int { return a.Path.depth - b.Path.depth })
	return r.finish()
}

// allEdits returns the edits that build the document from nothing.
func (d *Doc) allEdits() []Edit {
	r := d.newReporter()
	for _, name := range r.view.Roots() {
		r.whole(arrival{d.store.FindRoot(name), &Path{step: name}}, false)
	}
	return r.finish()
}

func (r *reporter) finish() []Edit {
	for i := 0; i < len(r.arrived); i++ {
		r.whole(r.arrived[i], true)
	}
	return r.out
}

// pathOf returns the path of a type that was in the document and is where it was, as are all above it; else nil.
func (r *reporter) pathOf(b yrs.Branch) *Path {
	s := r.store
	var below []yrs.Branch
	path, known := r.paths[b]
	for ; !known; path, known = r.paths[b] {
		switch {
		case s.ItemOf(b) == 0 && !s.Private(b):
			r.paths[b] = &Path{step: string(s.Name(b))}
		case b >= r.log.FirstNew || s.PlaceOf(b) == 0:
			r.paths[b] = nil
		default:
			below, b = append(below, b), s.Parent(s.PlaceOf(b))
		}
	}
	for _, b := range slices.Backward(below) {
		if key, isEntry := s.Key(s.PlaceOf(b)); path != nil && isEntry {
			path = path.to(string(s.KeyName(key)))
		} else if path != nil {
			path = path.to(int(s.Rank(s.PlaceOf(b))))
		}
		r.paths[b] = path
	}
	return path
}

func (r *reporter) changed(t changeset.Type) {
	e := Edit{Node: r.node(t.Branch), Path: r.paths[t.Branch]}
	for w := range t.Writes() {
		r.key(&e, w)
	}
	list := deltaBuilder{reporter: r, edit: &e, text: r.isText(t.Branch)}
	t.Steps(list.add)
	list.flush()
	if len(e.Keys)+len(e.Delta) > 0 {
		r.out = append(r.out, e)
	}
}

func (r *reporter) whole(a arrival, isNew bool) {
	s := r.store
	e := Edit{Node: r.node(a.b), Path: a.path, New: isNew}
	if s.Type(a.b) == yrs.TypeXMLElement {
		e.Tag = string(s.Name(a.b))
	}
	for i, item := range s.Entries(a.b) {
		if !s.Deleted(item) && s.Defined(item) {
			r.key(&e, changeset.Write{Key: s.EntryKeys(a.b)[i], New: item})
		}
	}
	list := deltaBuilder{reporter: r, edit: &e, text: r.isText(a.b)}
	changeset.Fill(s, s.Whole(a.b), list.add)
	list.flush()
	if isNew || len(e.Keys)+len(e.Delta) > 0 {
		r.out = append(r.out, e)
	}
}

func (r *reporter) isText(b yrs.Branch) bool {
	shape := r.store.Shape(b)
	return shape.IsText() || shape == yrs.TypeXMLFragment && r.store.Suits(b, yrs.TypeText)
}

func (r *reporter) key(e *Edit, w changeset.Write) {
	c := KeyChange{Key: string(r.store.KeyName(w.Key)), Added: w.Old == 0, Deleted: w.New == 0}
	old, _ := r.store.EntryValue(w.Old)
	value, _ := r.store.EntryValue(w.New)
	if b, ok := value.(yrs.Branch); ok {
		r.arrived = append(r.arrived, arrival{b, e.Path.to(c.Key)})
	}
	c.Old, c.Value = public(&r.view, old), public(&r.view, value)
	e.Keys = append(e.Keys, c)
}

// public turns a value of the store into the form of [tree.View.Get].
func public(v *tree.View, value any) any {
	switch value := value.(type) {
	case yrs.Branch:
		return v.Typed(tree.Node(xmltree.Of(v).Handle(value)))
	case yrs.Subdoc:
		return tree.Subdoc(value)
	}
	return value
}

// A deltaBuilder joins the steps of one list into the longest operations.
type deltaBuilder struct {
	*reporter
	edit *Edit
	text bool   // each embed gets an operation of its own
	at   uint32 // the offset that the operations so far reach
	// open is the last operation while it can grow, with its characters or values.
	open   changeset.Step
	chars  []byte
	values tree.Values
}

func (d *deltaBuilder) add(step changeset.Step) {
	s := d.store
	isChars := step.Op == changeset.Insert && s.Kind(step.Item) == yrs.KindString
	if step.At > d.at || step.Op != d.open.Op || !step.Marks.Equal(d.open.Marks) || isChars != (len(d.chars) > 0) {
		d.flush()
	}
	if step.At > d.at {
		d.edit.Delta = append(d.edit.Delta, tree.Op{Retain: int(step.At - d.at)})
	}
	d.at, d.open.Op, d.open.Marks = step.At, step.Op, step.Marks
	switch {
	case isChars:
		d.chars = append(d.chars, s.Content(step.Item)...)
	case step.Op == changeset.Insert:
		d.insert(step)
	default:
		d.open.Len += step.Len
	}
	if step.Op != changeset.Delete {
		d.at += step.Len
	}
}

func (d *deltaBuilder) insert(step changeset.Step) {
	for value := range d.store.Values(step.Item) {
		if b, ok := value.(yrs.Branch); ok {
			d.arrived = append(d.arrived, arrival{b, d.edit.Path.to(int(step.At))})
		}
		value = public(&d.view, value)
		if d.text {
			d.edit.Delta = append(d.edit.Delta, tree.Op{Insert: tree.Embed(value), Attributes: step.Marks.Values()})
		} else {
			d.values = append(d.values, value)
		}
	}
}

func (d *deltaBuilder) flush() {
	var op tree.Op
	switch {
	case len(d.chars) > 0:
		op.Insert = string(d.chars)
	case len(d.values) > 0:
		op.Insert = d.values
	case d.open.Len == 0:
		return
	case d.open.Op == changeset.Delete:
		op.Delete = int(d.open.Len)
	default:
		op.Retain = int(d.open.Len)
	}
	op.Attributes = d.open.Marks.Values()
	d.edit.Delta = append(d.edit.Delta, op)
	d.open, d.chars, d.values = changeset.Step{}, d.chars[:0], nil
}
