package host

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// A pageClient drives a conn for the live page, and speaks the JSON of page/connection.js.
// What the room tells it is done by the socket's writer, so the replica never holds the room up.
type pageClient struct {
	c      *conn
	socket *socket

	// mu is held while writing too, so that the browser gets changes in the
	// order in which the replica made them.
	mu       sync.Mutex
	writable bool
	replica  *pageReplica // nil until the host has sent the document
	lastID   uint64       // of an edit
	unsaved  int
	clock    uint64 // of the page's presence, which the reader alone uses
	renewal  *time.Timer
}

// A pageRequest is the type Request of page/connection.js.
type pageRequest struct {
	Type  string          `json:"type"`
	Edits []pageEdit      `json:"edits"`
	State json.RawMessage `json:"state"`
}

// A pageMessage is the type Message of page/connection.js.
type pageMessage map[string]any

func speakPage(s *socket, address string) protocol {
	p := &pageClient{socket: s}
	p.c = s.newConn(s.life, p, address)
	p.c.greeted.Store(true)
	p.renewal = time.AfterFunc(wire.PresenceRenewal, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		_ = p.tell(pageMessage{"type": "renew"}) // the reader notices a lost connection
	})
	return p
}

// release gives back what the page held, once its connection has ended.
func (p *pageClient) release() {
	p.renewal.Stop()
	if p.replica != nil {
		p.c.h.pages.Add(-1)
	}
}

func (p *pageClient) read() error {
	return p.c.serve(func() error {
		r := p.socket.request
		err := p.c.enter(r, tokenOf(r))
		for err == nil {
			err = p.readRequest()
		}
		return err
	})
}

func (p *pageClient) readRequest() error {
	if err := p.socket.pace(); err != nil {
		return err
	}
	_, text, err := p.socket.readFrame(p.c.readLimit.Load(), nil)
	if err != nil {
		return err
	}
	request := pageRequest{State: json.RawMessage("null")}
	if err := json.Unmarshal(text, &request); err != nil {
		return errcode.MalformedMessage.Errorf("a page's request: %w", err)
	}
	if request.Type == "presence" {
		return p.show(request.State)
	}
	edit, err := p.perform(request)
	if err != nil {
		return errLost // the page has been told, and connects again
	}
	if edit.Data == nil {
		return nil
	}
	return p.c.edit(edit, func(bool) {})
}

func (p *pageClient) show(state []byte) error {
	p.mu.Lock()
	replica := p.replica
	p.mu.Unlock()
	if replica == nil {
		return nil
	}
	p.clock++
	p.renewal.Reset(wire.PresenceRenewal)
	entry, err := wire.NewPresence(replica.doc.Client(), p.clock, state)
	if err == nil {
		p.c.hear(entry)
	}
	return err
}

// perform does a request on the replica, and returns the edit that it comes to, if any.
func (p *pageClient) perform(request pageRequest) (m wire.Message, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.replica == nil {
		return m, nil
	}
	var update []byte
	var err error
	done := pageMessage{"type": "done"}
	switch {
	case !p.writable:
		err = errcode.NoWriteAccess.Errorf("this link is for viewing only")
	case request.Type == "edit":
		update, done["copies"], err = p.replica.edit(request.Edits)
	case request.Type == "undo":
		update, err = p.replica.undo.Undo()
	case request.Type == "redo":
		update, err = p.replica.undo.Redo()
	default:
		err = errcode.InvalidOp.Errorf("unknown request %.20q", request.Type)
	}
	if errors.Is(err, errcode.ClientClash) { // a new connection has a new client ID
		return m, p.giveUp(err)
	}
	if err != nil {
		done["error"] = err.Error()
	}
	if update != nil {
		p.lastID++
		p.unsaved++
		m = wire.Message{Type: wire.Edit, ID: p.lastID, Data: update}
	}
	done["canUndo"], done["canRedo"] = p.replica.undo.CanUndo(), p.replica.undo.CanRedo()
	return m, p.tell(p.saved(), done)
}

// later has the writer call do, with p locked.
func (p *pageClient) later(data []byte, do func(data []byte) error) {
	p.socket.post(data, func(data []byte) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		return do(data)
	})
}

func (p *pageClient) opened() error {
	c := p.c
	state, err := c.audience.step2(c.view(), doc.StateVector{}.Bytes())
	if err != nil {
		return err
	}
	c.welcomed = true
	root, present := c.room.m.Root(), c.audience.present()
	p.later(state.data, func(state []byte) error { return p.load(root, state) })
	err = p.levelChanged()
	p.later(nil, func([]byte) error { return p.tellPresence(present) })
	return err
}

func (p *pageClient) load(root string, state []byte) error {
	open := p.c.h.pages.Add(1)
	if limit := p.c.h.limits.Pages; int(open) > limit {
		p.c.h.pages.Add(-1)
		return p.giveUp(errcode.Unavailable.Errorf("the host has its limit of %d open pages", limit))
	}
	p.replica = newPageReplica(root)
	return p.apply(state)
}

func (p *pageClient) apply(update []byte) error {
	if err := p.replica.doc.Apply(update); err != nil {
		return p.giveUp(err)
	}
	return p.tell()
}

func (p *pageClient) levelChanged() error {
	writable := p.c.level == session.Write
	p.later(nil, func([]byte) error {
		p.writable = writable
		return p.tell(pageMessage{"type": "ready", "writable": writable})
	})
	return nil
}

func (p *pageClient) send(m encoded) {
	if !p.c.welcomed { // it has no replica to come
		return
	}
	switch m.kind {
	case wire.Update:
		p.later(m.data, p.apply)
	case wire.Awareness:
		p.later(m.data, func(data []byte) error {
			entries, err := wire.ParseAwareness(data)
			return errors.Join(err, p.tellPresence(entries))
		})
	}
}

func (p *pageClient) answer(_ uint64, out session.Outcome, _ []byte) {
	cause := out.Err
	p.later(nil, func([]byte) error {
		if cause != nil { // the replica now holds an edit that the session does not, so the page starts afresh
			return p.giveUp(cause)
		}
		p.unsaved--
		return p.tell(p.saved())
	})
}

// A page has an answer for each edit, and needs neither of these.
func (p *pageClient) progressed() {}
func (p *pageClient) deny(error)  {}

func (p *pageClient) close(cause error) { p.socket.close(cause) }

// farewell says nothing, since the close frame has the code.
func (p *pageClient) farewell(cause error) { p.c.logEnd(cause) }

func (p *pageClient) saved() pageMessage {
	return pageMessage{"type": "saved", "saved": p.unsaved == 0}
}

func (p *pageClient) tellPresence(entries []wire.Presence) error {
	var messages []pageMessage
	for _, e := range entries {
		if e.Client != p.replica.doc.Client() {
			messages = append(messages, pageMessage{"type": "presence", "client": strconv.FormatUint(e.Client, 10), "state": e.State})
		}
	}
	return p.tell(messages...)
}

// giveUp shows the page the cause, and returns it so that the connection ends.
// The page then connects again.
func (p *pageClient) giveUp(cause error) error {
	return errors.Join(cause, p.tell(pageMessage{"type": "refused", "error": cause.Error()}))
}

// tell sends the browser the replica's new changes, and then messages.
func (p *pageClient) tell(messages ...pageMessage) error {
	if p.replica != nil && len(p.replica.changes) > 0 {
		messages = append([]pageMessage{{"type": "changes", "changes": p.replica.changes}}, messages...)
		p.replica.changes = nil
	}
	for _, m := range messages {
		text, err := json.Marshal(m)
		if err != nil {
			return err
		}
		p.c.h.metrics.sentBytes.Add(float64(len(text)))
		if err := p.socket.ws.Write(context.Background(), websocket.MessageText, text); err != nil {
			return err
		}
	}
	return nil
}
