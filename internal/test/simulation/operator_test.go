package simulation

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"testing/synctest"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

// patience is how long the system has for anything, once no new fault comes.
const patience = 10 * time.Minute

// manage runs fn as the owner of a key would: again and again, until it works or is refused.
func (w *world) manage(key ed25519.PrivateKey, name string, fn func(context.Context, *peer.Client) error) error {
	w.bootAll()
	defer synctest.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for {
		c, err := peer.Dial(ctx, urlOf(name), peer.Options{Key: key, HTTPClient: w.operator.client()})
		if err == nil {
			err = fn(ctx, c)
			c.Close()
		}
		if err == nil || wire.Final(err) || sleep(ctx, 100*time.Millisecond) != nil {
			return err
		}
	}
}

func (w *world) grantOnMain(ids ...*identity) {
	if len(ids) == 0 {
		return
	}
	w.must(w.manage(owner, session.Main, func(ctx context.Context, c *peer.Client) error {
		for _, id := range ids {
			if err := c.Grant(ctx, id.public(), id.level); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (w *world) usersOf(id *identity) []*user {
	return where(w.users, func(u *user) bool { return u.as == id && u.session == session.Main })
}

// mayAdmit notes that the edits which a key may have sent to main are no longer kept out.
func (w *world) mayAdmit(key session.Key) {
	for _, e := range w.edits {
		if e.author.session == session.Main && slices.Contains(e.author.keys, key) {
			e.admissible[session.Main] = true
		}
	}
}

// changeAccess revokes, lowers or raises a key's level.
func (w *world) changeAccess() {
	id := pick(w.random, w.identities...)
	level := pick(w.random, session.None, session.Read)
	if id.level < session.Write {
		level = pick(w.random, session.Write, session.Write, session.Read-id.level)
	}
	w.did("change of access", "%s goes from %v to %v", id.name, id.level, level)
	w.setLevel(id, level)
}

// setLevel grants a level. Users who may have been turned away, and now get more, try again.
func (w *world) setLevel(id *identity, level session.Level) {
	w.checkAllTold()
	old := id.level
	id.level = level
	if old == session.Write {
		id.demoted, id.onFile = true, true
		for _, e := range w.edits {
			e.refusable = e.refusable || slices.Contains(e.author.keys, id.public())
		}
	}
	if level == session.Write {
		w.mayAdmit(id.public())
	}
	w.grantOnMain(id)
	for _, u := range w.usersOf(id) {
		if level > old && (id.demoted || old == session.None) {
			w.retry(u)
		}
	}
}

// changeKey gives a writer's replica a new key, and may revoke the old one.
func (w *world) changeKey() {
	u := pick(w.random, where(w.users, func(u *user) bool {
		return (u.stock || u.folder != "") && u.session == session.Main && u.as.level == session.Write
	})...)
	revoke := oneIn(w.random, 2)
	if u == nil || len(w.identities) == len(keys) {
		return
	}
	old, next := u.as, w.addIdentity(session.Write)
	w.did("change of key", "%v changes from %s to %s; the old one is revoked: %v", u, old.name, next.name, revoke)
	w.grantOnMain(next)
	w.stop(u)
	u.as = next
	w.start(u)
	if revoke {
		w.setLevel(old, session.None)
	}
}

// A fork is a session in which its owner works.
type fork struct {
	name  string
	owner *identity
}

func (w *world) sessions() []string {
	names := []string{session.Main}
	for _, f := range w.forks {
		names = append(names, f.name)
	}
	return names
}

// fork lets a writer or a reader fork main, and start to work there.
func (w *world) fork() {
	id := pick(w.random, where(w.identities, func(id *identity) bool { return id.key != nil && id.level >= session.Read })...)
	if id == nil || len(w.forks) >= 2 {
		return
	}
	f := &fork{fmt.Sprint("fork", w.forked), id}
	w.forked++
	w.did("fork", "%s forks main as %s", id.name, f.name)
	w.observeAll()
	for _, e := range w.edits {
		e.admissible[f.name], e.durable[f.name] = e.admissible[session.Main], e.durable[session.Main]
	}
	err := w.manage(id.key, session.Main, func(ctx context.Context, c *peer.Client) error { return c.Fork(ctx, f.name, nil) })
	if !errors.Is(err, errcode.NameTaken) { // by a try that seemed to fail
		w.must(err)
	}
	w.must(w.manage(id.key, f.name, func(ctx context.Context, c *peer.Client) error {
		return c.Grant(ctx, session.KeyOf(owner), session.Read)
	}))
	w.forks = append(w.forks, f)
	w.start(w.addUser(id, f.name, oneIn(w.random, 2)))
}

// mergeFirst merges into main the first session that is wanted, if it has any edits.
func (w *world) mergeFirst(wanted func(session.Info) bool) (source session.Info, err error) {
	err = w.manage(owner, session.Main, func(ctx context.Context, c *peer.Client) error {
		list, err := c.Sessions(ctx)
		if i := slices.IndexFunc(list, wanted); i >= 0 && source.Version == 0 {
			source = list[i]
		}
		if err != nil || source.Version == 0 {
			return err
		}
		_, err = c.Merge(ctx, source.Name, source.Version)
		return err
	})
	return source, err
}

func (w *world) mergeFork() {
	f := pick(w.random, w.forks...)
	if f == nil {
		return
	}
	w.did("merge", "the owner merges %s", f.name)
	w.observeAll()
	for _, e := range w.edits {
		e.admissible[session.Main] = e.admissible[session.Main] || e.admissible[f.name]
	}
	_, err := w.mergeFirst(func(info session.Info) bool { return info.Name == f.name })
	w.must(err)
	for _, e := range w.edits {
		e.durable[session.Main] = e.durable[session.Main] || e.durable[f.name]
	}
}

// review merges a reader's refused edits. The merge may be held, or find them gone to a newer connection.
func (w *world) review() {
	source, err := w.mergeFirst(func(info session.Info) bool {
		return info.Connection && info.Parent == session.Main && info.Status == session.Refused
	})
	if source.Version == 0 {
		w.must(err)
		return
	}
	w.did("review", "the owner merges the refused edits of connection %.8s: %v", source.Name, err)
	w.mayAdmit(source.Owner)
}
