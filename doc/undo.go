package doc

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/history"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// An Undo takes back a replica's own transactions, in every root, and leaves other
// people's edits alone: a key or attribute that someone has overwritten since, or a node
// that someone has moved or put another into, stays as they left it. If they
// have changed it back, the step can be undone again.
//
// Each undo and redo is a new edit, with an update for the peers. It is safe for concurrent use.
type Undo struct {
	d          *Doc
	origins    []any
	history    history.History
	undo, redo []history.Step
	groups     int  // how many calls of Group are running
	joining    bool // the open group has its step
	// target is the stack that gets the undo or redo being made.
	target *[]history.Step
}

// NewUndo starts recording the replica's transactions, one step each. With
// origins, which must be comparable, it records only those that have one of them.
func (d *Doc) NewUndo(origins ...any) *Undo {
	d.mu.Lock()
	defer d.mu.Unlock()
	u := &Undo{d: d, origins: slices.Clone(origins)}
	d.undos = append(d.undos, u)
	return u
}

// Only limits the steps from now on to the edits of some roots, and returns u.
// The XML document is the root "xmesh", unless [WithRoot] chose another.
func (u *Undo) Only(roots ...string) *Undo {
	u.d.mu.Lock()
	defer u.d.mu.Unlock()
	roots = slices.Clone(roots)
	if slices.Contains(roots, xmltree.MainRoot) {
		roots = append(roots, xmltree.RemovedRoot)
	}
	u.history.Scope = func(root string) bool { return slices.Contains(roots, root) }
	return u
}

// Close stops recording and forgets all steps.
func (u *Undo) Close() {
	u.d.mu.Lock()
	defer u.d.mu.Unlock()
	u.d.undos = slices.DeleteFunc(u.d.undos, func(other *Undo) bool { return other == u })
	u.clear()
}

func (u *Undo) clear() {
	u.undo, u.redo, u.history, u.joining = nil, nil, history.History{Scope: u.history.Scope}, false
}

// BeginGroup makes one step of all transactions until end is called, as for a drag. Groups may nest.
func (u *Undo) BeginGroup() (end func()) {
	u.d.mu.Lock()
	defer u.d.mu.Unlock()
	u.groups++
	ended := false
	return func() {
		u.d.mu.Lock()
		defer u.d.mu.Unlock()
		if !ended {
			ended, u.groups = true, u.groups-1
			u.joining = u.joining && u.groups > 0
		}
	}
}

// Group runs fn inside [Undo.BeginGroup], and returns its error.
func (u *Undo) Group(fn func() error) error {
	defer u.BeginGroup()()
	return fn()
}

// CanUndo reports whether there is a step to undo.
func (u *Undo) CanUndo() bool { return u.has(&u.undo) }

// CanRedo reports whether there is a step to redo. A new edit forgets those.
func (u *Undo) CanRedo() bool { return u.has(&u.redo) }

func (u *Undo) has(steps *[]history.Step) bool {
	u.d.mu.Lock()
	defer u.d.mu.Unlock()
	return len(*steps) > 0
}

// Undo takes back the latest step of which anything still stands, and returns
// the update; nil if there is none.
func (u *Undo) Undo() ([]byte, error) { return u.revert(&u.undo, &u.redo) }

// Redo takes back the latest undo, and returns the update; nil if there is none.
func (u *Undo) Redo() ([]byte, error) { return u.revert(&u.redo, &u.undo) }

func (u *Undo) revert(from, to *[]history.Step) (update []byte, err error) {
	u.d.mu.Lock()
	defer u.d.unlock()
	u.target, u.joining = to, false
	for update == nil && len(*from) > 0 {
		last, started := len(*from)-1, false
		update, err = u.d.transact(u, func(tx *Tx) error {
			started = true
			tx.SetOrigin(u)
			return u.history.Revert(u.d.store, u.d.tree, &u.d.log, &(*from)[last])
		})
		if err != nil {
			if started { // the document is full, and the history names items that were rolled back
				u.clear()
			}
			return nil, err
		}
		*from = slices.Delete(*from, last, last+1)
	}
	return update, nil
}

// observe records the transaction that has just ended.
func (u *Undo) observe(by *Undo, origin any) {
	steps := &u.undo
	if by == u {
		steps = u.target
	} else if len(u.origins) > 0 && !slices.Contains(u.origins, origin) {
		return
	}
	grown := *steps
	if !u.joining {
		grown = append(grown, history.Step{})
	}
	if !u.history.Add(&grown[len(grown)-1], u.d.store, &u.d.log, by == u) {
		return
	}
	*steps, u.joining = grown, u.groups > 0 && by != u
	if by != u {
		u.redo = nil
	}
}
