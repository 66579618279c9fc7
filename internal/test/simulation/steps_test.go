package simulation

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// A step is something that happens, and how often beside the others.
type step struct {
	weight int
	take   func(*world)
}

var (
	everyday = []step{{20, (*world).editAnywhere}, {2, (*world).comeBack}, {2, (*world).mergeFork}}

	occasional = []step{
		{3, (*world).cut}, {3, (*world).partition}, {2, (*world).goAway},
		{2, (*world).crashHost}, {1, (*world).restartHost}, {2, (*world).crashPeer}, {3, (*world).failWrites},
		{1, (*world).join}, {1, (*world).leave}, {1, (*world).idle},
		{2, (*world).backUp}, {3, (*world).restore}, {4, (*world).damageStore}, {3, (*world).damageFolder},
		{3, (*world).changeAccess}, {2, (*world).changeKey}, {1, (*world).importAfresh},
		{2, (*world).fork}, {1, (*world).review}, {1, (*world).discardFork},
		{4, (*world).collect}, {2, (*world).makeVersion}, {2, (*world).restoreVersion}, {1, (*world).dropVersion},
	}
)

// chooseSteps leaves out about half of the kinds, so that the rest meet each other often.
func (w *world) chooseSteps() (steps []step) {
	chosen := where(occasional, func(step) bool { return oneIn(w.random, 2) })
	for _, s := range slices.Concat(everyday, chosen) {
		steps = append(steps, slices.Repeat([]step{s}, s.weight)...)
	}
	return steps
}

// did notes a step, and counts it under its kind.
func (w *world) did(kind, format string, args ...any) {
	w.taken[kind]++
	w.note(format, args...)
}

func (w *world) anyUser() *user { return pick(w.random, w.users...) }

// anyWithFolder returns a running peer that has a replica in its folder, or nil.
func (w *world) anyWithFolder() *user {
	return pick(w.random, where(w.users, func(u *user) bool { return u.folder != "" && u.replica() != nil })...)
}

func (w *world) editAnywhere() {
	if u := w.anyUser(); u != nil {
		w.edit(u)
	}
}

// comeBack starts the hosts that are down, and one user who is away.
func (w *world) comeBack() {
	w.bootAll()
	if u := pick(w.random, where(w.users, func(u *user) bool { return !u.running })...); u != nil {
		w.note("%v comes back", u)
		w.start(u)
	}
}

func (w *world) goAway() {
	if u := w.anyUser(); u != nil {
		w.did("absence", "%v goes away", u)
		w.stop(u)
	}
}

func (w *world) join() {
	u := w.addUser(pick(w.random, w.identities...), session.Main, oneIn(w.random, 2))
	u.unaware = u.stock && oneIn(w.random, 2)
	if u.unaware && w.profile == doc.Linked {
		w.did("wrong client", "%v does not know linked documents", u)
	}
	w.start(u)
}

func (w *world) leave() {
	u := w.anyUser()
	if u == nil {
		return
	}
	w.did("departure", "%v leaves for good", u)
	w.remove(u)
}

func (w *world) remove(u *user) {
	w.stop(u)
	w.must(u.close())
	w.users = slices.DeleteFunc(w.users, func(other *user) bool { return other == u })
}

// cut breaks a user's connections. Either end may go on as if it had not happened.
func (w *world) cut() {
	u := w.anyUser()
	client, host := pick(w.random, 0, 0, 0, 40*time.Second), pick(w.random, 0, 0, 2*time.Second, 40*time.Second)
	if u != nil {
		w.did("cut", "%v is cut off; it notices in %v, and the host in %v", u, client, host)
		u.cut(nil, client, host)
	}
}

func (w *world) partition() {
	u := w.anyUser()
	d, oneWay := upTo(w.random, pick(w.random, time.Second, 10*time.Second, time.Minute)), oneIn(w.random, 3)
	if u != nil {
		w.did("partition", "%v is partitioned for %v; one way: %v", u, d, oneWay)
		u.stall(d, oneWay)
	}
}

// crashHost looks at the store at once, since a writer would soon make up for a loss.
func (w *world) crashHost() {
	i, noticed := w.random.IntN(len(w.servers)), pick(w.random, 0, 0, 20*time.Second)
	w.did("crash", "host%d crashes; its clients notice in %v", i, noticed)
	w.crash(i, noticed)
	w.observeAll()
	w.require(w.checkStored(w.stored()))
	if oneIn(w.random, 2) {
		w.bootAll()
	}
}

// crashPeer ends a peer whose folder has not been synced for a moment. What it has sent meanwhile is out.
func (w *world) crashPeer() {
	u, moment := w.anyWithFolder(), upTo(w.random, 8*w.latency)
	if u == nil {
		return
	}
	w.did("crash of a peer", "%v's folder takes no more writes, and it crashes in %v", u, moment)
	w.observe(u)
	edits, acknowledged := len(u.edits), u.acknowledged
	file := filepath.Join(u.folder, bolt.FileName)
	synced, err := os.ReadFile(file)
	w.must(err)
	w.edit(u)
	w.pass(moment)
	w.stop(u)
	w.must(os.WriteFile(file, synced, 0o600))
	u.edits, u.acknowledged = u.edits[:edits], acknowledged
	w.start(u)
}

func (w *world) restartHost() {
	i := w.random.IntN(len(w.servers))
	w.did("restart", "host%d shuts down", i)
	w.shutDown(i)
	w.bootAll()
}

func (w *world) failWrites() {
	i, f, n := w.random.IntN(len(w.servers)), pick(w.random, writeFaults...), pick(w.random, 1, 1, 2, 3)
	if s := w.servers[i]; s != nil {
		w.did("failed write", "each of host%d's next %d writes %s", i, n, f.name)
		s.disk.plan(slices.Repeat([]writeFault{f}, n)...)
	}
}

// idle gives time-outs their turn.
func (w *world) idle() { w.pass(upTo(w.random, 90*time.Second)) }
