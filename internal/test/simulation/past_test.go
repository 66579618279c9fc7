package simulation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

// A version is a named version of main, and what it showed when it was made.
type version struct{ name, xml string }

func (w *world) onMain(fn func(context.Context, *peer.Client) error) error {
	return w.manage(owner, session.Main, fn)
}

func (w *world) storedMain() *doc.Doc { return w.replicaOf(w.stored(), session.Main) }

// undisturbed reports whether no user's edit has come between two replicas of main.
func (w *world) undisturbed(before, after *doc.Doc) bool {
	had, has := before.StateVector(), after.StateVector()
	return !slices.ContainsFunc(w.edits, func(e *edit) bool { return e.in(had) != e.in(has) })
}

func (w *world) makeVersion() {
	name := fmt.Sprint("v", w.named)
	w.named++
	w.did("version", "the owner makes %s", name)
	err := w.onMain(func(ctx context.Context, c *peer.Client) error { return c.MakeVersion(ctx, name) })
	if !errors.Is(err, errcode.NameTaken) { // by a try that seemed to fail
		w.must(err)
	}
	then, err := w.stored().As(session.KeyOf(owner), session.Write).Version(session.Main, name)
	w.must(err)
	w.versions = append(w.versions, &version{name, w.canonical(then)})
}

func (w *world) dropVersion() {
	v := pick(w.random, w.versions...)
	if v == nil {
		return
	}
	w.did("dropped version", "the owner drops %s", v.name)
	err := w.onMain(func(ctx context.Context, c *peer.Client) error { return c.DropVersion(ctx, v.name) })
	if !errors.Is(err, errcode.NoVersion) {
		w.must(err)
	}
	w.versions = where(w.versions, func(other *version) bool { return other != v })
}

func (w *world) restoreVersion() {
	v := pick(w.random, w.versions...)
	if v == nil {
		return
	}
	w.did("restored version", "the owner restores %s", v.name)
	before, tries := w.storedMain(), 0
	w.hostsEdit = true
	w.must(w.onMain(func(ctx context.Context, c *peer.Client) error {
		tries++
		return c.RestoreVersion(ctx, v.name)
	}))
	after := w.storedMain()
	if got := w.canonical(after); got != v.xml && tries == 1 && w.undisturbed(before, after) && !w.retried {
		panic(broken(versionsStay, "main is\n%.2000s, and should be restored to\n%.2000s", got, v.xml))
	}
	w.retried = w.retried || tries > 1
}

// checkVersions reads every named version from a host.
func (w *world) checkVersions() {
	for _, v := range w.versions {
		var then *doc.Doc
		w.must(w.onMain(func(ctx context.Context, c *peer.Client) (err error) {
			then, err = c.ReadVersion(ctx, v.name)
			return err
		}))
		if got := w.canonical(then); got != v.xml {
			panic(broken(versionsStay, "%s is\n%.2000s, and was\n%.2000s", v.name, got, v.xml))
		}
	}
}

func (w *world) collect() {
	age := pick(w.random, 0, 0, 0, time.Second, 10*time.Second)
	w.did("collection", "the owner collects what is older than %v", age)
	before := w.storedMain()
	w.hostsEdit = true
	w.must(w.onMain(func(ctx context.Context, c *peer.Client) error {
		_, err := c.Collect(ctx, age)
		return err
	}))
	m := w.stored()
	after := w.replicaOf(m, session.Main)
	if maps.Equal(before.StateVector(), after.StateVector()) && !w.retried && w.canonical(before) != w.canonical(after) {
		panic(broken(onlyThePastGoes, "main is\n%.2000s, and was\n%.2000s", w.canonical(after), w.canonical(before)))
	}
	versions, err := m.Versions(session.Main)
	w.must(err)
	if age == 0 && len(versions) == 0 && len(m.Shared()) == 1 && w.hasDeleted(after, before.Snapshot()) {
		panic(broken(thePastGoes, "main still has content that was deleted before the collection"))
	}
	w.checkVersions()
}

// hasDeleted reports whether d has content that is deleted in a snapshot.
func (w *world) hasDeleted(d *doc.Doc, at doc.Snapshot) bool {
	var state yrs.Update
	then, err := yrs.DecodeSnapshot(at.Bytes())
	w.must(errors.Join(err, state.Decode(d.State())))
	for _, deleted := range then.Deleted {
		from, to := state.Seek(deleted)
		for i := from; i < to; i++ {
			if kind := state.Kind(i); kind != yrs.KindGC && kind != yrs.KindDeleted {
				return true
			}
		}
	}
	return false
}

// checkReader syncs a new replica with a token that only reads.
func (w *world) checkReader(s *server, m *session.Machine, name string) {
	token := session.Token{Session: address(name), Level: session.Read, Expires: time.Now().Add(time.Hour)}
	served, err := w.witness(s, name+"?token="+token.Sign(owner))
	w.must(err)
	stored := w.replicaOf(m, name)
	w.require(w.checkInStep("a new reader of "+name, served, stored))
	if w.hasDeleted(served, stored.Snapshot()) {
		panic(broken(thePastGoes, "a new reader of %s is sent deleted content", name))
	}
}

// checkInStep compares a replica with its session, whose hosts may have edited it too.
func (w *world) checkInStep(name string, d, stored *doc.Doc) *violation {
	both, err := doc.Load(d.State())
	w.must(err)
	w.must(both.Apply(stored.State()))
	if v := w.compare(replicasAgree, name, d, both); v != nil || d.Snapshot() != stored.Snapshot() {
		return v
	}
	return w.compare(replicasAgree, name, d, stored)
}

// discardFork ends a fork, whose users then leave.
func (w *world) discardFork() {
	f := pick(w.random, w.forks...)
	if f == nil {
		return
	}
	w.did("discarded fork", "the owner discards %s", f.name)
	w.checkAllTold()
	w.forks = where(w.forks, func(other *fork) bool { return other != f })
	err := w.onMain(func(ctx context.Context, c *peer.Client) error { return c.Discard(ctx, f.name) })
	if !errors.Is(err, errcode.NoSession) {
		w.must(err)
	}
	for _, u := range where(w.users, func(u *user) bool { return u.session == f.name }) {
		w.remove(u)
	}
}
