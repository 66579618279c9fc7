package session

import (
	"fmt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// A placement is one that an update brings.
type placement struct {
	id, node yrs.ID
	rank     uint64
}

func placementIn(b *yrs.Block) (p placement, ok bool) {
	if b.Kind() != yrs.KindType {
		return placement{}, false
	}
	_, tag := yrs.TypeOf(b.Content)
	p.id = b.ID
	p.node, p.rank, ok = xmltree.ParsePlacement(tag)
	return p, ok
}

// examinePlacements lists the examined update's new placements,
// and adds the nodes that they lack to what is missing.
func (r *replica) examinePlacements() {
	r.placed, r.blanks = r.placed[:0], false
	var b yrs.Block
	for _, sp := range r.news.Items {
		for i, to := r.update.Seek(sp); i < to; i++ {
			kind := r.update.Kind(i)
			r.blanks = r.blanks || kind == yrs.KindGC || kind == yrs.KindDeleted
			if kind != yrs.KindType {
				continue
			}
			r.update.Block(&b, sp.Client, i)
			p, ok := placementIn(&b)
			if !ok {
				continue
			}
			r.placed = append(r.placed, p)
			if !r.store.Has(p.node) && !r.update.Holds(p.node) {
				r.news.Missing = append(r.news.Missing, p.node)
			}
		}
	}
}

// flag returns the item that tells the document's profile, or zero.
func (r *replica) flag() yrs.Ref { return r.store.Get(r.meta, xmltree.FlagKey) }

// A treeCheck holds an open trial to the rules of the tree layer.
type treeCheck struct {
	*replica
	// vetted tells that the edits come from a shared session, which has checked their deletes.
	vetted bool
	sweep  *sweepCheck // made on demand
	// Before the trial: the flag, and whether the document was empty.
	oldFlag yrs.Ref
	blank   bool
	// inside remembers, for the types that have been asked about, whether they are in the document.
	inside map[yrs.Branch]bool
}

// deleteHold holds what destroys a part that a linked document must keep.
func (c *treeCheck) deleteHold() hold {
	if c.oldFlag == 0 {
		return hold{}
	}
	forbid := func(item yrs.Ref) hold {
		id := c.store.ID(item)
		return hold{code: errcode.ForbiddenDelete,
			detail: fmt.Sprintf("it deletes %d:%d, a node, a placement or the flag of a linked document", id.Client, id.Clock)}
	}
	if c.store.Deleted(c.oldFlag) || c.writesFlag() {
		return forbid(c.oldFlag)
	}
	for i := 0; c.news.Types && i < len(c.news.Deletes); i++ {
		for item := range c.store.Items(c.news.Deletes[i]) {
			if c.store.Kind(item) == yrs.KindType && c.mustKeep(item) && !c.maySweep(item) {
				return forbid(item)
			}
		}
	}
	return hold{}
}

// maySweep reports whether a part that must be kept is deleted by a collection, which spares the root element.
func (c *treeCheck) maySweep(item yrs.Ref) bool {
	if c.rules.early || c.listOf(item) == c.main {
		return false
	}
	if c.vetted {
		return true
	}
	if c.sweep == nil {
		c.sweep = newSweepCheck(c)
	}
	return c.sweep.explains(item)
}

// writesFlag reports whether a new item names the flag's key, or one of its writes as an origin.
func (c *treeCheck) writesFlag() bool {
	last := c.store.Written(c.meta, xmltree.FlagKey)
	isFlag := func(id yrs.ID) bool {
		for item := last; item != 0; item = c.store.Left(item) {
			if first := c.store.ID(item); id.Client == first.Client && id.Clock-first.Clock < c.store.Len(item) {
				return true
			}
		}
		return false
	}
	var b yrs.Block
	for _, sp := range c.news.Items {
		for i, to := c.update.Seek(sp); i < to && last != 0; i++ {
			c.update.Block(&b, sp.Client, i)
			if isFlag(yrs.ID{Client: b.Client, Clock: b.End() - 1}) || b.HasOrigin() && isFlag(b.Origin) || b.HasRight() && isFlag(b.Right) {
				return true
			}
		}
	}
	return false
}

// rankHold holds a rank that later writers could not top without being held themselves.
func (c *treeCheck) rankHold() hold {
	var rank uint64
	for _, p := range c.placed {
		rank = max(rank, p.rank)
	}
	had, added := c.ranks()
	if rank <= had+added || c.rules.lenient && c.oldFlag == 0 {
		return hold{}
	}
	return hold{code: errcode.RankTooHigh, placements: rank - added,
		detail: fmt.Sprintf("it has a placement of rank %d, and the document would have %d placements", rank, had+added)}
}

// ranks returns how many placements r may have had, and how many the examined update may add.
// Once units have been collected, any unit counts.
func (r *replica) ranks() (had, added uint64) {
	if r.rules.uncounted || r.blanks && !r.rules.early {
		return r.clocks, r.newClocks()
	}
	return r.placements, uint64(len(r.placed))
}

// placementsHad is [replica.ranks] with no update.
func (r *replica) placementsHad() uint64 {
	if r.rules.uncounted {
		return r.clocks
	}
	return r.placements
}

// editHold holds what would change the rules under which others write, or show them a node that may be deleted.
func (c *treeCheck) editHold() hold {
	if c.oldFlag == 0 && c.writesFlag() && (!c.blank || c.flag() == 0 || !xmltree.IsLinkedFlag(c.store, c.flag())) {
		return hold{code: errcode.ForbiddenEdit, detail: "it changes the document's profile"}
	}
	if c.oldFlag != 0 && c.addsRoot() {
		return hold{code: errcode.ForbiddenEdit, detail: "it adds a second root element, which nobody could remove"}
	}
	for _, p := range c.placed {
		item, node := c.store.Find(p.id), c.store.Find(p.node)
		if c.store.Parent(item) == 0 && !c.rules.early {
			continue // it was put into a node that has been collected, and so is it
		}
		removes := c.store.Parent(item) == c.removed && !c.isEntry(item)
		if !removes && !c.inElement(item) || c.store.Kind(node) == yrs.KindType && !c.inElement(node) {
			return hold{code: errcode.ForbiddenEdit,
				detail: fmt.Sprintf("placement %d:%d, or its node, is not in an element of the document", p.id.Client, p.id.Clock)}
		}
	}
	return hold{}
}

// addsRoot reports whether a new element stands at top level beside another.
func (c *treeCheck) addsRoot() bool {
	isRoot := func(item yrs.Ref) bool {
		return c.store.Kind(item) == yrs.KindType && c.listOf(item) == c.main && c.class(c.store.BranchOf(item)).Kind == xmltree.Element
	}
	for _, sp := range c.news.Items {
		for item := range c.store.Items(sp) {
			for other := c.store.First(c.main); other != 0 && isRoot(item); other = c.store.Right(other) {
				if other != item && isRoot(other) {
					return true
				}
			}
		}
	}
	return false
}

func (c *treeCheck) isEntry(item yrs.Ref) bool {
	_, entry := c.store.Key(item)
	return entry
}

func (c *treeCheck) class(b yrs.Branch) xmltree.Class {
	return xmltree.ClassOf(c.store.Type(b), c.store.Name(b))
}

// listOf returns the type in whose list an item stands, or zero.
func (c *treeCheck) listOf(item yrs.Ref) yrs.Branch {
	if item == 0 || c.isEntry(item) {
		return 0
	}
	return c.store.Parent(item)
}

// mustKeep reports whether a linked document must keep the shared type that an item holds.
func (c *treeCheck) mustKeep(item yrs.Ref) bool {
	class, parent := c.class(c.store.BranchOf(item)), c.listOf(item)
	if parent == 0 {
		return false
	}
	holder := c.store.ItemOf(parent)
	if holder == 0 {
		return class.KeptInRoot(string(c.store.Name(parent)))
	}
	return class.KeptIn(c.class(parent), c.listOf(holder) == c.main) && c.inDocument(parent)
}

// inElement reports whether an item is in the list of an ordinary element of the document.
func (c *treeCheck) inElement(item yrs.Ref) bool {
	parent := c.listOf(item)
	return parent != 0 && parent != c.main && c.class(parent).Kind == xmltree.Element && c.inDocument(parent)
}

// inDocument reports whether the lists of ordinary elements lead from the root fragment
// down to a type. By the first rules, any lists do.
func (c *treeCheck) inDocument(b yrs.Branch) bool {
	const remembered = 16 // the depth from which a walk is worth remembering
	var deep []yrs.Branch
	inside, known := c.inside[b]
	for depth := 0; !known; depth++ {
		if depth >= remembered {
			deep = append(deep, b)
		}
		b = c.listOf(c.store.ItemOf(b))
		if b == 0 || b == c.main || !c.rules.lenient && c.class(b).Kind != xmltree.Element {
			inside = b == c.main
			break
		}
		inside, known = c.inside[b]
	}
	for _, b := range deep {
		put(&c.inside, b, inside)
	}
	return inside
}
