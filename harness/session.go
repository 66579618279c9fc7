package harness

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/tree"
)

// Session is a vector in which keys fork, edit, grant and merge the sessions of documents.
type Session struct {
	Profile   string             `json:"profile,omitzero"`
	Keys      map[string]KeyPair `json:"keys"`
	Documents []HostedDocument   `json:"documents"`
	Steps     []SessionStep      `json:"steps"`
}

// A KeyPair is a fixed Ed25519 key.
type KeyPair struct {
	Seed   Hex `json:"seed"`
	Public Hex `json:"public"`
}

// A HostedDocument is a document on one host, with its session "main".
type HostedDocument struct {
	Address       session.Address `json:"address"`
	Owner         string          `json:"owner"`
	Seed          string          `json:"seed"`
	WaitingPerKey int             `json:"waiting_per_key,omitzero"`
	Waiting       int             `json:"waiting,omitzero"`

	StoredPerGuest  int `json:"stored_per_guest,omitzero"`
	StoredForGuests int `json:"stored_for_guests,omitzero"`
	GuestLinks      int `json:"guest_links,omitzero"`
	Forks           int `json:"forks,omitzero"`
}

// A SessionStep is one step of a [Session]. vectors/README.md says which fields each has.
type SessionStep struct {
	Do         string     `json:"do"`
	Profile    string     `json:"profile,omitzero"`
	By         string     `json:"by,omitzero"`
	Connection string     `json:"connection,omitzero"`
	Session    string     `json:"session,omitzero"`
	Source     string     `json:"source,omitzero"`
	As         string     `json:"as,omitzero"`
	Name       string     `json:"name,omitzero"`
	Has        string     `json:"has,omitzero"`
	Lacks      string     `json:"lacks,omitzero"`
	Client     uint64     `json:"client,omitzero"`
	Token      string     `json:"token,omitzero"`
	Recover    bool       `json:"recover,omitzero"`
	Ops        Ops        `json:"ops,omitzero"`
	Update     string     `json:"update,omitzero"`
	Hex        Hex        `json:"hex,omitzero"`
	Key        string     `json:"key,omitzero"`
	Level      string     `json:"level,omitzero"`
	State      string     `json:"state,omitzero"`
	Snapshot   string     `json:"snapshot,omitzero"`
	Genesis    string     `json:"genesis,omitzero"`
	Version    uint64     `json:"version,omitzero"`
	Bindings   string     `json:"bindings,omitzero"`
	Statement  *Statement `json:"statement,omitzero"`
	Same       *bool      `json:"same,omitzero"`
	Expect     Expect     `json:"expect,omitzero"`
	Redline    []string   `json:"redline,omitzero"`

	// The outcome of a request.
	Status     string              `json:"status,omitzero"`
	Error      errcode.Code        `json:"error,omitzero"`
	Cause      string              `json:"cause,omitzero"`
	CauseKey   string              `json:"cause_key,omitzero"`
	Admits     []string            `json:"admits,omitzero"`
	Duplicates map[string][]string `json:"duplicates,omitzero"`
}

// run plays the steps in each profile.
func (v *Session) run(o Options, r *Report) error {
	if len(v.Documents) == 0 || len(v.Steps) == 0 {
		return errNoExpectation
	}
	return o.inProfiles(v.Profile, r, func(p doc.Profile) error {
		run, err := v.start(o.impl, p)
		if err != nil {
			return err
		}
		for i, step := range v.Steps {
			if err := checkProfile(step.Profile); err != nil {
				return err
			}
			if !allows(step.Profile, p) {
				continue
			}
			if err := run.step(step); err != nil {
				return &StepError{i, err, step.Do}
			}
		}
		return nil
	})
}

// A sessionRun is a [Session] under way.
type sessionRun struct {
	keys        map[string]ed25519.PrivateKey
	hosts       []*hosted
	connections map[string]*connection
	updates     map[string][]byte
	snapshots   map[string]doc.Snapshot
	impl        implementation
}

// hosted is one document's machine, and a reader of main that hears only what is relayed.
type hosted struct {
	host
	address  session.Address
	listener *doc.Doc
	// present names, for a client ID, the open connection that has reserved it.
	present map[uint64]string
}

// A connection is the edit that it would send, less the update, and its working replica.
type connection struct {
	host    *hosted
	edit    session.Edit
	replica *doc.Doc
}

func (v *Session) start(impl implementation, p doc.Profile) (*sessionRun, error) {
	r := &sessionRun{
		keys: map[string]ed25519.PrivateKey{}, connections: map[string]*connection{},
		updates: map[string][]byte{}, snapshots: map[string]doc.Snapshot{}, impl: impl,
	}
	for name, pair := range v.Keys {
		if len(pair.Seed) != ed25519.SeedSize {
			return nil, fmt.Errorf("the seed of key %s is not %d bytes", name, ed25519.SeedSize)
		}
		r.keys[name] = ed25519.NewKeyFromSeed(pair.Seed)
		public := session.KeyOf(r.keys[name])
		if err := hexDifference("public key of "+name, public[:], pair.Public); err != nil {
			return nil, err
		}
	}
	for _, d := range v.Documents {
		seed, err := doc.Import(strings.NewReader(d.Seed), doc.WithProfile(p))
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrSeed, err)
		}
		owner, err := r.key(d.Owner)
		if err != nil {
			return nil, err
		}
		limits := session.Limits{
			WaitingPerKey: d.WaitingPerKey, Waiting: d.Waiting,
			StoredPerGuest: d.StoredPerGuest, StoredForGuests: d.StoredForGuests, GuestLinks: d.GuestLinks, Forks: d.Forks,
		}
		m, err := impl.newHost(d.Address, session.Config{Owner: owner, Genesis: seed.State(), Limits: limits})
		if err != nil {
			return nil, err
		}
		r.hosts = append(r.hosts, &hosted{m, d.Address, seed, map[uint64]string{}})
	}
	return r, nil
}

func lookUp[V any](what string, m map[string]V, name string) (V, error) {
	v, ok := m[name]
	if !ok {
		return v, fmt.Errorf("there is no %s %q", what, name)
	}
	return v, nil
}

// key returns a named key; "*" is anyone.
func (r *sessionRun) key(name string) (session.Key, error) {
	if name == "*" {
		return session.Anyone, nil
	}
	private, err := lookUp("key", r.keys, name)
	if err != nil {
		return session.Anyone, err
	}
	return session.KeyOf(private), nil
}

// locate reads a whole address, or a name in the first document.
func (r *sessionRun) locate(ref string) (*hosted, session.Address, error) {
	if !strings.Contains(ref, "/") {
		return r.hosts[0], r.hosts[0].address.With(ref), nil
	}
	at, err := session.ParseAddress(ref)
	if err != nil {
		return nil, at, err
	}
	for _, h := range r.hosts {
		if h.address.With(at.Name) == at {
			return h, at, nil
		}
	}
	return nil, at, fmt.Errorf("there is no document for %q", ref)
}

// request makes a request, and checks its outcome against the step and the invariants.
func (r *sessionRun) request(h *hosted, req session.Request, step SessionStep) error {
	before := h.Checkpoint()
	out := h.Do(req)
	if err := r.checkOutcome(out, step); err != nil {
		return err
	}
	if out.Status == session.Rejected && !bytes.Equal(before, h.Checkpoint()) {
		return &Violation{Invariant: NoTrace, Detail: "a rejected request changed the document's sessions"}
	}
	for _, gain := range out.Gains {
		if gain.Session != session.Main {
			continue
		}
		if err := h.listener.Apply(gain.Update); err != nil {
			return err
		}
	}
	now, err := h.Snapshot(session.Main)
	if err == nil && (now != h.listener.Snapshot() || !h.listener.Pending().IsZero()) {
		err = &Violation{Invariant: OneVersion, Detail: "what was relayed is not what main holds"}
	}
	return err
}

func (r *sessionRun) checkOutcome(out session.Outcome, step SessionStep) error {
	want := session.Accepted
	if step.Error != "" {
		want = session.Rejected
	}
	if status := cmp.Or(step.Status, want.String()); out.Status.String() != status {
		return errors.Join(fmt.Errorf("the status is %v, want %s", out.Status, status), out.Err)
	}
	var admitted []string
	for _, c := range out.Changed {
		if c.Status == session.Accepted {
			admitted = append(admitted, c.Session)
		}
	}
	if step.Admits != nil && !slices.Equal(admitted, step.Admits) {
		return fmt.Errorf("it admitted %q, want %q", admitted, step.Admits)
	}
	if step.Duplicates != nil {
		got := map[string][]tree.ID{}
		for _, d := range out.Duplicates {
			got[d.Value] = d.Nodes
		}
		if err := difference("list of duplicate ids", fmt.Sprint(got), fmt.Sprint(step.Duplicates)); err != nil {
			return err
		}
	}
	return r.checkError(out.Err, step)
}

// checkResult is checkOutcome for a step that ends with err, and makes no request of the host's sessions.
func (r *sessionRun) checkResult(err error, step SessionStep) error {
	if err != nil {
		return r.checkOutcome(session.Outcome{Status: session.Rejected, Err: err}, step)
	}
	return r.checkOutcome(session.Outcome{Status: session.Accepted}, step)
}

func (r *sessionRun) checkError(got error, step SessionStep) error {
	if err := wantCode(got, step.Error); err != nil || step.Cause == "" && step.CauseKey == "" {
		return err
	}
	cause := new(session.Error)
	errors.As(got, &cause)
	key, err := r.key(cmp.Or(step.CauseKey, "*"))
	if err == nil && (cmp.Or(step.Cause, cause.Session) != cause.Session || step.CauseKey != "" && key != cause.Key) {
		err = fmt.Errorf("the error names session %q and key %v, want %q and %q", cause.Session, cause.Key, step.Cause, step.CauseKey)
	}
	return err
}
