package hostconn

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/transfer"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

const (
	dialTimeout = 30 * time.Second
	readLimit   = 1 << 30 // a host that sends no parts puts a whole document in one frame

	// maxMessage leaves room for the largest update in base64, as a feed has it.
	maxMessage = transfer.MaxUpdate / 2 * 3
)

// A Config says where to connect, and as whom.
type Config struct {
	URL      string
	HostName string             // the name to sign for, if not the URL's
	Key      ed25519.PrivateKey // nil for a token in the URL, or for nobody
	Genesis  string
	Stock    bool // skip the handshake
	HTTP     *http.Client

	// Kept lets a large message go on where an earlier connection broke. See [NewPile].
	Kept transfer.Pile

	// OnProgress, if set, is told how large messages stand, one call at a time and
	// at most four times a second for each. It holds up the connection.
	OnProgress func(Progress)
}

// NewPile returns a value for [Config.Kept], which lasts until ctx ends.
func NewPile(ctx context.Context) transfer.Pile { return transfer.NewShelf(ctx, maxMessage).Pile("") }

// Address returns the session that c's URL names. Like every error of this
// package, its error does not repeat the URL, which may hold a token.
func (c Config) Address() (session.Address, error) {
	u, err := url.Parse(c.URL)
	if err != nil || u.Host == "" || u.Scheme != "ws" && u.Scheme != "wss" && u.Scheme != "http" && u.Scheme != "https" {
		return session.Address{}, errcode.InvalidAddress.Errorf("the URL is not of the form ws://host/path@session or wss://host/path@session")
	}
	return session.ParseAddress(cmp.Or(c.HostName, u.Host) + u.Path)
}

// NewBackOff returns the waits between attempts to connect: from 100 ms,
// doubling up to 10 s, each changed at random by up to half.
func NewBackOff() backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 10 * time.Second}
}

// Dial connects and passes the handshake. ctx bounds only that.
func Dial(ctx context.Context, config Config) (*Conn, error) {
	address, err := config.Address()
	if err != nil {
		return nil, err
	}
	if config.Key != nil && len(config.Key) != ed25519.PrivateKeySize {
		return nil, errcode.InvalidRequest.Errorf("a private key has %d bytes, not %d", ed25519.PrivateKeySize, len(config.Key))
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	ws, response, err := websocket.Dial(ctx, config.URL, &websocket.DialOptions{HTTPClient: config.HTTP}) //nolint:bodyclose // Dial closes it
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		if response != nil && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden) {
			return nil, errcode.Denied.Errorf("%s answers %s", address, response.Status)
		}
		return nil, errcode.Unavailable.Errorf("%s: %w", address, err)
	}
	ws.SetReadLimit(readLimit)
	c := &Conn{Session: address, ws: ws, pulse: newPulse(), meter: meter{report: config.OnProgress}, calls: map[uint64]chan wire.Message{}}
	c.life, c.end = context.WithCancelCause(context.Background())
	if !config.Stock {
		accept := func(o wire.OfferBody) (transfer.Pile, bool, error) {
			if o.Size() > maxMessage {
				return config.Kept, false, errcode.LimitExceeded.Errorf("the host offers a message of %d bytes, more than %d", o.Size(), maxMessage)
			}
			return config.Kept, true, nil
		}
		c.link = transfer.NewLink(transfer.Config{Write: c.writeFrame, Accept: accept, Echoes: config.Kept, Sent: c.meter.sent, Received: c.meter.received})
		if err := c.handshake(ctx, config); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

// handshake drops what comes before the welcome: the sync after it covers that.
func (c *Conn) handshake(ctx context.Context, config Config) error {
	c.Send(wire.JSON(wire.Hello, 0, wire.HelloBody{Version: wire.Version, Genesis: config.Genesis, Parts: true}))
	for proved := false; ; {
		m, err := c.read(ctx)
		switch {
		case err != nil:
			return err
		case m.Type == wire.Denial: // of a token, which is checked before the hello
			return m.Err()
		case m.Type == wire.Welcome:
			if err := m.Decode(&c.Welcome); err != nil || config.Genesis == "" || config.Genesis == c.Welcome.Genesis {
				return err
			}
			return errcode.GenesisMismatch.Errorf("%s is another document than this replica", c.Session)
		case m.Type == wire.Challenge && !proved:
			if err := c.prove(m, config.Key); err != nil {
				return err
			}
			proved = true
		}
	}
}

// prove signs only for the address that was dialled. Otherwise a host could
// pass on another's challenge, and enter there with the answer.
func (c *Conn) prove(m wire.Message, key ed25519.PrivateKey) error {
	var asked wire.ChallengeBody
	if err := m.Decode(&asked); err != nil {
		return err
	}
	var proof wire.ProveBody
	if key != nil {
		if asked.Session != c.Session {
			return errcode.WrongHost.Errorf("the host calls this session %s, not %s: dial it by that name, or give the name as the host name", asked.Session, c.Session)
		}
		challenge := session.Challenge{Session: c.Session, Nonce: asked.Nonce}
		proof = wire.ProveBody{Key: session.KeyOf(key), Signature: challenge.Answer(key)}
		c.Proved = true
	}
	c.Send(wire.JSON(wire.Prove, 0, proof))
	return nil
}
