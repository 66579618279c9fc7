package host

import "time"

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
