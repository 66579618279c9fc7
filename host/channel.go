package host

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/hocuspocus"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// A provider is asked for a new token so long before its own runs out, or else halfway there.
// It may answer with the same one, and is asked again while it has the least time left.
const (
	renewalLead      = time.Minute
	leastRenewalLead = 2 * time.Second
)

// reopenWait is how long a socket outlives a document that cannot be opened at present.
// One that keeps failing would otherwise leave the others no time to sync.
const reopenWait = time.Second

// A channel drives the conn of one Hocuspocus provider. It has a goroutine of its own, so
// that its hooks, its load and its room's lock hold up no other document of the socket.
type channel struct {
	c       *conn
	board   *switchboard
	route   string
	write   func(body []byte) error
	inbox   *mailbox[inbound]
	end     context.CancelFunc
	entered chan struct{} // closed once it has access
	done    chan struct{} // closed once it has left its room

	left    bool // the socket's reader has seen its provider leave
	counted bool // among those that have joined, under the switchboard's lock

	// Used by its own goroutine alone.
	request *http.Request
	expires time.Time
	renewal *time.Timer
	parting *time.Timer
	synced  bool // its provider has answered a sync step 1

	receipts // guarded by the room's lock

	mu   sync.Mutex
	mute bool // its provider has had its last message
}

// An inbound is a provider's message, or why it cannot be read.
type inbound struct {
	hocuspocus.Message
	err  error
	size int
}

// weight is its share of the backlog. No frame takes all, or it would wait for every document.
func (in inbound) weight() int64 { return int64(min(in.size+4*frameOverhead, backlogBytes/2)) }

func newChannel(b *switchboard, route string) *channel {
	ch := &channel{
		board: b, route: route,
		inbox:   newMailbox[inbound](math.MaxInt, func() {}), // the backlog bounds it
		entered: make(chan struct{}), done: make(chan struct{}),
	}
	prefix := hocuspocus.Prefix(route)
	ch.write = func(body []byte) error { return b.writeFrame(prefix, body) }
	life, end := context.WithCancel(b.channelLife)
	ch.c, ch.end = b.newConn(life, ch, hocuspocus.Name(route)), end
	ch.c.keepsCount = true
	return ch
}

// run serves the provider until it leaves, or is closed.
func (ch *channel) run(token string) {
	c := ch.c
	ch.request = ch.board.request.Clone(c.life) // a hook may change it, as by ParseForm
	var batch []inbound
	var closed bool
	next := func(handle func(inbound) error) (err error) {
		batch, closed, _ = ch.inbox.take(batch)
		for _, in := range batch {
			if err == nil && c.life.Err() == nil {
				err = handle(in)
			}
			ch.board.backlog.Release(in.weight())
		}
		return err
	}
	err := c.serve(func() error {
		err := c.enter(ch.request, cmp.Or(token, tokenOf(ch.request)))
		if err != nil {
			return err
		}
		close(ch.entered)
		ch.planRenewal()
		for err == nil && !closed {
			err = next(ch.handle)
		}
		return err
	})
	if c.life.Err() != nil {
		err = nil // whatever has ended it has the cause
	}
	ch.close(err)
	for !closed {
		_ = next(nil) // only gives the backlog back
	}
	stop(ch.renewal)
	stop(ch.parting)
}

func stop(t *time.Timer) {
	if t != nil {
		t.Stop()
	}
}

func (ch *channel) handle(in inbound) error {
	if limit := ch.c.readLimit.Load(); in.err == nil && int64(in.size) > limit {
		return tooLarge(limit)
	}
	switch in.Kind {
	case hocuspocus.Yjs:
		return ch.sync(in.Yjs)
	case hocuspocus.Token:
		return ch.renew(in.Text)
	case hocuspocus.Stateless:
		return ch.hearStateless(in.Text)
	case hocuspocus.Close:
		ch.leave()
	}
	return in.err
}

func (ch *channel) sync(m wire.Message) error {
	switch m.Type {
	case wire.Step1:
		return ch.restart(m)
	case wire.Update:
		worth := ch.worthOf(m.Data)
		return ch.c.edit(m, func(bool) { ch.owe(worth) })
	case wire.Step2:
		if !ch.counting { // after sendToken alone: it lacks the document, and its count is unknown
			return errcode.Unavailable.Errorf("the provider has sent a token and no sync step 1")
		}
		ch.synced = true
		stop(ch.parting)
		return ch.c.edit(m, func(bool) { ch.oweForSync() })
	}
	return ch.c.handleStock(m)
}

// leave ends the channel at its provider's wish. But a provider that is destroyed while offline leaves its
// message in the socket's queue, from where it follows the token of the next. That one goes on to sync.
func (ch *channel) leave() {
	if ch.synced {
		ch.close(nil)
		return
	}
	stop(ch.parting)
	ch.parting = time.AfterFunc(ch.c.h.limits.AuthTimeout, func() { ch.close(nil) })
}

// replace lets the channel finish what it has been sent, unheard by the provider that now has its route.
func (ch *channel) replace() {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	ch.mute = true
	ch.inbox.close(nil)
}

func (ch *channel) renew(token string) error {
	if err := ch.c.renew(ch.request, cmp.Or(token, tokenOf(ch.request))); err != nil {
		return err
	}
	ch.planRenewal()
	return nil
}

func (ch *channel) planRenewal() {
	ch.c.room.mu.Lock()
	expires := ch.c.access.Expires
	ch.c.room.mu.Unlock()
	left, same := time.Until(expires), expires.Equal(ch.expires)
	ch.expires = expires
	stop(ch.renewal)
	if expires.IsZero() || same && left < leastRenewalLead {
		return
	}
	ch.renewal = time.AfterFunc(max(left/2, left-renewalLead), func() { ch.post(hocuspocus.AskToken) })
}

// post queues a message for the provider, and reports whether it may still get one.
func (ch *channel) post(body []byte) bool {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	return !ch.mute && ch.board.out.put(letter{body, ch.write}, len(ch.route)+len(body))
}

func (ch *channel) opened() error {
	if err := ch.board.admit(ch); err != nil {
		return err
	}
	ch.post(hocuspocus.Granted(ch.c.level == session.Write))
	return ch.c.openStock()
}

func (ch *channel) levelChanged() error {
	ch.post(hocuspocus.Granted(ch.c.level == session.Write))
	return ch.c.askWriter()
}

func (ch *channel) send(m encoded) { ch.post(m.frame) }

// answer has nothing to do, since a provider makes no requests.
func (ch *channel) answer(uint64, session.Outcome, []byte) {}

// deny sends no denial, which a provider would take for the end of its access.
func (ch *channel) deny(error) { ch.post(hocuspocus.NotSaved) }

// close ends the document alone if the cause is final. After any other the whole socket
// closes, since nothing else makes a provider sync again.
func (ch *channel) close(cause error) {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	heard := !ch.mute
	ch.mute = true
	ch.end()
	ch.inbox.close(nil)
	switch {
	case cause == nil || !heard:
	case wire.Final(cause):
		ch.board.post(hocuspocus.Denied(cause.Error()), ch.write)
		if ch.hasEntered() {
			ch.board.post(hocuspocus.Closed(string(errcode.Of(cause))), ch.write)
		}
		ch.c.logEnd(cause)
	case ch.hasEntered():
		ch.board.close(cause)
	default:
		time.AfterFunc(reopenWait, func() { ch.board.close(cause) })
	}
}

func (ch *channel) hasEntered() bool {
	select {
	case <-ch.entered:
		return true
	default:
		return false
	}
}
