package harness

import (
	"fmt"

	"github.com/xtxp/xtxp/errcode"
)

// A remote is an adaptor's implementation, for the length of one vector.
type remote struct {
	adaptor *Adaptor
	lastID  int
	// trouble is the first request that was left out or got no answer. It fails
	// all later ones and decides the vector, so no check can take it for a refusal.
	trouble error
	leftOut string
}

func (m *remote) run(v *Vector, o Options, r *Report) (err error) {
	defer catch(&err)
	for _, requirement := range v.Covers {
		if err := m.require(requirement); err != nil {
			return err
		}
	}
	if _, err := m.ask(request{Do: "reset"}); err != nil {
		return err
	}
	return v.Body.run(o, r)
}

func (m *remote) leavesOut(part string) bool { return leavesOut(m.adaptor.hello.LeavesOut, part) }

func (m *remote) require(part string) error {
	if m.leavesOut(part) {
		m.leaveOut(part)
	}
	return m.trouble
}

func (m *remote) leaveOut(what string) {
	if m.trouble == nil {
		m.trouble, m.leftOut = errcode.LeftOut.Errorf("%s", what), what
	}
}

func (m *remote) ask(q request) (answer, error) {
	if q.Do == "edit" && m.leavesOut(partTypes) && needsTypes(q.Ops) {
		m.leaveOut(partTypes)
	}
	if err := m.require(q.Do); err != nil {
		return answer{}, err
	}
	a, err := m.adaptor.exchange(q)
	m.trouble = err
	if a.LeftOut != "" {
		m.leaveOut(a.LeftOut)
	}
	if m.trouble != nil {
		return answer{}, m.trouble
	}
	err = a.refusal()
	if err != nil && (q.Do == "tree" || a.Code == "" && q.Do != "apply") {
		err = &refusedRequest{q.Do, err}
	}
	return a, err
}

// A refusedRequest is a refusal that no vector can expect, as of a request that the adaptor does not know.
type refusedRequest struct {
	do  string
	err error
}

func (e *refusedRequest) Error() string {
	return fmt.Sprintf("the adaptor refused %q: %v\nif it does not implement that request, list it in leaves_out", e.do, e.err)
}

func (e *refusedRequest) Unwrap() error { return e.err }

func (m *remote) create(q request) (replica, answer, error) {
	m.lastID++
	q.ID = m.lastID
	a, err := m.ask(q)
	return &remoteReplica{m, q.ID}, a, err
}

type remoteReplica struct {
	impl *remote
	id   int
}

func (r *remoteReplica) owner() implementation { return r.impl }

func (r *remoteReplica) ask(q request) (answer, error) {
	q.ID = r.id
	return r.impl.ask(q)
}

func (r *remoteReplica) apply(update []byte) error {
	return tell(r, request{Do: "apply", Update: present(update)})
}

func (r *remoteReplica) fork(snapshot []byte) (replica, error) {
	made, _, err := r.impl.create(request{Do: "fork", From: r.id, Snapshot: snapshot})
	return made, err
}

func (r *remoteReplica) read(o *outcome) error {
	shown, err := canonicalOf(r)
	o.unreadable = errcode.Of(err)
	if err != nil && o.unreadable == "" {
		return err
	}
	o.canonical.Reset()
	o.canonical.WriteString(shown)
	o.fullHash, err = fullHashOf(r)
	if err != nil {
		return err
	}
	version, err := r.ask(request{Do: "version"})
	if err != nil {
		return err
	}
	o.pending = *version.Pending
	o.snapshot, err = parseCanonicalSnapshot(version.Snapshot)
	return err
}

// checkTree cannot see the items, so it checks only that the nodes form a tree.
func (r *remoteReplica) checkTree(*treeCheck) error {
	if r.impl.leavesOut("tree") {
		return nil
	}
	a, err := r.ask(request{Do: "tree"})
	if errcode.Of(err) == errcode.UnknownProfile {
		return nil
	}
	if err != nil {
		return err
	}
	return checkPreorder(a.Nodes)
}

// checkPreorder checks that pairs of a node and its parent list a tree in document order.
func checkPreorder(nodes [][2]string) error {
	seen := map[string]bool{}
	open := []string{""}
	for _, pair := range nodes {
		node, parent := pair[0], pair[1]
		if seen[node] {
			return fmt.Errorf("node %s is shown twice", node)
		}
		seen[node] = true
		for len(open) > 0 && open[len(open)-1] != parent {
			open = open[:len(open)-1]
		}
		if len(open) == 0 {
			return fmt.Errorf("node %s has the parent %q, but is not shown there", node, parent)
		}
		open = append(open, node)
	}
	return nil
}
