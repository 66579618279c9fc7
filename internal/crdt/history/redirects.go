package history

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A redirect says that deleted clocks live on in a copy.
type redirect struct {
	from, to yrs.ID
	length   uint32
}

const bucketClocks = 64

// redirects finds the copies of deleted clocks.
type redirects struct {
	// buckets holds sorted redirects under the first clock of their stretch of bucketClocks.
	buckets map[yrs.ID][]redirect
	// shortcuts remembers where followID has led.
	shortcuts map[yrs.ID]yrs.ID
}

func bucketOf(id yrs.ID) yrs.ID {
	id.Clock -= id.Clock % bucketClocks
	return id
}

// seek returns the redirects of id's bucket, and the index of the first that ends after id.
func (rs *redirects) seek(id yrs.ID) (list []redirect, i int) {
	list = rs.buckets[bucketOf(id)]
	for i < len(list) && list[i].from.Clock+list[i].length <= id.Clock {
		i++
	}
	return list, i
}

func (rs *redirects) add(r redirect) {
	if rs.buckets == nil {
		rs.buckets, rs.shortcuts = map[yrs.ID][]redirect{}, map[yrs.ID]yrs.ID{}
	}
	for r.length > 0 {
		n := min(r.length, bucketClocks-r.from.Clock%bucketClocks)
		list, i := rs.seek(r.from)
		rs.buckets[bucketOf(r.from)] = slices.Insert(list, i, redirect{r.from, r.to, n})
		r.from.Clock, r.to.Clock, r.length = r.from.Clock+n, r.to.Clock+n, r.length-n
	}
}

// step returns the copy of id, or id itself if it has none, and for how many clocks that goes on alike.
func (rs *redirects) step(id yrs.ID) (to yrs.ID, length uint32) {
	list, i := rs.seek(id)
	if i == len(list) {
		return id, bucketClocks - id.Clock%bucketClocks
	}
	r := list[i]
	if id.Clock < r.from.Clock {
		return id, r.from.Clock - id.Clock
	}
	r.to.Clock += id.Clock - r.from.Clock
	return r.to, r.from.Clock + r.length - id.Clock
}

// follow returns the latest copies of the clocks of sp, in their order; clocks with no copy stand for themselves.
func (rs *redirects) follow(sp yrs.Span) (latest []yrs.Span) {
	if sp.End-sp.Start == 1 {
		id := rs.followID(yrs.ID{Client: sp.Client, Clock: sp.Start})
		return []yrs.Span{{Client: id.Client, Start: id.Clock, End: id.Clock + 1}}
	}
	for sp.Start < sp.End {
		id, n := yrs.ID{Client: sp.Client, Clock: sp.Start}, sp.End-sp.Start
		for moved := true; moved; {
			to, length := rs.step(id)
			id, n, moved = to, min(n, length), to != id
		}
		if last := len(latest) - 1; last >= 0 && latest[last].Client == id.Client && latest[last].End == id.Clock {
			latest[last].End += n
		} else {
			latest = append(latest, yrs.Span{Client: id.Client, Start: id.Clock, End: id.Clock + n})
		}
		sp.Start += n
	}
	return latest
}

// followID is follow for one clock.
func (rs *redirects) followID(start yrs.ID) yrs.ID {
	for id := start; ; {
		to, ok := rs.shortcuts[id]
		if !ok {
			to, _ = rs.step(id)
		}
		if to == id {
			if id != start {
				rs.shortcuts[start] = id
			}
			return id
		}
		id = to
	}
}

// any reports whether some clock of sp has a copy.
func (rs *redirects) any(sp yrs.Span) bool { return !slices.Equal(rs.follow(sp), []yrs.Span{sp}) }
