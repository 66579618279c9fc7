package harness

import (
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// An implementation is what vectors run on: this engine, or another behind an
// [Adaptor]. Orders and checks are written against it, and so only once.
type implementation interface {
	// create answers "open" or "import", which make a replica.
	create(request) (replica, answer, error)
	// ask answers a request that concerns no replica.
	ask(request) (answer, error)

	// leavesOut reports whether a part, as docs/adaptors.md names them, is not implemented.
	leavesOut(part string) bool
	// require fails with [errcode.LeftOut] for such a part, which ends the vector.
	require(part string) error

	newHost(at session.Address, c session.Config) (host, error)
	// verifyAnswer checks an answer to the challenge that a nonce and an address name.
	verifyAnswer(at session.Address, nonce []byte, key session.Key, signature []byte) error
	verifyToken(token string, at session.Address, now time.Time) (session.Token, error)
}

// A replica is one document of an implementation. What each delivery needs has
// a method of its own, so that this engine's allocate nothing.
type replica interface {
	owner() implementation
	ask(request) (answer, error)
	apply(update []byte) error
	read(*outcome) error
	checkTree(*treeCheck) error
	fork(snapshot []byte) (replica, error)
}

// A host holds the sessions of one document, as a [*session.Machine] does.
type host interface {
	Do(session.Request) session.Outcome
	Checkpoint() []byte
	Info(name string) (session.Info, error)
	Level(name string, key session.Key) session.Level
	Snapshot(name string) (doc.Snapshot, error)
	StateVector(name string) (doc.StateVector, error)
	Diff(name string, sv doc.StateVector) ([]byte, error)
	Export(name string, sv doc.StateVector) (session.Feed, error)
	Doc(name string) (*doc.Doc, error)
	Preview(source, target string) (*doc.Doc, error)
	Redline(source, target string) ([]session.Revision, error)
	// Read returns the full state that a key gets of a session, or of its named version.
	Read(key session.Key, name, version string) ([]byte, error)
}

// requireError is require for the error, if any, that a vector is about to provoke.
func requireError(impl implementation, code errcode.Code) error {
	if code == "" {
		return nil
	}
	if err := impl.require(partErrors); err != nil {
		return err
	}
	return impl.require(string(code))
}

// openWith makes a replica and applies state to it, unless that is nil.
func openWith(impl implementation, q request, state []byte) (replica, error) {
	q.Do = "open"
	r, _, err := impl.create(q)
	if err != nil || state == nil {
		return r, err
	}
	return r, r.apply(state)
}

// updateOf makes a request that is answered with an update.
func updateOf(r replica, q request) ([]byte, error) {
	a, err := r.ask(q)
	return a.Update, err
}

// tell makes a request whose answer is empty.
func tell(r replica, q request) error {
	_, err := r.ask(q)
	return err
}

func stateOf(r replica) ([]byte, error) {
	return updateOf(r, request{Do: "diff", StateVector: Hex{0}})
}

func canonicalOf(r replica) (string, error) {
	a, err := r.ask(request{Do: "show"})
	if err != nil {
		return "", err
	}
	return *a.Canonical, nil
}

// fullHashOf returns "" if the implementation leaves the full hash out, or cannot read the document.
func fullHashOf(r replica) (string, error) {
	if r.owner().leavesOut("full_hash") {
		return "", nil
	}
	a, err := r.ask(request{Do: "full_hash"})
	if errcode.Of(err) == errcode.UnknownProfile {
		return "", nil
	}
	return a.Hash, err
}

func snapshotOf(r replica) (doc.Snapshot, error) {
	a, err := r.ask(request{Do: "version"})
	if err != nil {
		return doc.Snapshot{}, err
	}
	return doc.ParseSnapshot(a.Snapshot)
}
