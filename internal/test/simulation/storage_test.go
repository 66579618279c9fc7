package simulation

import (
	"context"
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

// A backup is a copy of the store.
type backup struct {
	store    store.Store
	forks    []*fork
	versions []*version
	wrote    []*identity // that it knows as writers, past or present
}

// replaceStore stops the hosts, and gives them an empty store that users cannot reach yet.
func (w *world) replaceStore() {
	w.crashAll()
	w.setClosed(true)
	w.observeAll()
	if w.store != nil {
		w.must(w.store.Close())
	}
	w.store = newMemory().open()
	if w.bolt {
		w.storeDir = w.newFolder()
		s, err := bolt.Open(w.storeDir)
		w.must(err)
		w.store = s
	}
}

// reopen brings the grants up to date, and then lets users in.
func (w *world) reopen() {
	info, err := w.stored().Info(session.Main)
	w.must(err)
	w.grantOnMain(where(w.identities, func(id *identity) bool {
		level, granted := info.Grants[id.public()]
		return !granted || level != id.level
	})...)
	w.bootAll()
	w.setClosed(false)
}

// install imports the document into a new store.
func (w *world) install(g *genesis) {
	w.replaceStore()
	w.backups, w.forks, w.versions = nil, nil, nil
	for _, id := range w.identities {
		id.onFile = false
	}
	w.bootAll()
	w.must(w.servers[0].host.Create(context.Background(), path, session.Config{Owner: session.KeyOf(owner), Genesis: g.update}))
	w.reopen()
	w.backUp()
}

// importAfresh puts another drawing under the document's name.
func (w *world) importAfresh() {
	w.did("fresh import", "the document is imported afresh")
	w.checkAllTold()
	w.install(w.newGenesis())
	for _, id := range w.identities[:2] {
		w.start(w.addUser(id, session.Main, oneIn(w.random, 2)))
	}
}

// workElsewhere gives the stock writers a past on another Yjs server. g becomes an export from
// that server, which lacks their last edits.
func (w *world) workElsewhere(g *genesis) {
	writers := where(w.users, func(u *user) bool { return u.stock && u.as.level == session.Write })
	if len(writers) == 0 {
		return
	}
	w.did("migration", "the stock writers start on another server")
	server, err := doc.Load(g.update)
	w.must(err)
	edits := 1 + w.random.IntN(5)
	exported := w.random.IntN(edits + 1)
	for i := range edits {
		u := pick(w.random, writers...)
		w.must(u.replica().Apply(server.State()))
		w.edit(u)
		w.must(server.Apply(w.edits[i].update))
		if i < exported {
			g.update = server.State()
		}
	}
	w.observeAll()
	for _, e := range w.edits[exported:] {
		clear(e.durable)
		e.restored = true
	}
	w.note("it is exported with %d edits", exported)
}

// backUp copies the store while the hosts run.
func (w *world) backUp() {
	b := backup{newMemory().open(), slices.Clone(w.forks), slices.Clone(w.versions), where(w.identities, (*identity).hasWritten)}
	_, _, err := store.Copy(context.Background(), b.store, w.store)
	w.must(err)
	w.note("backup %d is taken", len(w.backups))
	w.backups = append(w.backups, b)
}

// restore goes back to a backup. What came after it is durable only once a host says so again.
func (w *world) restore() {
	n := max(len(w.backups)-pick(w.random, 1, 1, 2), 0)
	w.did("restore", "backup %d is restored", n)
	w.replaceStore()
	_, _, err := store.Copy(context.Background(), w.store, w.backups[n].store)
	w.must(err)
	w.backups, w.forks = w.backups[:n+1], slices.Clone(w.backups[n].forks)
	w.versions = slices.Clone(w.backups[n].versions)
	for _, id := range w.identities {
		id.onFile = slices.Contains(w.backups[n].wrote, id)
	}
	m := w.stored()
	for _, name := range w.sessions() {
		sv, err := m.StateVector(name)
		w.must(err)
		for _, e := range w.edits {
			e.restored = e.restored || name == session.Main && e.durable[name] && !e.in(sv)
			e.durable[name] = e.durable[name] && e.in(sv)
		}
	}
	w.reopen()
}

// stored returns what a host would load from the store now.
func (w *world) stored() *session.Machine {
	log, err := w.store.Open(context.Background(), path)
	w.must(err)
	defer log.Close()
	all, err := store.Load(context.Background(), log)
	w.must(err)
	m, err := session.Load(address(session.Main), all.Checkpoint)
	w.must(err)
	for _, record := range all.Records {
		m.Replay(record.Data)
	}
	return m
}
