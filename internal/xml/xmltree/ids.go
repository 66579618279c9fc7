package xmltree

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// IDNames are the attributes that give an element an id.
var IDNames = [...]string{"id", "{" + xmlname.XML + "}id"}

// An idIndex has, for each id, the elements that have ever had it. It reads the
// items that have arrived when it is next asked, so that edits never pay for it.
type idIndex struct {
	had  map[string][]yrs.Branch
	seen int // items
	// pruned tells that deleted elements were dropped, which a rollback may bring back.
	pruned bool
}

// abandon forgets the items of a failed transaction.
func (x *idIndex) abandon(items int) {
	x.seen = min(x.seen, items)
	if x.pruned {
		*x = idIndex{}
	}
}

func (t *Tree) indexIDs() {
	x, s := &t.ids, t.store
	if x.had == nil {
		x.had = map[string][]yrs.Branch{}
	}
	for ; x.seen < s.NumItems(); x.seen++ {
		r := yrs.Ref(x.seen)
		key, isEntry := s.Key(r)
		if !isEntry || string(s.KeyName(key)) != IDNames[0] && string(s.KeyName(key)) != IDNames[1] {
			continue
		}
		value, ok := t.AttrText(r)
		if had, b := x.had[string(value)], s.Parent(r); ok && t.Kind(b) == Element && (len(had) == 0 || had[len(had)-1] != b) {
			x.had[string(value)] = append(had, b)
		}
	}
}

// ByID returns the first element of the document that has an id or xml:id, or zero.
func (t *Tree) ByID(id string) (first yrs.Branch) {
	t.indexIDs()
	had := t.ids.had[id]
	if len(had) > fewCandidates {
		slices.Sort(had)
		had = slices.DeleteFunc(slices.Compact(had), func(b yrs.Branch) bool {
			return int(b) >= len(t.nodes) || t.nodes[b].flags&flagDeleted != 0
		})
		t.ids.had[id], t.ids.pruned = had, true
	}
	var firstPath []int
	for _, b := range had {
		if b == first || int(b) >= len(t.nodes) || t.Kind(b) != Element || !t.hasID(b, id) || !t.Visible(b) {
			continue
		}
		if first == 0 {
			first = b
			continue
		}
		if firstPath == nil {
			firstPath = t.Path(first, t.top)
		}
		if path := t.Path(b, t.top); slices.Compare(path, firstPath) < 0 {
			first, firstPath = b, path
		}
	}
	return first
}

// fewCandidates is how many elements of one id are looked at before the deleted ones are dropped.
const fewCandidates = 16

func (t *Tree) hasID(b yrs.Branch, id string) bool {
	return slices.ContainsFunc(IDNames[:], func(name string) bool {
		value, ok := t.Attr(b, name)
		return ok && string(value) == id
	})
}

// Path returns the indexes that lead from an ancestor down to a node.
func (t *Tree) Path(b, ancestor yrs.Branch) []int {
	path := []int{}
	for ; b != ancestor; b = t.Parent(b) {
		path = append(path, t.Index(b))
	}
	slices.Reverse(path)
	return path
}
