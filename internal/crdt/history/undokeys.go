package history

import (
	"maps"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// keys reverts each key that the part set or removed.
func (rv *reversal) keys() {
	type entry struct {
		branch yrs.Branch
		key    yrs.Key
	}
	s := rv.s
	// Each value that the part wrote or deleted was the winner then, so the newest item came last.
	last := map[entry]yrs.Ref{}
	for _, spans := range [...][]yrs.Span{rv.added, rv.lost} {
		for _, sp := range spans {
			for r := range s.Items(sp) {
				if key, ok := s.Key(r); ok && !s.Private(s.Parent(r)) && !rv.inside(r, rv.added) && !rv.inside(r, rv.lost) {
					a := entry{s.Parent(r), key}
					last[a] = max(last[a], r)
				}
			}
		}
	}
	for _, r := range slices.Sorted(maps.Values(last)) {
		rv.key(r)
	}
}

// key reverts the key of which r is the last value that the part wrote or deleted.
func (rv *reversal) key(r yrs.Ref) {
	s := rv.s
	parent := rv.liveBranch(s.Parent(r))
	revived := parent == 0
	if revived {
		parent = rv.heirOf(s.Parent(r))
	}
	if parent == 0 {
		return
	}
	key, _ := s.Key(r)
	now := s.Winner(parent, key)
	if yrs.Covers(rv.written, s.ID(r)) {
		mine := rv.latest(r)
		stands := now == mine || rv.rewrites(now, mine) || revived && s.SameValue(now, mine)
		if s.Deleted(now) || !stands || rv.inhabited(s.BranchOf(now)) {
			return
		}
		s.Delete(now)
		rv.withdrawn[now], r = true, s.Origin(r)
	} else if now != 0 && now != r && !rv.withdrawn[now] {
		return
	}
	// Go back over the part's own values, to the one that it found.
	for ; r != 0 && yrs.Covers(rv.deleted, s.ID(r)); r = s.Origin(r) {
		if yrs.Covers(rv.lost, s.ID(r)) {
			rv.reviver.copyEntry(r, parent)
			return
		}
	}
}
