package session

import (
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// examinePlacements counts the examined update's new placements,
// and adds the nodes that they lack to what is missing.
func (r *replica) examinePlacements() {
	r.newPlacements, r.rank, r.absent = 0, 0, nil
	var b yrs.Block
	for _, sp := range r.news.Items {
		for i, to := r.update.Seek(sp); i < to; i++ {
			if r.update.Kind(i) != yrs.KindType {
				continue
			}
			r.update.Block(&b, sp.Client, i)
			_, tag := yrs.TypeOf(b.Content)
			if node, rank, ok := xmltree.ParsePlacement(tag); ok {
				r.newPlacements, r.rank = r.newPlacements+1, max(r.rank, rank)
				if !r.store.Has(node) && !r.update.Holds(node) {
					r.news.Missing = append(r.news.Missing, node)
					r.absent = append(r.absent, yrs.Span{Client: node.Client, Start: node.Clock, End: node.Clock + 1})
				}
			}
		}
	}
}

// flag returns the item that makes the document linked, or zero.
func (r *replica) flag() yrs.Ref { return r.store.Get(r.meta, xmltree.FlagKey) }

// destroys returns what the examined update, which is complete, deletes or
// overwrites although a linked document must keep it.
func (r *replica) destroys(flag yrs.Ref) (id yrs.ID, found bool) {
	id = r.store.ID(flag)
	if yrs.Covers(r.news.Deletes, id) || r.rewrites(flag) {
		return id, true
	}
	if !r.news.Types {
		return yrs.ID{}, false
	}
	l := locator{replica: r}
	var b yrs.Block
	for _, sp := range r.news.Deletes {
		for item, part := range r.store.Items(sp) {
			sp.Start = part.End
			id = (yrs.ID{Client: sp.Client, Clock: part.Start})
			if r.store.Kind(item) == yrs.KindType && l.protected(id) {
				return id, true
			}
		}
		if sp.Start == sp.End {
			continue
		}
		for i, to := r.update.Seek(sp); i < to; i++ {
			r.update.Block(&b, sp.Client, i)
			if b.Kind() == yrs.KindType && l.protected(b.ID) {
				return b.ID, true
			}
		}
	}
	return yrs.ID{}, false
}

// rewrites reports whether a new item is another write to the flag's key, which deletes the flag unannounced.
func (r *replica) rewrites(flag yrs.Ref) bool {
	isFlag := func(id yrs.ID) bool {
		for item := flag; item != 0; item = r.store.Left(item) {
			if first := r.store.ID(item); id.Client == first.Client && id.Clock-first.Clock < r.store.Len(item) {
				return true
			}
		}
		return false
	}
	var b yrs.Block
	for _, sp := range r.news.Items {
		for i, to := r.update.Seek(sp); i < to; i++ {
			r.update.Block(&b, sp.Client, i)
			if b.HasOrigin() && isFlag(b.Origin) || b.HasRight() && isFlag(b.Right) ||
				b.Clock < sp.Start && isFlag(yrs.ID{Client: sp.Client, Clock: sp.Start - 1}) ||
				b.HasKey() && b.Rooted && string(b.Root) == xmltree.MetaRoot && string(b.Key) == xmltree.FlagKey {
				return true
			}
		}
	}
	return false
}

// A place is the list or map that holds an item.
type place struct {
	root   []byte // the parent's name, if rooted
	parent yrs.ID
	rooted bool
	entry  bool
	lost   bool // it is in collected content
}

// A locator tells where items are, or will be once the examined update is applied.
type locator struct {
	*replica
	places map[yrs.ID]place // of the update's items
	inTree map[yrs.ID]bool
}

// protected reports whether a linked document must keep the shared type at id.
func (l *locator) protected(id yrs.ID) bool {
	class, at := l.classAt(id), l.place(id)
	switch {
	case at.lost || at.entry:
		return false
	case at.rooted:
		return class.KeptInRoot(string(at.root))
	}
	return class.KeptIn(l.classAt(at.parent), l.place(at.parent).rooted) && l.underMain(at.parent)
}

// underMain reports whether lists alone lead from the document's root fragment down to id.
func (l *locator) underMain(id yrs.ID) bool {
	var path []yrs.ID
	under, known := l.inTree[id]
	for !known {
		path = append(path, id)
		at := l.place(id)
		if at.lost || at.entry || at.rooted {
			under = at.rooted && !at.entry && string(at.root) == xmltree.MainRoot
			break
		}
		id = at.parent
		under, known = l.inTree[id]
	}
	for _, id := range path {
		put(&l.inTree, id, under)
	}
	return under
}

// classAt returns the class of the shared type at id; the zero one if there is none.
func (l *locator) classAt(id yrs.ID) xmltree.Class {
	if item := l.store.Find(id); item != 0 {
		b := l.store.BranchOf(item)
		return xmltree.ClassOf(l.store.Type(b), l.store.Name(b))
	}
	var b yrs.Block
	l.block(&b, id)
	if b.Kind() != yrs.KindType {
		return xmltree.Class{}
	}
	return xmltree.ClassOf(yrs.TypeOf(b.Content))
}

func (l *locator) block(b *yrs.Block, id yrs.ID) {
	i, _ := l.update.Seek(yrs.Span{Client: id.Client, Start: id.Clock, End: id.Clock + 1})
	l.update.Block(b, id.Client, i)
}

// place follows origins through the update until an item names its parent or is in the store.
func (l *locator) place(id yrs.ID) place {
	var path []yrs.ID
	var b yrs.Block
	at, known := l.places[id]
	for !known {
		if item := l.store.Find(id); item != 0 {
			at = l.storedPlace(item)
			break
		}
		path = append(path, id)
		l.block(&b, id)
		if !b.HasOrigin() && !b.HasRight() {
			at = place{root: b.Root, parent: b.Parent, rooted: b.Rooted, entry: b.HasKey(), lost: !b.HasParent()}
			break
		}
		id = b.Right
		if b.HasOrigin() {
			id = b.Origin
		}
		at, known = l.places[id]
	}
	for _, id := range path {
		put(&l.places, id, at)
	}
	return at
}

func (l *locator) storedPlace(item yrs.Ref) place {
	parent := l.store.Parent(item)
	if parent == 0 {
		return place{lost: true}
	}
	_, entry := l.store.Key(item)
	if holder := l.store.ItemOf(parent); holder != 0 {
		return place{parent: l.store.ID(holder), entry: entry}
	}
	return place{root: l.store.Name(parent), rooted: true, entry: entry}
}
