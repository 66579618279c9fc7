package peer_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/faultproxy"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/internal/test/sharedtest"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/tree"
)

var faults = faultproxy.Faults{Seed: 1, Delay: 2 * time.Millisecond, Reorder: true, Duplicate: 0.15, Cut: 0.01}

// settle returns once every peer has every edit.
func settle(t *testing.T, peers ...*peer.Peer) {
	t.Helper()
	for range 2 {
		for _, p := range peers {
			must(t, p.Sync(hosttest.Context(t)))
		}
	}
}

func checkFaults(t *testing.T, proxy *faultproxy.Proxy) {
	if c := proxy.Counts(); c.Cut == 0 || c.Duplicated == 0 {
		t.Errorf("the proxy did too little harm: %+v", c)
	}
}

type publishedVector struct {
	Seed   string
	Peers  map[string]uint64
	Rounds []map[string][][]ops.Op
	Expect struct {
		Canonical string
		KnownGap  struct {
			Ideal string `json:"ideal_canonical"`
		} `json:"known_gap"`
	}
}

func TestPublishedVectorsThroughFaults(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(sharedtest.Path(t, "vectors/published"), "*.json"))
	if err != nil || len(files) == 0 {
		t.Fatal("no vectors: ", err)
	}
	h := hosttest.Start(t, host.Options{})
	proxy, _ := proxied(t, h, faults)
	var runs sync.WaitGroup // they mostly wait, so more run at once than t.Parallel allows
	for _, file := range files {
		var v publishedVector
		data, err := os.ReadFile(file)
		must(t, err)
		must(t, json.Unmarshal(data, &v))
		for _, profile := range []doc.Profile{doc.Plain, doc.Linked} {
			name := fmt.Sprint(filepath.Base(file), "-", profile)
			h.Add(name, v.Seed, profile)
			runs.Go(func() { t.Run(name, func(t *testing.T) { v.replay(t, h, proxy.URL+"/"+name, profile) }) })
		}
	}
	runs.Wait()
	checkFaults(t, proxy)
}

func (v publishedVector) replay(t *testing.T, h *hosttest.Host, url string, profile doc.Profile) {
	var all []*peer.Peer
	join := func(client uint64) *peer.Peer {
		p, err := peer.Open(hosttest.Context(t), url, peer.Options{Key: owner, HostName: h.Name, Client: client})
		must(t, err)
		t.Cleanup(func() { must(t, p.Close()) })
		all = append(all, p)
		return p
	}
	peers := map[string]*peer.Peer{}
	for name, client := range v.Peers {
		peers[name] = join(client)
	}
	for _, round := range v.Rounds {
		for name, batches := range round {
			peers[name].SetOffline(true)
			for _, batch := range batches {
				_, err := ops.Apply(peers[name].Doc(), batch...)
				must(t, err)
			}
		}
		for _, p := range all {
			p.SetOffline(false)
		}
		settle(t, all...)
	}
	late := join(0)
	want := v.Expect.Canonical
	if profile == doc.Linked && v.Expect.KnownGap.Ideal != "" {
		want = v.Expect.KnownGap.Ideal
	}
	for _, p := range all {
		var got strings.Builder
		must(t, p.Doc().WriteCanonical(&got))
		if want != "" && got.String() != want || p.Doc().Snapshot() != late.Doc().Snapshot() {
			t.Errorf("client %d has\n%s\nwant\n%s", p.Doc().Client(), &got, want)
		}
	}
}

// Three peers edit without a pause while connections are cut and the host restarts.
func TestLiveEditsThroughFaults(t *testing.T) {
	const edits = 150
	h := hosttest.Start(t, host.Options{Limits: host.Limits{CompactBytes: 1}})
	h.Grant(ben, session.Write)
	harsh := faults
	harsh.Cut = 0.02
	proxy, url := proxied(t, h, harsh)
	peers := []*peer.Peer{
		h.Peer(url, peer.Options{Key: owner, Dir: t.TempDir()}),
		h.Peer(url, peer.Options{Key: ben}),
		h.Peer(url+"?token="+h.Token(hosttest.Path, ben, session.Write, time.Hour), peer.Options{}),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range edits {
		for _, p := range peers {
			_, err := p.Doc().Update(func(tx *doc.Tx) error {
				root := tx.Root()
				somewhere := func() int { return random.IntN(tx.NumChildren(root)) }
				if _, err := tx.Move(tx.Child(root, somewhere()), root, somewhere()); err != nil {
					return err
				}
				if err := tx.SetAttr(root, "turn", fmt.Sprint(i)); err != nil {
					return err
				}
				_, err := tx.InsertElement(root, somewhere(), "g")
				return err
			})
			must(t, err)
		}
		time.Sleep(5 * time.Millisecond)
		if i == edits/2 {
			h.Restart()
		}
	}
	settle(t, peers...)
	late := h.Peer(url, peer.Options{Key: ben}).Doc()
	want, err := late.Hash()
	must(t, err)
	for i, p := range peers {
		if got, _ := p.Doc().Hash(); got != want || p.Doc().Snapshot() != late.Snapshot() || !p.Doc().Pending().IsZero() {
			t.Errorf("peer %d differs from the late joiner", i)
		}
	}
	must(t, late.View(func(v *tree.View) error {
		if got := v.NumChildren(v.Root()); got != 2+edits*len(peers) {
			t.Errorf("%d children", got)
		}
		return nil
	}))
	checkFaults(t, proxy)
}
