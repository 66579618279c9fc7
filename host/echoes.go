package host

import "github.com/xtxp/xtxp/internal/net/wire"

// An echo goes back once so many edits have been answered.
type echo struct {
	after uint64
	encoded
}

// echo returns m to a stock client once its edits so far are durable and
// admitted, and never if they are not.
func (c *wireClient) echo(m wire.Message) error {
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	for c.owesEdits() && len(c.echoes) > 0 { // or they could use up the room that its answer needs
		c.takeEcho()
	}
	e := echo{c.queued, encode(m)}
	c.inFlight += len(e.frame) + frameOverhead
	c.echoes = append(c.echoes, e)
	c.progressed()
	return c.awaitStore()
}

// delayEchoes makes all echoes wait for an edit that stands for earlier ones.
func (c *wireClient) delayEchoes(replaces bool) {
	for i := 0; replaces && i < len(c.echoes); i++ {
		c.echoes[i].after = c.queued
	}
}

func (c *wireClient) progressed() {
	for !c.owesEdits() && !c.submitting && len(c.echoes) > 0 && c.echoes[0].after <= c.answered {
		e := c.takeEcho()
		if c.allAdmitted() {
			c.send(e.encoded)
		}
	}
}

func (c *wireClient) takeEcho() echo {
	e := c.echoes[0]
	c.echoes = c.echoes[1:]
	c.inFlight -= len(e.frame) + frameOverhead
	return e
}
