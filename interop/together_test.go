//go:build interop

package interop

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"unicode/utf8"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/test/sharedtest"
)

var profiles = map[string]doc.Profile{"plain": doc.Plain, "linked": doc.Linked}

// Go, Yjs and Yrs edit one plain document. They exchange diffs, so nothing reaches Yrs early.
func TestThreeEngines(t *testing.T) {
	t.Parallel()
	yjs, yrs := startYjs(t), startYrs(t)
	eachHistory(t, func(t *testing.T, random *rand.Rand) {
		h := newHistory(t, random, doc.Plain)
		gc := random.IntN(2) == 0
		h.join(nil, false)
		h.join(yjs, false)
		h.join(yjs, gc)
		h.join(yrs, gc)
		h.run(func(p *peer) { h.sync(p, pick(random, h.peers)) })
		h.finish()
	})
}

// Go and the JavaScript module edit together, while updates come late, early and twice.
func TestLateDelivery(t *testing.T) {
	t.Parallel()
	for name, profile := range profiles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			yjs := startYjs(t)
			eachHistory(t, func(t *testing.T, random *rand.Rand) {
				h := newHistory(t, random, profile)
				h.join(nil, false)
				h.join(yjs, false)
				h.join(yjs, false)
				h.run(func(p *peer) {
					if random.IntN(4) == 0 {
						h.sync(p, pick(random, h.peers))
						return
					}
					for range 4 {
						h.deliver(p, pick(random, h.log))
					}
				})
				h.finish()
			})
		})
	}
}

// Both resolvers read the same tree from placements and deletes that no conforming writer would make.
func TestStrayPlacements(t *testing.T) {
	t.Parallel()
	yjs := startYjs(t)
	eachHistory(t, func(t *testing.T, random *rand.Rand) {
		h := newHistory(t, random, doc.Linked)
		h.join(yjs, false)
		h.join(yjs, false)
		stranger := yjs.open(t, h.clients[len(h.peers)], false)
		h.run(func(p *peer) {
			if random.IntN(2) == 0 {
				h.sync(p, pick(random, h.peers))
				return
			}
			stranger.apply(p.State())
			update := stranger.update("stray", args{"seed": random.Uint32()})
			h.record(update)
			h.deliver(p, stranger.diff(p.StateVector().Bytes()))
		})
		h.finish()
	})
}

// Two XML readers make the same genesis of real files.
func TestGenesisOfCorpus(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(sharedtest.Path(t, "corpus"), "*", "*"))
	check(t, err)
	yjs := startYjs(t)
	otherEncoding := regexp.MustCompile(`^<\?xml[^>]*encoding=["'](?i:iso|windows)`)
	compared := 0
	for _, file := range files {
		xml, err := os.ReadFile(file)
		check(t, err)
		if !utf8.Valid(xml) || otherEncoding.Match(xml) {
			continue // The module takes text that is already decoded.
		}
		for name, profile := range profiles {
			var theirs struct{ Update hexBytes }
			f := yjs.try(t, "genesis", args{"xml": string(xml), "profile": name}, &theirs)
			if f.Code == "unsupported_xml" {
				continue
			}
			if f.Message != "" {
				t.Fatalf("%s: %s", file, f.Message)
			}
			ours, err := doc.Import(bytes.NewReader(xml), doc.WithProfile(profile))
			check(t, err)
			sameBytes(t, "the "+name+" genesis of "+file, ours.State(), theirs.Update)
			compared++
		}
	}
	t.Logf("compared %d of %d files", compared/len(profiles), len(files))
	if compared/len(profiles) < len(files)/2 {
		t.Error("most files were passed over")
	}
}
