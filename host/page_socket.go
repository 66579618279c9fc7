package host

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/coder/websocket/wsjson"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// A pageSocket makes a page look like any other client with a token, so that
// the same access checks and limits apply. It speaks the wire to the host, and
// the JSON of page/connection.js to the browser.
type pageSocket struct {
	c       *conn
	opening []wire.Message // what readFrame returns first

	// mu is held while writing too, so that the browser gets changes in the
	// order in which the replica made them.
	mu      sync.Mutex
	welcome wire.WelcomeBody
	replica *pageReplica // nil until the host has sent the document
	lastID  uint64       // of an edit
	unsaved int
	clock   uint64 // of the page's presence
	renewal *time.Timer
}

// A pageRequest is the type Request of page/connection.js.
type pageRequest struct {
	Type  string          `json:"type"`
	Edits []pageEdit      `json:"edits"`
	State json.RawMessage `json:"state"`
}

// A pageMessage is the type Message of page/connection.js.
type pageMessage map[string]any

func newPageSocket(c *conn) *pageSocket {
	p := &pageSocket{c: c, opening: []wire.Message{
		wire.JSON(wire.Hello, 0, wire.HelloBody{Version: wire.Version}),
		{Type: wire.Step1, Data: []byte{0}}, // the empty state vector
		{Type: wire.Query},
	}}
	p.renewal = time.AfterFunc(wire.PresenceRenewal, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		_ = p.tell(pageMessage{"type": "renew"}) // readFrame notices a lost connection
	})
	return p
}

// release gives back what the page held, once its connection has ended.
func (p *pageSocket) release() {
	p.renewal.Stop()
	if p.replica != nil {
		p.c.h.pages.Add(-1)
	}
}

// readFrame returns the frame that the browser's next request comes to. One that
// comes to nothing is an empty awareness message, so that it counts towards
// the rate limit too.
func (p *pageSocket) readFrame() ([]byte, error) {
	if len(p.opening) > 0 {
		m := p.opening[0]
		p.opening = p.opening[1:]
		return m.Bytes(), nil
	}
	_, text, err := p.c.readSocket()
	if err != nil {
		return nil, err
	}
	var request pageRequest
	if err := json.Unmarshal(text, &request); err != nil {
		return nil, errcode.MalformedMessage.Errorf("a page's request: %w", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	m, err := p.serve(request)
	if err != nil {
		return nil, errLost // the page has been told, and connects again
	}
	return m.Bytes(), nil
}

func (p *pageSocket) serve(request pageRequest) (wire.Message, error) {
	m := wire.AwarenessMessage()
	if p.replica == nil {
		return m, nil
	}
	if request.Type == "presence" {
		p.clock++
		p.renewal.Reset(wire.PresenceRenewal)
		return wire.AwarenessMessage(wire.Presence{Client: p.replica.doc.Client(), Clock: p.clock, State: request.State}), nil
	}

	var update []byte
	var err error
	done := pageMessage{"type": "done"}
	switch {
	case p.welcome.Level < session.Write:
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

// writeFrame acts on a frame from the host.
func (p *pageSocket) writeFrame(frame []byte) error {
	m, err := wire.Parse(frame)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch m.Type {
	case wire.Welcome: // comes again when the level changes
		if err := m.Decode(&p.welcome); err != nil || p.replica == nil {
			return err
		}
		return p.tell(p.ready())
	case wire.Step2:
		return p.load(m.Data)
	case wire.Update:
		if p.replica == nil { // step 2 will have it
			return nil
		}
		if err := p.replica.doc.Apply(m.Data); err != nil {
			return p.giveUp(err)
		}
		return p.tell()
	case wire.Awareness:
		return p.tellPresence(m.Data)
	case wire.Ack:
		p.unsaved--
		return p.tell(p.saved())
	case wire.Refusal:
		if m.ID == 0 { // the close follows, with the code
			return nil
		}
		// The replica now holds an edit that the session does not, so the page starts afresh.
		return p.giveUp(m.Err())
	}
	return nil
}

func (p *pageSocket) load(state []byte) error {
	if p.replica == nil {
		open := p.c.h.pages.Add(1)
		if limit := p.c.h.limits.Pages; int(open) > limit {
			p.c.h.pages.Add(-1)
			return p.giveUp(errcode.Unavailable.Errorf("the host has its limit of %d open pages", limit))
		}
		p.replica = newPageReplica(p.welcome.Root)
	}
	if err := p.replica.doc.Apply(state); err != nil {
		return p.giveUp(err)
	}
	return p.tell(p.ready())
}

func (p *pageSocket) ready() pageMessage {
	return pageMessage{"type": "ready", "writable": p.welcome.Level >= session.Write}
}

func (p *pageSocket) saved() pageMessage {
	return pageMessage{"type": "saved", "saved": p.unsaved == 0}
}

func (p *pageSocket) tellPresence(data []byte) error {
	entries, err := wire.ParseAwareness(data)
	if err != nil || p.replica == nil { // the answer to the query will have them
		return err
	}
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
func (p *pageSocket) giveUp(cause error) error {
	return errors.Join(cause, p.tell(pageMessage{"type": "refused", "error": cause.Error()}))
}

// tell sends the browser the replica's new changes, and then messages.
func (p *pageSocket) tell(messages ...pageMessage) error {
	if p.replica != nil && len(p.replica.changes) > 0 {
		messages = append([]pageMessage{{"type": "changes", "changes": p.replica.changes}}, messages...)
		p.replica.changes = nil
	}
	for _, m := range messages {
		if err := wsjson.Write(context.Background(), p.c.ws, m); err != nil {
			return err
		}
	}
	return nil
}
