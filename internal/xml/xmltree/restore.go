package xmltree

import (
	"bytes"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A restorer edits a tree until it looks like an earlier version of itself.
type restorer struct {
	copier
	// pairs lists the nodes that both trees show, parents first.
	pairs []pair
	// wanted tells, for each older node, whether it is to stay.
	wanted []bool
}

type pair struct{ past, now yrs.Branch }

// Restore makes the tree look like past, an earlier version of it, inside a transaction.
func (t *Tree) Restore(past *Tree) error {
	past.Resolve()
	rs := restorer{copier: copier{src: past, dst: t}, wanted: make([]bool, len(t.nodes))}
	rs.pairs = append(make([]pair, 0, len(past.nodes)), pair{past.top, t.top})
	for i := 0; i < len(rs.pairs); i++ {
		p := rs.pairs[i]
		rs.attributes(p)
		if t.Kind(p.now) == Text {
			rs.text(p)
		} else if err := rs.children(p); err != nil {
			return err
		}
	}
	// Remove last: until now a wanted node may have been inside an unwanted one.
	for _, p := range rs.pairs {
		for b := t.FirstChild(p.now); b != 0; {
			next := t.NextSibling(b)
			if int(b) < len(rs.wanted) && !rs.wanted[b] {
				if err := t.Remove(b); err != nil {
					return err
				}
			}
			b = next
		}
	}
	return t.store.Err()
}

func (rs *restorer) children(p pair) error {
	past, t := rs.src, rs.dst
	var left yrs.Ref
	for old := past.FirstChild(p.past); old != 0; old = past.NextSibling(old) {
		b := t.FindID(past.store.BranchID(old))
		switch {
		case t.ShownAt(b) != 0 && t.store.ID(t.ShownAt(b)) == past.store.ID(past.ShownAt(old)):
		case t.ShownAt(b) != 0 && t.WritesPlacements(b):
			if err := t.place(b, p.now, left); err != nil {
				return err
			}
		default:
			left = rs.copy(past.store.ItemOf(old), p.now, left)
			continue
		}
		left, rs.wanted[b], rs.pairs = t.ShownAt(b), true, append(rs.pairs, pair{old, b})
	}
	return nil
}

func (rs *restorer) attributes(p pair) {
	past, s := rs.src.store, rs.dst.store
	if rs.sameEntries(p) {
		return
	}
	for _, r := range s.Entries(p.now) {
		if key, _ := s.Key(r); past.Get(p.past, string(s.KeyName(key))) == 0 {
			s.Delete(r)
		}
	}
	for _, old := range rs.entries(p.past) {
		key, _ := past.Key(old)
		r := s.Get(p.now, string(past.KeyName(key)))
		if r == 0 || s.Kind(r) != past.Kind(old) || !bytes.Equal(s.LastContent(r), past.LastContent(old)) {
			rs.copyEntry(old, p.now)
		}
	}
}

// sameEntries reports whether nobody has touched a node's attributes, as is true of most.
func (rs *restorer) sameEntries(p pair) bool {
	past, s := rs.src.store, rs.dst.store
	return slices.EqualFunc(past.Entries(p.past), s.Entries(p.now), func(old, r yrs.Ref) bool {
		return past.ID(old) == s.ID(r) && past.Deleted(old) == s.Deleted(r) && past.Len(old) == s.Len(r)
	})
}

// text deletes what was typed since, and copies back what was deleted since.
func (rs *restorer) text(p pair) {
	past, s := rs.src.store, rs.dst.store
	if !s.Formatted(p.now) && bytes.Equal(rs.src.AppendText(nil, p.past, "\xff"), rs.dst.AppendText(nil, p.now, "\xfe")) {
		return // the same text, and no embeds
	}
	var kept []yrs.Span
	for old := past.First(p.past); old != 0; old = past.Right(old) {
		if id := past.ID(old); !past.Deleted(old) {
			kept = append(kept, yrs.Span{Client: id.Client, Start: id.Clock, End: id.Clock + past.Len(old)})
			s.Isolate(kept[len(kept)-1])
		}
	}
	kept = yrs.Normalize(kept)
	// The tombstones here still have their content.
	own := copier{src: rs.dst, dst: rs.dst}
	for r := s.First(p.now); r != 0; r = s.Right(r) {
		switch {
		case !yrs.Covers(kept, s.ID(r)):
			s.Delete(r)
		case !s.Deleted(r):
		case s.Kind(r) == yrs.KindType:
			rs.copy(past.Find(s.ID(r)), p.now, s.Left(r))
		default:
			own.copy(r, p.now, s.Left(r))
		}
	}
}
