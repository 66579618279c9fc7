//go:build linux

package main

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/gobwas/ws"

	"github.com/xtxp/xtxp/internal/net/hocuspocus"
	"github.com/xtxp/xtxp/internal/net/wire"
)

// A door is how a client gets to a document.
type door struct {
	url string
	// In Hocuspocus's protocol each message starts with the document's name, and the first has a token.
	name, token string
}

// The types of message in which Hocuspocus's protocol differs from y-websocket's.
const (
	hocuspocusAuth   = 2
	hocuspocusClose  = 7
	hocuspocusStatus = 8

	hocuspocusDenied = 1 // follows hocuspocusAuth
)

// A client is one writer's connection.
type client struct {
	*socket
	document, writer int
	prefix           []byte // of each message
	synced           bool   // it has had a sync step 2
	unflushed        bool
	next             []int    // for each writer, the first clock that has not arrived
	kept             [][]byte // the first writer of each document keeps the updates
}

// greet sends what a provider sends on a new connection.
func (c *client) greet(d door, stateVector []byte) error {
	if d.name != "" {
		c.prefix = hocuspocus.Prefix(d.name)
		c.queue(ws.OpBinary, slices.Concat(c.prefix, []byte{hocuspocusAuth, 0}, hocuspocus.Prefix(d.token)))
	}
	c.send(wire.Message{Type: wire.Step1, Data: stateVector})
	state := fmt.Appendf(nil, `{"user":{"name":"Guest %d","color":"#30bced"},"cursor":[%d,120]}`, c.writer, c.writer)
	c.send(wire.AwarenessMessage(wire.Presence{Client: firstClient + uint64(c.writer), Clock: 1, State: state}))
	return c.flush()
}

func (c *client) send(m wire.Message) {
	frame := m.Bytes()
	if c.prefix != nil {
		frame = slices.Concat(c.prefix, frame)
	}
	c.queue(ws.OpBinary, frame)
}

// parse returns the message of a frame, with no type if only Hocuspocus has it. A refusal is an error.
func (c *client) parse(frame []byte) (wire.Message, error) {
	if c.prefix != nil && bytes.Equal(frame, hocuspocus.KeepAlive) {
		return wire.Message{}, nil
	}
	body, ok := bytes.CutPrefix(frame, c.prefix)
	if !ok || len(body) == 0 {
		return wire.Message{}, fmt.Errorf("a message that is not for this document: %.40q", frame)
	}
	if c.prefix != nil {
		switch {
		case body[0] == hocuspocusClose, bytes.HasPrefix(body, []byte{hocuspocusAuth, hocuspocusDenied}), bytes.Equal(body, []byte{hocuspocusStatus, 0}):
			return wire.Message{}, fmt.Errorf("refused: %q", body)
		case body[0] >= hocuspocusAuth:
			return wire.Message{}, nil
		}
	}
	m, err := wire.Parse(body)
	if m.Type == wire.Denial {
		return m, fmt.Errorf("refused: %q", m.Data)
	}
	return m, err
}
