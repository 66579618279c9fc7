package yrs

// Content compresses best beside its like, so each table has many columns for it: its lanes.
const (
	laneText = iota
	laneTypes
	laneList
	laneKeys // and one more for each further key, in the order of first use
	numLanes = laneKeys + 61
)

// A keyOrder numbers the keys of a store in the order in which a saved form first names them.
type keyOrder struct {
	keys    []Key
	numbers []uint32 // by key, plus one
}

// number returns a key's number, and whether it has one already.
func (o *keyOrder) number(k Key) (n uint32, known bool) {
	if int(k) >= len(o.numbers) {
		o.numbers = append(o.numbers, make([]uint32, int(k)+1-len(o.numbers))...)
	}
	known = o.numbers[k] != 0
	if !known {
		o.keys = append(o.keys, k)
		o.numbers[k] = uint32(len(o.keys))
	}
	return o.numbers[k] - 1, known
}

// lane returns the lane of content in a list, or under a key that has a number.
func (o *keyOrder) lane(kind Kind, entry bool, k Key) int {
	switch {
	case kind == KindString:
		return laneText
	case kind == KindType:
		return laneTypes
	case !entry:
		return laneList
	}
	return min(laneKeys+int(o.numbers[k])-1, numLanes-1)
}

// A savedRun is items that are written as one.
type savedRun struct {
	first        Ref
	length, size uint32
}

// runFrom joins to an item those to its right that continue it, until stop says no.
func (s *Store) runFrom(r Ref, stop func(prev, next Ref) bool) (run savedRun, after Ref) {
	run.first = r
	for {
		it := s.item(r)
		run.length += it.length
		run.size += it.size
		next := s.item(it.right)
		if it.right == 0 || next.client() != it.client() || next.clock != it.end() || !continues(it, next) || stop(r, it.right) {
			return run, it.right
		}
		r = it.right
	}
}

// appendRun appends a run's content to its lane, and to lengths the number with which an update starts that content.
func (s *Store) appendRun(lengths, lane *[]byte, run savedRun) {
	it := s.item(run.first)
	switch kind := it.kind(); {
	case kind == KindString:
		*lengths = appendUint(*lengths, uint64(run.size))
	case kind.runs():
		*lengths = appendUint(*lengths, uint64(run.length))
	}
	*lane = withRoom(*lane, int(run.size))
	for end := len(*lane) + int(run.size); len(*lane) < end; it = s.item(it.right) {
		*lane = append(*lane, s.contentOf(it)...)
	}
}
