package peer

import (
	"context"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// MakeVersion gives a name to the session as it is now. The client must be able to write
// to it. No collection drops what the version shows, until [Client.DropVersion].
func (c *Client) MakeVersion(ctx context.Context, name string) error {
	return c.call(ctx, wire.MakeVersion, wire.VersionBody{Name: name}, nil)
}

// Versions lists the session's named versions, oldest first.
func (c *Client) Versions(ctx context.Context) (list []session.Version, err error) {
	err = c.call(ctx, wire.Versions, struct{}{}, &list)
	return list, err
}

// ReadVersion returns a new replica of the session as it was at a named version. If that
// shows something which has been deleted since, a key that may not write to main gets
// the code content_collected, unless it made the version.
func (c *Client) ReadVersion(ctx context.Context, name string) (*doc.Doc, error) {
	return c.fetch(ctx, wire.ReadVersion, wire.VersionBody{Name: name})
}

// RestoreVersion makes the session look as it did at a named version, by a new edit of the
// client's key. The history stays, and the edit merges with concurrent ones as any other.
func (c *Client) RestoreVersion(ctx context.Context, name string) error {
	return c.call(ctx, wire.RestoreVersion, wire.VersionBody{Name: name}, nil)
}

// DropVersion forgets a named version, so that the next collection may drop what only it shows.
// The client must own the session or main, or have made the version.
func (c *Client) DropVersion(ctx context.Context, name string) error {
	return c.call(ctx, wire.DropVersion, wire.VersionBody{Name: name}, nil)
}

// Collect makes the host drop, for good, what was deleted, overwritten or removed at least
// age ago, or with 0 all of that. What named versions and forks need stays. The client must
// own main, and have dialled that session.
//
// Collect returns once the host's store has removed the content, and may be called again,
// as after an error. It names all forks, also those that the client may not read, since they
// keep content until [Client.Discard]. Replicas keep what they have.
func (c *Client) Collect(ctx context.Context, age time.Duration) (forks []string, err error) {
	err = c.call(ctx, wire.Collect, wire.CollectBody{Age: age.Seconds()}, &forks)
	return forks, err
}
