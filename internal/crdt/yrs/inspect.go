package yrs

import (
	"sort"
)

// News is what an update would add to a store. Its memory is reused.
type News struct {
	// Items has a span for each client with new structs, from the first new clock to the last.
	Items []Span
	// Deletes is the part of the delete set that the store has not deleted, in normal form.
	Deletes []Span
	// Missing names clocks that the update needs and that neither it nor the store can
	// integrate. It is empty exactly when nothing would be left pending.
	Missing []ID
	// Stale tells that the update also repeats something that the store has.
	Stale bool
	// Types tells that Deletes may cover a shared type.
	Types bool
}

// Empty reports whether the update would change nothing.
func (n *News) Empty() bool { return len(n.Items) == 0 && len(n.Deletes) == 0 }

// Inspect describes a plan in n. The store must have nothing pending.
func (s *Store) Inspect(p *Plan, n *News) {
	*n = News{Items: reuse(n.Items), Deletes: reuse(n.Deletes), Missing: reuse(n.Missing)}
	u := p.update
	var circular []ID
	for i, sec := range u.Sections {
		pr, first, last := &p.sections[i], u.at(sec.From), u.at(sec.To-1)
		n.Stale = n.Stale || first.clock < pr.start
		if end := last.clock + last.length; end > pr.start {
			n.Items = append(n.Items, Span{sec.Client, max(first.clock, pr.start), end})
		}
		switch {
		case pr.cursor == sec.To:
		case u.Holds(pr.missing):
			circular = append(circular[:0], pr.missing)
		case pr.missing.Client == sec.Client: // a gap: name both its ends
			n.Missing = append(n.Missing, pr.missing, ID{sec.Client, u.at(pr.cursor).clock - 1})
		default:
			n.Missing = append(n.Missing, pr.missing)
		}
	}
	for _, sp := range u.Deletes {
		if last := (ID{sp.Client, sp.End - 1}); !s.Has(last) && !u.Holds(last) {
			n.Missing = append(n.Missing, last)
		}
		s.inspectDelete(sp, n)
	}
	if len(n.Missing) == 0 {
		n.Missing = append(n.Missing, circular...)
	}
}

func (s *Store) inspectDelete(sp Span, n *News) {
	c := s.clients.find(sp.Client)
	for c != nil && sp.Start < min(sp.End, c.next) {
		var w clockWalk
		w.start(c, sp.Start)
		it := s.item(w.ref)
		part := Span{sp.Client, sp.Start, min(it.end(), sp.End)}
		if w.ref == 0 { // what is packed is deleted
			part.End = min(w.until, c.next, sp.End)
		}
		sp.Start = part.End
		if w.ref == 0 || it.deleted() {
			n.Stale = true
		} else {
			n.Deletes, n.Types = appendSpan(n.Deletes, part), n.Types || it.kind() == KindType
		}
	}
	if sp.Start < sp.End {
		n.Deletes, n.Types = appendSpan(n.Deletes, sp), true
	}
}

// SoleStart returns the first ID of an update that, if it is valid, has the units
// of one client. It reads only the first few bytes.
func SoleStart(update []byte) (first ID, ok bool) {
	r := reader{buf: update}
	sections, structs := r.uint(), r.uint()
	first = ID{r.uint(), r.clock()}
	return first, r.err == nil && sections == 1 && structs > 0
}

// Seek returns the range of structs that overlap sp, for [Update.Block].
func (u *Update) Seek(sp Span) (from, to int) {
	i, ok := u.section(sp.Client)
	if !ok {
		return 0, 0
	}
	sec := u.Sections[i]
	if sp.Start <= u.at(sec.From).clock && sp.End > u.at(sec.To-1).clock {
		return sec.From, sec.To
	}
	from = sort.Search(sec.To-sec.From, func(i int) bool { return u.at(sec.From+i).end() > sp.Start })
	to = sort.Search(sec.To-sec.From, func(i int) bool { return u.at(sec.From+i).clock >= sp.End })
	return sec.From + from, sec.From + to
}

// Spans returns, in normal form, the clocks that the update's structs hold.
func (u *Update) Spans() (spans []Span) {
	for _, sec := range u.Sections {
		for i := sec.From; i < sec.To; i++ {
			spans = appendSpan(spans, Span{sec.Client, u.at(i).clock, u.at(i).end()})
		}
	}
	return Normalize(spans)
}

// Holds reports whether one of the update's structs holds id.
func (u *Update) Holds(id ID) bool {
	from, to := u.Seek(Span{id.Client, id.Clock, id.Clock + 1})
	return from < to
}

// Kind returns the type of the content of struct i.
func (u *Update) Kind(i int) Kind { return Kind(u.at(i).info & infoKind) }

// AppendNews appends, as an update, only what n found new in u.
func (u *Update) AppendNews(dst []byte, n *News) []byte {
	if !n.Stale && !u.expanded {
		return append(dst, u.buf...)
	}
	return u.AppendEdited(dst, n, func(*Block) {})
}

// AppendEdited is AppendNews, but lets edit change each block first.
func (u *Update) AppendEdited(dst []byte, n *News, edit func(*Block)) []byte {
	dst = appendUint(dst, uint64(len(n.Items)))
	var w sectionWriter
	var b Block
	for _, sp := range n.Items {
		w = sectionWriter{dst: w.dst[:0]}
		for i, to := u.Seek(sp); i < to; i++ {
			u.Block(&b, sp.Client, i)
			b.narrow(sp.Start, sp.End)
			edit(&b)
			w.write(&b)
		}
		dst = append(appendUint(dst, w.count), w.dst...)
	}
	return appendDeletes(dst, n.Deletes)
}
