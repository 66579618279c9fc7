package yrs

// The columns of the present, before its lanes.
const (
	presentHead    = iota // counts, and the clients
	presentPending        // an update
	presentTurns
	presentShapes
	presentLengths
	presentKeys
	presentNames
	presentRights
	presentClients
	presentDistances
	presentLanes
)

// The bits of a shape, above the kind. Kind [KindSkip] is a gap: clocks that are in the past.
const (
	shapeDeleted = 1 << 4
	anchorShift  = 5
)

// What an item's place is told by.
const (
	anchorNone     = iota // its right origin, if it has a place
	anchorPrevious        // an origin, which is the clock before it
	anchorOrigin
	anchorPacked // an origin in the past, and the head of its key
	anchorNewest // a parent, which is its client's latest shared type
	anchorParent
	anchorRoot
)

// How the right origin of an item is told.
const (
	rightNone      = iota
	rightFollowing // the clock after the origin
	rightShared    // the origin's own
	rightGiven
)

// A key's code is zero for a list, and else has these bits and the key's number plus one, or zero for a new name.
const (
	keyPresent = 1 << iota
	keyHead    // writes in the past follow the item
	keyShift   = iota
)

// A presentWriter writes the items that are not overwritten values, each after all that it builds on.
type presentWriter struct {
	s      *Store
	cols   [presentLanes + numLanes][]byte
	packed bitset
	headOf map[Ref]Ref
	numbers
	progress []clientProgress // by the client's index
	heads    []Ref
	items    uint32
	types    uint32
	entries  uint32
}

// numbers are what both tables call clients and keys.
type numbers struct {
	clients []uint32 // by the client's index
	keys    keyOrder
}

type clientProgress struct {
	next   uint32
	newest Branch
}

func newPresentWriter(s *Store) *presentWriter {
	w := &presentWriter{s: s, progress: make([]clientProgress, len(s.clients.all))}
	w.packed, w.headOf = s.overwritten()
	w.clients = make([]uint32, len(s.clients.all))
	for i, id := range s.StateVector() {
		w.clients[s.clients.find(id.Client).index] = uint32(i)
	}
	return w
}

func (w *presentWriter) put(column int, n uint32) {
	w.cols[column] = appendUint(w.cols[column], uint64(n))
}

// columns ends the table.
func (w *presentWriter) columns() [][]byte {
	s, sv := w.s, w.s.StateVector()
	w.put(presentHead, w.types)
	w.put(presentHead, w.entries)
	w.put(presentHead, uint32(len(sv)))
	var previous uint64
	for _, id := range sv {
		w.cols[presentHead] = appendUint(w.cols[presentHead], id.Client-previous)
		previous = id.Client
	}
	w.cols[presentPending] = s.AppendUpdate(nil, s.spansFrom(Clocks(sv)), s.pendingDeletes())
	return w.cols[:]
}

// writeAll lets each client in turn write as far as it can, and takes up another where that holds what it needs.
func (w *presentWriter) writeAll() {
	for _, c := range w.s.clients.ascending() {
		if c.next == 0 {
			continue
		}
		for goals := []origin{{c.index + 1, c.next - 1}}; len(goals) > 0; {
			goal := goals[len(goals)-1]
			missing := w.takeTurn(w.s.clients.all[goal.client-1])
			if w.has(goal) {
				goals = goals[:len(goals)-1]
			} else {
				goals = append(goals, missing)
			}
		}
	}
}

func (w *presentWriter) has(o origin) bool { return o.none() || o.clock < w.progress[o.client-1].next }

// takeTurn writes a client's next items, and returns what the first that it cannot write needs.
func (w *presentWriter) takeTurn(c *client) (missing origin) {
	p, before := &w.progress[c.index], w.items
	for ; p.next < c.next; w.items++ {
		r := c.holding(p.next)
		if kind, placeless := w.placeless(r); placeless {
			w.writePlaceless(c, kind)
			continue
		}
		missing = w.missing(r)
		if !missing.none() {
			break
		}
		w.writeItem(c, r)
	}
	if w.items > before {
		w.put(presentTurns, w.clients[c.index])
		w.put(presentTurns, w.items-before)
	}
	return missing
}

// placeless reports whether the present gives an item no place, and then as what it is written.
func (w *presentWriter) placeless(r Ref) (Kind, bool) {
	if w.packed.has(r) {
		return KindSkip, true
	}
	return KindGC, w.s.Kind(r) == KindGC
}

func (w *presentWriter) writePlaceless(c *client, kind Kind) {
	p := &w.progress[c.index]
	start := p.next
	var walk clockWalk
	for walk.start(c, start); ; walk.step(p.next) {
		if k, placeless := w.placeless(walk.ref); !placeless || k != kind {
			break
		}
		p.next = w.s.item(walk.ref).end()
		if p.next == c.next {
			break
		}
	}
	w.cols[presentShapes] = append(w.cols[presentShapes], byte(kind))
	w.put(presentLengths, p.next-start)
}

// missing returns something that an item builds on and that is not written.
func (w *presentWriter) missing(r Ref) origin {
	it := w.s.item(r)
	switch parent := w.s.branch(it.parent).id; {
	case !w.has(it.origin):
		return it.origin
	case !w.has(it.rightOrigin):
		return it.rightOrigin
	case !w.has(parent):
		return parent
	}
	if !it.isEntry() || it.origin.none() {
		return origin{}
	}
	if head := w.s.firstOf(w.headOf[r]); !w.has(head) {
		return head
	}
	return origin{}
}

func (w *presentWriter) writeItem(c *client, r Ref) {
	s, it := w.s, w.s.item(r)
	shape := byte(it.kind()) | w.writeAnchor(c, r)<<anchorShift
	if it.deleted() {
		shape |= shapeDeleted
	}
	w.cols[presentShapes] = append(w.cols[presentShapes], shape)
	run, _ := s.runFrom(r, func(_, next Ref) bool { return w.packed.has(next) })
	s.appendRun(&w.cols[presentLengths], &w.cols[presentLanes+w.keys.lane(it.kind(), it.isEntry(), Key(it.aux))], run)
	p := &w.progress[c.index]
	p.next += run.length
	if it.kind() == KindType {
		p.newest = s.BranchOf(r)
		w.types++
	}
}

func (w *presentWriter) writeAnchor(c *client, r Ref) (anchor byte) {
	it := w.s.item(r)
	if it.origin.none() && it.rightOrigin.none() {
		anchor = w.writeParent(c, it.parent)
		w.writeKey(it)
		if w.packed.has(it.right) {
			w.heads = append(w.heads, r)
		}
		return anchor
	}
	switch head := w.headOf[r]; {
	case head != 0:
		w.writeID(c, it.origin)
		w.writeID(c, w.s.firstOf(head))
		return anchorPacked
	case it.origin.none():
		w.writeID(c, it.rightOrigin)
		return anchorNone
	case it.origin == origin{c.index + 1, it.clock - 1}:
		anchor = anchorPrevious
	default:
		anchor = anchorOrigin
		w.writeID(c, it.origin)
	}
	w.writeRight(c, r)
	return anchor
}

func (w *presentWriter) writeRight(c *client, r Ref) {
	it := w.s.item(r)
	switch it.rightOrigin {
	case origin{}:
		w.put(presentRights, rightNone)
	case w.s.item(w.s.Origin(r)).rightOrigin:
		w.put(presentRights, rightShared)
	case origin{it.origin.client, it.origin.clock + 1}:
		w.put(presentRights, rightFollowing)
	default:
		w.put(presentRights, rightGiven)
		w.writeID(c, it.rightOrigin)
	}
}

func (w *presentWriter) writeParent(c *client, parent Branch) (anchor byte) {
	br := w.s.branch(parent)
	switch {
	case parent == w.progress[c.index].newest:
		return anchorNewest
	case br.item != 0:
		w.writeID(c, br.id)
		return anchorParent
	}
	w.cols[presentNames] = AppendPrefixed(w.cols[presentNames], w.s.Name(parent))
	return anchorRoot
}

func (w *presentWriter) writeKey(it *item) {
	var code uint32
	if it.isEntry() {
		code = keyPresent
		w.entries++
		if n, known := w.keys.number(Key(it.aux)); known {
			code |= (n + 1) << keyShift
		} else {
			w.cols[presentNames] = AppendPrefixed(w.cols[presentNames], w.s.KeyName(Key(it.aux)))
		}
	}
	if w.packed.has(it.right) {
		code |= keyHead
	}
	w.put(presentKeys, code)
}

// writeID writes a unit by its client, and by how far it lies behind what is written of that.
func (w *presentWriter) writeID(c *client, o origin) {
	if o.client-1 == c.index {
		w.put(presentClients, 0)
	} else {
		w.put(presentClients, w.clients[o.client-1]+1)
	}
	w.put(presentDistances, w.progress[o.client-1].next-1-o.clock)
}
