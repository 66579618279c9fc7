package simulation

import (
	"cmp"
	"crypto/ed25519"
	"fmt"
	"net/url"
	"testing/synctest"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

// A client is a replica and the program that syncs it.
type client interface {
	start(credentials)
	stop() error
	replica() *doc.Doc // nil if there is none on the screen
	status() status
}

type credentials struct {
	url string
	key ed25519.PrivateKey
}

// status is what a client shows its user.
type status struct {
	synced  bool
	stopped bool  // it no longer tries to connect
	told    error // why it has stopped, or why its edits are not admitted

	acknowledges bool // all its edits are admitted but the last so many
	unadmitted   int
}

func (s status) String() string {
	return fmt.Sprintf("{synced %v, stopped %v, %d unadmitted, told %v}", s.synced, s.stopped, s.unadmitted, s.told)
}

// An identity is a key, or nobody, and its level on main.
type identity struct {
	name  string
	key   ed25519.PrivateKey
	level session.Level

	demoted bool // its level was write once
	onFile  bool // and the store has that grant
}

func (id *identity) hasWritten() bool { return id.level == session.Write || id.onFile }

func (id *identity) public() session.Key {
	if id.key == nil {
		return session.Anyone
	}
	return session.KeyOf(id.key)
}

var (
	owner = hosttest.Owner
	keys  = func() (keys []ed25519.PrivateKey) {
		for i := range 12 {
			keys = append(keys, hosttest.Key(fmt.Sprint("key", i)))
		}
		return keys
	}()
)

// A user is one replica, as whom it connects, and what it has been seen to hold.
type user struct {
	client
	*link
	as      *identity
	session string
	token   bool
	stock   bool
	unaware bool // it does not say that it can show a linked document
	folder  string
	running bool

	keys []session.Key // that it has connected as

	genesis      *genesis // nil until it holds a document
	edits        []*edit
	acknowledged int // how many of them
	seen         map[*edit]bool
}

func (u *user) String() string { return u.name }

// level returns what u may do in its session. Only its owner works in a fork.
func (u *user) level() session.Level {
	if u.session != session.Main {
		return session.Write
	}
	return u.as.level
}

// addUser returns a user of any kind, not yet started.
func (w *world) addUser(as *identity, in string, stock bool) *user {
	u := &user{link: w.addLink(fmt.Sprint("user", len(w.links)), w.public), as: as, session: in, stock: stock, seen: map[*edit]bool{}}
	u.token = stock || oneIn(w.random, 3)
	kind := "a stock client"
	if stock {
		u.client = newStockClient(1+uint64(w.random.Uint32()), u.link.client())
	} else {
		if w.files && !oneIn(w.random, 3) {
			u.folder = w.newFolder()
		}
		u.client = &peerClient{options: peer.Options{HTTPClient: u.link.client(), Dir: u.folder}, presence: oneIn(w.random, 2)}
		kind = fmt.Sprintf("a peer (token %v, folder %v)", u.token, u.folder != "")
	}
	w.users = append(w.users, u)
	w.note("%v is %s of %s, as %s", u, kind, in, as.name)
	return u
}

func address(name string) session.Address {
	return session.Address{Host: hostName, Path: path, Name: name}
}

func urlOf(name string) string { return "ws://" + address(name).String() }

func (u *user) credentials() credentials {
	c, query := credentials{key: u.as.key}, url.Values{}
	if u.token && c.key != nil {
		token := session.Token{Session: address(u.session), Level: session.Write, Expires: time.Now().Add(24 * time.Hour)}
		query.Set("token", token.Sign(c.key))
		c.key = nil
	}
	if u.stock && !u.unaware {
		query.Set(wire.TreeParameter, wire.LinkedTree)
	}
	c.url = urlOf(u.session) + "?" + query.Encode()
	return c
}

func (w *world) start(u *user) {
	u.start(u.credentials())
	u.running, u.keys = true, append(u.keys, u.as.public())
	synctest.Wait()
}

// stop ends a user's connection. Starting again would hide that it was turned away for no reason.
func (w *world) stop(u *user) {
	if !u.running {
		return
	}
	w.observe(u)
	w.checkTold(u)
	w.must(u.stop())
	u.running = false
	synctest.Wait()
}

// retry is what a user does once the reason for turning them away has gone.
func (w *world) retry(u *user) {
	if u.running {
		w.observe(u)
		w.must(u.stop())
		synctest.Wait()
		w.start(u)
	}
}

// close ends a user's program, with whatever it held in memory.
func (u *user) close() error {
	var err error
	if u.running {
		err = u.stop()
	}
	if p, ok := u.client.(*peerClient); ok {
		err = cmp.Or(err, p.close())
	}
	return err
}
