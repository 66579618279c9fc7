// Package peer keeps a replica in step with a session on a host.
//
// [Open] returns a [Peer], whose [Peer.Doc] is edited like any other document,
// connected or not. The peer sends those edits, applies everyone else's, and
// reconnects by itself. [Peer.Sync] waits for the host's verdict on the edits.
//
// [Dial] returns a [Client], which holds no replica: it grants access,
// forks, reviews and merges sessions, names versions, and has a document collected.
package peer

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/hostconn"
	"github.com/xtxp/xtxp/internal/net/wire"
)

// Options configure a [Peer]. A [Client] uses only the first four.
type Options struct {
	// Key is who the peer is. It may be nil if the URL has a token, which is
	// then what counts, or if the session is open to anyone.
	Key ed25519.PrivateKey

	// HostName is the host's own name, where the URL reaches it by another, as
	// through a tunnel. The peer signs for that name alone.
	HostName string

	// HTTPClient, if set, dials the host.
	HTTPClient *http.Client

	// OnProgress is told how large messages stand, also while [Open] waits for the
	// document. Calls come one at a time, a few a second, and hold up the connection.
	OnProgress func(Progress)

	// Dir is a folder that keeps the replica and its unadmitted edits across
	// restarts. It serves one session, and one peer at a time. Without it they
	// live in memory.
	Dir string

	// Offline starts the peer as [Peer.SetOffline] does. Dir must hold a replica.
	Offline bool

	// Client fixes the client ID. By default each connection has a fresh one.
	// No other replica may ever use it.
	Client uint64

	// Stock says that the host speaks only Yjs's protocol, as y-sweet does.
	// Root is then the root fragment, if it is not "xmesh".
	Stock bool
	Root  string

	// OnStatus and OnPresence are called after changes, one call at a time and
	// with the latest value. They may call any method of the peer but Close.
	OnStatus   func(Status)
	OnPresence func(map[uint64]json.RawMessage)
}

func (o Options) connConfig(url string) hostconn.Config {
	if o.Stock {
		url = showingLinked(url)
	}
	return hostconn.Config{URL: url, HostName: o.HostName, Key: o.Key, Stock: o.Stock, HTTP: o.HTTPClient, OnProgress: o.tellProgress}
}

// showingLinked adds to a URL what an xtxp host wants to hear from a Yjs client.
func showingLinked(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return raw // it is reported as an address
	}
	query := u.Query()
	query.Set(wire.TreeParameter, wire.LinkedTree)
	u.RawQuery = query.Encode()
	return u.String()
}

// A Peer is a replica and its connection. It is safe for concurrent use.
//
// Subscribers of its document are called from the goroutine that reads the
// connection, so they must not wait for [Peer.Sync], [Peer.Save] or [Peer.Close].
type Peer struct {
	options Options
	config  hostconn.Config
	journal *journal
	life    context.Context
	end     context.CancelFunc
	tasks   sync.WaitGroup
	close   func() error

	mu      sync.Mutex
	changed sync.Cond // what follows has changed, or a context has ended
	origin  origin
	doc     *doc.Doc // nil until the first sync, and then constant
	unwatch func()

	offline bool
	stopped bool               // by an error that trying again will not mend
	hangUp  context.CancelFunc // ends the present attempt to connect
	conn    *connection        // nil unless synced
	lastErr error              // why the last attempt ended

	edits    []edit // not admitted yet
	admitted uint64 // the number of the edit before those
	verdict  Work   // on edits, if the host has given one
	cause    error
	kept     string // the session on the host in which they last waited

	presence
	transfers
}

var errClosed = errcode.PeerClosed.Errorf("the peer is closed")

// Open returns a peer of the session at url, such as
// "wss://example.com/drawing.svg@main".
//
// If [Options.Dir] holds a replica, Open returns at once and connects in the
// background. Otherwise it waits for the document, and tries again until ctx
// ends or the host turns it away. ctx bounds only the call.
func Open(ctx context.Context, url string, o Options) (*Peer, error) {
	p := &Peer{options: o, config: o.connConfig(url), offline: o.Offline, presence: presence{others: map[uint64]sighting{}}}
	address, err := p.config.Address()
	if err != nil {
		return nil, err
	}
	if o.Client != 0 {
		if err := doc.New().SetClient(o.Client); err != nil {
			return nil, err
		}
	}
	p.origin.Session = strings.TrimPrefix(address.String(), address.Host+"/")
	if err := p.restore(ctx); err != nil {
		return nil, errors.Join(err, p.journal.close())
	}
	p.life, p.end = context.WithCancel(context.Background())
	p.config.Kept, p.config.OnProgress = hostconn.NewPile(p.life), p.progressed
	p.changed.L = &p.mu
	context.AfterFunc(p.life, p.wake)
	p.close = sync.OnceValue(p.shutDown)
	restored := p.doc != nil
	if p.journal != nil {
		p.tasks.Go(func() { p.journal.run(p.life) })
	}
	p.tasks.Go(p.run)
	p.mu.Lock()
	// A new replica arrives just before its connection begins, or fails.
	err = p.await(ctx, func() bool {
		return restored || p.stopped || p.doc != nil && (p.conn != nil || p.lastErr != nil)
	})
	if p.doc == nil && err == nil {
		err = p.lastErr
	} else if err != nil && p.lastErr == nil && !o.Stock {
		err = errcode.Unavailable.Errorf("no document came from %s (a plain Yjs server needs the stock option): %w", address, err)
	}
	p.mu.Unlock()
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	if o.OnStatus != nil || o.OnPresence != nil {
		p.tasks.Go(p.report)
	}
	return p, nil
}

// restore reads the peer's folder, if it has one.
func (p *Peer) restore(ctx context.Context) (err error) {
	var s saved
	if p.options.Dir != "" {
		p.journal, s, err = openJournal(ctx, p.options.Dir)
		if err != nil {
			return err
		}
	}
	switch {
	case len(s.updates) == 0 && p.offline:
		return errcode.NoDocument.Errorf("there is no replica to edit offline: connect once, with a folder to keep it in")
	case len(s.updates) == 0:
		return nil
	case s.origin.Session != p.origin.Session:
		return errcode.InvalidAddress.Errorf("%s holds a replica of %s, not of %s", p.options.Dir, s.origin.Session, p.origin.Session)
	}
	p.origin, p.edits, p.admitted, p.kept = s.origin, s.edits, s.admitted, s.kept
	for _, e := range s.edits {
		s.updates = append(s.updates, e.update)
	}
	return p.load(s.updates...)
}

// load builds the replica. The peer is locked, or not yet shared.
func (p *Peer) load(updates ...[]byte) error {
	var options []doc.Option
	if p.origin.Root != "" {
		options = append(options, doc.WithRoot(p.origin.Root))
	}
	if p.options.Client != 0 {
		options = append(options, doc.WithClient(p.options.Client))
	}
	d := doc.New(options...)
	for _, update := range updates {
		if err := d.Apply(update); err != nil {
			return err
		}
	}
	p.doc = d
	p.unwatch = d.OnUpdate(p.updated)
	return nil
}

// updated records a change of the replica. Whatever did not come from the host
// is this peer's work, an update given to [doc.Doc.Apply] included.
func (p *Peer) updated(update []byte, origin any) {
	if origin == p {
		p.journal.add(recordReceived, 0, update)
	}
	if origin == p || origin == (recorded{}) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	e := edit{n: p.lastEdit() + 1, update: update}
	p.edits = append(p.edits, e)
	p.journal.add(recordEdit, e.n, update)
	p.changed.Broadcast()
}

func (p *Peer) lastEdit() uint64 { return p.admitted + uint64(len(p.edits)) }

// Doc returns the replica. It holds what the session has admitted, and this
// peer's own edits. Changes from the host have the Peer as their origin.
func (p *Peer) Doc() *doc.Doc { return p.doc }

// Apply applies an update, or a saved form, that was made elsewhere, as this peer's own work. So does
// [doc.Doc.Apply], but that sends only what takes effect at once. Apply also sends what
// waits for updates that the replica lacks, and the host holds it until it has them.
func (p *Peer) Apply(update []byte) error {
	had := p.doc.StateVector()
	whole := doc.New()
	if err := whole.Apply(update); err != nil {
		return err
	}
	if err := p.doc.ApplyFrom(recorded{}, update); err != nil {
		return err
	}
	p.updated(whole.Diff(had), nil)
	return nil
}

// recorded is the origin of a change that [Peer.Apply] records by itself.
type recorded struct{}

// SetOffline closes the connection and stops connecting, or starts again, also
// after an error that had stopped the peer. Editing goes on either way.
func (p *Peer) SetOffline(offline bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.offline, p.stopped = offline, false
	p.changed.Broadcast()
	if offline && p.hangUp != nil {
		p.hangUp()
		p.conn = nil
	}
}

// Save returns once every edit made before the call is on disk in [Options.Dir].
// They get there by themselves within moments.
func (p *Peer) Save() error {
	<-p.doc.Delivered()
	return p.journal.flush()
}

// Close saves and disconnects. It does not wait for the host: call [Peer.Sync]
// first, or keep the edits for next time with [Options.Dir].
func (p *Peer) Close() error { return p.close() }

func (p *Peer) shutDown() error {
	p.end()
	p.tasks.Wait()
	if p.doc != nil {
		<-p.doc.Delivered()
		p.unwatch()
	}
	return p.journal.close()
}

func (p *Peer) wake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changed.Broadcast()
}

// await returns once done is true. The peer is locked, except while it waits.
func (p *Peer) await(ctx context.Context, done func() bool) error {
	for p.life.Err() == nil {
		if done() {
			return nil
		}
		if err := ctx.Err(); err != nil && p.lastErr != nil {
			return fmt.Errorf("%w (%w)", p.lastErr, err)
		} else if err != nil {
			return err
		}
		stop := context.AfterFunc(ctx, p.wake)
		p.changed.Wait()
		stop()
	}
	return errClosed
}
