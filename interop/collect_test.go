//go:build interop

package interop

import (
	"math/rand/v2"
	"testing"

	"github.com/xtxp/xtxp/doc"
)

// Yjs's collector, given the same deletes, leaves the same bytes. A replica that kept everything ends alike.
func TestCollectionIsThatOfYjs(t *testing.T) {
	t.Parallel()
	yjs := startYjs(t)
	for _, profile := range []doc.Profile{doc.Plain, doc.Linked} {
		t.Run(profile.String(), func(t *testing.T) {
			eachHistory(t, func(t *testing.T, random *rand.Rand) {
				h := newHistory(t, random, profile)
				for range 3 {
					h.join(nil, false)
				}
				h.run(func(p *peer) { h.sync(p, pick(random, h.peers)) })
				whole := load(t, h.log...)
				collected, _, err := whole.Collected()
				check(t, err)

				theirs := yjs.open(t, reader, true)
				theirs.apply(whole.State())
				theirs.apply(collected.Diff(whole.StateVector()))
				agree(t, collected, theirs)
				sameBytes(t, "the collected state", collected.State(), theirs.state())

				h.record(collected.State())
				h.finish()
			})
		})
	}
}
