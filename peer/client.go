package peer

import (
	"context"
	"crypto/ed25519"
	"errors"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/hostconn"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// A Client manages one session on a host, as the key that it proved. A method
// that changes something returns once that is durable. A Client is safe for
// concurrent use, and does not reconnect.
type Client struct {
	conn *hostconn.Conn
	key  ed25519.PrivateKey
}

// Dial connects to the session at url, which [Options.Key] must be able to read.
func Dial(ctx context.Context, url string, o Options) (*Client, error) {
	if o.Key == nil {
		return nil, errcode.Anonymous.Errorf("managing sessions needs a key")
	}
	config := o.connConfig(url)
	config.Stock = false
	conn, err := hostconn.Dial(ctx, config)
	if err != nil {
		return nil, err
	}
	conn.Start(func(wire.Message) error { return nil })
	return &Client{conn: conn, key: o.Key}, nil
}

// Close ends the connection.
func (c *Client) Close() { c.conn.Close() }

// Address returns the session's address.
func (c *Client) Address() session.Address { return c.conn.Session }

// call sends a request, and decodes the answer into result unless that is nil.
func (c *Client) call(ctx context.Context, t wire.Type, body, result any) error {
	reply, err := c.conn.Call(ctx, wire.JSON(t, 0, body))
	if err != nil || result == nil {
		return err
	}
	return reply.Decode(result)
}

// Sessions lists the document's sessions that the key may read, oldest first.
func (c *Client) Sessions(ctx context.Context) (list []session.Info, err error) {
	err = c.call(ctx, wire.List, struct{}{}, &list)
	return list, err
}

// sign sends a statement under the session's next serial number, and again if
// another statement took that number first.
func (c *Client) sign(ctx context.Context, t wire.Type, statement func(serial uint64) any) error {
	for tried := uint64(0); ; {
		list, err := c.Sessions(ctx)
		if err != nil {
			return err
		}
		serial := uint64(1)
		for _, info := range list {
			if info.Name == c.conn.Session.Name {
				serial = info.Serial + 1
			}
		}
		if err := c.call(ctx, t, statement(serial), nil); !errors.Is(err, errcode.StaleSerial) || serial == tried {
			return err
		}
		tried = serial
	}
}

// Grant sets the level of a key, or of [session.Anyone], on the session, which
// the client must own. [session.None] revokes, also on open connections.
func (c *Client) Grant(ctx context.Context, to session.Key, level session.Level) error {
	return c.sign(ctx, wire.Grant, func(serial uint64) any {
		return session.Grant{To: to, Level: level, Session: c.conn.Session, Serial: serial}.Sign(c.key)
	})
}

// Trust starts, pauses or releases the trust by which the session, which the
// client must own, merges source as that changes.
func (c *Client) Trust(ctx context.Context, source session.Address, state session.TrustState) error {
	return c.sign(ctx, wire.Trust, func(serial uint64) any {
		return session.Trust{Session: c.conn.Session, Source: source, State: state, Serial: serial}.Sign(c.key)
	})
}

// Fork creates a session that the client owns, from this one as it is now or,
// if at is not nil, as it was then.
func (c *Client) Fork(ctx context.Context, name string, at *doc.Snapshot) error {
	body := wire.ForkBody{Name: name}
	if at != nil {
		body.At = at.Bytes()
	}
	return c.call(ctx, wire.Fork, body, nil)
}

// Preview returns a new replica of the session as it would be with source merged.
func (c *Client) Preview(ctx context.Context, source string) (*doc.Doc, error) {
	return c.fetch(ctx, wire.Preview, wire.SourceBody{Source: source})
}

// fetch sends a request whose answer is a whole document.
func (c *Client) fetch(ctx context.Context, t wire.Type, body any) (*doc.Doc, error) {
	reply, err := c.conn.Call(ctx, wire.JSON(t, 0, body))
	if err != nil {
		return nil, err
	}
	state, err := updateIn(reply)
	if err != nil {
		return nil, err
	}
	d := doc.New(doc.WithRoot(c.conn.Welcome.Root))
	if err := d.Apply(state); err != nil {
		return nil, err
	}
	return d, nil
}

// Redline lists what merging source into the session would change, by author.
func (c *Client) Redline(ctx context.Context, source string) (revisions []session.Revision, err error) {
	err = c.call(ctx, wire.Redline, wire.SourceBody{Source: source}, &revisions)
	return revisions, err
}

// Merge admits source to the session, and returns the ids that several elements
// then carry. version is the [session.Info.Version] that was reviewed, so that
// nothing later slips in, or 0 for all there is.
func (c *Client) Merge(ctx context.Context, source string, version uint64) (duplicates []session.Duplicate, err error) {
	err = c.call(ctx, wire.Merge, wire.SourceBody{Source: source, Version: version}, &duplicates)
	return duplicates, err
}

// Discard drops the edits that wait in a connection's session, which frees
// their share of the cap on refused edits. If name is a fork, it ends that for good,
// with its versions and connections. The client must then own the fork, or a session
// that it descends from.
func (c *Client) Discard(ctx context.Context, name string) error {
	return c.call(ctx, wire.Discard, wire.SourceBody{Source: name}, nil)
}
