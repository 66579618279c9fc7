package peer

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/net/hostconn"
	"github.com/xtxp/xtxp/internal/net/wire"
)

// A connection is one of a peer's connections to its host. The peer's lock guards its fields.
type connection struct {
	*hostconn.Conn
	p      *Peer
	hangUp context.CancelFunc
	early  [][]byte // updates that overtook the first sync of a new replica

	asked, heard uint64 // how many sync steps 1 have gone, and steps 2 have come
	step2        []byte // the latest, unless it was the first sync
	welcomes     uint64
	ahead        bool  // the replica has edits that the host has lost, and may not send them
	lost         error // why the host has not taken them back

	sent, answered uint64            // edit numbers
	requests       map[uint64]uint64 // the last edit in each Edit that is not admitted
	stuck          bool              // an Edit was rejected, so later ones are useless
	retryAfter     time.Duration     // the last wait after foreign_client
	bound          map[uint64]bool   // client IDs; the sender alone uses it
}

// run connects again and again, until the peer is closed.
func (p *Peer) run() {
	wait := hostconn.NewBackOff()
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.await(p.life, func() bool { return !p.offline && !p.stopped }) == nil {
		ctx, hangUp := context.WithCancel(p.life)
		p.hangUp = hangUp
		config, admitted := p.config, p.admitted
		config.Genesis = p.origin.Genesis
		p.mu.Unlock()
		err := p.connect(ctx, config)
		p.mu.Lock()
		// A host that syncs but fails every write is given time, too.
		worked := p.conn != nil && (len(p.edits) == 0 || p.admitted > admitted)
		p.conn = nil
		p.forgetOthers()
		if ctx.Err() == nil {
			p.lastErr, p.stopped = err, wire.Final(err)
		}
		p.changed.Broadcast()
		if ctx.Err() != nil || p.stopped || p.takeHeadway() || worked {
			wait.Reset()
		}
		if !p.stopped {
			pause, cancel := context.WithTimeout(ctx, wait.NextBackOff())
			_ = p.await(pause, func() bool { return false }) // ends with the pause
			cancel()
		}
		hangUp()
	}
}

// connect runs one connection, and returns why it ended.
func (p *Peer) connect(ctx context.Context, config hostconn.Config) error {
	items, deletes, err := p.settled()
	if err != nil {
		return err
	}
	conn, err := hostconn.Dial(ctx, config)
	if err != nil {
		return err
	}
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer conn.Close()
	live, hangUp := context.WithCancel(ctx)
	defer hangUp()
	c := &connection{Conn: conn, p: p, hangUp: hangUp, requests: map[uint64]uint64{}, bound: map[uint64]bool{}}
	conn.Start(c.handle)
	failed := make(chan error, 1)
	tasks.Go(func() {
		err := c.exchange(live)
		if err == nil {
			err = c.recover(live, items, deletes)
		}
		if err == nil {
			err = c.begin(ctx)
		}
		if err == nil {
			tasks.Go(func() { c.announce(live) })
			err = c.sendEdits(live)
		}
		failed <- err
	})
	select {
	case <-conn.Done():
		return conn.Err()
	case err := <-failed:
		return err
	case <-live.Done():
		return errcode.Unavailable.Errorf("the host could not answer")
	}
}

// begin makes c the peer's connection, under a fresh client ID.
func (c *connection) begin(ctx context.Context) error {
	p := c.p
	client := p.options.Client
	for used := p.doc.StateVector(); client == 0; {
		if drawn := uint64(rand.Uint32()); used[drawn] == 0 {
			client = drawn
		}
	}
	if err := p.doc.SetClient(client); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := errors.Join(ctx.Err(), c.Err()); err != nil {
		return err
	}
	if c.welcomes > 0 && (c.ahead || c.lost != nil) {
		return errcode.Unavailable.Errorf("the key's level changed while the peer looked for lost edits")
	}
	p.conn, p.lastErr = c, nil
	p.self.Client = client
	c.rewind()
	if c.lost != nil {
		c.reject(c.lost)
	}
	p.changed.Broadcast()
	return nil
}

// replica returns the document, or nil before the first sync.
func (p *Peer) replica() *doc.Doc {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.doc
}

// exchange sends a sync step 1, and waits for a step 2.
func (c *connection) exchange(ctx context.Context) error {
	p := c.p
	var sv doc.StateVector
	if d := p.replica(); d != nil {
		sv = d.StateVector()
	}
	p.mu.Lock()
	c.asked = max(c.asked, c.heard) + 1
	turn := c.asked
	p.mu.Unlock()
	c.Send(wire.Message{Type: wire.Step1, Data: sv.Bytes()})
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.await(ctx, func() bool { return c.heard >= turn || c.Err() != nil }); err != nil {
		return err
	}
	return c.Err()
}

// catchUp returns once the replica has what the session had at the call. A step
// 2 does not say which step 1 it answers, so it serves only with a stock host.
func (c *connection) catchUp(ctx context.Context) error {
	p := c.p
	if p.options.Stock {
		return c.exchange(ctx)
	}
	reply, err := c.Call(ctx, wire.Message{Type: wire.CatchUp, Data: p.doc.StateVector().Bytes()})
	if err != nil {
		return err
	}
	update, err := updateIn(reply)
	if err != nil {
		return err
	}
	return p.doc.ApplyFrom(p, update)
}

func (c *connection) handle(m wire.Message) error {
	switch m.Type {
	case wire.Update, wire.Step2:
		return c.receive(m)
	case wire.Step1:
		return c.answerStep1(m)
	case wire.Awareness:
		return c.p.hear(m)
	case wire.Ack, wire.Refusal, wire.Denial, wire.Welcome:
		return c.judged(m)
	}
	return nil
}

// updateIn returns a message's update. A replica would read a saved form too, which can stand
// for a thousand times its size, and which Yjs cannot read. So that never travels.
func updateIn(m wire.Message) ([]byte, error) {
	if yrs.IsSaved(m.Data) {
		return nil, errcode.MalformedUpdate.Errorf("the host has sent a saved form, where only an update may travel")
	}
	return m.Data, nil
}

func (c *connection) receive(m wire.Message) error {
	p := c.p
	d := p.replica()
	update, err := updateIn(m)
	switch {
	case err != nil:
	case d != nil:
		err = d.ApplyFrom(p, update)
	case m.Type == wire.Update:
		c.early = append(c.early, update)
	default:
		err = c.firstSync(append([][]byte{update}, c.early...))
	}
	if err == nil && m.Type == wire.Step2 {
		p.mu.Lock()
		defer p.mu.Unlock()
		c.heard++
		if p.options.Stock || d != nil {
			c.step2 = update
		}
		p.changed.Broadcast()
	}
	return err
}

func (c *connection) firstSync(updates [][]byte) error {
	p := c.p
	p.mu.Lock()
	defer p.mu.Unlock()
	c.early = nil
	p.origin.Root, p.origin.Genesis = c.Welcome.Root, c.Welcome.Genesis
	if p.options.Stock {
		p.origin.Root = p.options.Root
	}
	if err := p.load(updates...); err != nil {
		return err
	}
	p.journal.add(recordOrigin, 0, p.origin.bytes())
	for _, update := range updates {
		p.journal.add(recordReceived, 0, update)
	}
	return nil
}

// answerStep1 gives a stock host whatever it lacks, since it may have lost
// edits that it once had.
func (c *connection) answerStep1(m wire.Message) error {
	d := c.p.replica()
	if d == nil || !c.p.options.Stock {
		return nil
	}
	sv, err := doc.ParseStateVector(m.Data)
	if err == nil {
		c.Send(wire.Message{Type: wire.Step2, Data: d.Diff(sv)})
	}
	return err
}
