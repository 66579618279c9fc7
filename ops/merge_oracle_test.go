package ops_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A spot is where a version of a model has a thing.
type spot struct {
	*thing
	parent, index int
}

// A reading is a version of a model by identity. Its top has the id 0.
type reading map[int]spot

func readingOf(top *thing) reading {
	r := reading{}
	var visit func(t *thing, id int)
	visit = func(t *thing, id int) {
		for i, kid := range t.kids {
			r[kid.id] = spot{kid, id, i}
			visit(kid, kid.id)
		}
	}
	r[0] = spot{top, -1, 0}
	visit(top, 0)
	return r
}

func sameValues(a, b *thing) bool {
	return a.name == b.name && a.text == b.text && slices.Equal(a.attrs, b.attrs)
}

// order returns whether x precedes y, if both are in one parent.
func (r reading) order(parent, x, y int) (before, ok bool) {
	a, b := r[x], r[y]
	return a.index < b.index, a.thing != nil && b.thing != nil && a.parent == parent && b.parent == parent
}

// A truth is the right merge of three readings, by identity alone.
type truth struct {
	style
	base     reading
	sides    [2]reading
	things   map[int]*thing // without children
	children map[int][]int
}

// truthOf returns nil if the sides conflict.
func truthOf(s style, base, ours, theirs reading) *truth {
	t := &truth{s, base, [2]reading{ours, theirs}, map[int]*thing{}, map[int][]int{}}
	all := maps.Clone(ours)
	maps.Copy(all, theirs)
	for _, id := range slices.Sorted(maps.Keys(all)) {
		was, a, b := base[id], ours[id], theirs[id]
		merged := all[id]
		switch {
		case a.thing != nil && b.thing != nil:
			var ok bool
			merged, ok = mergeSpots(was, a, b)
			if !ok {
				return nil
			}
		case was.thing == nil:
		case sameValues(was.thing, merged.thing) && was.parent == merged.parent:
			continue
		default:
			return nil
		}
		t.things[id] = merged.thing
		t.children[merged.parent] = append(t.children[merged.parent], id)
	}
	reached := []int{0}
	for i := 0; i < len(reached); i++ {
		reached = append(reached, t.children[reached[i]]...)
	}
	if len(reached) < len(t.things) { // something is in a removed parent, or in a cycle
		return nil
	}
	return t
}

func mergeSpots(was, a, b spot) (spot, bool) {
	if was.thing == nil {
		return a, sameValues(a.thing, b.thing) && a.parent == b.parent && len(a.kids) == len(b.kids)
	}
	ok := true
	value := func(was, a, b string) string {
		ok = ok && (a == was || b == was || a == b)
		if a == was {
			return b
		}
		return a
	}
	out := spot{thing: &thing{name: value(was.name, a.name, b.name), text: value(was.text, a.text, b.text)}, parent: a.parent}
	for _, attr := range slices.Concat(a.attrs, b.attrs) {
		out.set(attr[0], value(was.attr(attr[0]), a.attr(attr[0]), b.attr(attr[0])))
	}
	if value(fmt.Sprint(was.parent), fmt.Sprint(a.parent), fmt.Sprint(b.parent)) != fmt.Sprint(a.parent) {
		out.parent = b.parent
	}
	return out, ok
}

// shifted reports whether a side has put x into a parent, or changed its order with a sibling.
func (t *truth) shifted(s, parent, x int) bool {
	_, had := t.base.order(parent, x, x)
	if _, has := t.sides[s].order(parent, x, x); !has || !had {
		return has
	}
	for y := range t.sides[s] {
		was, inBase := t.base.order(parent, x, y)
		if is, inSide := t.sides[s].order(parent, x, y); inBase && inSide && was != is {
			return true
		}
	}
	return false
}

// precedes reports whether x must come before y: a side has them so, and the other has shifted neither.
func (t *truth) precedes(parent, x, y int) bool {
	for s, side := range t.sides {
		if before, ok := side.order(parent, x, y); ok && before && !t.shifted(1-s, parent, x) && !t.shifted(1-s, parent, y) {
			return true
		}
	}
	return false
}

// is reports whether a file has, byte for byte, the truth in an order that it allows.
func (t *truth) is(file string) bool {
	return t != nil && t.match(0, 0, file, func(rest string) bool { return rest == "\n" })
}

func (t *truth) match(id, depth int, xml string, then func(rest string) bool) bool {
	open, first, later, end := t.parts(t.things[id], depth)
	var children func(left []int, before, xml string) bool
	children = func(left []int, before, xml string) bool {
		if len(left) == 0 {
			rest, ok := strings.CutPrefix(xml, end)
			return ok && then(rest)
		}
		xml, ok := strings.CutPrefix(xml, before)
		return ok && slices.ContainsFunc(left, func(x int) bool {
			return t.match(x, depth+1, xml, func(rest string) bool {
				others := slices.DeleteFunc(slices.Clone(left), func(y int) bool { return y == x })
				return !slices.ContainsFunc(others, func(y int) bool { return t.precedes(id, y, x) }) && children(others, later, rest)
			})
		})
	}
	xml, ok := strings.CutPrefix(xml, open)
	return ok && children(t.children[id], first, xml)
}

// steps counts what leads from base to r: each thing that is added, removed,
// changed or moved is one, apart from what goes with its parent. An author
// needs more steps than that to change a thing in several ways, and one fewer to put a shape or a paragraph in the place of another.
func (r reading) steps(base reading) (n, more int) {
	// To replace all that a thing holds is as much as to replace the thing.
	shared := map[int]bool{}
	for id, is := range r {
		if was := base[id]; was.thing != nil {
			shared[was.parent], shared[is.parent] = true, true
		}
	}
	refilled := func(parent int) bool { return !shared[parent] && base[parent].thing != nil }
	for id, was := range base {
		if r[id].thing == nil && r[was.parent].thing != nil && (was.index == 0 || !refilled(was.parent)) {
			n++
		}
	}
	kept := map[int][]int{} // by parent, and by new index, the old index plus one
	for id, is := range r {
		was := base[id]
		switch {
		case was.thing == nil:
			if base[is.parent].thing != nil && (is.index == 0 || !refilled(is.parent)) {
				n++
				if old := base[is.parent].kids; is.index < len(old) && r[old[is.index].id].thing == nil && isWhole(old[is.index]) && isWhole(is.thing) {
					more--
				}
			}
			continue
		case was.parent != is.parent:
			n++
		case id != 0:
			if kept[is.parent] == nil {
				kept[is.parent] = make([]int, len(r[is.parent].kids))
			}
			kept[is.parent][is.index] = was.index + 1
		}
		if !sameValues(was.thing, is.thing) {
			n++
			more += editsBetween(was.thing, is.thing) - 1
		}
	}
	for _, order := range kept {
		var rising []int
		for _, index := range slices.DeleteFunc(order, func(i int) bool { return i == 0 }) {
			if at, _ := slices.BinarySearch(rising, index); at < len(rising) {
				rising[at] = index
				n++
			} else {
				rising = append(rising, index)
			}
		}
	}
	return n, more
}

// isWhole reports whether an author can replace a thing in one edit.
func isWhole(t *thing) bool { return len(t.attrs) > 2 || t.name == "para" }

// editsBetween returns how many edits an author needs at least to make one thing of another.
func editsBetween(was, is *thing) (n int) {
	for _, group := range [][]string{{"x", "y", "cx", "cy"}, {"width", "height", "r"}, {"fill"}, {"opacity"}} {
		if slices.ContainsFunc(group, func(name string) bool { return was.attr(name) != is.attr(name) }) {
			n++
		}
	}
	switch {
	case was.attr("d") != is.attr("d"):
		return maxEdits + 1
	case was.name == "":
		before := strings.Fields(was.text)
		return max(1, len(slices.DeleteFunc(strings.Fields(is.text), func(word string) bool { return slices.Contains(before, word) })))
	case was.name != is.name || was.text != is.text:
		n++
	}
	return n
}

// swapped returns r with two identities exchanged. r need not have both.
func (r reading) swapped(x, y int) reading {
	other := func(id int) int {
		switch id {
		case x:
			return y
		case y:
			return x
		}
		return id
	}
	out := make(reading, len(r))
	for id, s := range r {
		s.parent = other(s.parent)
		out[other(id)] = s
	}
	return out
}

// rivals returns readings of a side's file that differ from the true one by a
// few exchanges of identity, and that the files cannot tell from it: they take
// no more steps than its edits, or an author could have made them too. One
// that is longer than the true one keeps the identity of each thing that is unchanged.
// After each exchange the search goes on from the width shortest readings.
func rivals(base, side, other reading, edits, exchanges, width int) []reading {
	const detour = 2
	own, _ := side.steps(base)
	key := func(r reading) string {
		ids := slices.Sorted(maps.Keys(r))
		var b []byte
		for _, id := range ids {
			b = fmt.Appendf(b, "%d %p ", id, r[id].thing)
		}
		return string(b)
	}
	// Any file can be read as if a thing were removed and made again, which would excuse a lost removal.
	needless := func(r reading) bool {
		n, _ := r.steps(base)
		for id, is := range side {
			if n > own && base[id].thing != nil && sameValues(base[id].thing, is.thing) && r[id].thing != is.thing {
				return true
			}
		}
		return false
	}
	found, front, seen := []reading{side}, []reading{side}, map[string]bool{key(side): true}
	for range exchanges {
		var next [2*detour + 1][]reading // by the steps that they take
		for _, r := range front {
			for _, x := range slices.Sorted(maps.Keys(r))[1:] {
				for _, y := range slices.Sorted(maps.Keys(identitiesFor(r[x], base, r, other))) {
					rival := r.swapped(x, y)
					n, more := rival.steps(base)
					if extra := min(n-max(edits, own), n+more-maxEdits); extra <= detour && !seen[key(rival)] {
						seen[key(rival)] = true
						next[max(extra, -detour)+detour] = append(next[max(extra, -detour)+detour], rival)
					}
				}
			}
		}
		found = append(found, slices.DeleteFunc(slices.Concat(next[:detour+1]...), needless)...)
		front = slices.Concat(next[:]...)
		front = front[:min(len(front), width)]
	}
	return found
}

// novel is added to a thing's id to read it as a new thing.
const novel = 1_000_000

// withOwnNovelties adds to a side's readings those in which its new things are not the other side's too.
func withOwnNovelties(readings []reading) []reading {
	for _, r := range readings {
		own, differs := r, false
		for id := range r {
			if id >= novel {
				own, differs = own.swapped(id, id+novel), true
			}
		}
		if differs {
			readings = append(readings, own)
		}
	}
	return readings
}

// identitiesFor returns those that a thing might have instead: that of one of its kind, or a new one.
func identitiesFor(s spot, readings ...reading) map[int]bool {
	ids := map[int]bool{s.id + novel: true}
	kind := strings.NewReplacer("ellipse", "circle").Replace
	for _, r := range readings {
		for id, other := range r {
			if id != 0 && (other.name == s.name || len(s.attrs) > 2 && kind(other.name) == kind(s.name)) {
				ids[id] = true
			}
		}
	}
	return ids
}
