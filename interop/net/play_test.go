//go:build interop

package network

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/google/uuid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/test/faultproxy"
	"github.com/xtxp/xtxp/internal/test/servers"
	"github.com/xtxp/xtxp/session"
)

// A table is a host behind a fault proxy, and the peers that have joined it.
type table struct {
	t      *testing.T
	url    string
	flags  func() []string // for each new peer
	random *rand.Rand
	peers  []*client
}

// newTable puts a proxy in front of s. What it did is added to total when the test ends.
func newTable(t *testing.T, s *servers.Server, faults faultproxy.Faults, total *tally, flags func() []string) *table {
	name := fnv.New64()
	name.Write([]byte(t.Name()))
	faults.Seed = *seed + name.Sum64()
	proxy := faultproxy.New(s.Origin, faults)
	t.Cleanup(func() { proxy.Close(); total.add(proxy.Counts()) })
	return &table{t: t, url: proxy.URL + s.Path, flags: flags, random: rand.New(rand.NewPCG(faults.Seed, 0))}
}

func (tb *table) join(flags ...string) *client {
	c := startPeer(tb.t, fmt.Sprint("peer ", len(tb.peers)+1), tb.url, append(tb.flags(), flags...)...)
	tb.peers = append(tb.peers, c)
	return c
}

// sync has every peer send its work, and then fetch everyone else's.
func (tb *table) sync() {
	tb.t.Helper()
	all(tb.t, tb.peers, "online")
	all(tb.t, tb.peers, "sync")
	all(tb.t, tb.peers, "sync")
}

// converge plays a history, lets one more peer join, and returns the replica
// whose document hash and snapshot hash they all have.
func (tb *table) converge(h history) *doc.Doc {
	want := h.result(tb.t)
	if h.steps != nil {
		tb.playSteps(h)
	} else {
		tb.playUpdates(h)
	}
	tb.sync()
	tb.join()
	hash, err := want.Hash()
	check(tb.t, err)
	for _, c := range tb.peers {
		if h.expect.Canonical != nil {
			c.shows("canonical", *h.expect.Canonical)
		}
		c.shows("hash", hash+" "+want.Snapshot().Hash())
	}
	return want
}

// playSteps gives each author a peer, which makes the edits. The peers are
// offline between the vector's syncs, which keeps their edits concurrent.
func (tb *table) playSteps(h history) {
	for _, id := range h.clients {
		tb.join("--client", strconv.FormatUint(id, 10))
	}
	for len(tb.peers) < 2 {
		tb.join()
	}
	all(tb.t, tb.peers, "offline")
	for _, step := range h.steps {
		peers := tb.peers
		if i := slices.Index(h.names, step.Peer); i >= 0 {
			peers = peers[i : i+1]
		}
		switch step.Do {
		case "edit":
			var line bytes.Buffer
			check(tb.t, json.Compact(&line, step.Ops))
			peers[0].do(line.String())
		case "sync":
			tb.sync()
			all(tb.t, peers, "offline")
		case "expect":
			for _, c := range peers {
				if want := step.Expect.Canonical; want != nil {
					c.shows("canonical", *want)
				}
			}
		}
	}
}

// playUpdates deals the authors out to three peers, which send their updates
// while they go offline and online at random. A peer joins only when it has
// something to send. All sync when one may lack what its next update builds on.
func (tb *table) playUpdates(h history) {
	const writers = 3
	var peers [writers]*client
	var known [writers][]edit // the least that each peer has
	file := filepath.Join(tb.t.TempDir(), "edit.update")
	for i, e := range h.edits {
		at := e.author % writers
		if peers[at] == nil {
			peers[at] = tb.join()
		}
		if !selfContained(tb.t, h.genesis, append(known[at], e)) {
			tb.sync()
			for j := range known {
				known[j] = slices.Clone(h.edits[:i])
			}
		}
		known[at] = append(known[at], e)
		check(tb.t, os.WriteFile(file, e.update, 0o600))
		peers[at].do("send " + file)
		if tb.random.IntN(4) == 0 {
			peers[at].do([]string{"offline", "online"}[tb.random.IntN(2)])
		}
	}
	for len(tb.peers) < 2 {
		tb.join()
	}
}

// selfContained reports whether the edits build on nothing but each other. It
// asks a session, since a replica does not wait for the node that a placement names.
func selfContained(t *testing.T, genesis []byte, edits []edit) bool {
	owner := session.KeyOf(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	address, err := session.ParseAddress("example.com/drawing")
	check(t, err)
	m, err := session.New(address, session.Config{Owner: owner, Genesis: genesis})
	check(t, err)
	own := uuid.NewString()
	for _, e := range edits {
		record, err := m.Prepare(session.Edit{Session: own, Parent: session.Main, By: owner, Update: e.update, Claim: true})
		check(t, err)
		if record != nil && m.Apply(record).Status != session.Accepted {
			return false
		}
	}
	return true
}
