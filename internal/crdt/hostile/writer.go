package hostile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A Writer makes updates with arbitrary origins, parents, keys, deletes,
// placements and ranks, and sends known units again in other forms.
type Writer struct {
	Rand *rand.Rand
	// Clients are the IDs that it writes new units under.
	Clients []uint64
	// Others are clients whose future clocks it may name.
	Others []uint64
	// Clashes lets it give a unit a second meaning.
	Clashes bool

	known []Unit
	next  map[uint64]uint32
}

// Learn adds the units of a valid update to those that the writer builds on.
func (w *Writer) Learn(update []byte) error {
	var u yrs.Update
	if err := u.Decode(update); err != nil {
		return err
	}
	var b yrs.Block
	for _, sec := range u.Sections {
		for i := sec.From; i < sec.To; i++ {
			u.Block(&b, sec.Client, i)
			w.learnBlock(&b)
		}
	}
	return nil
}

func (w *Writer) learnBlock(b *yrs.Block) {
	u := Unit{ID: b.ID, Place: Nowhere, Kind: b.Kind(), Content: string(b.Content)}
	if b.HasOrigin() {
		u.Origin = b.Origin
	}
	if b.HasRight() {
		u.Right = b.Right
	}
	if b.HasParent() {
		u.Root, u.Key = string(b.Root), string(b.Key)
		if !b.Rooted {
			u.Parent = b.Parent
		}
	}
	var text []uint16
	if u.Kind == yrs.KindString {
		text, u.Content = utf16.Encode([]rune(u.Content)), ""
	} else if b.Len > 1 && u.Kind != yrs.KindGC || u.Kind == yrs.KindJSON {
		u.Kind, u.Content = yrs.KindDeleted, "" // a form that is true of any values
	}
	for i := range b.Len {
		if text != nil {
			u.Char = text[i]
		}
		if u.ID.Clock >= w.next[u.ID.Client] {
			w.know(u)
		}
		u = successor(u)
	}
}

func (w *Writer) know(u Unit) {
	if w.next == nil {
		w.next = map[uint64]uint32{}
	}
	w.known, w.next[u.ID.Client] = append(w.known, u), u.ID.Clock+1
}

// successor returns the unit that continues u's run.
func successor(u Unit) Unit {
	if u.Kind != yrs.KindGC {
		u.Place = Place{Origin: u.ID, Right: u.Right, Parent: None}
	}
	u.ID.Clock++
	return u
}

func (w *Writer) oneIn(n int) bool { return w.Rand.IntN(n) == 0 }

func pick[T any](w *Writer, list ...T) T { return list[w.Rand.IntN(len(list))] }

// Update returns the next update.
func (w *Writer) Update() *Update {
	u := new(Update)
	for range 1 + w.Rand.IntN(2) {
		switch n := w.Rand.IntN(10); {
		case n < 6 || len(w.known) == 0:
			u.Units = append(u.Units, w.write()...)
		case n < 9:
			u.Units = append(u.Units, w.repeat()...)
		default:
			u.Deletes = append(u.Deletes, w.anyID())
		}
	}
	u.tidy()
	return u
}

// anyID returns a known unit, mostly a recent one, or now and then one still to come.
func (w *Writer) anyID() yrs.ID {
	switch {
	case w.oneIn(16) || len(w.known) == 0:
		client := pick(w, slices.Concat(w.Clients, w.Others)...)
		return yrs.ID{Client: client, Clock: w.next[client] + w.Rand.Uint32N(2)}
	case w.oneIn(2):
		return pick(w, w.known[max(len(w.known)-6, 0):]...).ID
	}
	return pick(w, w.known...).ID
}

// anyType is anyID, but mostly of a shared type.
func (w *Writer) anyType() yrs.ID {
	for range min(len(w.known), 8) {
		if u := pick(w, w.known...); u.Kind == yrs.KindType {
			return u.ID
		}
	}
	return w.anyID()
}

// place returns any place that is well-formed for a unit.
func (w *Writer) place(id yrs.ID) Place {
	earlier := func(other yrs.ID) yrs.ID {
		if other.Client == id.Client && other.Clock >= id.Clock {
			return None
		}
		return other
	}
	p := Nowhere
	if w.oneIn(2) {
		p.Origin = earlier(w.anyID())
	}
	if w.oneIn(3) {
		p.Right = earlier(w.anyID())
	}
	if p != Nowhere {
		return p
	}
	if !w.oneIn(4) {
		p.Parent = earlier(w.anyType())
	}
	if p.Parent == None {
		p.Root = pick(w, "xmesh", "xtxp.removed", "xtxp", "other")
	}
	if p.Root == "xtxp" {
		p.Key = "tree"
	} else if w.oneIn(4) {
		p.Key = pick(w, "k", "fill")
	}
	return p
}

// write returns a run of new units.
func (w *Writer) write() []Unit {
	client := pick(w, w.Clients...)
	run := w.run(yrs.ID{Client: client, Clock: w.next[client]})
	for _, u := range run {
		w.know(u)
	}
	return run
}

func (w *Writer) run(id yrs.ID) (run []Unit) {
	u := Unit{ID: id, Place: w.place(id), Kind: yrs.KindType}
	element := func(tag string) string { return string(yrs.AppendPrefixed([]byte{byte(yrs.TypeXMLElement)}, tag)) }
	text := make([]uint16, 1)
	switch w.Rand.IntN(12) {
	case 0, 1, 2:
		u.Content = element(fmt.Sprintf("e%d.%d", id.Client, id.Clock))
	case 3:
		u.Content = pick(w, string(rune(yrs.TypeXMLText)), string(rune(yrs.TypeArray)), element("{https://xtxp.link/ns}comment"))
	case 4, 5:
		node := w.anyType()
		u.Content = element(fmt.Sprint("xtxp:at ", node.Client, " ", node.Clock, " ", pick[uint64](w, 1, 1, 1, 2, 2, 3, 50, 1<<53-1)))
	case 6, 7, 8:
		u.Kind, text = yrs.KindString, utf16.Encode([]rune(pick(w, "a", "bc", "😀", "😁d", "é😀😀")))
	case 9, 10:
		u.Kind, u.Content = yrs.KindAny, string(yrs.AppendAnyString(nil, pick(w, "1", "2", "linked/1")))
		text = make([]uint16, pick(w, 1, 1, 1, 2))
	default:
		u = w.collected(u)
		text = make([]uint16, 1+w.Rand.IntN(2))
	}
	for _, u.Char = range text {
		run = append(run, u)
		u = successor(u)
	}
	return run
}

// collected returns u as Deleted content, or as a GC struct.
func (w *Writer) collected(u Unit) Unit {
	if u.Kind == yrs.KindGC || w.oneIn(2) {
		return Unit{ID: u.ID, Place: Nowhere, Kind: yrs.KindGC}
	}
	return Unit{ID: u.ID, Place: u.Place, Kind: yrs.KindDeleted}
}

// repeat returns some known units again.
func (w *Writer) repeat() []Unit {
	from := w.Rand.IntN(len(w.known))
	units := slices.Clone(w.known[from:min(from+1+w.Rand.IntN(3), len(w.known))])
	if w.Clashes && w.oneIn(4) {
		return w.run(units[0].ID)
	}
	for i, u := range units {
		switch collect := w.oneIn(2); {
		case collect:
			units[i] = w.collected(u)
		case !utf16.IsSurrogate(rune(u.Char)):
		case w.Clashes && w.oneIn(2):
			units[i].Char ^= 1
		case w.oneIn(2):
			units[i].Char = utf8.RuneError
		}
	}
	return units
}
