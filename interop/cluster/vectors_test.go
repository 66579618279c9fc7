package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/xtxp/xtxp/harness"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/peer"
)

// A vector is a script of edits and full exchanges, with a known result.
type vector struct {
	*harness.Script
	name string
	want harness.Expect
}

func readVectors(t *testing.T) (vectors []vector) {
	for _, folder := range []string{"convergence", "moves"} {
		files, err := harness.Find("../../vectors/" + folder)
		ok(t, err)
		for _, file := range files {
			v, err := harness.ReadFile(file)
			ok(t, err)
			s, isScript := v.Body.(*harness.Script)
			if !isScript || s.Profile == "plain" || s.Seed == nil || s.Expect.Canonical == nil || slices.ContainsFunc(s.Steps, needsHarness) {
				continue
			}
			want := harness.Expect{Canonical: s.Expect.Canonical}
			if s.KnownGap != nil {
				want.Canonical = &s.KnownGap.IdealCanonical
			}
			vectors = append(vectors, vector{s, v.Name, want})
		}
	}
	if len(vectors) < 30 {
		t.Fatalf("only %d vectors can be played through peers", len(vectors))
	}
	return vectors
}

func needsHarness(s harness.Step) bool {
	return s.Error != "" || s.Profile != "" || s.Do != "edit" && (s.Do != "sync" || s.Peer != "")
}

// play gives each of the vector's editors a peer on a different host, from
// host first on. Between exchanges they are offline, so their edits are concurrent.
func (v vector) play(ctx context.Context, f *fleet, first int) error {
	peers := map[string]*peer.Peer{}
	for i, name := range slices.Sorted(maps.Keys(v.Peers)) {
		o := f.as(owner, first+i)
		o.Client = v.Peers[name]
		p, err := peer.Open(ctx, urlOf(v.name), o)
		if err != nil {
			return err
		}
		defer p.Close()
		p.SetOffline(true)
		peers[name] = p
	}
	for _, step := range append(slices.Clip(v.Steps), harness.Step{Do: "sync"}) {
		var err error
		if step.Do == "sync" {
			err = exchange(ctx, peers)
		} else if edits, parseErr := ops.Parse(step.Ops); parseErr != nil {
			err = parseErr
		} else {
			_, err = ops.Apply(peers[step.Peer].Doc(), edits...)
		}
		if err != nil {
			return err
		}
	}
	var errs []error
	for name, p := range peers {
		if err := v.want.Check(p.Doc()); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

func exchange(ctx context.Context, peers map[string]*peer.Peer) error {
	for _, p := range peers {
		p.SetOffline(false)
		defer p.SetOffline(true)
	}
	for range 2 { // everyone has sent, and then everyone has received
		for _, p := range peers {
			if err := p.Sync(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
