package peer

import (
	"context"

	"github.com/xtxp/xtxp/internal/net/wire"
)

// Delete ends the whole document for good, and with it this connection. The client must
// own main, and have dialled that session. Delete returns once the host's store has
// removed the content. If it fails, and [Dial] then says that the document was deleted,
// the host finishes that work by itself.
//
// Peers of the document stop with the code document_deleted, and keep their replicas.
func (c *Client) Delete(ctx context.Context) error {
	return c.call(ctx, wire.Delete, struct{}{}, nil)
}
