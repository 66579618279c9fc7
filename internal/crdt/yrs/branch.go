package yrs

import (
	"encoding/binary"
	"maps"
	"slices"
)

// A Branch is the index of a shared type, which has both a list and a map; zero means none.
type Branch uint32

// A Type is a class of shared type, numbered as on the wire.
type Type uint8

// The shared types. The wire does not say which one a root is.
const (
	TypeArray Type = iota
	TypeMap
	TypeText
	TypeXMLElement
	TypeXMLFragment
	TypeXMLHook
	TypeXMLText
	TypeWeakLink
	TypeRoot
)

var typeNames = [...]string{"Array", "Map", "Text", "XmlElement", "XmlFragment", "XmlHook", "XmlText", "WeakLink", "root"}

// String returns the name of the type's class in Yjs.
func (t Type) String() string { return typeNames[t] }

func (t Type) named() bool { return t == TypeXMLElement || t == TypeXMLHook }

// IsText reports whether t is a Text or an XmlText.
func (t Type) IsText() bool { return t == TypeText || t == TypeXMLText }

// TypeOf reads Type content: the shared type and, for an XmlElement, its tag.
func TypeOf(content []byte) (t Type, tag []byte) {
	t = Type(content[0])
	if t == TypeXMLElement {
		tag, _ = CutPrefixed(content[1:])
	}
	return t, tag
}

type branch struct {
	item        Ref    // zero for a root
	id          origin // the item's
	first, last Ref
	data        uint32 // the item's content in the arena; for a root, its name as a Key
	count       uint32 // the length of the list's shown items
	index       uint32 // the root of the counted tree, if one is built
	// The winning item of each map key is in Store.slots[slots:][:entries].
	slots, entries uint32
	typ            Type
	deleted        bool // its item is
	holds          Holds
	marks          uint8
}

// The bits of branch.marks.
const (
	markRoomy   = 1 << iota // the slots have room up to the next power of two
	markStrict              // see Store.Restrict
	markText                // likewise
	markPrivate             // see Store.Conceal
)

func (s *Store) branch(b Branch) *branch { return s.branches.At(uint32(b)) }

// Root returns the root type with a name, which exists once it is asked for.
func (s *Store) Root(name string) Branch { return s.root([]byte(name)) }

// FindRoot returns the root with a name, or zero if it has not been asked for.
func (s *Store) FindRoot(name string) Branch { return s.roots[name] }

// NumBranches returns one more than the highest branch.
func (s *Store) NumBranches() int { return int(s.branches.Len()) }

func (s *Store) root(name []byte) Branch {
	if b, ok := s.roots[string(name)]; ok {
		return b
	}
	key := s.keys.intern(name)
	i, br := s.branches.Add()
	*br = branch{typ: TypeRoot, data: uint32(key)}
	r, unused := s.items.Add()
	*unused = item{}
	s.types.add(Ref(r), Branch(i))
	s.roots[string(name)] = Branch(i)
	s.local.record(change{op: opRoot, ref: Ref(r)})
	if s.layout != nil {
		s.layout.Added(Branch(i), false)
	}
	return Branch(i)
}

// Roots returns the sorted names of the roots that hold items.
func (s *Store) Roots() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.roots)), func(name string) bool {
		br := s.branch(s.roots[name])
		return br.first == 0 && br.entries == 0
	})
}

// ItemOf returns the item that holds a branch; zero for a root.
func (s *Store) ItemOf(b Branch) Ref { return s.branch(b).item }

// BranchID returns the ID of the item that holds a branch, which must not be a root.
func (s *Store) BranchID(b Branch) ID { return s.idOf(s.branch(b).id) }

// Type returns the class of a branch.
func (s *Store) Type(b Branch) Type { return s.branch(b).typ }

// Name returns the tag of an XmlElement, the name of a hook or root, or nil.
func (s *Store) Name(b Branch) []byte {
	br := s.branch(b)
	switch {
	case br.typ == TypeRoot:
		return s.KeyName(Key(br.data))
	case !br.typ.named():
		return nil
	}
	name, _ := CutPrefixed(s.content.from(br.data)[1:])
	return slices.Clip(name)
}

// First returns the first item of a branch's list, tombstones included.
func (s *Store) First(b Branch) Ref { return s.branch(b).first }

// Last returns the last item of a branch's list, tombstones included.
func (s *Store) Last(b Branch) Ref { return s.branch(b).last }

// Count returns the total length of the shown items in a branch's list.
func (s *Store) Count(b Branch) uint32 { return s.branch(b).count }

// NextShown returns r if it is shown, or else the next item of its list that is.
func (s *Store) NextShown(r Ref) Ref {
	for range shortWalk {
		it := s.item(r)
		if r == 0 || it.bits&flagShown != 0 {
			return r
		}
		r = it.right
	}
	if b := s.Parent(r); r != 0 {
		if rank := s.Rank(r); rank < s.Count(b) {
			r, _ = s.Seek(b, rank)
			return r
		}
	}
	return 0
}

// Show sets whether an item of a list counts towards indexes.
func (s *Store) Show(r Ref, shown bool) {
	it := s.item(r)
	if before := it.weight(); shown != (before != 0) {
		it.bits ^= flagShown
		s.reweigh(r, it, it.weight()-before)
	}
}

// CutPrefixed splits valid content after its first length-prefixed value.
func CutPrefixed(b []byte) (value, rest []byte) {
	n, w := uint64(b[0]), 1
	if n >= 0x80 {
		n, w = binary.Uvarint(b)
	}
	return b[w : w+int(n)], b[w+int(n):]
}

// AppendPrefixed appends a value after its length.
func AppendPrefixed[T string | []byte](dst []byte, value T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}
