package natstest

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A network carries the routes between servers, and can hold up those of any pair.
type network struct {
	tb   testing.TB
	free []string // addresses to listen at

	mu      sync.Mutex
	changed sync.Cond
	parted  map[pair]bool
}

// A pair is two servers, the lower first.
type pair [2]int

func pairOf(a, b int) pair { return pair{min(a, b), max(a, b)} }

func newNetwork(tb testing.TB, free []string) *network {
	n := &network{tb: tb, free: free, parted: map[pair]bool{}}
	n.changed.L = &n.mu
	tb.Cleanup(n.heal)
	return n
}

// routes returns the addresses at which server i reaches the others, and one for it to advertise.
// That leads nowhere, or the others would dial it past the network.
func (n *network) routes(i int, listeners []string) (routes []string, advertised string) {
	for j, address := range listeners {
		if j != i {
			routes = append(routes, n.listen(func(conn net.Conn) { n.relay(pairOf(i, j), conn, address) }))
		}
	}
	return routes, n.listen(func(net.Conn) {})
}

func (n *network) listen(serve func(net.Conn)) (address string) {
	address, n.free = n.free[0], n.free[1:]
	listener, err := net.Listen("tcp", address)
	if err != nil {
		n.tb.Fatal(err)
	}
	n.tb.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return address
}

func (n *network) relay(p pair, near net.Conn, address string) {
	n.await(p)
	far, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(gate{n, p, to}, from) // either way, the connection is over
		n.await(p)
		_ = to.Close()
	}
	go pass(near, far)
	pass(far, near)
}

// await returns once the pair is not parted.
func (n *network) await(p pair) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for n.parted[p] {
		n.changed.Wait()
	}
}

func (n *network) heal() {
	n.mu.Lock()
	defer n.mu.Unlock()
	clear(n.parted)
	n.changed.Broadcast()
}

type gate struct {
	n  *network
	p  pair
	to io.Writer
}

func (g gate) Write(data []byte) (int, error) {
	g.n.await(g.p)
	return g.to.Write(data)
}

// Part lets nothing pass between servers a and b, not even the end of a connection. Their
// clients stay connected. It needs [Options.Partitions].
func (c *Cluster) Part(a, b int) {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	c.network.parted[pairOf(a, b)] = true
}

// Heal ends every partition. What was held up then arrives, as it would over TCP.
func (c *Cluster) Heal() { c.network.heal() }
