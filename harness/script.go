package harness

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// Script is the body of a vector in which named peers edit and exchange updates.
type Script struct {
	Profile      string            `json:"profile,omitzero"`
	Seed         *string           `json:"seed,omitzero"`
	Peers        map[string]uint64 `json:"peers"`
	PendingLimit int               `json:"pending_limit,omitzero"`
	Steps        []Step            `json:"steps"`
	Expect       Expect            `json:"expect,omitzero"`
	KnownGap     *KnownGap         `json:"known_gap,omitzero"`
}

// A KnownGap is a result that the linked profile gives and the plain one cannot.
type KnownGap struct {
	Reason         string `json:"reason"`
	IdealCanonical string `json:"ideal_canonical"`
}

var errNoPeers = errors.New(`the vector has no "peers"`)

// Operation returns "script".
func (*Script) Operation() string { return "script" }

// Run plays the script in each profile that applies, then delivers its updates in many orders.
func (s *Script) Run(o Options, r *Report) error {
	if err := s.validate(); err != nil {
		return err
	}
	if s.Expect.IsZero() && s.KnownGap == nil && !slices.ContainsFunc(s.Steps, Step.expects) {
		return errNoExpectation
	}
	return o.inProfiles(s.Profile, r, func(p doc.Profile) error {
		st, err := s.play(p)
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
	st, err := s.play(p)
	if err != nil {
		return nil, err
	}
	docs := map[string]*doc.Doc{}
	for _, a := range st.peers {
		docs[a.name] = a.doc
	}
	return docs, nil
}

func (s *Script) validate() error {
	if len(s.Peers) == 0 {
		return errNoPeers
	}
	for i := range s.Steps {
		if err := s.Steps[i].validate(); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return nil
}

func (s *Script) play(p doc.Profile) (*stage, error) {
	st, err := s.start(p)
	if err != nil {
		return nil, err
	}
	for i, step := range s.Steps {
		if err := st.play(step); err != nil {
			return nil, &stepError{i, step, err}
		}
	}
	return st, nil
}

type stepError struct {
	index int
	step  Step
	err   error
}

func (e *stepError) Error() string {
	return fmt.Sprintf("step %d (%s): %v", e.index+1, strings.TrimSpace(e.step.Peer+" "+e.step.Do), e.err)
}

func (e *stepError) Unwrap() error { return e.err }

func (s *Script) checkEnd(st *stage, r *Report) error {
	switch gap := s.KnownGap; {
	case gap == nil:
	case st.profile == doc.Linked:
		return st.expect(st.peers, Expect{Canonical: &gap.IdealCanonical})
	default:
		if got, _ := canonicalOf(st.peers[0].doc); got == gap.IdealCanonical {
			return fmt.Errorf("the known gap %q did not show", gap.Reason)
		}
		r.KnownGaps = append(r.KnownGaps, gap.Reason)
	}
	return st.expect(st.peers, s.Expect)
}

// A stage is a script being played in one profile.
type stage struct {
	profile doc.Profile
	options []doc.Option
	peers   []*actor // sorted by name
	log     delivery // the genesis, and every update that a step made or applied
	// What the steps have labelled.
	updates   map[string][]byte
	snapshots map[string]moment
	nodes     map[string]tree.Node
}

// An actor is one peer of a script.
type actor struct {
	name   string
	doc    *doc.Doc
	undo   *doc.Undo
	stream int // its index in the log's streams
}

func genesisOf(xml string, p doc.Profile) ([]byte, error) {
	d, err := doc.Import(strings.NewReader(xml), doc.WithProfile(p))
	if err != nil {
		return nil, err
	}
	return d.State(), nil
}

func (s *Script) start(p doc.Profile) (_ *stage, err error) {
	var genesis []byte
	if s.Seed != nil {
		genesis, err = genesisOf(*s.Seed, p)
		if err != nil {
			return nil, fmt.Errorf("seed: %w", err)
		}
	}
	var options []doc.Option
	if s.PendingLimit != 0 {
		options = append(options, doc.WithPendingLimit(s.PendingLimit))
	}
	return newStage(p, genesis, s.Peers, options...)
}

func newStage(p doc.Profile, genesis []byte, peers map[string]uint64, options ...doc.Option) (*stage, error) {
	st := &stage{
		profile:   p,
		options:   options,
		updates:   map[string][]byte{},
		snapshots: map[string]moment{},
		nodes:     map[string]tree.Node{},
	}
	st.log.streams = make([][]int, 1+len(peers))
	st.record(0, genesis)
	for i, name := range slices.Sorted(maps.Keys(peers)) {
		a := &actor{name: name, stream: 1 + i}
		if err := st.load(a, peers[name], genesis); err != nil {
			return nil, fmt.Errorf("peer %s: %w", name, err)
		}
		st.peers = append(st.peers, a)
	}
	return st, nil
}

// load gives a a new replica that holds state, which may be nil.
func (st *stage) load(a *actor, client uint64, state []byte) error {
	d := doc.New(st.options...)
	if err := d.SetClient(client); err != nil {
		return err
	}
	if state != nil {
		if err := d.Apply(state); err != nil {
			return err
		}
	}
	a.doc, a.undo = d, d.NewUndo()
	return nil
}

func (st *stage) record(stream int, update []byte) {
	if len(update) > 0 {
		st.log.streams[stream] = append(st.log.streams[stream], len(st.log.updates))
		st.log.updates = append(st.log.updates, update)
	}
}

func (st *stage) peer(name string) (*actor, error) {
	for _, a := range st.peers {
		if a.name == name {
			return a, nil
		}
	}
	return nil, fmt.Errorf("there is no peer %q", name)
}

// receive applies an update that another peer made, which must never fail.
func (st *stage) receive(a *actor, update []byte) error {
	if err := a.doc.Apply(update); err != nil {
		return &Violation{Invariant: Accepted, Detail: fmt.Sprintf("peer %s: %v", a.name, err)}
	}
	return st.checkTree(a)
}

func (st *stage) checkTree(a *actor) error {
	if err := st.log.tree.check(a.doc); err != nil {
		return &Violation{Invariant: IsTree, Detail: fmt.Sprintf("peer %s: %v", a.name, err)}
	}
	return nil
}

func (st *stage) syncAll() error {
	for _, a := range st.peers {
		for _, u := range st.log.updates {
			if err := st.receive(a, u); err != nil {
				return err
			}
		}
	}
	return nil
}

// finish delivers the log in many orders, and checks that the peers end up where those replicas do.
func (st *stage) finish(o Options, r *Report) (*doc.Doc, error) {
	if err := st.syncAll(); err != nil {
		return nil, err
	}
	d, err := st.log.converge(o, r)
	if err != nil {
		return nil, err
	}
	for _, a := range st.peers {
		if v := st.log.got.read(a.doc).differs(&st.log.want); v != nil {
			v.Detail = fmt.Sprintf("peer %s, against a replica that only received: %s", a.name, v.Detail)
			return nil, v
		}
	}
	return d, nil
}

func (st *stage) expect(peers []*actor, e Expect) error {
	for _, a := range peers {
		if err := e.Check(a.doc); err != nil {
			return fmt.Errorf("peer %s: %w", a.name, err)
		}
	}
	return nil
}
