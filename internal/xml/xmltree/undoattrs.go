package xmltree

import (
	"maps"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// attributes reverts each attribute that the part set or removed.
func (rv *reversal) attributes() {
	type attribute struct {
		element yrs.Branch
		key     yrs.Key
	}
	s := rv.s
	// Each value that the part wrote or deleted was the winner then, so the newest item came last.
	last := map[attribute]yrs.Ref{}
	for _, spans := range [...][]yrs.Span{rv.added, rv.lost} {
		for _, sp := range spans {
			for r := range s.Items(sp) {
				if key, ok := s.Key(r); ok && s.Parent(r) != rv.t.meta && !rv.inside(r, rv.added) && !rv.inside(r, rv.lost) {
					a := attribute{s.Parent(r), key}
					last[a] = max(last[a], r)
				}
			}
		}
	}
	for _, r := range slices.Sorted(maps.Values(last)) {
		rv.attribute(r)
	}
}

// attribute reverts the attribute of which r is the last value that the part wrote or deleted.
func (rv *reversal) attribute(r yrs.Ref) {
	s := rv.s
	element := rv.liveBranch(s.Parent(r))
	if element == 0 {
		return
	}
	key, _ := s.Key(r)
	now := s.Winner(element, key)
	if yrs.Covers(rv.written, s.ID(r)) {
		if now != rv.latest(r) || s.Deleted(now) {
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
			rv.reviver.copyEntry(r, element)
			return
		}
	}
}
