//go:build interop

package interop

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
)

// Go peers of a linked document hear of each other only through a stock Yjs or Yrs document.
func TestLinkedThroughRelay(t *testing.T) {
	t.Parallel()
	for _, relays := range []*driver{startYjs(t), startYrs(t)} {
		for _, gc := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s,gc=%t", relays.name, gc), func(t *testing.T) {
				eachHistory(t, func(t *testing.T, random *rand.Rand) {
					relayLinked(newHistory(t, random, doc.Linked), relays.open(t, reader, gc))
				})
			})
		}
	}
}

func relayLinked(h *history, relay *remote) {
	for range 3 {
		h.join(nil, false)
	}
	exchange := func(p *peer) {
		since, _ := relay.version()
		relay.apply(diff(h.t, p.Doc, since))
		h.deliver(p, relay.diff(p.StateVector().Bytes()))
	}
	h.run(exchange)
	for _, p := range slices.Concat(h.peers, h.peers) {
		exchange(p)
	}

	want, late := load(h.t, h.log...), load(h.t, relay.state())
	for _, p := range h.peers {
		equal(h.t, p.Doc, want)
	}
	equal(h.t, late, want)
	// Export also reads the author's prefixes, which the tree does not show.
	var got, direct strings.Builder
	check(h.t, late.Export(&got))
	check(h.t, want.Export(&direct))
	if got, direct := prefixed(got.String()), prefixed(direct.String()); got != direct {
		h.t.Fatalf("the export has %d names with the author's prefixes, want %d", got, direct)
	}
}

// prefixed counts the uses of the prefixes that the drawing and the fragments declare.
func prefixed(xml string) int {
	return strings.Count(xml, " m:") + strings.Count(xml, "<p:") + strings.Count(xml, "<q:")
}

// Yjs peers edit maps, arrays, rich text, XML hooks and subdocuments, and some collect garbage. All that
// they send reaches a Go replica shuffled, and is saved and loaded on the way. Yjs must read the same
// from that replica as from the updates themselves.
func TestYjsThroughGo(t *testing.T) {
	t.Parallel()
	yjs := startYjs(t)
	eachHistory(t, func(t *testing.T, random *rand.Rand) {
		log := scribbles(t, random, yjs)
		direct := yjs.open(t, reader, false)
		direct.call("load", args{"updates": log}, nil)

		random.Shuffle(len(log), func(i, j int) { log[i], log[j] = log[j], log[i] })
		relay := load(t)
		var all [][]byte
		for _, update := range log {
			all = append(all, update)
			check(t, relay.Apply(update))
			if random.IntN(10) == 0 {
				relay = load(t, relay.State())
			}
		}
		merged, err := doc.MergeUpdates(all...)
		check(t, err)

		_, want := direct.version()
		sameBytes(t, "the snapshot", relay.Snapshot().Bytes(), want)
		for name, update := range map[string][]byte{"the full state": relay.State(), "the merged update": merged} {
			relayed := yjs.open(t, reader, false)
			relayed.apply(update)
			_, got := relayed.version()
			sameBytes(t, "the snapshot of "+name, got, want)
			if got, want := scribbled(relayed), scribbled(direct); got != want {
				t.Fatalf("%s reads differently:\n got %s\nwant %s", name, got, want)
			}
		}
	})
}

// scribbles returns what three Yjs peers send each other: each edit, and the diffs of their syncs.
func scribbles(t *testing.T, random *rand.Rand, yjs *driver) (log []hexBytes) {
	t.Helper()
	var peers []*remote
	for _, client := range clientIDs(random)[:3] {
		peers = append(peers, yjs.open(t, client, random.IntN(2) == 0))
	}
	for range steps {
		p := pick(random, peers)
		if random.IntN(3) == 0 {
			since, _ := p.version()
			update := pick(random, peers).diff(since)
			p.apply(update)
			log = append(log, update)
		} else if update := p.update("scribble", args{"seed": random.Uint32()}); len(update) > 0 {
			log = append(log, update)
		}
	}
	return log
}

func scribbled(r *remote) string {
	r.t.Helper()
	var answer struct{ JSON string }
	r.call("scribbled", args{}, &answer)
	return answer.JSON
}
