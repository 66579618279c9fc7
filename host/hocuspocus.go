package host

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/sync/semaphore"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/hocuspocus"
	"github.com/xtxp/xtxp/internal/net/wire"
)

const (
	backlogBytes = 1 << 20          // a socket is not read while so much of it waits for its documents
	keepAlive    = 10 * time.Second // a provider drops a socket that is silent for 30 s
)

// Hocuspocus serves @hocuspocus/provider at any path. A provider's name is an address, "path" or
// "path@name", and its token goes to [Options.Authenticate]. The host's own root serves it too.
func (h *Host) Hocuspocus() http.Handler { return h.limited(onlyGet(h.serveHocuspocus)) }

func (h *Host) serveHocuspocus(w http.ResponseWriter, r *http.Request) {
	h.serveSocket(w, r, "", speakHocuspocus)
}

// A switchboard hands the frames of a Hocuspocus socket to its channels, one for each open document.
type switchboard struct {
	*socket
	backlog *semaphore.Weighted
	share   share
	early   []earlyMessage // used by the reader alone
	running sync.WaitGroup

	// The channels outlive the socket for a moment, to submit the edits that came before its end.
	channelLife context.Context
	endChannels context.CancelFunc

	mu       sync.Mutex
	channels map[string]*channel // by route
	alive    int                 // with those that are replaced, and have yet to end
	joined   int                 // of those, with access
	idle     *time.Timer         // runs while none has
	overdue  bool                // it has run out
	pulse    *time.Timer
}

// An earlyMessage is a stateless message that has overtaken its provider's token.
type earlyMessage struct {
	route string
	inbound
}

func speakHocuspocus(s *socket, _ string) protocol {
	limits := s.h.limits
	b := &switchboard{
		socket:   s,
		backlog:  semaphore.NewWeighted(backlogBytes),
		share:    newShare(s.h, s.request),
		channels: map[string]*channel{},
	}
	b.channelLife, b.endChannels = context.WithCancel(s.h.life)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle = time.AfterFunc(limits.AuthTimeout, b.timeOut)
	b.pulse = time.AfterFunc(b.pulseGap(), b.beat)
	return b
}

func (b *switchboard) read() (err error) {
	widen := b.widenLimit
	for err == nil {
		err = b.readMessage(widen)
	}
	return err
}

func (b *switchboard) readMessage(widen func([]byte) (int64, error)) error {
	if err := b.pace(); err != nil {
		return err
	}
	kind, frame, err := b.readFrame(handshakeBytes, widen)
	in := inbound{size: len(frame)}
	if errors.Is(err, errcode.LimitExceeded) { // it ends only its own document
		in.err = err
		err = b.skipFrame()
	}
	if err != nil {
		return err
	}
	if kind != websocket.MessageBinary {
		return errTextFrame
	}
	route, body, err := hocuspocus.Split(frame)
	if err != nil || route == nil {
		return err
	}
	if in.err == nil {
		in.Message, in.err = hocuspocus.Parse(body)
	}
	return b.dispatch(route, in)
}

// widenLimit lets a large frame in if its document has access, and waits to learn that.
func (b *switchboard) widenLimit(start []byte) (int64, error) {
	route, _, err := hocuspocus.Split(start)
	ch := b.channel(route)
	if err != nil || ch == nil {
		return handshakeBytes, err
	}
	select {
	case <-ch.entered:
	case <-ch.c.life.Done():
	case <-b.life.Done():
	}
	return ch.c.readLimit.Load(), nil
}

// channel returns the open channel of a route, or nil.
func (b *switchboard) channel(route []byte) *channel {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ch := b.channels[string(route)]; ch != nil && ch.c.life.Err() == nil {
		return ch
	}
	return nil
}

func (b *switchboard) dispatch(route []byte, in inbound) error {
	if in.Kind == hocuspocus.Token && b.share.awaitToken(b.life) != nil {
		return errLost
	}
	ch := b.channel(route)
	switch {
	case in.Kind == hocuspocus.Token && (ch == nil || ch.left):
		return b.open(string(route), in.Text)
	case ch == nil:
		b.keepEarly(string(route), in)
		return nil
	case in.Kind == hocuspocus.Close:
		ch.left = true
	case in.Yjs.Type == wire.Step2:
		ch.left = false // see [channel.leave]
	}
	return b.forward(ch, in)
}

func (b *switchboard) forward(ch *channel, in inbound) error {
	if err := b.backlog.Acquire(b.life, in.weight()); err != nil {
		return errLost
	}
	queued := ch.inbox.put(in, 0)
	if !queued {
		b.backlog.Release(in.weight())
	}
	return nil
}

// keepEarly keeps the latest stateless messages for documents that are not open. Any other
// message can be dropped, since a provider follows its token with a sync and its awareness.
func (b *switchboard) keepEarly(route string, in inbound) {
	if in.Kind != hocuspocus.Stateless {
		return
	}
	b.early = append(b.early, earlyMessage{route, in})
	size := 0
	for i, m := range slices.Backward(b.early) {
		size += m.size + frameOverhead
		if size > handshakeBytes+frameOverhead {
			b.early = slices.Delete(b.early, 0, i+1)
			return
		}
	}
}

// open starts a channel, in place of the route's last one.
func (b *switchboard) open(route, token string) error {
	ch := newChannel(b, route)
	before, err := b.add(ch)
	if err != nil {
		ch.close(err)
		return nil
	}
	if before != nil {
		before.replace()
	}
	b.running.Go(func() {
		if before != nil {
			<-before.done // so that its edits and its presence come first
		}
		ch.run(token)
		b.remove(ch)
	})
	for _, m := range b.early {
		if m.route == route && err == nil {
			err = b.forward(ch, m.inbound)
		}
	}
	b.early = slices.DeleteFunc(b.early, func(m earlyMessage) bool { return m.route == route })
	return err
}

func (b *switchboard) add(ch *channel) (before *channel, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	open, limit := 0, b.h.limits.SocketDocuments
	for _, other := range b.channels {
		if !other.left && other.c.life.Err() == nil {
			open++
		}
	}
	switch {
	case b.overdue:
		return nil, b.errIdle()
	case open >= limit:
		return nil, errcode.LimitExceeded.Errorf("a socket may have %d open documents", limit)
	case b.alive >= 2*limit:
		return nil, errcode.Unavailable.Errorf("documents are opened and closed faster than the host can follow")
	}
	before = b.channels[ch.route]
	b.channels[ch.route] = ch
	b.alive++
	return before, nil
}

// admit counts a channel that has gained access. Only then does it take a place of the
// host's, so that strangers cannot; the first has that of the socket.
func (b *switchboard) admit(ch *channel) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.joined > 0 {
		if err := b.share.take(); err != nil {
			return err
		}
	}
	b.joined++
	ch.counted, b.overdue = true, false
	b.idle.Stop()
	return nil
}

func (b *switchboard) remove(ch *channel) {
	b.mu.Lock()
	defer b.mu.Unlock()
	close(ch.done)
	b.alive--
	if b.channels[ch.route] == ch {
		delete(b.channels, ch.route)
	}
	if !ch.counted {
		b.closeIfIdle()
		return
	}
	b.joined--
	if b.joined > 0 {
		b.share.giveBack()
	} else {
		b.idle.Reset(b.h.limits.AuthTimeout)
	}
}

func (b *switchboard) timeOut() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.overdue = b.joined == 0
	b.closeIfIdle()
}

// closeIfIdle spares a socket whose document is still loading, which is the host's time.
func (b *switchboard) closeIfIdle() {
	if b.overdue && b.alive == 0 {
		b.close(b.errIdle())
	}
}

func (b *switchboard) errIdle() error {
	return errcode.AuthTimeout.Errorf("the socket has had no open document for %v", b.h.limits.AuthTimeout)
}

func (b *switchboard) pulseGap() time.Duration { return min(keepAlive, b.h.limits.AuthTimeout) }

// beat keeps the socket of providers that have no awareness, and so hear nothing while nobody edits.
func (b *switchboard) beat() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.alive > 0 {
		b.post(hocuspocus.KeepAlive, func(frame []byte) error { return b.writeFrame(nil, frame) })
	}
	if b.life.Err() == nil {
		b.pulse.Reset(b.pulseGap())
	}
}

// farewell says nothing, since a provider connects again whatever it is told.
func (b *switchboard) farewell(cause error) {
	b.h.metrics.closes.WithLabelValues(string(errcode.Of(cause))).Inc()
	b.h.log.Info("connection closed", "remote", b.remote, "error", cause)
}

func (b *switchboard) release() {
	b.mu.Lock()
	for _, ch := range b.channels {
		ch.inbox.close(nil)
	}
	b.mu.Unlock()
	late := time.AfterFunc(closeTimeout, b.endChannels)
	b.running.Wait()
	late.Stop()
	b.endChannels()
	b.idle.Stop()
	b.pulse.Stop()
}
