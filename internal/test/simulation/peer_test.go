package simulation

import (
	"context"
	"sync"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/peer"
)

// A peerClient is a program that uses package peer. With a folder it ends when it is stopped,
// and without one it goes offline.
type peerClient struct {
	options  peer.Options
	presence bool
	end      context.CancelFunc
	opening  sync.WaitGroup

	mu  sync.Mutex
	p   *peer.Peer // nil until it has opened
	err error      // why it has not
}

func (c *peerClient) opened() (*peer.Peer, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.p, c.err
}

func (c *peerClient) setOpened(p *peer.Peer, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.p, c.err = p, err
}

func (c *peerClient) replica() *doc.Doc {
	p, _ := c.opened()
	if p == nil {
		return nil
	}
	return p.Doc()
}

func (c *peerClient) status() status {
	p, err := c.opened()
	if p == nil {
		return status{stopped: err != nil, told: err}
	}
	s := p.Status()
	result := status{synced: s.Connected && s.Work != peer.Pending, stopped: s.Stopped, acknowledges: true, unadmitted: s.Unadmitted}
	if s.Stopped || s.Connected && s.Work > peer.Pending {
		result.told = s.Err
	}
	return result
}

func (c *peerClient) start(to credentials) {
	p, _ := c.opened()
	if p != nil {
		p.SetOffline(false)
		return
	}
	ctx, end := context.WithCancel(context.Background())
	c.end, c.options.Key = end, to.key
	c.setOpened(nil, nil)
	c.opening.Go(func() {
		p, err := peer.Open(ctx, to.url, c.options)
		if err == nil && c.presence {
			err = p.SetPresence("here")
		}
		c.setOpened(p, err)
	})
}

func (c *peerClient) stop() error {
	c.end()
	c.opening.Wait()
	p, _ := c.opened()
	if p != nil && c.options.Dir == "" {
		p.SetOffline(true)
		return nil
	}
	return c.close()
}

func (c *peerClient) close() error {
	p, _ := c.opened()
	c.setOpened(nil, nil)
	if p == nil {
		return nil
	}
	return p.Close()
}
