package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/net/wire"
)

const joinTimeout = 30 * time.Second

// An audience is a connection for each author of a workload. They speak only
// Yjs's sync protocol, and each waits for the edits of all the others.
type audience struct {
	members []*member
	readers sync.WaitGroup

	phase atomic.Pointer[phase]
	life  context.Context // ends with the first failure
	fail  context.CancelCauseFunc

	// A host sends everyone the same bytes. Decoding them once leaves more of the
	// machine to the host.
	mu      sync.RWMutex
	decoded map[string][]span
}

type member struct {
	ws       *websocket.Conn
	synced   chan struct{}
	next     []int    // for each author, the first clock that has not arrived
	kept     [][]byte // the first member alone keeps the updates
	messages atomic.Int64
}

// A span is the clocks [from, to) of one author.
type span struct{ author, from, to int }

// join opens n connections, and returns once each has the document.
func join(ctx context.Context, url string, n int) (*audience, error) {
	a := &audience{decoded: map[string][]span{}}
	a.life, a.fail = context.WithCancelCause(ctx)
	ctx, cancel := context.WithTimeout(a.life, joinTimeout)
	defer cancel()
	for i := range n {
		ws, _, err := websocket.Dial(ctx, url, nil) //nolint:bodyclose // Dial closes it
		if err != nil {
			a.close()
			return nil, err
		}
		ws.SetReadLimit(-1)
		m := &member{ws: ws, synced: make(chan struct{}), next: make([]int, n)}
		a.members = append(a.members, m)
		a.readers.Go(func() { a.fail(a.read(i, m)) })
		a.send(i, wire.Message{Type: wire.Step1, Data: []byte{0}}.Bytes())
	}
	for _, m := range a.members {
		select {
		case <-m.synced:
		case <-ctx.Done():
			a.close()
			return nil, context.Cause(ctx)
		}
	}
	return a, nil
}

func (a *audience) close() {
	for _, m := range a.members {
		_ = m.ws.CloseNow()
	}
	a.readers.Wait()
}

func (a *audience) send(member int, frame []byte) {
	if err := a.members[member].ws.Write(context.Background(), websocket.MessageBinary, frame); err != nil {
		a.fail(err)
	}
}

// read returns why the connection ended.
func (a *audience) read(self int, m *member) error {
	synced := sync.OnceFunc(func() { close(m.synced) })
	frame := new(bytes.Buffer)
	for {
		frame.Reset()
		_, r, err := m.ws.Reader(context.Background())
		if err == nil {
			_, err = io.Copy(frame, r)
		}
		if err != nil {
			return err
		}
		message, err := wire.Parse(frame.Bytes())
		if err != nil {
			return err
		}
		if self == 0 && (message.Type == wire.Step2 || message.Type == wire.Update) {
			m.kept = append(m.kept, bytes.Clone(message.Data))
		}
		switch message.Type {
		case wire.Step2:
			synced()
		case wire.Denial:
			return fmt.Errorf("denied: %s", message.Data)
		case wire.Update:
			if err := a.receive(self, m, message.Data); err != nil {
				return err
			}
		}
	}
}

// receive counts each edit of another author once, and only after those before it.
func (a *audience) receive(self int, m *member, update []byte) error {
	now := time.Now()
	spans, err := a.decode(update, len(m.next))
	if err != nil {
		return err
	}
	m.messages.Add(1)
	p := a.phase.Load()
	delays := &p.receivers[self]
	delays.mu.Lock()
	defer delays.mu.Unlock()
	for _, r := range spans {
		if r.author == self {
			continue
		}
		if r.from > m.next[r.author] {
			return errors.New("the host skipped an update")
		}
		for ; m.next[r.author] < r.to; m.next[r.author]++ {
			delays.add(now.Sub(p.due(m.next[r.author]*len(m.next) + r.author)))
		}
	}
	return nil
}

func (a *audience) decode(update []byte, authors int) ([]span, error) {
	a.mu.RLock()
	spans, ok := a.decoded[string(update)]
	a.mu.RUnlock()
	if ok {
		return spans, nil
	}
	var u yrs.Update
	if err := u.Decode(update); err != nil {
		return nil, err
	}
	var b yrs.Block
	for _, section := range u.Sections {
		author := int(section.Client) - firstClient
		if author < 0 || author >= authors {
			return nil, fmt.Errorf("an update by client %d, who is no author", section.Client)
		}
		for i := section.From; i < section.To; i++ {
			u.Block(&b, section.Client, i)
			if last := len(spans) - 1; i > section.From && spans[last].to == int(b.Clock) {
				spans[last].to = int(b.End())
			} else {
				spans = append(spans, span{author, int(b.Clock), int(b.End())})
			}
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.decoded[string(update)] = spans
	return spans, nil
}
