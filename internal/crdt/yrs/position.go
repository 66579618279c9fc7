package yrs

import "github.com/xtxp/xtxp/errcode"

// An Anchor is what a [Position] holds on to.
type Anchor uint8

// The anchors: on the wire, each is one less.
const (
	NoAnchor   Anchor = iota
	AnchorItem        // the clock ID
	AnchorRoot        // an end of the root named Root
	AnchorType        // an end of the type that ID holds
)

// A Position is a relative position of Yjs.
type Position struct {
	Anchor Anchor
	ID     ID
	Root   string
	// Left tells that it follows its item, or is at the start of its type.
	// Otherwise it precedes the item, or is at the end.
	Left bool
}

// PositionAt returns the position of an index of a list, from 0 to [Store.Count].
func (s *Store) PositionAt(b Branch, i uint32, left bool) Position {
	switch holder := s.ItemOf(b); {
	case left && i > 0:
		i--
	case !left && i < s.Count(b):
	case holder == 0:
		return Position{Anchor: AnchorRoot, Root: string(s.Name(b)), Left: left}
	default:
		return Position{Anchor: AnchorType, ID: s.ID(holder), Left: left}
	}
	r, offset := s.Seek(b, i)
	id := s.ID(r)
	return Position{Anchor: AnchorItem, ID: ID{id.Client, id.Clock + offset}, Left: left}
}

// Locate returns the list and the index at which a position is now. The list
// is zero if the anchor has not arrived or was collected.
func (s *Store) Locate(p Position) (b Branch, i uint32) {
	switch p.Anchor {
	case AnchorItem:
		r := s.Find(p.ID)
		it := s.item(r)
		if it.parent == 0 || it.isEntry() {
			return 0, 0
		}
		i = s.Rank(r)
		if s.Shown(r) {
			i += p.ID.Clock - it.clock
			if p.Left {
				i++
			}
		}
		return it.parent, i
	case AnchorRoot:
		b = s.roots[p.Root]
	case AnchorType:
		b = s.BranchOf(s.Find(p.ID))
	}
	if p.Left {
		return b, 0
	}
	return b, s.Count(b)
}

// Encode returns the position as Yjs encodes it; nil if it has no anchor.
func (p Position) Encode() []byte {
	dst := []byte{byte(p.Anchor - AnchorItem)}
	switch p.Anchor {
	case NoAnchor:
		return nil
	case AnchorRoot:
		dst = AppendPrefixed(dst, p.Root)
	default:
		dst = appendID(dst, p.ID)
	}
	if p.Left {
		return appendSigned(dst, 1, true)
	}
	return append(dst, 0)
}

// DecodePosition reads a relative position. Old releases of Yjs leave out the side.
func DecodePosition(data []byte) (Position, error) {
	r := reader{buf: data}
	p := Position{Anchor: Anchor(r.byte()) + AnchorItem}
	switch p.Anchor {
	case AnchorItem, AnchorType:
		p.ID = ID{r.uint(), r.clock()}
	case AnchorRoot:
		p.Root = string(r.string())
	default:
		r.fail("unknown anchor %d", data[0])
	}
	if r.pos < len(data) {
		p.Left = r.int() < 0
	}
	if err := r.finish(); err != nil {
		return Position{}, errcode.MalformedPosition.Errorf("%w", err)
	}
	return p, nil
}
