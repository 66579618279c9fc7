package yrs

// A Difference says how far an update's units differ from those that a store has under their IDs.
type Difference uint8

// The differences, from the least.
const (
	Same Difference = iota
	// Blank is content in the update where the store has only its place.
	Blank
	// Clash is other content, or another place.
	Clash
	// Erasure is a GC struct against anything else, or Deleted content against a shared type.
	Erasure
)

// Compare returns the greatest difference between the units of u in sp and those that are integrated.
func (s *Store) Compare(u *Update, sp Span) (worst Difference) {
	c := s.clients.find(sp.Client)
	if c == nil {
		return Same
	}
	var b Block
	for i, to := u.Seek(sp); i < to; i++ {
		u.Block(&b, sp.Client, i)
		b.narrow(sp.Start, sp.End)
		s.overlaps(c, &b, func(part, known *Block) bool {
			worst = max(worst, s.difference(part, known))
			return true
		})
	}
	return worst
}

// Clashes reports whether u gives another meaning to an integrated unit of a client.
func (s *Store) Clashes(u *Update, client uint64) bool {
	c := s.clients.find(client)
	i, found := u.section(client)
	if c == nil || !found {
		return false
	}
	_, err := s.checkClashes(c, u, u.Sections[i])
	return err != nil
}

func (s *Store) difference(part, known *Block) Difference {
	erased := part.Kind() == KindGC || part.Kind() == KindDeleted && known.Kind() == KindType
	switch {
	case erased && s.collectable(known.ID, part.Kind()):
		return Same
	case erased, known.Kind() == KindGC, known.Kind() == KindDeleted && part.Kind() == KindType:
		return Erasure
	case !sameEdit(part, known):
		return Clash
	case known.Kind() == KindDeleted && part.Kind() != KindDeleted:
		return Blank
	}
	return Same
}

// collectable reports whether Yjs could send a unit as a GC struct, or as Deleted content.
func (s *Store) collectable(id ID, as Kind) bool {
	r := s.Find(id)
	if r == 0 || as == KindDeleted {
		return r != 0 && s.Deleted(r)
	}
	return s.Parent(r) == 0 || s.branch(s.Parent(r)).deleted
}
