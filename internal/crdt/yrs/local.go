package yrs

import (
	"maps"

	"github.com/xtxp/xtxp/errcode"
)

// A localTx is the open transaction, local or a trial, with the journal that can undo it.
type localTx struct {
	open    bool
	client  *client // nil in a trial
	fault   error   // of a trial
	clients int
	journal []change
	noUndo  bool
	err     error
	arena   arenaEnd
	keys    int
	wire    wireCount
}

type op uint8

const (
	opInsert op = iota
	opExtend
	opSplit
	opDelete
	opMangle // of a surrogate pair
	opRoot
	opHold // with the branch in data, and what it held in size
)

// A change is one entry of the journal, with the item's earlier length and size, or where its content was.
type change struct {
	op                 op
	ref                Ref
	length, size, data uint32
}

func (tx *localTx) record(c change) {
	if tx.open && !tx.noUndo {
		tx.journal = append(withRoom(tx.journal, 1), c)
	}
}

// Begin opens a local transaction for a client that is not [Store.Awaited].
func (s *Store) Begin(client uint64) { s.begin(s.clients.ensure(client)) }

func (s *Store) begin(c *client) {
	s.changes.reset()
	tx := &s.local
	tx.open, tx.client, tx.noUndo, tx.err, tx.fault = true, c, false, nil, nil
	tx.arena, tx.keys, tx.clients, tx.wire = s.content.end(), s.keys.len(), len(s.clients.all), s.wire
}

// BeginGenesis is Begin for client 0, in a store that is thrown away on failure: there is no rollback.
func (s *Store) BeginGenesis() {
	s.Begin(0)
	s.local.noUndo = true
}

// End commits the local transaction; [Store.Changes] then describes it.
// It must not be called if [Store.Err] is not nil.
func (s *Store) End() {
	for _, sp := range s.changes.Deleted {
		s.clients.find(sp.Client).addDead(sp)
	}
	s.local.open, s.local.journal = false, reuse(s.local.journal)
}

// Err returns the limit that the open transaction has run into, if any.
// From then on inserts do nothing and return zero, and it must be rolled back.
func (s *Store) Err() error { return s.local.err }

// Rollback undoes the local transaction, at the cost of its own size.
func (s *Store) Rollback() {
	tx := &s.local
	for i := len(tx.journal) - 1; i >= 0; i-- {
		c := tx.journal[i]
		it := s.item(c.ref)
		switch c.op {
		case opInsert:
			s.clientOf(it).next = it.clock
			s.unlink(c.ref)
		case opExtend:
			s.clientOf(it).next = it.clock + c.length
			s.resize(c.ref, it, c.length, c.size)
		case opSplit:
			s.unlink(it.right)
			s.resize(c.ref, it, c.length, c.size)
		case opMangle:
			it.data, it.size = c.data, 4
		case opRoot:
			delete(s.roots, string(s.Name(s.BranchOf(c.ref))))
			s.dropBranch(c.ref)
			s.dropItem(c.ref)
		case opHold:
			s.setHolds(s.branch(Branch(c.data)), Holds(c.size))
		case opDelete:
			it.bits &^= flagDeleted
			s.formatToggled(it)
			if !it.isEntry() && it.kind() != KindFormat && s.Countable(c.ref) {
				s.Show(c.ref, true)
			}
			if b := s.BranchOf(c.ref); b != 0 {
				s.branch(b).deleted = false
				if s.layout != nil {
					s.layout.Toggled(b)
				}
			}
		}
	}
	maps.DeleteFunc(s.repairs, func(o, _ origin) bool { return o.clock >= s.clients.all[o.client-1].next })
	if len(s.repairs) == 0 {
		s.repairs = nil
	}
	if tx.client == nil || s.repairs != nil || s.lost != nil { // only then do inserts scan, and leave signposts
		s.siblings, s.firstWrites = nil, nil
	}
	s.clients.truncate(tx.clients)
	s.content.truncate(tx.arena)
	s.keys.truncate(tx.keys)
	s.wire = tx.wire
	s.changes.reset()
	s.End()
}

// unlink takes the transaction's newest item out of the store.
func (s *Store) unlink(r Ref) {
	s.Show(r, false)
	it := s.item(r)
	parent := s.branch(it.parent)
	if it.left != 0 {
		s.item(it.left).right = it.right
	}
	if it.right != 0 {
		s.item(it.right).left = it.left
	}
	switch {
	case !it.isEntry():
		if parent.index != 0 {
			s.indexRemove(parent, r)
		}
		if it.left == 0 {
			parent.first = it.right
		}
		if it.right == 0 {
			parent.last = it.left
		}
	case it.right != 0:
	case it.left != 0:
		*s.slot(it.parent, Key(it.aux)) = it.left
	default:
		s.dropEntry(it.parent, parent, Key(it.aux))
	}
	s.clientOf(it).items.drop(it)
	if it.kind() == KindType {
		s.dropBranch(r)
	}
	s.dropItem(r)
}

// dropItem frees an item, which is the last unless the past has been unpacked since.
func (s *Store) dropItem(r Ref) {
	*s.item(r) = item{}
	if uint32(r) == s.items.Len()-1 {
		s.items.Truncate(uint32(r))
	}
}

func (s *Store) dropBranch(r Ref) {
	s.types.drop(r)
	s.branches.Truncate(s.branches.Len() - 1)
}

// room reports whether the transaction may add an item.
func (s *Store) room(content []byte, length int) bool {
	tx := &s.local
	if tx.err == nil {
		tx.err = s.checkRoom(len(content), 4, 0)
	}
	if tx.err == nil && uint64(tx.client.next)+uint64(length) > MaxClock {
		tx.err = errcode.LimitExceeded.Errorf("client %d has used up its clocks", tx.client.id)
	}
	return tx.err == nil
}

// Insert adds content of length clocks to a list, directly after left, or first if that is zero.
// It returns the item that holds the first of them.
func (s *Store) Insert(parent Branch, left Ref, kind Kind, content []byte, length int) Ref {
	if !s.room(content, length) {
		return 0
	}
	at := destination{parent: parent, left: left, origin: left, rightOrigin: s.First(parent)}
	if left != 0 {
		at.rightOrigin = s.Right(left)
	}
	if s.lost != nil || s.repairs != nil {
		s.skipLost(&at)
		at.left = s.findLeft(s.local.client, &at)
	}
	return s.insert(s.local.client, &at, kind, content, uint32(length))
}

// InsertType is Insert for a new, empty shared type.
func (s *Store) InsertType(parent Branch, left Ref, t Type, name []byte) Branch {
	content := AppendType(s.scratch[:0], t, name)
	s.scratch = reuse(content)
	return s.BranchOf(s.Insert(parent, left, KindType, content, 1))
}

// AppendType appends the content of an item that holds a shared type.
func AppendType[T string | []byte](dst []byte, t Type, name T) []byte {
	dst = append(dst, byte(t))
	if t.named() {
		dst = AppendPrefixed(dst, name)
	}
	return dst
}

// Set writes content of one clock under a key of a branch's map.
func (s *Store) Set(parent Branch, name []byte, kind Kind, content []byte) Ref {
	if !s.room(content, 1) {
		return 0
	}
	key := s.keys.intern(name)
	if s.spoiled != nil && s.spoiled[mapKey{parent, key}] {
		s.local.err = errcode.ClientClash.Errorf("%q can have no value: a write to it came both with content and as collected", string(name))
		return 0
	}
	left := s.Winner(parent, key)
	return s.insert(s.local.client, &destination{parent: parent, key: key, entry: true, left: left, origin: left}, kind, content, 1)
}

// SetString writes an Any string under a key.
func (s *Store) SetString(parent Branch, name, value string) {
	content := AppendAnyString(s.scratch[:0], value)
	s.scratch = reuse(content)
	s.Set(parent, []byte(name), KindAny, content)
}

// Newest returns the item that holds the transaction's latest clock, or zero if its client has none.
func (s *Store) Newest() Ref {
	if c := s.local.client; c.next > 0 {
		return s.holding(c, c.next-1)
	}
	return 0
}

// NextID returns the ID that the transaction's next insert will have.
func (s *Store) NextID() ID { return ID{s.local.client.id, s.local.client.next} }
