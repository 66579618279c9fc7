package yrs

import "github.com/xtxp/xtxp/errcode"

// A presentReader integrates the present of a saved form, item by item. The clients' numbers are their indexes.
type presentReader struct {
	s       *Store
	cols    columnReaders
	keys    keyOrder
	newest  []Branch // by client
	heads   []Ref
	gaps    int
	entries int // a hint at the number of keys in all maps
	heirs   int // the items whose origins are in the past
	// failed is where a fault that no one column has is noted.
	failed *reader
}

func readPresent(s *Store, table savedTable) (*presentReader, error) {
	cols, err := table.readers(presentLanes + numLanes)
	if err != nil {
		return nil, err
	}
	if shapes := len(cols[presentShapes].buf); shapes != int(table.items) {
		return nil, errcode.MalformedUpdate.Errorf("the saved document has %d items, not %d", shapes, table.items)
	}
	r := &presentReader{s: s, cols: cols, failed: &cols[presentShapes]}
	if err := r.readHead(table.items); err != nil {
		return nil, err
	}
	cols[presentPending].pos = len(cols[presentPending].buf)
	for turns := &cols[presentTurns]; turns.pos < len(turns.buf) && r.failed.err == nil; {
		c := r.client(turns.uint())
		for n := turns.uint(); n > 0 && r.failed.err == nil; n-- {
			r.readItem(c)
		}
	}
	s.packSlots(r.entries)
	return r, cols.fault()
}

// readHead reads the clients, and allocates at once what the store would grow to.
func (r *presentReader) readHead(items uint32) error {
	s, head := r.s, &r.cols[presentHead]
	types := int(min(head.clock(), items))
	r.entries = int(min(head.clock(), items))
	clients := min(head.count(1), int(items))
	if err := s.checkRoom(0, 0, clients); err != nil {
		return err
	}
	var id uint64
	for i := range clients {
		step := head.uint()
		id += step
		if id > MaxClient || i > 0 && step == 0 {
			head.fail("client %d is out of range or listed twice", id)
			return r.cols.fault()
		}
		s.clients.ensure(id)
	}
	r.newest = make([]Branch, clients)

	placed, content := 0, 0
	for _, shape := range r.cols[presentShapes].buf {
		if Kind(shape&kindMask) != KindSkip {
			placed++
		}
	}
	for lane, col := range r.cols[presentLanes:] {
		if lane != laneTypes {
			content += len(col.buf)
		}
	}
	s.reserveTables(placed, types, r.entries, content, len(r.cols[presentLanes+laneTypes].buf))
	return nil
}

func (r *presentReader) client(number uint64) *client {
	if number >= uint64(len(r.newest)) {
		r.failed.fail("there is no client number %d", number)
		return nil
	}
	return r.s.clients.all[number]
}

// unit reads an integrated unit.
func (r *presentReader) unit(c *client) origin {
	if number := r.cols[presentClients].uint(); number > 0 {
		c = r.client(number - 1)
	}
	distance := r.cols[presentDistances].uint()
	if c == nil || distance >= uint64(c.next) {
		r.failed.fail("an item builds on one that comes later")
		return origin{}
	}
	return origin{c.index + 1, c.next - 1 - uint32(distance)}
}

// placed returns the item that holds a unit of the present.
func (r *presentReader) placed(o origin) Ref {
	var ref Ref
	if !o.none() && o.clock < r.s.clients.all[o.client-1].next {
		ref = r.s.holder(o)
	}
	if r.s.Parent(ref) == 0 {
		r.failed.fail("an item builds on one that has no place")
	}
	return ref
}

func (r *presentReader) readItem(c *client) {
	s, shape := r.s, r.cols[presentShapes].byte()
	kind, start := Kind(shape&kindMask), c.next
	if kind == KindGC || kind == KindSkip {
		r.readPlaceless(c, kind)
		return
	}
	var at destination
	var packedOrigin origin
	var isHead bool
	switch anchor := shape >> anchorShift; anchor {
	case anchorNone:
		at.rightOrigin = r.starting(r.unit(c))
		s.takeSequence(&at)
	case anchorPrevious:
		r.readBetween(c, &at, origin{c.index + 1, start - 1})
	case anchorOrigin:
		r.readBetween(c, &at, r.unit(c))
	case anchorPacked:
		packedOrigin = r.unit(c)
		at.origin = r.ending(r.unit(c))
		s.takeSequence(&at)
		if !at.entry || s.Right(at.origin) != 0 || s.holder(packedOrigin) != 0 {
			r.failed.fail("an item that follows the past is not the last of a key")
		}
	default:
		at.parent = r.readParent(c, anchor)
		isHead = r.readKey(&at)
	}
	if at.parent == 0 {
		r.failed.fail("an item has no place")
	}
	if r.failed.err != nil {
		return
	}
	lane := &r.cols[presentLanes+r.keys.lane(kind, at.entry, at.key)]
	var p packed
	p.readContent(&r.cols[presentLengths], lane, kind)
	if lane.err != nil || p.length == 0 || p.length > MaxClock-start || (isHead || !packedOrigin.none()) && p.length > 1 {
		r.failed.fail("the item at clock %d has no valid content", start)
		return
	}
	ref := s.settle(c, &at, kind, lane.buf[p.data:p.data+p.size], p.length)
	if !packedOrigin.none() {
		s.item(ref).origin = packedOrigin
		r.heirs++
	}
	if isHead {
		r.heads = append(r.heads, ref)
	}
	if kind == KindType {
		r.newest[c.index] = s.BranchOf(ref)
	}
	switch it := s.item(ref); {
	case shape&shapeDeleted == 0:
	case it.clock == start && it.length == p.length: // it was neither joined nor chopped
		s.Delete(ref)
	default:
		s.deleteRange(c, start, c.next)
	}
}

func (r *presentReader) readPlaceless(c *client, kind Kind) {
	length := r.cols[presentLengths].clock()
	switch {
	case length == 0 || length > MaxClock-c.next:
		r.failed.fail("a struct at clock %d has length %d", c.next, length)
	case kind == KindGC:
		r.s.integrate(c, &Block{ID: ID{c.id, c.next}, Len: length})
	default:
		c.addGap(length)
		r.gaps++
	}
}

// readBetween finds the place of an item that has an origin, and reads its right origin.
func (r *presentReader) readBetween(c *client, at *destination, left origin) {
	s := r.s
	at.origin = r.ending(left)
	var right origin
	switch how := r.cols[presentRights].byte(); how {
	case rightNone:
	case rightFollowing:
		right = origin{left.client, left.clock + 1}
	case rightShared:
		right = s.item(at.origin).rightOrigin
	case rightGiven:
		right = r.unit(c)
	default:
		r.failed.fail("a right origin is told in way %d", how)
	}
	switch next := s.item(at.origin).right; {
	case right.none():
	case right == s.firstOf(next):
		at.rightOrigin = next
	default:
		at.rightOrigin = r.starting(right)
		at.origin = r.ending(left) // that may have split it
	}
	s.takeSequence(at)
}

// starting returns the item that starts with a unit of the present.
func (r *presentReader) starting(o origin) Ref {
	if ref := r.placed(o); ref != 0 {
		return r.s.startAt(ref, o.clock)
	}
	return 0
}

// ending returns the item that ends with a unit of the present.
func (r *presentReader) ending(o origin) Ref {
	if ref := r.placed(o); ref != 0 {
		return r.s.endAt(ref, o.clock)
	}
	return 0
}

func (r *presentReader) readParent(c *client, anchor byte) Branch {
	switch anchor {
	case anchorNewest:
		return r.newest[c.index]
	case anchorParent:
		return r.s.BranchOf(r.placed(r.unit(c)))
	case anchorRoot:
		return r.s.root(r.cols[presentNames].string())
	}
	return 0
}

func (r *presentReader) readKey(at *destination) (isHead bool) {
	code := r.cols[presentKeys].uint()
	switch number := code >> keyShift; {
	case code == 0:
		return false
	case code&keyPresent == 0 || number > uint64(len(r.keys.keys)):
		r.failed.fail("there is no key of code %d", code)
	case number == 0:
		at.key = r.s.keys.intern(r.cols[presentNames].string())
		r.keys.number(at.key)
	default:
		at.key = r.keys.keys[number-1]
	}
	at.entry = true
	return code&keyHead != 0
}
