package harness

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/xtxp/xtxp/doc"
)

// A stage is a script being played in one profile.
type stage struct {
	impl         implementation
	profile      doc.Profile
	pendingLimit int
	peers        []*actor // sorted by name
	log          delivery // the genesis, and every update that a step made or applied
	// What the steps have labelled.
	updates   map[string][]byte
	snapshots map[string]moment
	nodes     map[string]bool // the implementation keeps their handles
}

// An actor is one peer of a script.
type actor struct {
	replica
	name   string
	client uint64
	mirror *mirror // nil unless the replica is this engine's
	stream int     // its index in the log's streams
}

func genesisOf(impl implementation, xml string, p doc.Profile) ([]byte, error) {
	_, made, err := impl.create(request{Do: "import", Profile: p.String(), XML: &xml})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSeed, err)
	}
	return made.Update, nil
}

func newStage(impl implementation, p doc.Profile, genesis []byte, peers map[string]uint64, pendingLimit int) (*stage, error) {
	st := &stage{
		impl:         impl,
		profile:      p,
		pendingLimit: pendingLimit,
		log:          delivery{impl: impl, streams: make([][]int, 1+len(peers))},
		updates:      map[string][]byte{},
		snapshots:    map[string]moment{},
		nodes:        map[string]bool{},
	}
	st.record(0, genesis)
	for i, name := range slices.Sorted(maps.Keys(peers)) {
		a := &actor{name: name, client: peers[name], stream: 1 + i}
		if err := st.load(a, genesis); err != nil {
			return nil, fmt.Errorf("peer %s: %w", name, err)
		}
		st.peers = append(st.peers, a)
	}
	return st, nil
}

// load gives a a new replica that holds state, which may be nil.
func (st *stage) load(a *actor, state []byte) error {
	loaded, err := openWith(st.impl, request{Client: &a.client, PendingLimit: st.pendingLimit}, state)
	if err != nil {
		return err
	}
	return a.become(loaded)
}

// become replaces a's replica.
func (a *actor) become(loaded replica) error {
	if err := a.checkMirror(); err != nil {
		return err
	}
	a.replica = loaded
	if own, ok := loaded.(*nativeReplica); ok {
		a.mirror = newMirror(own.doc)
	}
	return nil
}

func (a *actor) checkMirror() error {
	if a.mirror == nil {
		return nil
	}
	if err := a.mirror.check(); err != nil {
		return violation(Mirrors, "peer "+a.name, err)
	}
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
	if err := a.apply(update); err != nil {
		return &Violation{Invariant: Accepted, Detail: fmt.Sprintf("peer %s: %v", a.name, err)}
	}
	return st.checkTree(a)
}

func (st *stage) checkTree(a *actor) error {
	if err := a.checkTree(&st.log.tree); err != nil {
		return violation(IsTree, "peer "+a.name, err)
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
func (st *stage) finish(o Options, r *Report) (replica, error) {
	if err := st.syncAll(); err != nil {
		return nil, err
	}
	d, err := st.log.converge(o, r)
	if err != nil {
		return nil, err
	}
	for _, a := range st.peers {
		if err := cmp.Or(a.checkMirror(), a.read(&st.log.got)); err != nil {
			return nil, err
		}
		if v := st.log.got.differs(&st.log.want); v != nil {
			v.Detail = fmt.Sprintf("peer %s, against a replica that only received: %s", a.name, v.Detail)
			return nil, v
		}
	}
	return d, nil
}

func (st *stage) expectOfAll(e Expect) error {
	for _, a := range st.peers {
		if err := e.check(a); err != nil {
			return fmt.Errorf("peer %s: %w", a.name, err)
		}
	}
	return nil
}
