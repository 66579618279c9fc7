package yrs

// Keep says what a collection spares.
type Keep struct {
	// Versions stay readable: what is live in one of them keeps its content.
	Versions []Snapshot
	// Since, if set, spares all that it does not have as deleted.
	Since *Snapshot
}

// An erasure is the units that an encoding writes without their content. Both lists are in normal form.
type erasure struct {
	blank []Span // as Deleted content
	gone  []Span // as GC structs, also if they are blank
}

// DiffCollected is [Store.Diff] with deleted content left out, as Yjs's collector leaves it.
func (s *Store) DiffCollected(sv map[uint64]uint32, keep Keep) []byte {
	return s.AppendCollected(nil, s.spansFrom(sv), s.allDeletes(), keep)
}

// AppendCollected is [Store.AppendUpdate] with all content left out that is deleted by now.
func (s *Store) AppendCollected(dst []byte, spans, deletes []Span, keep Keep) []byte {
	dead := s.allDeletes()
	e := erasure{blank: dead}
	if keep.Since != nil {
		e.blank = Intersect(e.blank, keep.Since.Deleted)
	}
	for _, v := range keep.Versions {
		e.blank = Subtract(e.blank, Subtract(v.Spans(), v.Deleted))
	}
	for _, sp := range Intersect(dead, spans) {
		for r, part := range s.Items(sp) {
			if parent := s.branch(s.Parent(r)); s.Parent(r) == 0 || parent.deleted && Covers(e.blank, s.idOf(parent.id)) {
				e.gone = appendSpan(e.gone, part)
			}
		}
	}
	e.gone = union(e.gone, s.lost)
	return s.appendErased(dst, spans, deletes, &e)
}

// AppendBlanked appends u with Deleted content for some of its units, which are in normal form.
func (u *Update) AppendBlanked(dst []byte, units []Span) []byte {
	dst = appendUint(dst, uint64(len(u.Sections)))
	var b Block
	for _, sec := range u.Sections {
		w := sectionWriter{erasure: &erasure{blank: units}}
		for i := sec.From; i < sec.To; i++ {
			u.Block(&b, sec.Client, i)
			if b.Kind() == KindGC {
				w.write(&b)
			} else {
				w.writeKept(&b)
			}
		}
		dst = append(appendUint(dst, w.count), w.dst...)
	}
	return appendDeletes(dst, u.Deletes)
}

// write writes a block, less what is erased of it.
func (e *erasure) write(w *sectionWriter, b *Block) {
	for b.Len > 0 {
		goneUntil, gone := reach(e.gone, b.ID)
		blankUntil, blank := reach(e.blank, b.ID)
		if gone {
			part := b.take(goneUntil)
			w.writeGC(part.ID, part.Len)
			continue
		}
		part := b.take(min(goneUntil, blankUntil))
		if blank {
			part.Blank()
		}
		w.write(&part)
	}
}

// reach reports whether spans in normal form hold id, and up to which clock that stays so.
func reach(spans []Span, id ID) (until uint32, held bool) {
	i := firstAfter(spans, id)
	switch {
	case i == len(spans) || spans[i].Client != id.Client:
		return MaxClock, false
	case spans[i].Start > id.Clock:
		return spans[i].Start, false
	}
	return spans[i].End, true
}
