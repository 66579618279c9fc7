package tree

import (
	"encoding/json"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// A Position is a place between two characters or two children that stays put
// while others edit: a relative position of Yjs. It is comparable, and means
// the same on every replica. The zero Position is nowhere.
//
// As JSON it has the form that Yjs editors put in their awareness state.
type Position struct{ p yrs.Position }

// A Side tells which of its two neighbours a [Position] stays with when something is inserted between them.
type Side bool

// The sides.
const (
	Right Side = false // as the start of a range does; Yjs's default
	Left  Side = true  // as the end of a range does
)

// Position returns the position of an offset of a text, or of an index in an array or among a node's children.
func (v *View) Position(h Handle, index int, side Side) (Position, error) {
	t, err := xmltree.Borrow(v)
	if err != nil {
		return Position{}, err
	}
	if !v.Contains(h) {
		return Position{}, errcode.NodeGone.Errorf("%v is not in the document", NodeOf(h))
	}
	b, s := v.find(h), t.Store()
	st := t.Stretch(b)
	length, at := int(st.To-st.From), st.From+uint32(index)
	if _, asText := h.(Text); !asText && v.hasInlineText(b) {
		length, at = t.NumChildren(b), st.To
		if child := t.Child(b, index); child != 0 {
			at = s.Rank(t.ShownAt(child))
		}
	}
	switch {
	case index < 0 || index > length:
		return Position{}, errcode.OutOfRange.Errorf("index %d in %v, which has length %d", index, NodeOf(h), length)
	case b == 0: // a root that nobody has written to
		return Position{yrs.Position{Anchor: yrs.AnchorRoot, Root: NodeOf(h).RootName(), Left: bool(side)}}, nil
	}
	return Position{s.PositionAt(st.List, at, bool(side))}, nil
}

// hasInlineText reports whether the indexes of a node's children may differ from the offsets of its list.
func (v *View) hasInlineText(b yrs.Branch) bool {
	t := v.tree()
	if t.IsInline(b) || !t.Mixed(b) {
		return false
	}
	shape := t.Store().Shape(b)
	return shape == yrs.TypeXMLElement || shape == yrs.TypeXMLFragment
}

// Locate returns the node that a position is in, and its offset or index there.
// If its neighbour was deleted or moved away, it is where that stood. ok is
// false if the node is not in the document, or the neighbour has not arrived.
func (v *View) Locate(p Position) (n Node, index int, ok bool) {
	t := v.tree()
	b, at := t.Store().Locate(p.p)
	if b == 0 && p.p.Anchor == yrs.AnchorRoot { // a root that nobody has written to
		return Node(t.RootHandle(p.p.Root)), 0, true
	}
	if !t.Live(b) {
		return Node{}, 0, false
	}
	if !v.hasInlineText(b) {
		return v.node(b), int(at), true
	}
	for child := t.FirstChild(b); child != 0 && t.Store().Rank(t.ShownAt(child)) <= at; child = t.NextSibling(child) {
		if st := t.Stretch(child); t.IsInline(child) && at <= st.To {
			return v.node(child), int(at - st.From), true
		}
		if t.Store().Rank(t.ShownAt(child)) < at {
			index++
		}
	}
	return v.node(b), index, true
}

// ParsePosition reads what [Position.Bytes] or Y.encodeRelativePosition wrote.
func ParsePosition(data []byte) (Position, error) {
	p, err := yrs.DecodePosition(data)
	return Position{p}, err
}

// Bytes returns the position as Yjs encodes it; nil for the zero Position.
func (p Position) Bytes() []byte { return p.p.Encode() }

type positionJSON struct {
	Type  *idJSON `json:"type,omitempty"`
	Root  *string `json:"tname,omitempty"`
	Item  *idJSON `json:"item,omitempty"`
	Assoc float64 `json:"assoc"`
}

type idJSON struct {
	Client uint64 `json:"client"`
	Clock  uint32 `json:"clock"`
}

// MarshalJSON writes what Y.createRelativePositionFromJSON reads; null for the zero Position.
func (p Position) MarshalJSON() ([]byte, error) {
	var out positionJSON
	switch id := idJSON(p.p.ID); p.p.Anchor {
	case yrs.NoAnchor:
		return []byte("null"), nil
	case yrs.AnchorItem:
		out.Item = &id
	case yrs.AnchorRoot:
		out.Root = &p.p.Root
	case yrs.AnchorType:
		out.Type = &id
	}
	if p.p.Left {
		out.Assoc = -1
	}
	return json.Marshal(out)
}

// UnmarshalJSON reads what Y.relativePositionToJSON wrote. Null changes nothing.
func (p *Position) UnmarshalJSON(text []byte) error {
	var in *positionJSON
	if err := json.Unmarshal(text, &in); err != nil {
		return errcode.MalformedPosition.Errorf("%w", err)
	}
	if in == nil {
		return nil
	}
	read := yrs.Position{Left: in.Assoc < 0}
	switch {
	case in.Item != nil:
		read.Anchor, read.ID = yrs.AnchorItem, yrs.ID(*in.Item)
	case in.Root != nil:
		read.Anchor, read.Root = yrs.AnchorRoot, *in.Root
	case in.Type != nil:
		read.Anchor, read.ID = yrs.AnchorType, yrs.ID(*in.Type)
	}
	if read.Anchor == yrs.NoAnchor || read.ID.Client > yrs.MaxClient {
		return errcode.MalformedPosition.Errorf("a position needs an item, a tname or a type, with a client below 2^53")
	}
	p.p = read
	return nil
}
