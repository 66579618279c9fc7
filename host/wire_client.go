package host

import (
	"crypto/rand"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

const nonceBytes = 32

// A wireClient speaks Yjs's protocol, and after a hello XTXP's too. Its socket has one conn.
type wireClient struct {
	*conn
	socket *socket
	write  func(frame []byte) error // writeFrame, bound once
	transfers

	// Used by the reader alone.
	challenge *session.Challenge
	seen      requestIDs

	// Guarded by the room's lock.
	welcomes uint64
	echoes   []echo
}

func speakWire(s *socket, address string) protocol {
	c := &wireClient{socket: s, seen: requestIDs{beyond: map[uint64]bool{}}}
	c.conn = s.newConn(s.life, c, address)
	c.write = c.writeFrame
	c.startTransfers()
	return c
}

func (c *wireClient) read() error { return c.serve(c.readMessages) }

func (c *wireClient) readMessages() error {
	r, widen := c.socket.request, c.widenLimit
	err := c.signIn(r, tokenOf(r))
	var rest []byte // of a frame with several messages
	for err == nil {
		err = c.socket.pace()
		if err == nil && len(rest) == 0 {
			rest, err = c.readFrame(widen)
		}
		var m wire.Message
		if err == nil {
			m, rest, err = wire.Next(rest)
		}
		if err == nil {
			err = c.handle(m)
		}
		if len(rest) == 0 {
			rest = nil // or an idle connection would keep its last frame
		}
	}
	return err
}

func (c *wireClient) readFrame(widen func([]byte) (int64, error)) ([]byte, error) {
	kind, frame, err := c.socket.readFrame(c.readLimit.Load(), widen)
	if err == nil && kind != websocket.MessageBinary {
		err = errTextFrame
	}
	return frame, err
}

// widenLimit returns the limit for a frame that starts so, and is past the usual one.
func (c *wireClient) widenLimit(start []byte) (int64, error) {
	switch {
	case c.room == nil && !c.greeted.Load() && wire.StartsWithYjs(start):
		// A Yjs client with no token asks for access by its first message.
		err := c.join()
		return c.readLimit.Load(), err
	case c.room != nil && c.takesParts.Load() && wire.Type(start[0]).IsTransfer():
		// An offer that is somewhat too large is read, so that its edit alone is rejected.
		most, _ := c.allowance()
		return max(c.readLimit.Load(), int64(wire.TransferFrame(most))), nil
	}
	return c.readLimit.Load(), nil
}

// handle acts on one message. An error ends the connection.
func (c *wireClient) handle(m wire.Message) error {
	switch m.Type {
	case wire.Hello:
		c.noteParts(m)
		return c.hello(m)
	case wire.Prove:
		return c.prove(m)
	case wire.Offer, wire.Want, wire.Part:
		return c.transfer(m)
	case wire.Unknown:
		return nil
	}
	if c.room == nil { // a stock client with no token, which is nobody
		if c.greeted.Load() {
			return errcode.MalformedMessage.Errorf("a message of type %d before the proof", m.Type)
		}
		if err := c.join(); err != nil {
			return err
		}
	}
	if m.Type.IsRequest() {
		if fresh, err := c.seen.add(m.ID); !fresh {
			return err
		}
	}
	switch {
	case m.Type == wire.Edit || m.Type == wire.Recover || m.Type == wire.Update || m.Type == wire.Step2:
		return c.edit(m, c.delayEchoes)
	case m.Type == wire.Echo:
		return c.echo(m)
	case m.Type.IsRequest():
		c.request(m)
		return nil
	}
	return c.handleStock(m)
}

// hello starts the handshake. A connection with a token has access already.
func (c *wireClient) hello(m wire.Message) error {
	if repeat := c.greeted.Swap(true); repeat {
		return nil
	}
	var body wire.HelloBody
	if err := m.Decode(&body); err != nil {
		return err
	}
	if body.Version != wire.Version {
		return errcode.UnknownVersion.Errorf("the peer speaks version %d, and this host %d", body.Version, wire.Version)
	}
	c.genesis = body.Genesis
	if c.room != nil {
		c.room.mu.Lock()
		defer c.room.mu.Unlock()
		return c.opened()
	}
	c.challenge = &session.Challenge{Session: c.address, Nonce: make([]byte, nonceBytes)}
	_, _ = rand.Read(c.challenge.Nonce) // never fails
	c.conn.send(wire.JSON(wire.Challenge, 0, wire.ChallengeBody{Session: c.address, Nonce: c.challenge.Nonce}))
	return nil
}

func (c *wireClient) prove(m wire.Message) error {
	if c.room != nil {
		return nil // a repeat
	}
	var body wire.ProveBody
	if err := m.Decode(&body); err != nil {
		return err
	}
	if c.challenge == nil {
		return errcode.MalformedMessage.Errorf("a proof before the hello")
	}
	if body.Key != session.Anyone {
		if err := c.challenge.Verify(body.Key, body.Signature); err != nil {
			return err
		}
		c.key, c.access.key, c.proved = body.Key, body.Key, true
	}
	return c.join()
}

func (c *wireClient) opened() error {
	if !c.greeted.Load() {
		return c.openStock()
	}
	if err := c.room.m.CheckGenesis(c.genesis); err != nil {
		return err
	}
	c.welcome()
	return nil
}

func (c *wireClient) levelChanged() error {
	if !c.welcomed {
		return c.askWriter()
	}
	c.welcome()
	return nil
}

func (c *wireClient) welcome() {
	m := c.room.m
	body := wire.WelcomeBody{Level: c.level, Key: c.key, Own: c.own, Genesis: m.Genesis(), Root: m.Root(), MaxMessage: c.h.limits.MessageBytes}
	if c.genesis != "" {
		sv, _ := m.Vouched(c.address.Name, c.key) // the client's sync step 1 reports a failure
		body.StateVector = sv.Bytes()
	}
	c.conn.send(wire.JSON(wire.Welcome, c.welcomes, body))
	c.welcomes++
	c.welcomed = true
}

func (c *wireClient) send(m encoded) {
	c.socket.out.add(letter{m.frame, c.write}, len(m.frame), m.unhurried)
}

func (c *wireClient) answer(id uint64, out session.Outcome, data []byte) {
	if out.Err != nil {
		c.conn.send(wire.Refuse(id, out.Status, out.Err))
		return
	}
	c.conn.send(wire.Message{Type: wire.Ack, ID: id, Data: data})
}

func (c *wireClient) deny(cause error) { c.conn.send(wire.Deny(cause)) }

func (c *wireClient) close(cause error) { c.socket.close(cause) }

func (c *wireClient) writeFrame(frame []byte) error {
	if c.goesInParts(frame) {
		return c.sendInParts(frame)
	}
	return c.socket.writeFrame(nil, frame)
}

// farewell reports cause in a way that the client understands. Yjs clients print
// a denial as "permission denied", so they get none for a passing failure.
func (c *wireClient) farewell(cause error) {
	switch {
	case c.greeted.Load():
		c.socket.deliver(letter{wire.Refuse(0, session.Rejected, cause).Bytes(), c.write})
	case wire.Final(cause):
		c.socket.deliver(letter{wire.Deny(cause).Bytes(), c.write})
		c.h.retries.note(c.socket.caller)
	}
	c.logEnd(cause)
}

func (c *wireClient) release() {
	c.link.Wait()
	c.slow.Wait()
}
