//go:build interop

package network

import (
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/test/servers"
)

// y-sweet ignores the whole of a deleted range that starts in content which it has collected.
func TestDeleteNextToCollectedContentReachesYSweet(t *testing.T) {
	s, err := servers.YSweet.Start(t.Context(), genesisOf(t, `<svg><g><a/></g><b/></svg>`, doc.Plain))
	url := own(t, s, err).URL()
	first, second := startPeer(t, "the first", url, "--stock"), startPeer(t, "the second", url, "--stock")
	second.do("offline")
	first.do(`[{"op": "remove", "path": [0]}]`)
	first.do("sync")
	second.do(`[{"op": "remove", "path": [0, 0]}, {"op": "remove", "path": [1]}]`) // a and b have consecutive IDs
	second.do("online")
	second.do("sync")
	first.do("sync")
	first.shows("canonical", "<svg/>")
}
