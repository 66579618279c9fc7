package host

import (
	"maps"
	"slices"
	"time"
)

// ExpirePresence does to a loaded document what its timer would do at that time.
func (h *Host) ExpirePresence(path string, now time.Time) {
	h.mu.Lock()
	r := h.rooms[path]
	h.mu.Unlock()
	r.expire(now)
}

// EndRest does to a loaded document what the timer after its last checkpoint would do.
func (h *Host) EndRest(path string) {
	h.mu.Lock()
	r := h.rooms[path]
	h.mu.Unlock()
	r.endRest()
}

// EndQuiet does for a loaded document's providers what the timer after their last edit would do.
func (h *Host) EndQuiet(path string) {
	r := h.openRooms(path)[0]
	r.mu.Lock()
	conns := slices.Collect(maps.Values(r.conns))
	r.mu.Unlock()
	for _, c := range conns {
		if ch, ok := c.client.(*channel); ok {
			ch.payUnsure()
		}
	}
}

// SeemBusy makes the host act as if many documents waited for the store.
func (h *Host) SeemBusy() { h.committing.Add(busyHost) }
