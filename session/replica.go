package session

import (
	"math"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// largeUpdate is the size above which an update's decoded form is not kept for reuse.
const largeUpdate = 64 << 10

// A replica is a session built into Yrs items, with no XML tree: all that
// admission needs. It also holds the update that was last examined.
type replica struct {
	store               *yrs.Store
	main, meta, removed yrs.Branch
	rules               *rules
	placements, clocks  uint64
	bytes               int // of all updates applied

	data   []byte
	update yrs.Update
	plan   *yrs.Plan
	news   yrs.News
	placed []placement // the new ones
	blanks bool        // it has new units that are collected
	taken  []uint64    // the client IDs that the sender takes over
	copies bool        // it has items under another key's ID
	spoils []spoiling
	trying bool // the update is on trial in the store
}

func newReplica(by *rules) *replica { return replicaOver(yrs.NewStore(), by) }

func replicaOver(store *yrs.Store, by *rules) *replica {
	r := &replica{store: store, rules: by}
	for _, id := range store.StateVector() {
		r.clocks += uint64(id.Clock)
	}
	r.store.PendingLimit = math.MaxInt // Limits bounds what waits
	r.store.NewsOnly = true
	r.main, r.meta, r.removed = r.store.Root(xmltree.MainRoot), r.store.Root(xmltree.MetaRoot), r.store.Root(xmltree.RemovedRoot)
	return r
}

// examine decodes an update and finds what is new and what is missing, changing nothing.
func (r *replica) examine(update []byte) (err error) {
	r.forget()
	r.data, r.taken, r.spoils, r.copies = update, nil, nil, false
	if err := r.update.Decode(update); err != nil {
		return err
	}
	r.plan, err = r.store.Plan(&r.update)
	if err != nil {
		return err
	}
	r.store.Inspect(r.plan, &r.news)
	r.examinePlacements()
	return nil
}

// retract takes back the update that is on trial, if there is one.
func (r *replica) retract() {
	if r.trying {
		r.store.Rollback()
		r.trying = false
	}
}

// forget lets go of the update that was last examined.
func (r *replica) forget() {
	r.retract()
	r.update.Release()
	if len(r.data) > largeUpdate {
		r.update, r.placed = yrs.Update{}, nil
	}
	r.data = nil
}

// trimmed returns a copy of what is new in the examined update.
func (r *replica) trimmed() []byte { return r.update.AppendNews(nil, &r.news) }

// commit applies the examined update.
func (r *replica) commit() {
	if r.trying {
		r.store.End()
		r.trying = false
	} else {
		r.store.Commit(r.plan)
	}
	r.placements += uint64(len(r.placed))
	r.clocks += r.newClocks()
	r.bytes += len(r.data)
	r.forget()
}

// newClocks counts the examined update's new units.
func (r *replica) newClocks() (n uint64) {
	for _, sp := range r.news.Items {
		n += uint64(sp.End - sp.Start)
	}
	return n
}

// apply applies an update that must leave nothing pending.
func (r *replica) apply(update []byte) error {
	if err := r.examine(update); err != nil {
		return err
	}
	if len(r.news.Missing) > 0 {
		id := r.news.Missing[0]
		return errcode.MissingDependency.Errorf("the update builds on %d:%d, which is not there", id.Client, id.Clock)
	}
	r.commit()
	return nil
}

func (r *replica) snapshot() []byte { return r.store.Snapshot().Encode() }

// includes reports whether r has all the items and deletes of a snapshot.
func (r *replica) includes(snapshot []byte) bool {
	sn, err := yrs.DecodeSnapshot(snapshot)
	return err == nil && r.store.Snapshot().Includes(sn)
}
