package session

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// Limits bounds what people without write access can make a document keep.
// A field that is zero takes its default. A cap on many keys together applies three
// times over: to the writers of [Main], to its guests, and to the keys that it has revoked.
type Limits struct {
	// WaitingPerKey and Waiting cap the bytes of refused and held edits, of one
	// key and of all keys together. The defaults are 4 MiB and 64 MiB.
	WaitingPerKey, Waiting int
	// Forks caps the number of forks, except for the owner of [Main]. The default is 10,000.
	Forks int
	// A guest is a key that may not write to [Main]. StoredPerGuest and StoredForGuests
	// cap the bytes that are kept for good for one and for all: their bindings and
	// sessions, and whatever enters their forks. The defaults are 16 MiB and 128 MiB.
	StoredPerGuest, StoredForGuests int
	// GuestLinks caps the active trusts of all guests' forks. The default is 8.
	GuestLinks int
}

var defaultLimits = Limits{WaitingPerKey: 4 << 20, Waiting: 64 << 20, Forks: 10_000, StoredPerGuest: 16 << 20, StoredForGuests: 128 << 20, GuestLinks: 8}

func (l *Limits) fields() []*int {
	return []*int{&l.WaitingPerKey, &l.Waiting, &l.Forks, &l.StoredPerGuest, &l.StoredForGuests, &l.GuestLinks}
}

// Config describes a new document.
type Config struct {
	// Owner owns [Main]. Nobody else has access until the owner grants it.
	Owner Key
	// Genesis is the update that the document starts with, as [doc.Doc.State] gives it.
	// If it is empty, so is the document.
	Genesis []byte
	// Root is the root fragment that previews and redlines show. The default is "xmesh".
	Root   string
	Limits Limits
}

// A Machine holds the sessions of one document. It is not safe for concurrent
// use, not even by readers.
type Machine struct {
	address Address
	genesis genesis
	root    string
	limits  Limits

	sessions []*session // oldest first
	byName   map[string]*session
	begun    int             // the number of sessions that there have been
	retired  map[string]bool // the names of discarded forks
	clients  map[uint64]*client
	users    map[Key]string
	forks    tally
	arrivals uint64 // the number of merges that have had to wait
	waiting  waitingEdits
	guests   tally
	warm     []*session // the forks that have a replica, least recently used first

	leases       leases
	versionsMade uint64
	collection   collection
	rules

	// Memory that is handed out in small parts, which are never reused.
	spareBytes []byte
	spareGains []Gain

	// What the record that is being applied has done so far.
	time       int64
	recovering bool // it is an edit that may hold copies
	outcome    Outcome
	subject    *merge // whose status is the record's
	stirred    []*session
	tailed     []*session // the shared sessions with a log
}

// rules say how the record that is being applied is decided.
type rules struct {
	lenient bool // it is of the first format
	early   bool // it is of a format that knew no collection
	// uncounted tells that the document has had collected units, any of which may have been a placement.
	uncounted bool
}

// genesis is what is kept of the document's first update.
type genesis struct {
	hash     string
	size     int
	snapshot yrs.Snapshot
}

// A session is its parent's history up to a point, then its own log.
type session struct {
	index  int // the number of sessions that began before it
	name   string
	owner  Key
	parent *session
	// base is the version of the parent that the session inherits. A
	// connection follows its parent, so its base moves up with each edit.
	base uint64
	// snapshot, if set, cuts what is inherited back to an earlier version.
	snapshot []byte
	// log is what waits in a connection's session, or what a shared one has just gained.
	log []edit
	// passed counts the edits that are no longer in the log.
	passed uint64

	*shared // nil for a connection's session
	lease   lease
	review  bool // the latest edit that has had to wait was for review
	// premature lists the clients whose clocks the log named before they existed.
	premature []uint64
	// spoilt lists the clients whose items in the log mean something else to other sessions.
	spoilt []uint64
	// discarded is the outline of the edits that another key dropped from a connection's log.
	discarded []byte
	followers []*session // the sessions with an active trust in this one, oldest first
}

// shared is what only a shared session has.
type shared struct {
	// forkedAt is the hash of the snapshot at which it forked.
	forkedAt string
	serial   uint64
	fed      bool // it has imported a feed
	grants   map[Key]grant
	trusts   []trust
	// merged holds, for other sessions, the version up to which this one is known to hold their log.
	merged map[*session]uint64
	merges map[mergeID]*merge // those into this session that wait
	alarms map[uint64][]alarm // of those that are held, by client, the earliest first
	awake  []*merge           // those that are due for another try, in arrival order

	discards map[Key][]discard // of the connections to this session

	ledger    ledger
	content   content
	versions  []*version
	collected uint64 // the version up to which its deletes have been collected
	told      uint64 // and that up to which the application has been told of it
	charged   int    // what a fork itself, with its edits, versions, grants and trusts, counts for

	// Caches.
	replica *replica
	point   []byte // the snapshot at which it forked
}

// An edit is an update, and the key that answers for it.
type edit struct {
	update []byte
	author *Key
}

func (s *session) isConnection() bool { return s.shared == nil }
func (s *session) version() uint64    { return s.passed + uint64(len(s.log)) }

// New returns the machine of a new document at an address, whose name is ignored.
// To keep the document, store its [Machine.Checkpoint] before any record.
func New(at Address, c Config) (*Machine, error) {
	if c.Owner == Anyone {
		return nil, errcode.Anonymous.Errorf("a document needs an owner")
	}
	m := newMachine(at)
	m.root, m.limits = cmp.Or(c.Root, xmltree.MainRoot), c.Limits
	for i, limit := range m.limits.fields() {
		*limit = cmp.Or(*limit, *defaultLimits.fields()[i])
		if *limit < 0 {
			return nil, errcode.InvalidRequest.Errorf("a limit is negative: %+v", c.Limits)
		}
	}
	first := slices.Clone(c.Genesis)
	if len(first) == 0 {
		first = []byte{0, 0}
	}
	m.add(&session{name: Main, owner: c.Owner, shared: new(shared)})
	if err := m.address.check(); err != nil {
		return nil, err
	}
	main, err := m.start(first)
	if err != nil {
		return nil, err
	}
	m.uncounted = main.blanks
	for _, id := range main.store.StateVector() {
		m.clients[id.Client] = &client{Binding: Binding{Client: id.Client}, locked: true, end: id.Clock}
	}
	return m, nil
}

func newMachine(at Address) *Machine {
	return &Machine{address: at.With(Main), byName: map[string]*session{}, clients: map[uint64]*client{}}
}

// start gives Main its first update, and returns its replica.
func (m *Machine) start(first []byte) (*replica, error) {
	main, r := m.sessions[0], newReplica(&m.rules)
	if err := r.apply(first); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(first)
	m.genesis = genesis{hex.EncodeToString(sum[:]), len(first), r.store.Snapshot()}
	main.content.add(first)
	main.replica = r
	return r, nil
}

func (m *Machine) add(s *session) {
	s.index = m.begun
	m.begun++
	m.sessions, m.byName[s.name] = append(m.sessions, s), s
	if s.parent != nil && !s.isConnection() {
		m.count(&m.forks, s.owner, 1)
	}
}

// numbered returns the session with an index, or nil.
func (m *Machine) numbered(index int) *session {
	i, found := slices.BinarySearchFunc(m.sessions, index, func(s *session, index int) int { return s.index - index })
	if !found {
		return nil
	}
	return m.sessions[i]
}

// sharedSessions yields Main and every fork, oldest first.
func (m *Machine) sharedSessions(yield func(*session) bool) {
	for _, s := range m.sessions {
		if !s.isConnection() && !yield(s) {
			return
		}
	}
}

func (m *Machine) find(name string) (*session, error) {
	if s := m.byName[name]; s != nil {
		return s, nil
	}
	if m.retired[name] {
		return nil, refusal(errcode.NoSession, name, Anyone, "session %s was discarded", name)
	}
	return nil, refusal(errcode.NoSession, name, Anyone, "the document has no session %.80q", name)
}

func (m *Machine) findShared(name string) (*session, error) {
	s, err := m.find(name)
	if err == nil && s.isConnection() {
		return nil, refusal(errcode.WrongSessionKind, name, s.owner, "session %s belongs to one connection: use its parent, %s", name, s.parent.name)
	}
	return s, err
}

// checkFree fails unless a new session can have the name.
func (m *Machine) checkFree(name string) error {
	if s := m.byName[name]; s != nil {
		return refusal(errcode.NameTaken, name, s.owner, "there is a session %s already", name)
	}
	if m.retired[name] {
		return refusal(errcode.NameTaken, name, Anyone, "session %s was discarded, and its name is not used again", name)
	}
	return CheckName(name)
}

// Prepare verifies a request and returns its record, for a log. It changes nothing.
//
// It returns no record and no error if the request has nothing new in it, and an
// error if it can tell that the request is rejected; [Machine.Apply] has the last
// word. Edits may be prepared while earlier ones are on their way to Apply. Any other
// request that one depends on, such as its [Binding], must have been applied.
func (m *Machine) Prepare(r Request) (record []byte, err error) {
	rec, err := r.prepare(m)
	if err != nil || rec.kind == noRecord {
		return nil, err
	}
	return rec.encode(), nil
}

// Impose is [Machine.Prepare] for a [Grant] or a [Trust] that its Signer has not signed, or a [Collect] that
// the owner has not asked for. It is for whoever keeps the log, and must act without the owners' keys.
func (m *Machine) Impose(r Request) ([]byte, error) { return m.Prepare(imposed{r}) }

// Apply decides a record. The outcome depends on the records before it and on
// nothing else, and a record that is damaged or was applied before does no harm.
// Apply keeps no reference to data.
//
// Records carry no proof: Apply trusts that they came from [Machine.Prepare].
func (m *Machine) Apply(data []byte) Outcome { return m.apply(data, true) }

// Replay is [Machine.Apply] for a record whose sender does not wait here, as when a
// log is loaded. It leaves out [Outcome.Duplicates], which cost a whole replica.
func (m *Machine) Replay(data []byte) Outcome { return m.apply(data, false) }

func (m *Machine) apply(data []byte, report bool) Outcome {
	var r record
	err := r.decode(data)
	if err != nil {
		return Outcome{Status: Rejected, Err: err}
	}
	m.lenient, m.early, m.time = r.format == firstFormat, r.format < format, r.time
	m.recovering = r.recover && !m.early
	m.dropTails()
	err = m.decide(&r)
	if err != nil {
		m.outcome.Status, m.outcome.Err = Rejected, err
	}
	m.settle()
	out := m.outcome
	if m.subject != nil {
		out.Status, out.Err = m.subject.status, m.reason(m.subject)
	}
	if err == nil {
		m.expire()
	}
	m.dropTails()
	m.outcome, m.subject, m.lenient, m.early = Outcome{}, nil, false, false
	if report && r.kind == mergeRecord && out.Status == Accepted {
		out.Duplicates, _ = m.Duplicates(r.target) // a tree that cannot be read is still relayed
	}
	return out
}

// decide carries out a record. If it fails, it has changed nothing.
func (m *Machine) decide(r *record) error {
	if r.kind == nextEditRecord {
		return m.applyNextEdit(r)
	}
	target, err := m.findShared(r.target)
	if err != nil {
		return err
	}
	switch r.kind {
	case firstEditRecord:
		s, err := m.connection(r.name, target, r.by)
		if err != nil {
			return err
		}
		return m.applyEdit(s, r)
	case bindRecord:
		return m.applyBinding(target, r.bindings[0])
	case grantRecord:
		return m.applyGrant(target, r)
	case trustRecord:
		return m.applyTrust(target, r)
	case forkRecord:
		return m.applyFork(target, r)
	case mergeRecord:
		return m.applyMerge(target, r)
	case discardRecord:
		return m.applyDiscard(r)
	case discardForkRecord:
		return m.applyDiscardFork(target, r.by)
	case makeVersionRecord:
		return m.applyMakeVersion(target, r)
	case dropVersionRecord:
		return m.applyDropVersion(target, r)
	case collectRecord:
		return m.applyCollect(r)
	case enrolRecord:
		return m.applyEnrol(target, r)
	case toldRecord:
		return target.applyTold(r)
	default:
		return m.applyImport(target, r)
	}
}

// Do prepares a request and applies it at once, for a program that keeps no log.
func (m *Machine) Do(r Request) Outcome {
	record, err := m.Prepare(r)
	switch {
	case err != nil:
		return Outcome{Status: Rejected, Err: err}
	case record == nil:
		return Outcome{}
	}
	return m.Apply(record)
}
