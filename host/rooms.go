package host

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// damagedPause is how long a damaged document is refused before it is read again,
// so that clients which keep trying cost no load and no log line each.
const damagedPause = 10 * time.Second

// query is [room.query] for a caller that has no room. It creates no document.
func (h *Host) query(ctx context.Context, t target, fn func(*session.Machine) error) error {
	return h.queryFor(ctx, t, Access{granted: true}, fn)
}

// queryFor is query for a client.
func (h *Host) queryFor(ctx context.Context, t target, a Access, fn func(*session.Machine) error) error {
	r, err := h.acquireFor(ctx, t, a)
	if err != nil {
		return err
	}
	defer h.release(r)
	return r.query(ctx, fn)
}

// openRooms returns the room of the document at path, if there is one, or with no path all rooms.
func (h *Host) openRooms(path string) []*room {
	h.mu.Lock()
	defer h.mu.Unlock()
	if path == "" {
		return slices.Collect(maps.Values(h.rooms))
	}
	if r := h.rooms[path]; r != nil {
		return []*room{r}
	}
	return nil
}

// acquire returns t's room, loaded. It stays so until release.
func (h *Host) acquire(ctx context.Context, t target) (*room, error) {
	h.mu.Lock()
	if h.stopping {
		h.mu.Unlock()
		return nil, errStopping
	}
	r := h.rooms[t.path]
	if r != nil && isDamage(context.Cause(r.life)) {
		h.mu.Unlock()
		return nil, context.Cause(r.life)
	}
	retained := r != nil && r.retain()
	if !retained {
		old := r
		r = newRoom(h, t)
		h.rooms[t.path] = r
		h.tasks.Go(func() {
			if old != nil {
				<-old.gone // or its last checkpoint could overtake the new room
			}
			r.run()
			h.forget(r)
		})
	}
	r.users++
	h.mu.Unlock()
	select {
	case <-r.loaded:
		return r, nil
	case <-r.life.Done():
		return nil, context.Cause(r.life)
	case <-ctx.Done():
		h.release(r)
		return nil, ctx.Err()
	}
}

// release unloads r after the idle time, unless it is used meanwhile.
func (h *Host) release(r *room) { h.releaseFor(r, h.limits.IdleTimeout) }

func (h *Host) releaseFor(r *room, idle time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	r.users--
	if r.users == 0 {
		r.idle = time.AfterFunc(idle, r.unload)
	}
}

// retain keeps r from being unloaded, or returns false if it is too late for
// that. The host is locked.
func (r *room) retain() bool {
	return r.life.Err() == nil && (r.users > 0 || r.idle.Stop())
}

func (r *room) unload() {
	r.drain(r.life)
	r.end(errcode.Unavailable.Errorf("the document was unloaded"))
}

func (h *Host) forget(r *room) {
	if isDamage(context.Cause(r.life)) {
		select {
		case <-time.After(damagedPause):
		case <-h.life.Done():
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.rooms[r.path] == r {
		delete(h.rooms, r.path)
	}
	close(r.gone)
}
