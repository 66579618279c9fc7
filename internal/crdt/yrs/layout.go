package yrs

// A Layout is a view that shows some shared types elsewhere than where they were
// created, or not at all: it governs them. All others stand where Yjs has them.
// The store calls it in the middle of a change.
type Layout interface {
	// Reserve says that about n branches are about to be added.
	Reserve(n int)
	// Added reports a new branch; they are numbered consecutively. The result is
	// whether its item is shown, which it would be without a layout if usual is set.
	Added(b Branch, usual bool) (shown bool)
	// Toggled reports that b's item was deleted, or restored by a rollback.
	Toggled(b Branch)
	// Governs reports whether the layout alone decides if b's item is shown, and
	// if so, which item shows b: zero for none.
	Governs(b Branch) (place Ref, ok bool)
	// StandsFor returns the type that b's item shows, which is mostly b.
	StandsFor(b Branch) Branch
}

// SetLayout gives an empty store its layout.
func (s *Store) SetLayout(l Layout) { s.layout = l }

// A Shift says that a type is no longer shown at one item, but at another. Zero is nowhere.
type Shift struct {
	Node     Branch
	From, To Ref
}

// TypeAt returns the shared type that an item shows, or zero.
func (s *Store) TypeAt(r Ref) Branch {
	b := s.BranchOf(r)
	if b != 0 && s.layout != nil {
		return s.layout.StandsFor(b)
	}
	return b
}

// Governed reports whether the layout decides if an item is shown.
func (s *Store) Governed(r Ref) bool {
	b := s.BranchOf(r)
	if b == 0 || s.layout == nil {
		return false
	}
	_, ok := s.layout.Governs(b)
	return ok
}

// PlaceOf returns the item that shows a type in a list or under a key; zero for a root, or if none does.
func (s *Store) PlaceOf(b Branch) Ref {
	if s.layout != nil {
		if place, ok := s.layout.Governs(b); ok {
			return place
		}
	}
	r := s.ItemOf(b)
	if it := s.item(r); it.bits&flagShown != 0 || it.isEntry() && !it.deleted() {
		return r
	}
	return 0
}

// Live reports whether a type is in the document: shown, as are all above it, under a root that is not private.
func (s *Store) Live(b Branch) bool {
	for s.ItemOf(b) != 0 {
		b = s.Parent(s.PlaceOf(b))
	}
	return b != 0 && !s.Private(b)
}

// Counts reports whether an item is part of what its list holds now: shown, or a formatting mark in force.
func (s *Store) Counts(r Ref) bool {
	it := s.item(r)
	return it.bits&flagShown != 0 || it.kind() == KindFormat && s.Countable(r) && !it.deleted()
}

// Countable reports whether an item of a list counts for as long as it is live.
func (s *Store) Countable(r Ref) bool {
	return s.branch(s.Parent(r)).admits(s.Kind(r)) && !s.Governed(r)
}

// Restrict makes a new branch's list show only what the layout governs and, with text set, characters and their marks.
func (s *Store) Restrict(b Branch, text bool) {
	br := s.branch(b)
	br.marks |= markStrict
	if text {
		br.marks |= markText
	}
}

// Restricted reports whether a branch's list cannot show embeds and values.
func (s *Store) Restricted(b Branch) bool { return !s.branch(b).admits(KindAny) }

func (br *branch) admits(kind Kind) bool {
	return br.marks&markStrict == 0 || br.marks&markText != 0 && (kind == KindString || kind == KindFormat)
}

// Conceal makes a root private: it holds the layout's own records, and no content.
func (s *Store) Conceal(root Branch) { s.branch(root).marks |= markPrivate }

// Private reports whether a root was concealed.
func (s *Store) Private(b Branch) bool { return s.branch(b).marks&markPrivate != 0 }
