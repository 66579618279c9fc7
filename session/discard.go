package session

import (
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

func (m *Machine) checkDiscard(name string, by Key) (*session, error) {
	s, err := m.find(name)
	switch {
	case err != nil:
		return nil, err
	case !s.isConnection():
		return nil, refusal(errcode.WrongSessionKind, name, by, "session %s is shared: what was admitted to it stays", name)
	case by != s.owner && by != s.parent.owner:
		return nil, refusal(errcode.NotOwner, name, by, "key %v owns neither session %s nor its parent", by, name)
	}
	return s, nil
}

func (d Discard) prepare(m *Machine) (record, error) {
	s, err := m.checkDiscard(d.Session, d.By)
	if err != nil || len(s.log) == 0 {
		return record{}, err
	}
	return record{kind: discardRecord, target: s.parent.name, by: d.By, name: s.name, number: s.version()}, nil
}

func (m *Machine) applyDiscard(r *record) error {
	s, err := m.checkDiscard(r.name, r.by)
	if err != nil || len(s.between(0, r.number)) == 0 {
		return err
	}
	if r.by != s.owner && !m.lenient && len(s.spoilt) == 0 {
		m.keepOutline(s, s.between(0, r.number))
	}
	m.drop(s, r.number)
	for kind := range mergeKinds {
		if mg := s.parent.merges[mergeID{s, kind}]; mg == nil {
			continue
		} else if len(s.between(0, mg.upTo())) > 0 {
			m.retry(mg)
		} else {
			m.setStatus(mg, Rejected)
			m.outcome.Changed = append(m.outcome.Changed, mg.change(
				refusal(errcode.Discarded, s.name, r.by, "key %v discarded the waiting edits of session %s", r.by, s.name)))
		}
	}
	return nil
}

// The author's replica keeps what was discarded, sends it again on each connection, and
// numbers later edits after it. So its outline is kept: the same items, deleted and without
// their content. That stands in for it, and deletes it from the author's replica too.

// A discard indexes the outline of a connection's session.
type discard struct {
	in             *session
	items, deletes []yrs.Span
}

// keepOutline adds edits to the outline of s. If they clash, their author has spoilt the ID anyway.
func (m *Machine) keepOutline(s *session, edits []edit) {
	r, err := m.replica(s.parent)
	if err != nil {
		return
	}
	defer r.forget()
	if s.discarded != nil {
		edits = append([]edit{{update: s.discarded}}, edits...)
	}
	if r.examineAll(edits) != nil {
		return
	}
	s.discarded = r.update.AppendEdited(nil, &r.news, func(b *yrs.Block) {
		if _, isPlacement := placementIn(b); !isPlacement {
			b.Blank()
		}
	})
	s.indexOutline()
}

// indexOutline enters the outline of s in its parent's list, and reports whether it is an update.
func (s *session) indexOutline() bool {
	var u yrs.Update
	if u.Decode(s.discarded) != nil {
		return false
	}
	d := discard{in: s, items: u.Spans()}
	d.deletes = yrs.Subtract(u.Deletes, d.items)
	list := s.parent.discards[s.owner]
	i, found := slices.BinarySearchFunc(list, s, func(d discard, s *session) int { return d.in.index - s.index })
	if !found {
		list = slices.Insert(list, i, d)
	}
	list[i] = d
	put(&s.parent.discards, s.owner, list)
	return true
}

// concerns reports whether the update that r has examined for s repeats or continues the discarded edits.
func (d *discard) concerns(s *session, r *replica) bool {
	for _, sp := range d.items {
		continued := slices.ContainsFunc(r.news.Items, func(item yrs.Span) bool { return item.Client == sp.Client })
		if continued && r.store.Clock(sp.Client) < sp.End {
			return true
		}
	}
	return d.in == s && !slices.Equal(yrs.Subtract(r.news.Deletes, d.deletes), r.news.Deletes)
}

// blankDiscarded examines in r, instead of an edit of s, that edit with the outlines that it concerns.
func (s *session) blankDiscarded(r *replica) error {
	var outlines []edit
	for _, d := range s.parent.discards[s.owner] {
		if d.concerns(s, r) {
			outlines = append(outlines, edit{update: d.in.discarded})
		}
	}
	if len(outlines) == 0 {
		return nil
	}
	update := r.data
	if r.examineAll(outlines) != nil || !r.harmless() {
		return errcode.Discarded.Errorf("its replica has edits that were discarded, and that only a new replica can be rid of")
	}
	return r.examineAll(append(outlines, edit{update: update}))
}

// harmless reports whether the examined outline would leave the document as it is.
func (r *replica) harmless() bool {
	defer r.retract()
	h := r.try()
	if !h.none() || len(r.placed) > 0 {
		return false
	}
	deleted := yrs.Normalize(slices.Clone(r.store.Changes().Deleted))
	return len(yrs.Subtract(deleted, r.update.Spans())) == 0 && len(r.store.Changes().Mangled) == 0
}
