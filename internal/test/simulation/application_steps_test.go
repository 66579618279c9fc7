package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
)

var appUsers = []string{"ana", "ben", "cem"}

// setUpApplication starts with no document, and returns the steps.
func (w *world) setUpApplication() (steps []step) {
	r := w.random
	w.profile = pick(r, doc.Linked, doc.Plain)
	w.latency = pick(r, time.Millisecond, 20*time.Millisecond, 200*time.Millisecond)
	w.compactBytes = pick(r, 0, 1)
	w.servers = make([]*server, pick(r, 1, 2, 2))
	w.store = newMemory().open()
	a := &application{w: w, random: split(r), flaky: pick(r, 0, 0, 4), levels: map[string]session.Level{}, told: map[string]bool{}}
	w.app = a
	w.did("application", "an application on %d hosts, %v profile, latency %v, failing hooks %v", len(w.servers), w.profile, w.latency, a.flaky > 0)
	for _, user := range appUsers {
		a.levels[user] = pick(r, session.Write, session.Write, session.Read)
	}
	w.bootAll()
	for i := range 2 + r.IntN(3) {
		l := w.addLink(fmt.Sprint("window", i), w.public)
		m := &member{stockClient: newStockClient(1+uint64(r.Uint32()), l.client()), link: l, user: appUsers[i%len(appUsers)]}
		a.members = append(a.members, m)
		m.enter()
	}
	occasional := []step{
		{4, (*world).changeRights}, {3, (*world).editInProcess}, {2, (*world).cutWindow}, {2, (*world).closeWindow},
		{2, (*world).crashApplication}, {1, (*world).restartApplication}, {2, (*world).failApplication}, {1, (*world).idle},
	}
	for _, s := range append(where(occasional, func(step) bool { return !oneIn(r, 3) }), step{12, (*world).typeAnywhere}, step{3, (*world).openWindow}) {
		steps = append(steps, slices.Repeat([]step{s}, s.weight)...)
	}
	return steps
}

func (w *world) newNote(user string, by *member) *note {
	a := w.app
	n := &note{name: fmt.Sprint("e", len(a.notes)), user: user, by: by, admissible: by == nil || a.level(user) == session.Write}
	n.barred = where(appUsers, func(user string) bool { return a.level(user) == session.None })
	a.notes = append(a.notes, n)
	return n
}

func (w *world) typeAnywhere() { w.typeIn(pick(w.random, w.app.members...)) }

func (w *world) typeIn(m *member) {
	if hosttest.Get(m.d, "genesis") == "" {
		return
	}
	n := w.newNote(m.user, m)
	w.note("%s makes %s in %s", m.user, n.name, m.name)
	_, err := m.d.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), n.name, "x") })
	w.must(err)
}

func (w *world) editInProcess() {
	s := pick(w.random, w.running()...)
	if s == nil {
		return
	}
	n := w.newNote(pick(w.random, appUsers...), nil)
	w.did("edit in process", "the application makes %s for %s", n.name, n.user)
	err := s.host.Session(path).As(n.user).Edit(context.Background(), func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), n.name, "x") })
	n.acknowledged = err == nil
	w.note("it ends with error %v", err)
}

// changeRights changes the database and then tells a host, again and again if that fails.
func (w *world) changeRights() {
	a, user, level := w.app, pick(w.random, appUsers...), pick(w.random, session.None, session.None, session.Read, session.Write)
	w.bootAll()
	w.did("change of rights", "%s may now %v", user, level)
	a.mu.Lock()
	a.levels[user] = level
	a.mu.Unlock()
	for _, n := range a.notes {
		n.admissible = n.admissible || n.user == user && level == session.Write
		n.barred = where(n.barred, func(other string) bool { return other != user || level == session.None })
	}
	for {
		h := pick(w.random, w.running()...).host
		set := func() error { return h.SetAccess(context.Background(), path, user, level) }
		if level == session.None && oneIn(w.random, 2) {
			set = func() error { return h.EndAccess(context.Background(), user) }
		}
		if set() == nil {
			break
		}
	}
	w.pass(2 * w.latency) // the other host's lag
}

func (w *world) cutWindow() {
	m := pick(w.random, w.app.members...)
	w.did("cut", "%s is cut off", m.name)
	m.cut(nil, 0, pick(w.random, 0, 40*time.Second))
}

func (w *world) closeWindow() {
	m := pick(w.random, w.app.members...)
	w.did("absence", "%s closes", m.name)
	m.leave()
}

func (w *world) openWindow() {
	m := pick(w.random, w.app.members...)
	w.note("%s connects again", m.name)
	m.enter()
}

func (w *world) crashApplication() {
	i := w.random.IntN(len(w.servers))
	w.did("crash", "host%d crashes", i)
	w.app.faulted = true
	w.crash(i, 0)
	if oneIn(w.random, 2) {
		w.bootAll()
	}
}

func (w *world) restartApplication() {
	w.app.faulted = true
	w.restartHost()
}

func (w *world) failApplication() {
	w.app.faulted = true
	w.failWrites()
}
