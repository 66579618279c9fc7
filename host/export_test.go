package host

import "time"

// ExpirePresence does to a loaded document what its timer would do at that time.
func (h *Host) ExpirePresence(path string, now time.Time) {
	h.mu.Lock()
	r := h.rooms[path]
	h.mu.Unlock()
	r.expire(now)
}
