package yrs

import "slices"

// The bits of a struct's first byte, above its kind.
const (
	infoKind   = 0x1f
	infoKey    = 0x20
	infoRight  = 0x40
	infoOrigin = 0x80
)

// A Block is an item outside any list, as the wire carries it.
type Block struct {
	ID
	Len  uint32
	Info byte // the kind, and which of the fields below are present
	// Rooted tells whether a block with neither origin has Root or Parent.
	Rooted        bool
	Origin, Right ID
	Parent        ID
	Root, Key     []byte
	Content       []byte // as [Kind] describes it
	// private tells that nobody else sees Content.
	private bool
}

// Kind returns the type of the block's content.
func (b *Block) Kind() Kind { return Kind(b.Info & infoKind) }

// End returns the clock after the block's last.
func (b *Block) End() uint32 { return b.Clock + b.Len }

// HasOrigin reports whether Origin is present.
func (b *Block) HasOrigin() bool { return b.Info&infoOrigin != 0 }

// HasRight reports whether Right is present.
func (b *Block) HasRight() bool { return b.Info&infoRight != 0 }

// HasParent reports whether Parent or Root is present. Other blocks belong where their origins do.
func (b *Block) HasParent() bool { return namesParent(b.Info) }

// HasKey reports whether Key is present.
func (b *Block) HasKey() bool { return b.Info&infoKey != 0 && b.HasParent() }

func namesParent(info byte) bool {
	return info&(infoOrigin|infoRight) == 0 && Kind(info&infoKind) != KindGC
}

// Blank replaces the block's content by Deleted content, which keeps its place.
func (b *Block) Blank() {
	if b.Kind() != KindGC {
		b.Info = b.Info&^infoKind | byte(KindDeleted)
		b.Content = nil
	}
}

// cut removes the first n clocks of b, where 0 < n < b.Len, and returns them.
func (b *Block) cut(n uint32) Block {
	head := *b
	i, inPair := contentOffset(b.Kind(), b.Content, b.Len, n)
	head.Len, head.Content, b.Content = n, b.Content[:i:i], b.Content[i:]
	if inPair {
		head.Content = append(head.Content, replacement...)
		if !b.private { // one copy, however many pairs are cut
			b.Content, b.private = slices.Clone(b.Content), true
		}
		b.Content = b.Content[1:]
		copy(b.Content, replacement)
	}
	b.cutOutline(n)
	return head
}

// cutOutline is cut for all but the content.
func (b *Block) cutOutline(n uint32) {
	b.Clock += n
	b.Len -= n
	if b.Kind() != KindGC {
		b.Info |= infoOrigin
		b.Origin, b.Root, b.Key = ID{b.Client, b.Clock - 1}, nil, nil
	}
}

// narrow reduces b to its overlap with the clocks [from, to), which must not be empty.
func (b *Block) narrow(from, to uint32) {
	if from > b.Clock {
		b.cut(from - b.Clock)
	}
	if to < b.End() {
		*b = b.cut(to - b.Clock)
	}
}

// take removes the clocks before end from b and returns them; b may be left empty.
func (b *Block) take(end uint32) Block {
	if end < b.End() {
		return b.cut(end - b.Clock)
	}
	head := *b
	b.Clock, b.Len = b.End(), 0
	return head
}

// blockOf describes an item in b, but for its parent.
func (s *Store) blockOf(b *Block, c *client, it *item) {
	b.Client, b.Clock, b.Len, b.private = c.id, it.clock, it.length, false
	b.Content = s.contentOf(it)
	info := byte(it.kind())
	if it.isEntry() {
		info |= infoKey
		b.Key = s.keys.name(Key(it.aux))
	}
	if !it.origin.none() {
		info |= infoOrigin
		b.Origin = s.idOf(it.origin)
	}
	if !it.rightOrigin.none() {
		info |= infoRight
		b.Right = s.idOf(it.rightOrigin)
	}
	b.Info = info
}

// nameParent gives b a branch as its parent.
func (s *Store) nameParent(b *Block, parent Branch) {
	br := s.branch(parent)
	b.Rooted = br.item == 0
	if b.Rooted {
		b.Root = s.keys.name(Key(br.data))
	} else {
		b.Parent = s.idOf(br.id)
	}
}
