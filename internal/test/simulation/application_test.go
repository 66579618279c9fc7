package simulation

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
)

// appShare is one in how many histories has an application's hooks in place of keys and grants.
const appShare = 5

// An application is the program around the hosts, with a database that all of them share.
type application struct {
	w       *world
	members []*member
	notes   []*note

	mu      sync.Mutex
	random  *rand.Rand
	levels  map[string]session.Level
	flaky   int // one call of a hook in so many fails, or with 0 none
	geneses int
	heard   []host.Change   // in the order in which the calls did their work
	told    map[string]bool // the users
	wrong   *violation      // that a hook has seen
	faulted bool            // a host may have died, or failed to write, between a call and its record
}

// A member is one window of a user.
type member struct {
	*stockClient
	*link
	user    string
	running bool
}

// A note is an edit, which sets the attribute of its name on the root.
type note struct {
	name, user   string
	by           *member // nil for one in process
	admissible   bool
	acknowledged bool
	barred       []string // the users who had no access when it was made, and have had none since
}

func (n *note) in(d *doc.Doc) bool { return hosttest.Get(d, n.name) != "" }

var errHook = errors.New("the simulated hook failed")

// work takes a hook's time. It fails now and then, and always once the host has crashed.
func (a *application) work(d *disk, longest time.Duration) error {
	a.mu.Lock()
	fails := a.flaky > 0 && oneIn(a.random, a.flaky)
	a.mu.Unlock()
	if d.spend(longest) != nil || fails {
		return errHook
	}
	return nil
}

func (a *application) hook(o *host.Options, d *disk) {
	o.Authenticate = func(_ *http.Request, user string, _ session.Address) (host.Access, error) {
		level := a.level(user) // which may change before the host has the answer
		return host.Access{User: user, Level: level}, a.work(d, 10*a.w.latency)
	}
	o.NewDocument = func(context.Context, string) (session.Config, error) {
		a.mu.Lock()
		a.geneses++
		xml := fmt.Sprintf(`<svg genesis="%d"/>`, a.geneses)
		a.mu.Unlock()
		first, err := doc.Import(strings.NewReader(xml), doc.WithProfile(a.w.profile))
		return session.Config{Genesis: first.State()}, errors.Join(err, a.work(d, 10*a.w.latency))
	}
	o.OnChange = func(_ context.Context, c host.Change) error {
		if err := a.work(d, 3*time.Second); err != nil {
			return err
		}
		a.hear(c)
		return d.spend(time.Second)
	}
}

func (a *application) level(user string) session.Level {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.levels[user]
}

func (a *application) hear(c host.Change) {
	stored, _ := a.w.stored().StateVector(session.Main)
	a.w.note("    the application hears of version %d, by %v", c.Version, c.Users)
	a.mu.Lock()
	defer a.mu.Unlock()
	for client, clock := range c.Doc.StateVector() {
		if clock > stored[client] {
			a.wrong = broken(changesAreTold, "version %d has edits that the store lacks", c.Version)
		}
	}
	a.heard = append(a.heard, c)
	for _, user := range c.Users {
		a.told[user] = true
	}
}

func (a *application) close() {
	for _, m := range a.members {
		m.leave()
	}
}

func (m *member) enter() {
	m.leave()
	m.start(credentials{url: urlOf(session.Main) + "?tree=linked/1&token=" + m.user})
	m.running = true
}

func (m *member) leave() {
	if m.running {
		_ = m.stop() // a stock client's cannot fail
	}
	m.running = false
}
