package simulation

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// spoil flips a bit of the file in a folder, or cuts it short. Most of the file is unused,
// so most flips are aimed near an edit's mark.
func (w *world) spoil(dir string) {
	random := split(w.random)
	name := filepath.Join(dir, bolt.FileName)
	data, err := os.ReadFile(name)
	w.must(err)
	at := random.IntN(len(data))
	for tries := 0; data[at] == 0 && tries < 1000; tries++ {
		at = random.IntN(len(data))
	}
	if e := pick(random, w.edits...); e != nil && !oneIn(random, 4) {
		if marks := occurrences(data, e.name); len(marks) > 0 {
			at = max(pick(random, marks...)+2-random.IntN(24), 0)
		}
	}
	if oneIn(random, 8) {
		w.note("the file is cut at byte %d of %d", at, len(data))
		data = data[:max(at, 1)]
	} else {
		w.note("a bit flips in byte %d of %d", at, len(data))
		data[at] ^= 1 << random.IntN(8)
	}
	w.must(os.WriteFile(name, data, 0o600))
}

// occurrences returns where data has a string of Yjs.
func occurrences(data []byte, text string) (offsets []int) {
	encoded := append([]byte{byte(len(text))}, text...)
	for from := 0; ; from++ {
		i := bytes.Index(data[from:], encoded)
		if i < 0 {
			return offsets
		}
		from += i
		offsets = append(offsets, from)
	}
}

// damageStore spoils the hosts' file. They must then serve what they had, or refuse the
// document, in which case a backup is restored.
func (w *world) damageStore() {
	if !w.bolt {
		return
	}
	w.did("damaged store", "the hosts stop, and their file is damaged")
	w.crashAll()
	w.setClosed(true)
	w.checkAllTold()
	before := w.stored()
	w.must(w.store.Close())
	w.store = nil
	w.spoil(w.storeDir)
	s, err := bolt.Open(w.storeDir)
	if err == nil {
		w.store = s
		w.bootAll()
		err = w.checkServed(before)
	}
	w.setClosed(false)
	if err == nil {
		return
	}
	if !errors.Is(err, errcode.StoreFormat) {
		panic(broken(damageIsReported, "the damage shows as %v", err))
	}
	w.did("refusal of damage", "it is refused: %v", err)
	w.pass(upTo(w.random, 5*time.Second))
	w.restore()
	for _, u := range w.users {
		w.retry(u)
	}
}

// checkServed returns why a host refuses the document, unless it serves just what m has.
func (w *world) checkServed(m *session.Machine) error {
	if err := w.servers[0].host.Authorize(context.Background(), path, session.KeyOf(owner), session.Read); err != nil {
		return err
	}
	for _, name := range w.sessions() {
		served, err := w.witness(w.servers[0], name)
		if err != nil {
			return err
		}
		w.require(w.compare(damageIsReported, "the damaged "+name, served, w.replicaOf(m, name)))
	}
	if w.collectAfter == 0 && !bytes.Equal(w.stored().Checkpoint(), m.Checkpoint()) { // a host may have collected since
		panic(broken(damageIsReported, "the document is served, with other grants, bindings or sessions"))
	}
	return nil
}

// damageFolder spoils a peer's folder. It must then open with what it had, or not at all.
func (w *world) damageFolder() {
	u := w.anyWithFolder()
	if u == nil {
		return
	}
	w.did("damaged folder", "%v stops, and its folder is damaged", u)
	before, unadmitted := u.replica(), u.status().unadmitted
	w.stop(u)
	w.spoil(u.folder)
	w.start(u)
	s := u.status()
	switch after := u.replica(); {
	case errors.Is(s.told, errcode.StoreFormat):
		w.note("it is refused: %v", s.told)
		w.must(u.close())
		w.users = slices.DeleteFunc(w.users, func(other *user) bool { return other == u })
	case after == nil || s.unadmitted != unadmitted:
		panic(broken(damageIsReported, "%v had a replica with %d edits to send, and now shows %v", u, unadmitted, s))
	default:
		w.require(w.compare(damageIsReported, "the damaged folder", after, before))
	}
}
