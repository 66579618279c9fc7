package harness

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/doc"
)

// Script is the body of a vector in which named peers edit and exchange updates.
type Script struct {
	Profile      string            `json:"profile,omitzero"`
	Seed         *string           `json:"seed,omitzero"`
	Peers        map[string]uint64 `json:"peers"`
	PendingLimit int               `json:"pending_limit,omitzero"`
	// Unmerged leaves out the orders that merge updates.
	Unmerged bool      `json:"unmerged,omitzero"`
	Steps    []Step    `json:"steps"`
	Expect   Expect    `json:"expect,omitzero"`
	KnownGap *KnownGap `json:"known_gap,omitzero"`
}

// A KnownGap is a result that the linked profile gives and the plain one cannot.
type KnownGap struct {
	Reason         string `json:"reason"`
	IdealCanonical string `json:"ideal_canonical"`
}

var errNoPeers = errors.New(`the vector has no "peers"`)

// run plays the script in each profile that applies, then delivers its updates in many orders.
func (s *Script) run(o Options, r *Report) error {
	if err := s.validate(); err != nil {
		return err
	}
	if s.Expect.isZero() && s.KnownGap == nil && !slices.ContainsFunc(s.Steps, Step.expects) {
		return errNoExpectation
	}
	return o.inProfiles(s.Profile, r, func(p doc.Profile) error {
		st, err := s.play(o.impl, p)
		if err != nil {
			return err
		}
		if _, err := st.finish(o, r); err != nil {
			return err
		}
		return s.checkEnd(st, r)
	})
}

// Play runs the steps in one profile and returns each peer's replica, without
// the last sync. A tool that writes scripts can look there for the next step's paths.
func (s *Script) Play(p doc.Profile) (map[string]*doc.Doc, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	st, err := s.play(new(native), p)
	if err != nil {
		return nil, err
	}
	docs := map[string]*doc.Doc{}
	for _, a := range st.peers {
		docs[a.name] = docOf(a.replica)
	}
	return docs, nil
}

func (s *Script) validate() error {
	if len(s.Peers) == 0 {
		return errNoPeers
	}
	for i := range s.Steps {
		if err := s.Steps[i].validate(); err != nil {
			return &StepError{i, err, s.Steps[i].Do}
		}
	}
	return nil
}

func (s *Script) play(impl implementation, p doc.Profile) (*stage, error) {
	var genesis []byte
	if s.Seed != nil {
		var err error
		genesis, err = genesisOf(impl, *s.Seed, p)
		if err != nil {
			return nil, err
		}
	}
	st, err := newStage(impl, p, genesis, s.Peers, s.PendingLimit)
	if err != nil {
		return nil, err
	}
	st.log.unmerged = s.Unmerged
	for i, step := range s.Steps {
		if err := st.play(step); err != nil {
			return nil, &StepError{i, err, strings.TrimSpace(step.Peer + " " + step.Do)}
		}
	}
	return st, nil
}

func (s *Script) checkEnd(st *stage, r *Report) error {
	switch gap := s.KnownGap; {
	case gap == nil:
	case st.profile == doc.Linked:
		return st.expectOfAll(Expect{Canonical: &gap.IdealCanonical})
	default:
		if got, _ := canonicalOf(st.peers[0].replica); got == gap.IdealCanonical {
			return fmt.Errorf("the known gap %q did not show", gap.Reason)
		}
		r.KnownGaps = append(r.KnownGaps, gap.Reason)
	}
	return st.expectOfAll(s.Expect)
}
