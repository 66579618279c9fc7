package host

import (
	"cmp"
	"time"

	"github.com/xtxp/xtxp/session"
)

// A host with [Options.CollectAfter] makes rounds of its store, each a share of that age after the last.
const (
	roundsPerAge = 10
	leastRound   = time.Second // the times of edits are no finer
	mostRound    = 24 * time.Hour
)

// A visit is what the rounds know of a document, so that one at rest is not loaded for ever.
type visit struct {
	head    uint64    // the end of its log
	since   time.Time // when that was first seen
	settled bool      // all up to there has come of age, and is collected
}

// collectAged collects every document again and again, until the host ends.
func (h *Host) collectAged() {
	pause := min(max(h.options.CollectAfter/roundsPerAge, leastRound), mostRound)
	var visits map[string]visit
	for {
		visits = h.round(visits, pause)
		select {
		case <-time.After(pause):
		case <-h.life.Done():
			return
		}
	}
}

// round visits one document at a time. What fails is tried again in the next.
func (h *Host) round(last map[string]visit, pause time.Duration) map[string]visit {
	paths, err := h.List(h.life)
	if err != nil {
		h.roundFailed("", err)
		return last
	}
	visits := make(map[string]visit, len(paths))
	for _, path := range paths {
		v, err := h.visit(path, last[path], pause)
		switch {
		case h.life.Err() != nil:
			return visits
		case err != nil:
			h.roundFailed(path, err)
		default:
			visits[path] = v
		}
	}
	return visits
}

func (h *Host) roundFailed(path string, err error) {
	if !h.isStopping() && !isAbsence(err) {
		h.log.Error("cannot collect", "document", path, "error", err)
	}
}

// visit collects a document unless that is needless. The clocks of hosts may differ by margin.
func (h *Host) visit(path string, last visit, margin time.Duration) (visit, error) {
	head, err := h.headOf(path)
	if err != nil || last.settled && last.head == head {
		return last, err
	}
	v := visit{head: head, since: time.Now()}
	if head == last.head {
		v.since = last.since
	}
	v.settled = time.Since(v.since)-margin > h.options.CollectAfter
	if err := h.collectAndUnload(path); err != nil || last.head != 0 {
		return v, err
	}
	return v, h.purge(h.life, path) // a host may have died between a checkpoint and this
}

func (h *Host) headOf(path string) (uint64, error) {
	log, err := h.store.Open(h.life, path)
	if err != nil {
		return 0, err
	}
	head, err := log.Head(h.life)
	return head, cmp.Or(err, log.Close())
}

func (h *Host) collectAndUnload(path string) error {
	t, err := h.targetOf(path, session.Main)
	if err != nil {
		return err
	}
	r, err := h.acquire(h.life, t)
	if err != nil {
		return err
	}
	defer h.releaseFor(r, 0)
	if err := r.collect(h.life, r.owner(), h.options.CollectAfter); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.erased == r.collections {
		return nil
	}
	return r.erase(h.life)
}
