package xmltree

import (
	"slices"
	"sort"

	"github.com/xtxp/xtxp/internal/yrs"
)

// redirects maps deleted clocks to their copies.
type redirects struct {
	byClient map[uint64][]redirect // sorted; none overlap
}

type redirect struct {
	start, end uint32
	to         yrs.ID
}

// from returns a client's redirects, and the index of the first that ends after id.
func (rs *redirects) from(id yrs.ID) ([]redirect, int) {
	list := rs.byClient[id.Client]
	return list, sort.Search(len(list), func(i int) bool { return list[i].end > id.Clock })
}

func (rs *redirects) add(id yrs.ID, length uint32, to yrs.ID) {
	if rs.byClient == nil {
		rs.byClient = map[uint64][]redirect{}
	}
	list, i := rs.from(id)
	if i > 0 {
		// A subtree is mostly copied in the order in which it was written.
		if prev := &list[i-1]; prev.end == id.Clock && prev.to.Client == to.Client && prev.to.Clock+prev.end-prev.start == to.Clock {
			prev.end += length
			return
		}
	}
	rs.byClient[id.Client] = slices.Insert(list, i, redirect{id.Clock, id.Clock + length, to})
}

// follow returns the latest copies of the clocks of sp, in their order; clocks with no copy stand for themselves.
func (rs *redirects) follow(sp yrs.Span) (latest []yrs.Span) {
	for todo := []yrs.Span{sp}; len(todo) > 0; {
		sp, todo = todo[len(todo)-1], todo[:len(todo)-1]
		list, i := rs.from(yrs.ID{Client: sp.Client, Clock: sp.Start})
		if i == len(list) || list[i].start >= sp.End {
			latest = append(latest, sp)
			continue
		}
		r := list[i]
		if sp.Start < r.start {
			latest, sp.Start = append(latest, yrs.Span{Client: sp.Client, Start: sp.Start, End: r.start}), r.start
		}
		if r.end < sp.End {
			todo, sp.End = append(todo, yrs.Span{Client: sp.Client, Start: r.end, End: sp.End}), r.end
		}
		todo = append(todo, yrs.Span{Client: r.to.Client, Start: r.to.Clock + sp.Start - r.start, End: r.to.Clock + sp.End - r.start})
	}
	return latest
}

func (rs *redirects) followID(id yrs.ID) yrs.ID {
	sp := rs.follow(yrs.Span{Client: id.Client, Start: id.Clock, End: id.Clock + 1})[0]
	return yrs.ID{Client: sp.Client, Clock: sp.Start}
}
