package yrs

import "cmp"

// longRun bounds the clocks of an item in which a position is found by
// scanning: values, and text that is not ASCII.
const longRun = 256

// A destination says where a new item goes.
type destination struct {
	parent      Branch
	key         Key
	entry       bool
	left        Ref // the item that it follows
	origin      Ref // the item that ends with its origin
	rightOrigin Ref
}

// integrate adds a block whose dependencies are all present, less any clocks that are known.
func (s *Store) integrate(c *client, b *Block) {
	if b.Clock < c.next {
		b.cut(c.next - b.Clock)
	}
	var at destination
	cuts := len(s.changes.cuts)
	s.locate(&at, b)
	if at.parent != 0 {
		s.settle(c, &at, b.Kind(), b.Content, b.Len)
		return
	}
	// As in Yjs, what belongs in collected content is itself collected.
	r, it := s.newItem(c, KindGC, b.Len)
	s.local.record(change{op: opInsert, ref: r})
	s.noteDeleted(it)
	if b.Kind() != KindGC {
		s.changes.restateCuts(cuts)
		if !s.NewsOnly {
			s.witnesses.add(b)
		}
	}
}

// settle finds the place of a client's next clocks between their origins, and inserts them.
func (s *Store) settle(c *client, at *destination, kind Kind, content []byte, length uint32) Ref {
	if at.entry && at.origin == 0 && kind == KindAny && length == 1 && s.isUnwritten(at) {
		return s.insertFirstValue(c, at, content)
	}
	at.left = s.findLeft(c, at)
	return s.insert(c, at, kind, content, length)
}

// isUnwritten reports whether a live parent has never had a key, not even by a write that is collected.
func (s *Store) isUnwritten(at *destination) bool {
	return s.spoiled == nil && !s.branch(at.parent).deleted && s.slot(at.parent, at.key) == nil
}

// insertFirstValue is insert for what most items of a document are: the only write to a key, which nothing contests.
func (s *Store) insertFirstValue(c *client, at *destination, content []byte) Ref {
	r, it := s.newItem(c, KindAny, 1)
	s.local.record(change{op: opInsert, ref: r})
	it.bits |= flagEntry
	it.parent, it.aux = at.parent, uint32(at.key)
	it.data, it.size = s.content.put(content), uint32(len(content))
	s.wire.bytes += len(content) + 1 + len(s.keys.name(at.key))
	s.wire.ids++
	s.addEntry(at.parent, s.branch(at.parent), at.key, r)
	return r
}

// locate finds the origins of a block and the sequence that it belongs in. One that is collected has no parent.
func (s *Store) locate(at *destination, b *Block) {
	if b.HasRight() {
		at.rightOrigin = s.startAt(s.holding(s.clients.find(b.Right.Client), b.Right.Clock), b.Right.Clock)
	}
	if b.HasOrigin() {
		at.origin = s.endAt(s.holding(s.clients.find(b.Origin.Client), b.Origin.Clock), b.Origin.Clock)
	}
	if b.HasParent() {
		if b.Rooted {
			at.parent = s.root(b.Root)
		} else {
			at.parent = s.BranchOf(s.Find(b.Parent))
		}
		at.entry = b.Info&infoKey != 0
		if at.entry {
			at.key = s.keys.intern(b.Key)
		}
		return
	}
	if s.lost != nil && (s.isCollected(at.origin) || s.isCollected(at.rightOrigin)) {
		return
	}
	if s.takeSequence(at) {
		s.local.noteFault(b.ID, "its origins are in two sequences")
	}
}

// takeSequence gives a destination the parent and key of its origins, unless those are torn between two.
func (s *Store) takeSequence(at *destination) (torn bool) {
	neighbour := s.item(cmp.Or(at.origin, at.rightOrigin))
	if at.origin != 0 && at.rightOrigin != 0 && neighbour.right != at.rightOrigin {
		right := s.item(at.rightOrigin)
		if right.parent != neighbour.parent || right.isEntry() != neighbour.isEntry() || right.isEntry() && right.aux != neighbour.aux {
			return right.parent != 0 && neighbour.parent != 0
		}
	}
	at.parent, at.key, at.entry = neighbour.parent, Key(neighbour.aux), neighbour.isEntry()
	return false
}

// newItem appends an unlinked item to a client's clocks.
func (s *Store) newItem(c *client, kind Kind, length uint32) (Ref, *item) {
	i, it := s.items.Add()
	*it = item{}
	it.clock, it.length, it.bits = c.next, length, c.index<<clientShift|uint32(kind)
	c.items.add(Ref(i), it)
	s.advanceClock(c, length)
	s.wire.bytes += structOverhead
	return Ref(i), it
}

func (s *Store) advanceClock(c *client, length uint32) {
	if s.Recording || s.local.open {
		s.changes.Added = appendSince(s.changes.Added, s.changes.cutAdded, Span{c.id, c.next, c.next + length})
	}
	c.next += length
}

// insert links a client's next clocks in at a settled place, and returns the item that starts with or was extended by them.
func (s *Store) insert(c *client, at *destination, kind Kind, content []byte, length uint32) Ref {
	s.wire.bytes += len(content)
	if kind == KindString && s.extend(c, at, content, length) {
		return at.left
	}
	r, it := s.newItem(c, kind, length)
	s.local.record(change{op: opInsert, ref: r})
	it.parent, it.left, it.size = at.parent, at.left, uint32(len(content))
	it.origin, it.rightOrigin = s.lastOf(at.origin), s.firstOf(at.rightOrigin)
	s.wire.addIDs(it)
	if at.entry {
		it.bits |= flagEntry
		it.aux = uint32(at.key)
	}
	parent := s.branch(at.parent)
	shown := !at.entry && parent.admits(kind)
	sort := contentSorts[kind]
	if kind == KindType {
		sort = typeSorts[content[0]]
		shown = s.newBranch(r, it, content, shown)
	} else {
		it.data = s.content.put(content)
	}

	if at.entry {
		s.linkEntry(r, it, parent)
	} else {
		if shown && parent.holds&sort != sort {
			s.Hold(at.parent, sort)
		}
		if shown && kind != KindFormat {
			it.bits |= flagShown
		}
		s.linkListItem(r, it, parent)
	}
	if kind == KindDeleted || at.entry && (it.right != 0 || s.spoiled != nil && s.spoiled[mapKey{at.parent, at.key}]) || parent.deleted {
		s.Delete(r)
	}
	if length > longRun {
		s.chop(r)
	}
	if at.entry && length > 1 { // a run of writes to one key: each overwrote the one before
		s.deleteRange(c, c.next-length, c.next-1)
	}
	return r
}

// extend appends typed text to the run that it continues, if that ends the arena.
func (s *Store) extend(c *client, at *destination, text []byte, length uint32) bool {
	if at.left == 0 || at.left != at.origin {
		return false
	}
	it := s.item(at.left)
	if it.bits&(kindMask|flagDeleted|flagEntry) != uint32(KindString) || it.client() != c.index || it.end() != c.next ||
		it.rightOrigin != s.firstOf(at.rightOrigin) || !s.content.follows(it.data+it.size, len(text)) ||
		it.length+length > longRun && int(it.size)+len(text) != int(it.length+length) {
		return false
	}
	s.local.record(change{op: opExtend, ref: at.left, length: it.length, size: it.size})
	s.content.put(text)
	s.resize(at.left, it, it.length+length, it.size+uint32(len(text)))
	s.advanceClock(c, length)
	return true
}

func (s *Store) resize(r Ref, it *item, length, size uint32) {
	before := it.weight()
	it.length, it.size = length, size
	if delta := it.weight() - before; delta != 0 {
		s.reweigh(r, it, delta)
	}
}

// newBranch makes the shared type that an item holds, and reports whether it is shown.
func (s *Store) newBranch(r Ref, it *item, content []byte, usual bool) bool {
	i, br := s.branches.Add()
	it.data = s.content.putShared(content)
	*br = branch{}
	br.item, br.id, br.typ, br.data = r, it.first(), Type(content[0]), it.data
	s.types.add(r, Branch(i))
	if s.layout == nil {
		return usual
	}
	return s.layout.Added(Branch(i), usual)
}

// linkListItem puts an item into its parent's list, after it.left.
func (s *Store) linkListItem(r Ref, it *item, parent *branch) {
	if it.left != 0 {
		left := s.item(it.left)
		it.right, left.right = left.right, r
	} else {
		it.right, parent.first = parent.first, r
	}
	if it.right != 0 {
		s.item(it.right).left = r
	} else {
		parent.last = r
	}
	parent.count += it.weight()
	if parent.index != 0 {
		s.indexInsert(parent, r)
	}
}

// linkEntry puts an item among the writes to its key. The last one wins, and deletes the one before.
func (s *Store) linkEntry(r Ref, it *item, parent *branch) {
	if it.left != 0 {
		s.chain(r, it)
		if it.right == 0 {
			s.Delete(it.left)
		}
		return
	}
	s.wire.bytes += 1 + len(s.keys.name(Key(it.aux)))
	it.right = s.firstWrite(it.parent, Key(it.aux))
	if it.right != 0 {
		s.item(it.right).left = r
		if key := (mapKey{it.parent, Key(it.aux)}); s.firstWrites[key] != 0 {
			s.firstWrites[key] = r
		}
		return
	}
	s.addEntry(it.parent, parent, Key(it.aux), r)
}

// chain links a write to a key in after it.left.
func (s *Store) chain(r Ref, it *item) {
	left := s.item(it.left)
	it.right, left.right = left.right, r
	if it.right != 0 {
		s.item(it.right).left = r
	} else {
		*s.slot(it.parent, Key(it.aux)) = r
	}
}
