package host

import (
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// Writers may send each other's edits, which is how lost ones come back, and anonymous
// writers all have one key. So an ID is reserved for as long as its owner is connected.
// The room is locked for all of this.

// reservations are the client IDs that a connection has said are its own.
type reservations struct {
	shown    uint64 // in its first awareness message
	reserved []uint64
}

func (c *conn) reserve(client uint64) {
	if len(c.reserved) < maxPresences && !slices.Contains(c.reserved, client) {
		c.room.reserved[client] = append(c.room.reserved[client], c)
		c.reserved = append(c.reserved, client)
	}
}

func (c *conn) unreserve() {
	r := c.room
	for _, client := range c.reserved {
		r.reserved[client] = slices.DeleteFunc(r.reserved[client], func(other *conn) bool { return other == c })
		if len(r.reserved[client]) == 0 {
			delete(r.reserved, client)
		}
	}
}

// show takes a client's first word in awareness, which is about itself.
func (c *conn) show(client uint64) {
	if c.shown == 0 {
		c.shown = client
		c.reserve(client)
	}
}

// presentAs returns the key of the connected writer whose ID this is, and its connection if
// that is to this host. The key of the ID's binding goes first, and then the earliest.
func (c *conn) presentAs(client uint64) (key session.Key, on *conn, present bool) {
	r := c.room
	binding, bound := r.m.Bound(client)
	for _, other := range r.reserved[client] {
		if other.level < session.Write || other.life.Err() != nil {
			continue
		}
		if on == nil || bound && other.key == binding.Key && on.key != binding.Key {
			on = other
		}
	}
	if on != nil {
		return on.key, on, true
	}
	p := c.audience.presences[client]
	elsewhere := bound && p != nil && p.State != nil && p.owner == nil && p.key == binding.Key
	return binding.Key, nil, elsewhere && r.m.Level(c.address.Name, binding.Key) == session.Write
}

// checkReserved fails if a client ID is someone else's, who is connected.
func (c *conn) checkReserved(client uint64) error {
	switch key, on, present := c.presentAs(client); {
	case !present || on == c:
		return nil
	case key != c.key && client != c.shown:
		return errcode.ForeignClient.Errorf("client ID %d is in use on a connection of key %v", client, key)
	case key != c.key || key == session.Anyone: // it may be this client, whose old connection has yet to time out
		return errcode.Unavailable.Errorf("client ID %d is in use on another connection", client)
	}
	return nil
}

// checkLive is checkReserved for a live edit, which tells the ID of a client that shows none.
func (c *conn) checkLive(client uint64) error {
	if c.shown == 0 && !c.proved {
		c.reserve(client)
	}
	return c.checkReserved(client)
}

// checkCopy is checkReserved for all that a replica has. The owner is about to send its part.
func (c *conn) checkCopy(client uint64) error {
	if c.checkReserved(client) != nil {
		return errcode.Unavailable.Errorf("client ID %d is in use on another connection, which has yet to send its edits", client)
	}
	return nil
}
