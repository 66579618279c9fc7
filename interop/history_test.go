//go:build interop

package interop

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
)

// steps is the length of a history.
const steps = 80

// A peer is a Go replica, perhaps with a twin in another implementation. The two have one client
// ID, receive the same updates and make the same edits, so they must agree after every step.
type peer struct {
	*doc.Doc
	twin *remote
	undo *doc.Undo // only without a twin
}

// A history is peers that edit one document together.
type history struct {
	t       *testing.T
	random  *rand.Rand
	clients []uint64 // not yet taken
	peers   []*peer
	log     [][]byte // the genesis, then every edit in the order in which it was made
}

func newHistory(t *testing.T, random *rand.Rand, profile doc.Profile) *history {
	t.Helper()
	d, err := doc.Import(strings.NewReader(drawing), doc.WithProfile(profile))
	check(t, err)
	return &history{t: t, random: random, clients: clientIDs(random), log: [][]byte{d.State()}}
}

// join adds a peer, with a twin in the driver unless that is nil.
func (h *history) join(in *driver, gc bool) *peer {
	client := h.clients[len(h.peers)]
	p := &peer{Doc: doc.New(doc.WithClient(client))}
	if in != nil {
		p.twin = in.open(h.t, client, gc)
	} else {
		p.undo = p.NewUndo()
	}
	h.peers = append(h.peers, p)
	h.deliver(p, h.log[0])
	return p
}

func (h *history) deliver(p *peer, update []byte) {
	h.t.Helper()
	check(h.t, p.Apply(update))
	if p.twin != nil {
		p.twin.apply(update)
		agree(h.t, p.Doc, p.twin)
	}
}

func (h *history) record(update []byte) {
	if len(update) > 0 {
		h.log = append(h.log, update)
	}
}

// edit has a peer and its twin make the same transaction. The others will get the twin's bytes.
func (h *history) edit(p *peer) {
	h.t.Helper()
	if p.undo != nil && h.random.IntN(4) == 0 {
		update, err := pick(h.random, []func() ([]byte, error){p.undo.Undo, p.undo.Undo, p.undo.Redo})()
		check(h.t, err)
		h.record(update)
		return
	}
	batch, update := randomEdit(h.t, h.random, p.Doc)
	h.t.Logf("client %d: %v", p.Client(), batch)
	if p.twin != nil {
		theirs := p.twin.update("edit", args{"ops": batch})
		if p.twin.writesOurBytes() {
			sameBytes(h.t, "the update", update, theirs)
		}
		agree(h.t, p.Doc, p.twin)
		update = theirs
	}
	h.record(update)
}

// writesOurBytes is false for a replica that leaves out deleted content, and for Yrs, which lists
// the clients of a delete set in ascending order.
func (r *remote) writesOurBytes() bool { return r.driver.name == "Yjs" && !r.gc }

// sync has a peer catch up with another. Either half of one asks, and either half of the other answers.
func (h *history) sync(to, from *peer) {
	h.t.Helper()
	since := to.StateVector().Bytes()
	if to.twin != nil && h.random.IntN(2) == 0 {
		since, _ = to.twin.version()
	}
	if from.twin != nil && h.random.IntN(2) == 0 {
		h.deliver(to, from.twin.diff(since))
	} else {
		h.deliver(to, diff(h.t, from.Doc, since))
	}
}

// run makes the history: each step is an edit, or whatever exchange does with a peer.
func (h *history) run(exchange func(*peer)) {
	h.t.Helper()
	for range steps {
		if p := pick(h.random, h.peers); h.random.IntN(2) == 0 {
			h.edit(p)
		} else {
			exchange(p)
		}
	}
}

// finish delivers the whole log to everyone, and checks that all end as a replica that saw only the log.
func (h *history) finish() {
	h.t.Helper()
	want := load(h.t, h.log...)
	for _, p := range h.peers {
		for _, update := range h.log {
			check(h.t, p.Apply(update))
			if p.twin != nil {
				p.twin.apply(update)
			}
		}
		equal(h.t, p.Doc, want)
		if p.twin == nil {
			continue
		}
		agree(h.t, want, p.twin)
		equal(h.t, load(h.t, p.twin.state()), want)
		if p.twin.writesOurBytes() {
			sameBytes(h.t, "the full state", p.State(), p.twin.state())
		}
	}
}

func load(t *testing.T, updates ...[]byte) *doc.Doc {
	t.Helper()
	d := doc.New(doc.WithClient(reader))
	for _, update := range updates {
		check(t, d.Apply(update))
	}
	return d
}

func diff(t *testing.T, d *doc.Doc, stateVector []byte) []byte {
	t.Helper()
	since, err := doc.ParseStateVector(stateVector)
	check(t, err)
	return d.Diff(since)
}

func canonical(t *testing.T, d *doc.Doc) string {
	t.Helper()
	var out strings.Builder
	check(t, d.WriteCanonical(&out))
	return out.String()
}

// agree checks that a Go replica and a remote one have the same snapshot and show the same tree.
func agree(t *testing.T, d *doc.Doc, r *remote) {
	t.Helper()
	if ours, theirs := canonical(t, d), r.canonical(); ours != theirs {
		t.Fatalf("the trees differ:\n Go %s\n%s %s", ours, r.driver.name, theirs)
	}
	_, snapshot := r.version()
	sameBytes(t, "the snapshot of "+r.driver.name, d.Snapshot().Bytes(), snapshot)
}

// equal checks the same of two Go replicas, and that nothing is left waiting.
func equal(t *testing.T, got, want *doc.Doc) {
	t.Helper()
	if got, want := canonical(t, got), canonical(t, want); got != want {
		t.Fatalf("the trees differ:\n got %s\nwant %s", got, want)
	}
	sameBytes(t, "the snapshot", got.Snapshot().Bytes(), want.Snapshot().Bytes())
	if pending := got.Pending(); !pending.IsZero() {
		t.Fatalf("still pending: %+v", pending)
	}
}
