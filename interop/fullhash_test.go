//go:build interop

package interop

import (
	"math/rand/v2"
	"testing"

	"github.com/xtxp/xtxp/doc"
)

// Under "xmesh" the full hash follows the visible tree, which each side works out for itself.
func TestFullHashOfXML(t *testing.T) {
	t.Parallel()
	yjs, hasher := startYjs(t), startApp(t, "twin")
	eachHistory(t, func(t *testing.T, random *rand.Rand) {
		h := newHistory(t, random, pick(random, []doc.Profile{doc.Linked, doc.Linked, doc.Plain}))
		for range 2 {
			h.join(nil, false)
		}
		stray, module := yjs.open(t, h.clients[2], false), hasher.open(t, reader+1, false)
		h.run(func(p *peer) { h.sync(p, pick(random, h.peers)) })
		d := load(t, h.log...)
		stray.apply(d.State())
		for range 6 {
			state, err := doc.ToV2(d.State())
			check(t, err)
			module.call("apply_v2", args{"update": hexBytes(state)}, nil)
			var theirs struct{ Hash string }
			module.call("hash", args{}, &theirs)
			ours, err := d.FullHash()
			check(t, err)
			if ours != theirs.Hash {
				t.Fatalf("the full hash is %s, and %s in the module, of\n%s", ours, theirs.Hash, canonical(t, d))
			}
			stray.call("stray", args{"seed": random.Uint32()}, nil)
			check(t, d.Apply(stray.state()))
		}
	})
}
