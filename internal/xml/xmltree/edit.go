package xmltree

import (
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A transaction is the state of the open local edit.
type transaction struct {
	linked            bool
	placements, nodes int
	maxRank           uint64
}

// A Log records how nodes changed place.
type Log struct {
	// FirstNew is the first branch that did not exist when the log began.
	FirstNew yrs.Branch
	// Shifts are in order. One from zero is a local insert; what it holds is not listed.
	Shifts []Shift

	// parts holds the local transaction up to its latest plain move, and cut how many shifts that was.
	parts []part
	cut   int
}

// A Shift says that a node is no longer shown at one item, but at another. Zero is nowhere.
type Shift struct {
	Node     yrs.Branch
	From, To yrs.Ref
}

// Record starts a new log in l, or stops logging if l is nil.
func (t *Tree) Record(l *Log) {
	if l != nil {
		t.Resolve()
		*l = Log{FirstNew: yrs.Branch(len(t.nodes)), Shifts: l.Shifts[:0]}
	}
	t.log, t.store.Recording = l, l != nil
}

// Begin opens a local transaction for a client that is not [Tree.Awaited].
// It ends with the store's End, or with [Tree.Rollback]. Edits do not check
// their arguments, and leave the tree resolved.
func (t *Tree) Begin(client uint64) error {
	linked, err := t.Linked()
	if err != nil {
		return err
	}
	t.Resolve()
	t.tx = transaction{linked: linked, placements: t.NumPlacements(), nodes: len(t.nodes), maxRank: t.maxRank}
	t.store.Begin(client)
	return nil
}

// Rollback undoes the open transaction.
func (t *Tree) Rollback() {
	t.forget(t.tx.placements, t.tx.nodes)
	t.maxRank = t.tx.maxRank
	t.store.Rollback()
	t.Resolve()
}

// WritesPlacements reports whether the open transaction moves and removes b by placements.
func (t *Tree) WritesPlacements(b yrs.Branch) bool {
	return t.tx.linked && t.nodes[b].flags&flagPlaceable != 0
}

// SetLinked writes the flag of the linked profile.
func (t *Tree) SetLinked() {
	t.store.SetString(t.meta, FlagKey, LinkedFlag)
	t.tx.linked = t.main
}

// Gap returns the item that a child inserted at an index follows; zero at index 0.
func (t *Tree) Gap(parent yrs.Branch, index int) yrs.Ref {
	if index == 0 {
		return 0
	}
	r, _ := t.store.Seek(parent, uint32(index-1))
	return r
}

// Move puts a node into parent after the item left. It returns the node that
// is now there, which in the plain profile is a copy.
func (t *Tree) Move(b, parent yrs.Branch, left yrs.Ref) (yrs.Branch, error) {
	if t.WritesPlacements(b) {
		return b, t.place(b, parent, left)
	}
	c := copier{src: t, dst: t, sorted: true}
	move := part{from: t.ShownAt(b), node: b}
	if t.log != nil {
		t.CutPart()
		c.copied = func(r yrs.Ref, to yrs.ID) {
			move.moved = append(move.moved, redirect{t.store.ID(r), to, t.store.Len(r)})
		}
	}
	moved := t.store.BranchOf(c.copy(t.store.ItemOf(b), parent, left))
	err := t.Remove(b)
	if t.log != nil {
		t.store.Changes().Cut() // to undo, the copy is the same node
		t.log.parts, t.log.cut = append(t.log.parts, move), len(t.log.Shifts)
	}
	return moved, err
}

// Remove takes a node out of the document.
func (t *Tree) Remove(b yrs.Branch) error {
	if t.WritesPlacements(b) {
		return t.place(b, t.removed, t.store.Last(t.removed))
	}
	// Deleting a placement would send its node back to where it was created.
	if t.NumPlacements() > 0 && !t.tx.linked {
		for n := t.Next(b, b, true); n != 0; n = t.Next(n, b, true) {
			if t.nodes[n].placement != 0 {
				t.touch(n)
			}
		}
		for _, n := range t.touched {
			t.store.Delete(t.store.ItemOf(n))
		}
	}
	t.store.Delete(t.store.ItemOf(b))
	t.Resolve()
	return t.store.Err()
}

// place writes a placement for b.
func (t *Tree) place(b, parent yrs.Branch, left yrs.Ref) error {
	if t.tx.maxRank == MaxRank {
		return errcode.LimitExceeded.Errorf("the document has a placement of the highest rank, so nothing can be moved or removed")
	}
	t.tag = appendPlacementTag(t.tag[:0], t.store.BranchID(b), t.tx.maxRank+1)
	t.store.InsertType(parent, left, yrs.TypeXMLElement, t.tag)
	t.Resolve()
	return t.store.Err()
}

// noteInsert logs a local insert.
func (t *Tree) noteInsert(b yrs.Branch) {
	if t.log != nil && t.nodes[b].shown != 0 {
		t.log.Shifts = append(t.log.Shifts, Shift{Node: b, To: t.nodes[b].shown})
	}
}
