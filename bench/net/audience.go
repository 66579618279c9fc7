//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/net/wire"
)

const (
	joinTimeout = time.Minute
	dialers     = 100 // at once, which every host's queue of new connections holds

	// tick is how long the loop sleeps between turns, and so the most that it adds to a delay at each end.
	// It never waits on a socket, since the host would pay for waking it.
	tick = time.Millisecond
)

// An audience is a connection for each writer of a workload. Each waits for the edits of the others in its document.
type audience struct {
	*workload
	clients []*client // by writer, and then by document: edit n is by clients[n%len(clients)]
	held    *doc.Doc  // what each client had when it joined
	sent    int       // edits
	synced  int       // clients
	phase   *phase

	poller    int
	events    []unix.EpollEvent
	scratch   []byte
	unflushed []*client
	decoder
}

// join connects clients that each have so many of their document's updates, and returns once all are in sync.
func join(ctx context.Context, w *workload, doorOf func(document, writer int) door, updates int) (_ *audience, err error) {
	a := &audience{
		workload: w, clients: make([]*client, w.clients()), sent: updates * w.documents,
		events: make([]unix.EpollEvent, w.clients()), scratch: make([]byte, 256<<10),
	}
	a.held, err = w.replica(updates)
	if err != nil {
		return nil, err
	}
	a.poller, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	// y-sweet makes two documents of one name if their first clients come at once.
	err = a.connect(ctx, doorOf, 0, w.documents)
	if err == nil {
		err = a.connect(ctx, doorOf, w.documents, len(a.clients))
	}
	for err == nil && a.synced < len(a.clients) {
		err = a.turn(ctx)
	}
	if err != nil {
		a.close()
		return nil, fmt.Errorf("%d of %d clients have joined: %w", a.synced, len(a.clients), err)
	}
	return a, nil
}

// connect opens the connections of the clients [from, to).
func (a *audience) connect(ctx context.Context, doorOf func(document, writer int) door, from, to int) error {
	have := a.held.StateVector()
	stateVector := have.Bytes()
	dials, ctx := errgroup.WithContext(ctx)
	dials.SetLimit(dialers)
	for i := from; i < to; i++ {
		dials.Go(func() error {
			c := &client{document: i % a.documents, writer: i / a.documents, next: make([]int, a.writers)}
			for writer := range c.next {
				c.next[writer] = int(have[firstClient+uint64(writer)])
			}
			d := doorOf(c.document, c.writer)
			s, err := dial(ctx, d.url)
			if err != nil {
				return err
			}
			c.socket, a.clients[i] = s, c
			return errors.Join(c.greet(d, stateVector), unix.EpollCtl(a.poller, unix.EPOLL_CTL_ADD, s.fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(i)}))
		})
	}
	return dials.Wait()
}

func (a *audience) close() {
	for _, c := range a.clients {
		if c != nil {
			c.close()
		}
	}
	_ = unix.Close(a.poller)
}

// turn sends what is queued, sleeps, and handles what has arrived.
func (a *audience) turn(ctx context.Context) error {
	waiting := a.unflushed[:0]
	for _, c := range a.unflushed {
		if err := c.flush(); err != nil {
			return err
		}
		c.unflushed = c.out.Len() > 0
		if c.unflushed {
			waiting = append(waiting, c)
		}
	}
	a.unflushed = waiting
	time.Sleep(tick)
	n, err := unix.EpollWait(a.poller, a.events, 0)
	if err != nil && !errors.Is(err, unix.EINTR) {
		return err
	}
	for _, event := range a.events[:max(n, 0)] {
		c := a.clients[event.Fd]
		if err := c.read(a.scratch, func(frame []byte) error { return a.handle(c, frame) }); err != nil {
			return err
		}
		a.flushSoon(c)
	}
	return ctx.Err()
}

func (a *audience) flushSoon(c *client) {
	if !c.unflushed && c.out.Len() > 0 {
		c.unflushed = true
		a.unflushed = append(a.unflushed, c)
	}
}

// sendNext queues the next edit.
func (a *audience) sendNext() {
	c := a.clients[a.sent%len(a.clients)]
	c.send(wire.Message{Type: wire.Update, Data: a.update(a.sent / a.documents)})
	a.flushSoon(c)
	a.sent++
}

func (a *audience) handle(c *client, frame []byte) error {
	m, err := c.parse(frame)
	if err != nil {
		return err
	}
	switch m.Type {
	case wire.Step1:
		theirs, err := doc.ParseStateVector(m.Data)
		if err != nil {
			return err
		}
		c.send(wire.Message{Type: wire.Step2, Data: a.held.Diff(theirs)})
	case wire.Step2:
		if !c.synced {
			a.synced++
		}
		c.synced = true
		return a.receive(c, m.Data)
	case wire.Update:
		return a.receive(c, m.Data)
	}
	return nil
}

// receive counts each edit of another writer once, and only after those before it.
func (a *audience) receive(c *client, update []byte) error {
	spans, err := a.decode(update, a.writers)
	if err != nil {
		return err
	}
	if c.writer == 0 {
		c.kept = append(c.kept, bytes.Clone(update))
	}
	for _, s := range spans {
		if s.writer == c.writer || s.to <= c.next[s.writer] {
			continue
		}
		if s.from > c.next[s.writer] {
			return errors.New("the host skipped an update")
		}
		if a.edit(c.document, s.writer, s.to-1) >= a.sent {
			return errors.New("the host delivered an edit that was not sent")
		}
		a.phase.deliver(a.edit(c.document, s.writer, c.next[s.writer]), a.edit(c.document, s.writer, s.to), len(a.clients))
		c.next[s.writer] = s.to
	}
	return nil
}

// verify checks that one receiver of each document ends with the right drawing.
func (a *audience) verify() error {
	state := a.held.State()
	for _, c := range a.clients[:a.documents] {
		d, err := doc.Load(state)
		for i := 0; i < len(c.kept) && err == nil; i++ {
			err = d.Apply(c.kept[i])
		}
		if err == nil {
			err = a.workload.verify(d, a.updatesOf(c.document, a.sent))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
