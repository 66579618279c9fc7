package simulation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

// A rule is something that holds in every history.
type rule string

const (
	replicasAgree     rule = "all replicas agree"
	nothingLost       rule = "no acknowledged edit is lost"
	nothingUnadmitted rule = "nothing unadmitted gets in"
	thePromise        rule = "a writer's edit arrives, or the writer is told"
	nobodyLockedOut   rule = "no honest user is locked out"
	strangersKeptOut  rule = "the wrong client or document is turned away unchanged"
	damageIsReported  rule = "damage is harmless or reported"
	operationsWork    rule = "every valid operation works"
	versionsStay      rule = "a named version shows what it showed"
	onlyThePastGoes   rule = "a collection changes nothing on the screen"
	thePastGoes       rule = "deleted content is gone for readers, and after a collection"

	createdOnce    rule = "a document gets one first state"
	changesAreTold rule = "the application is told of each durable change, and of no other"
	accessEnds     rule = "a user whose access has ended gets nothing more"
	authorsAreKept rule = "each edit is kept under its user's name"
)

// rest ends the faults, and waits until every rule holds.
func (w *world) rest() {
	w.note("the faults end")
	w.bootAll()
	for _, s := range w.servers {
		s.disk.plan()
	}
	for _, u := range w.users {
		if !u.running {
			w.start(u)
		}
	}
	w.settle()
	// A client can look synced and yet be unable to write.
	for _, u := range w.users {
		w.edit(u)
	}
	m := w.settle()
	for _, s := range w.servers {
		for _, name := range w.sessions() {
			served, err := w.witness(s, name)
			w.must(err)
			w.require(w.checkInStep("a new replica of "+name, served, w.replicaOf(m, name)))
			if w.collectAfter == 0 { // or a host may have gone on since
				w.require(w.compare(replicasAgree, "a new replica of "+name, served, w.replicaOf(m, name)))
			}
		}
	}
	w.checkReader(w.servers[0], m, pick(w.random, w.sessions()...))
	w.checkVersions()
	for _, name := range w.sessions() {
		w.require(w.checkContent(nothingUnadmitted, name, w.replicaOf(m, name), w.genesis()))
	}
	for _, u := range w.users {
		if w.carriesRefused(u) {
			w.did("writer told of a refused edit", "%v carries an edit that was refused", u)
		}
		if u.genesis != nil && u.replica() != nil {
			w.require(w.checkContent(replicasAgree, u.name, u.replica(), u.genesis))
		}
	}
}

// settle waits until every user is where they should be, and returns the document.
func (w *world) settle() *session.Machine {
	for wait := 20 * w.latency; ; wait *= 2 {
		w.pass(wait)
		w.observeAll()
		w.checkAllTold()
		m := w.stored()
		w.require(w.checkStored(m))
		var v *violation
		for _, u := range w.users {
			v = cmp.Or(v, w.checkUser(u, m))
		}
		if v == nil && !w.inMotion() {
			return m
		}
		if wait > patience/2 {
			w.require(v)
			return m
		}
	}
}

// inMotion reports whether a write or a message may still change the document.
func (w *world) inMotion() bool {
	return slices.ContainsFunc(w.servers, func(s *server) bool { return s.disk.writing.Load() > 0 }) ||
		slices.ContainsFunc(w.links, (*link).sending)
}

// checkStored checks which edits each session has.
func (w *world) checkStored(m *session.Machine) *violation {
	for _, name := range w.sessions() {
		sv, err := m.StateVector(name)
		w.must(err)
		for _, e := range w.edits {
			switch has := e.in(sv); {
			case has && e.genesis != w.genesis():
				return broken(strangersKeptOut, "%s has %v, an edit of another document", name, e)
			case has && !e.admissible[name]:
				return broken(nothingUnadmitted, "%s has %v", name, e)
			case !has && e.durable[name] && e.genesis == w.genesis():
				return broken(nothingLost, "%s lacks %v", name, e)
			}
		}
	}
	return nil
}

// isStranger reports whether u has a replica of another document, or cannot show this one.
func (w *world) isStranger(u *user) bool {
	return u.genesis != nil && u.genesis != w.genesis() || u.unaware && w.profile == doc.Linked
}

// isBarred reports whether u must be turned away.
func (w *world) isBarred(u *user) bool {
	return w.isStranger(u) || u.level() == session.None || !slices.Contains(w.sessions(), u.session)
}

// carriesRefused reports whether u is told that it sends another's edit, and has one that the host
// may have refused: after a restore took it back, or under a key that the peer had before.
// No writer may bring such an edit in.
func (w *world) carriesRefused(u *user) bool {
	return u.session == session.Main && errors.Is(u.status().told, errcode.ForeignClient) && slices.ContainsFunc(w.edits, func(e *edit) bool {
		rekeyed := e.author == u && !u.stock && u.keys[0] != u.as.public()
		return (e.restored || rekeyed) && e.refusable && e.in(u.replica().StateVector())
	})
}

// checkTold fails if u has been turned away, and has given no reason for that.
func (w *world) checkTold(u *user) {
	w.observe(u)
	s := u.status()
	demoted := u.stock && u.level() < session.Write && u.as.demoted
	if s.stopped && !w.isBarred(u) && !demoted && !w.carriesRefused(u) {
		panic(broken(nobodyLockedOut, "%v has stopped: %v", u, s.told))
	}
}

func (w *world) checkAllTold() {
	for _, u := range w.users {
		w.checkTold(u)
	}
}

// checkUser says what is yet to happen for u.
func (w *world) checkUser(u *user, m *session.Machine) *violation {
	s := u.status()
	var has doc.StateVector
	if d := u.replica(); d != nil {
		has = d.StateVector()
	}
	for _, e := range w.edits {
		if e.in(has) && e.genesis != u.genesis {
			panic(broken(strangersKeptOut, "%v has %v, an edit of another document", u, e))
		}
		if e.in(has) && e.author != u && !e.admissible[u.session] {
			panic(broken(nothingUnadmitted, "%v has %v", u, e))
		}
	}
	switch {
	case u.unaware && w.profile == doc.Linked && len(has) > 0:
		panic(broken(strangersKeptOut, "%v was sent a document that it shows wrongly", u))
	case s.stopped: // for a reason, as checkTold has found
		return nil
	case w.isStranger(u):
		return broken(strangersKeptOut, "%v is not turned away, and shows %v", u, s)
	case w.isBarred(u):
		return broken(thePromise, "%v has no access and is not turned away, but shows %v", u, s)
	}
	sv, err := m.StateVector(u.session)
	w.must(err)
	writer := u.level() == session.Write
	owed := !u.stock || u.as.onFile // to a host that never knew it as a writer, it is a reader
	for _, e := range w.edits {
		unsent := e.in(has) && !e.in(sv)
		switch {
		case unsent && s.told == nil && (writer || owed && e.byWriter && slices.Contains(u.edits, e)):
			return broken(thePromise, "%s lacks %v, and %v shows %v", u.session, e, u, s)
		case e.in(sv) && !e.in(has):
			return broken(replicasAgree, "%v lacks %v, and shows %v", u, e, s)
		}
	}
	switch {
	case writer && s.told != nil && !w.carriesRefused(u):
		return broken(nobodyLockedOut, "%v is told: %v", u, s.told)
	case !s.synced || u.genesis == nil:
		return broken(nobodyLockedOut, "%v does not get in step, and shows %v", u, s)
	case w.hostsEdit:
		return w.checkInStep(u.name, u.replica(), w.replicaOf(m, u.session))
	}
	return nil
}

// checkContent compares a replica with one that is made of its genesis and edits, by the engine alone.
func (w *world) checkContent(r rule, name string, d *doc.Doc, g *genesis) *violation {
	want, err := doc.Load(g.update)
	w.must(err)
	sv := d.StateVector()
	for _, e := range w.edits {
		if e.in(sv) {
			w.must(want.Apply(e.update))
		}
	}
	if w.hostsEdit { // which other rules check
		w.must(want.Apply(d.Diff(want.StateVector())))
	}
	return w.compare(r, name, d, want)
}

func (w *world) compare(r rule, name string, got, want *doc.Doc) *violation {
	gotXML, wantXML := w.canonical(got), w.canonical(want)
	switch {
	case gotXML != wantXML:
		return broken(r, "%s is\n%.2000s, and should be\n%.2000s", name, gotXML, wantXML)
	case got.Snapshot() != want.Snapshot():
		return broken(r, "%s has version %x, and should have %x", name, got.Snapshot().Bytes(), want.Snapshot().Bytes())
	}
	return nil
}

func (w *world) canonical(d *doc.Doc) string {
	var xml strings.Builder
	if err := d.WriteCanonical(&xml); err != nil {
		return err.Error()
	}
	return xml.String()
}

func (w *world) replicaOf(m *session.Machine, name string) *doc.Doc {
	state, err := m.Diff(name, nil)
	w.must(err)
	d, err := doc.Load(state)
	w.must(err)
	return d
}

// witness returns what a server gives a new replica of a session.
func (w *world) witness(s *server, name string) (*doc.Doc, error) {
	l := w.addLink("witness", func() []*server { return []*server{s} })
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	p, err := peer.Open(ctx, urlOf(name), peer.Options{Key: owner, HTTPClient: l.client()})
	if err != nil {
		return nil, err
	}
	err = errors.Join(p.Sync(ctx), p.Close())
	return p.Doc(), err
}
