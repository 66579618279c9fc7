package simulation

import (
	"context"
	"slices"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// appPatience covers a write that times out, a dead host's silence, and the longest pause between calls.
const appPatience = 3 * time.Minute

// restApplication first lets the hosts rest alone, so that no client leads them to the document.
func (w *world) restApplication() {
	a := w.app
	w.note("the faults end, and all windows close")
	a.close()
	a.mu.Lock()
	a.flaky = 0
	a.mu.Unlock()
	if oneIn(w.random, 2) {
		w.crashApplication()
	}
	if len(w.running()) == 0 { // or else the survivor has to take over
		w.bootAll()
	}
	for _, s := range w.running() {
		s.disk.plan()
	}
	w.pass(appPatience)
	names, err := store.Documents(context.Background(), w.store)
	w.must(err)
	if len(names) > 0 {
		w.checkApplication()
	}
	w.bootAll()
	for _, m := range a.members {
		m.enter()
	}
	w.pass(10 * time.Second)
	for _, m := range a.members {
		w.typeIn(m)
	}
	w.pass(time.Minute)
	_, err = w.running()[0].host.Session(path).Read(context.Background())
	w.must(err)
	w.checkWindows(w.checkApplication())
}

// checkApplication checks the store and what the hooks have heard, and returns the document.
func (w *world) checkApplication() *doc.Doc {
	a, m := w.app, w.stored()
	stored := w.replicaOf(m, session.Main)
	a.mu.Lock()
	defer a.mu.Unlock()
	w.require(a.wrong)
	for _, n := range a.notes {
		relayed := slices.ContainsFunc(a.members, func(m *member) bool { return m != n.by && n.in(m.d) })
		switch has := n.in(stored); {
		case has && !n.admissible:
			panic(broken(nothingUnadmitted, "main has %s", n.name))
		case !has && (n.acknowledged || relayed):
			panic(broken(nothingLost, "main lacks %s", n.name))
		case has && !a.told[n.user]:
			panic(broken(changesAreTold, "no call names %s, who made %s", n.user, n.name))
		}
	}
	version, err := m.Version(session.Main)
	w.must(err)
	if version > 0 {
		w.checkHeard(stored)
	}
	authors, err := m.Authors(session.Main)
	w.must(err)
	for _, c := range authors {
		for _, window := range a.members {
			if c.User != window.user && slices.ContainsFunc(c.Items, func(sp doc.Span) bool { return sp.Client == window.d.Client() }) {
				panic(broken(authorsAreKept, "an edit of %s is kept as one of %q", window.user, c.User))
			}
		}
	}
	return stored
}

// checkHeard requires the last call to have had the last state. After a fault, that with the highest version will do.
func (w *world) checkHeard(stored *doc.Doc) {
	a := w.app
	if len(a.heard) == 0 {
		panic(broken(changesAreTold, "there has been no call"))
	}
	last := a.heard[len(a.heard)-1]
	if a.faulted {
		last = slices.MaxFunc(a.heard, func(a, b host.Change) int { return int(a.Version) - int(b.Version) })
	}
	w.require(w.compare(changesAreTold, "what the application has", last.Doc, stored))
}

func (w *world) checkWindows(stored *doc.Doc) {
	a := w.app
	for _, m := range a.members {
		level, s, genesis := a.level(m.user), m.status(), hosttest.Get(m.d, "genesis")
		switch {
		case genesis != "" && genesis != hosttest.Get(stored, "genesis"):
			panic(broken(createdOnce, "%s has first state %s", m.name, genesis))
		case level == session.None && !s.stopped:
			panic(broken(accessEnds, "%s is not turned away", m.name))
		case level == session.Write && !s.synced:
			panic(broken(nobodyLockedOut, "%s shows %v", m.name, s))
		}
		for _, n := range a.notes {
			switch {
			case n.by != m && n.in(m.d) && slices.Contains(n.barred, m.user):
				panic(broken(accessEnds, "%s has %s", m.name, n.name))
			case n.by == m && level == session.Write && !n.in(stored):
				panic(broken(thePromise, "main lacks %s, and %s shows %v", n.name, m.name, s))
			case s.synced && n.in(stored) && !n.in(m.d):
				panic(broken(replicasAgree, "%s lacks %s", m.name, n.name))
			}
		}
	}
}
