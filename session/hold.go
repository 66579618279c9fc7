package session

import (
	"slices"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// maxNeeds bounds how many missing clocks a hold remembers.
const maxNeeds = 8

// A hold is why edits cannot enter a session, whoever asks. The zero hold is none.
type hold struct {
	code   errcode.Code
	detail string
	// What must happen before another try can succeed, if anything can:
	needs      []yrs.ID // these clocks arrive,
	placements uint64   // the target has this many placements,
	ancestor   *session // or the target has what was inherited from this.
}

func (h *hold) none() bool { return h.code == "" }

// rejects reports whether an edit that meets h as it arrives is not worth keeping.
func (h *hold) rejects() bool {
	return h.code == errcode.InconsistentUpdate || h.code == errcode.ClientClash
}

// holdFor turns an error, if there is one, into a hold that no edit lifts.
func holdFor(err error) hold {
	if err == nil {
		return hold{}
	}
	code := errcode.Of(err)
	return hold{code: code, detail: strings.TrimPrefix(err.Error(), string(code)+": ")}
}

// try returns why the examined update cannot be committed. If it can, it is left on
// trial in the store, until [replica.commit] keeps it or [replica.retract] takes it back.
func (r *replica) try() hold { return r.tryFrom(false) }

// tryFrom is [replica.try] for edits that may come from a shared session.
func (r *replica) tryFrom(shared bool) hold {
	if missing := r.news.Missing; len(missing) > 0 {
		return hold{code: errcode.MissingDependency, needs: slices.Clone(missing[:min(len(missing), maxNeeds)])}
	}
	lenient := r.rules.lenient
	check := treeCheck{replica: r, vetted: shared, oldFlag: r.flag(), blank: r.store.First(r.main) == 0}
	fault := r.store.Try(r.plan)
	r.trying = true
	h := check.deleteHold()
	if h.none() && !lenient {
		h = holdFor(fault)
	}
	if h.none() {
		h = check.rankHold()
	}
	if h.none() && !lenient {
		h = check.editHold()
	}
	if !h.none() {
		r.retract()
	}
	return h
}

// checkRepeats fails if the examined update is inconsistent in what the replica has of it
// already, which a record leaves out. The update cannot be committed afterwards.
func (m *Machine) checkRepeats(r *replica, name string, by Key) error {
	if !r.news.Stale || !r.plan.Repeats() {
		return nil
	}
	defer r.retract()
	if h := r.try(); h.code == errcode.InconsistentUpdate {
		return m.explain(&h, nil, name, by)
	}
	return nil
}

// join returns one or more edits as one update.
func join(edits []edit) ([]byte, error) {
	if len(edits) == 1 {
		return edits[0].update, nil
	}
	updates := make([][]byte, len(edits))
	for i, e := range edits {
		updates[i] = e.update
	}
	return yrs.Merge(updates, yrs.Verbatim)
}

// examineAll examines edits as one update.
func (r *replica) examineAll(edits []edit) error {
	update, err := join(edits)
	if err != nil {
		return err
	}
	return r.examine(update)
}

// lifted reports whether the target's replica has gained what h waits for.
func (h *hold) lifted(r *replica) bool {
	switch h.code {
	case errcode.MissingDependency:
		return !slices.ContainsFunc(h.needs, func(id yrs.ID) bool { return !r.store.Has(id) })
	case errcode.RankTooHigh:
		return r.placementsHad() >= h.placements
	}
	return false
}

// less returns what is left of h once the examined update waits too.
func (h hold) less(r *replica) hold {
	h.needs = slices.DeleteFunc(slices.Clone(h.needs), r.update.Holds)
	_, added := r.ranks()
	h.placements -= min(h.placements, added)
	return h
}

// explain returns h as an error that names the session to blame.
func (m *Machine) explain(h *hold, source *session, name string, by Key) error {
	cause := h.ancestor
	for _, id := range h.needs {
		if cause == nil {
			cause = m.holder(id, source)
		}
	}
	switch {
	case cause != nil:
		return refusal(errcode.HeldDependency, cause.name, cause.owner, "session %s builds on session %s, which is not admitted", name, cause.name)
	case h.rejects():
		return refusal(h.code, name, by, "session %s: %s", name, h.detail)
	case len(h.needs) > 0:
		return refusal(h.code, name, by, "session %s builds on %d:%d, which has not arrived", name, h.needs[0].Client, h.needs[0].Clock)
	}
	return refusal(h.code, name, by, "session %s is held: %s", name, h.detail)
}
