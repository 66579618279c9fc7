package harness

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
)

// published is the shape that Xmesh v1 is tested with.
type published struct {
	Seed   string             `json:"seed"`
	Peers  map[string]uint64  `json:"peers"`
	Rounds []map[string][]Ops `json:"rounds"`
	Expect struct {
		Canonical *string   `json:"canonical,omitzero"`
		KnownGap  *KnownGap `json:"known_gap,omitzero"`
		Snapshot  *struct {
			ChangesAfterRound int `json:"changes_after_round"`
		} `json:"snapshot,omitzero"`
		Fork *struct {
			AtRound   int    `json:"at_round"`
			Canonical string `json:"canonical"`
		} `json:"fork,omitzero"`
	} `json:"expect"`
}

// run spells the rounds out as a script.
func (v *published) run(o Options, r *Report) error {
	if len(v.Peers) == 0 {
		return errNoPeers
	}
	if reflect.ValueOf(v.Expect).IsZero() {
		return errNoExpectation
	}
	anyone := slices.Min(slices.Collect(maps.Keys(v.Peers)))
	s := Script{
		Seed:     &v.Seed,
		Peers:    v.Peers,
		Steps:    []Step{{Do: "snapshot", Peer: anyone, As: "0"}},
		Expect:   Expect{Canonical: v.Expect.Canonical, Pending: new(false)},
		KnownGap: v.Expect.KnownGap,
	}
	changes := v.Expect.Snapshot
	if changes != nil && (changes.ChangesAfterRound < 1 || changes.ChangesAfterRound > len(v.Rounds)) {
		return fmt.Errorf("changes_after_round: there is no round %d", changes.ChangesAfterRound)
	}
	for i, round := range v.Rounds {
		for _, peer := range slices.Sorted(maps.Keys(round)) {
			for _, batch := range round[peer] {
				s.Steps = append(s.Steps, Step{Do: "edit", Peer: peer, Ops: batch})
			}
		}
		s.Steps = append(s.Steps, Step{Do: "sync"}, Step{Do: "snapshot", Peer: anyone, As: strconv.Itoa(i + 1)})
		if changes != nil && changes.ChangesAfterRound == i+1 {
			s.Steps = append(s.Steps, Step{Do: "compare", Peer: anyone, Snapshot: strconv.Itoa(i), Same: new(false)})
		}
	}
	if fork := v.Expect.Fork; fork != nil {
		s.Steps = append(s.Steps, Step{Do: "fork", Peer: anyone, Snapshot: strconv.Itoa(fork.AtRound), Expect: Expect{Canonical: &fork.Canonical}})
	}
	return s.run(o, r)
}
