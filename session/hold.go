package session

import (
	"fmt"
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

// holdFor turns an error, if there is one, into a hold that no edit lifts.
func holdFor(err error) hold {
	if err == nil {
		return hold{}
	}
	code := errcode.Of(err)
	return hold{code: code, detail: strings.TrimPrefix(err.Error(), string(code)+": ")}
}

// hold returns why the examined update cannot be committed.
func (r *replica) hold() hold {
	if missing := r.news.Missing; len(missing) > 0 {
		return hold{code: errcode.MissingDependency, needs: slices.Clone(missing[:min(len(missing), maxNeeds)])}
	}
	flag := r.flag()
	if flag == 0 {
		return hold{}
	}
	if id, found := r.destroys(flag); found {
		return hold{code: errcode.ForbiddenDelete,
			detail: fmt.Sprintf("it deletes %d:%d, a node, a placement or the flag of a linked document", id.Client, id.Clock)}
	}
	if count := r.placements + r.newPlacements; r.rank > count {
		return hold{code: errcode.RankTooHigh, placements: r.rank - r.newPlacements,
			detail: fmt.Sprintf("it has a placement of rank %d, and the document would have %d placements", r.rank, count)}
	}
	return hold{}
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

// examineAll examines edits as one update, and returns why they cannot be committed.
func (r *replica) examineAll(edits []edit) hold {
	update, err := join(edits)
	if err == nil {
		err = r.examine(update)
	}
	if err != nil {
		return holdFor(err)
	}
	return r.hold()
}

// lifted reports whether the target's replica has gained what h waits for.
func (h *hold) lifted(r *replica) bool {
	switch h.code {
	case errcode.MissingDependency:
		return !slices.ContainsFunc(h.needs, func(id yrs.ID) bool { return !r.store.Has(id) })
	case errcode.RankTooHigh:
		return r.placements >= h.placements
	}
	return false
}

// less returns what is left of h once the examined update waits too.
func (h hold) less(r *replica) hold {
	h.needs = slices.DeleteFunc(slices.Clone(h.needs), r.update.Holds)
	h.placements -= min(h.placements, r.newPlacements)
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
	case len(h.needs) > 0:
		return refusal(h.code, name, by, "session %s builds on %d:%d, which has not arrived", name, h.needs[0].Client, h.needs[0].Clock)
	}
	return refusal(h.code, name, by, "session %s is held: %s", name, h.detail)
}
