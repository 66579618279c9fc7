package host

import (
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// Everyone can see a Yjs client's ID before it has written under it, and anonymous
// writers all have one key. So a writer's connection reserves the ID that it shows
// or types under, for as long as it is open. The room is locked for all of this.

// reserve makes a client ID c's, unless it is another connection's or c has its share.
func (c *conn) reserve(client uint64) {
	if c.level == session.Write && c.room.reserved[client] == nil && len(c.reserved) < maxPresences {
		c.room.reserved[client] = c
		c.reserved = append(c.reserved, client)
	}
}

func (c *conn) unreserve() {
	for _, client := range c.reserved {
		delete(c.room.reserved, client)
	}
}

// checkReserved fails if someone else has reserved a client ID.
func (c *conn) checkReserved(client uint64) error {
	switch other := c.room.reserved[client]; {
	case other == nil || other == c || other.level < session.Write:
		return nil
	case other.key != c.key:
		return errcode.ForeignClient.Errorf("client ID %d is in use on a connection of key %v", client, other.key)
	case c.key == session.Anyone: // it may be the same client, whose old connection has yet to time out
		return errcode.Unavailable.Errorf("client ID %d is in use on another connection", client)
	}
	return nil
}

// writeAs reserves the ID of a live edit. A sync step 2 reserves none: it may repeat others' edits.
func (c *conn) writeAs(client uint64) error {
	c.reserve(client)
	return c.checkReserved(client)
}
