package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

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

func (a *actor) edit(batch Ops) ([]byte, error) {
	list, err := ops.Parse(batch)
	if err != nil {
		return nil, err
	}
	return ops.Apply(a.doc, list...)
}

func genesisOf(xml string, p doc.Profile) ([]byte, error) {
	d, err := doc.Import(strings.NewReader(xml), doc.WithProfile(p))
	if err != nil {
		return nil, err
	}
	return d.State(), nil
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
	a.doc = d
	a.undo = d.NewUndo()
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
		st.log.got.read(a.doc)
		if v := st.log.got.differs(&st.log.want); v != nil {
			v.Detail = fmt.Sprintf("peer %s, against a replica that only received: %s", a.name, v.Detail)
			return nil, v
		}
	}
	return d, nil
}

func (st *stage) expectOfAll(e Expect) error {
	for _, a := range st.peers {
		if err := e.Check(a.doc); err != nil {
			return fmt.Errorf("peer %s: %w", a.name, err)
		}
	}
	return nil
}
