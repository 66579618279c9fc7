package host_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
)

// An app's tokens are "user" or "user:level". Without a level, its table decides.
type app struct {
	levels  sync.Map
	changes chan host.Change
}

func newApp(levels map[string]session.Level) *app {
	a := &app{changes: make(chan host.Change, 1000)}
	for user, level := range levels {
		a.levels.Store(user, level)
	}
	return a
}

func (a *app) authenticate(_ *http.Request, token string, _ session.Address) (host.Access, error) {
	user, named, ok := strings.Cut(token, ":")
	if ok {
		level, err := session.ParseLevel(named)
		return host.Access{User: user, Level: level}, err
	}
	level, _ := a.levels.LoadOrStore(user, session.None)
	return host.Access{User: user, Level: level.(session.Level)}, nil
}

func (a *app) onChange(_ context.Context, c host.Change) error {
	a.changes <- c
	return nil
}

func (a *app) options() host.Options {
	return host.Options{Authenticate: a.authenticate, OnChange: a.onChange, ChangeDelay: time.Millisecond}
}

// heard returns the first call whose replica has an attribute.
func (a *app) heard(t *testing.T, name string) host.Change {
	t.Helper()
	for timeout := hosttest.Context(t).Done(); ; {
		select {
		case c := <-a.changes:
			if attr(c.Doc, name) != "" {
				return c
			}
		case <-timeout:
			t.Fatalf("no call has %s", name)
		}
	}
}

func startApp(t *testing.T) (*app, *hosttest.Host) {
	a := newApp(map[string]session.Level{"ana": session.Write, "ben": session.Write, "cem": session.Read})
	return a, hosttest.Start(t, a.options())
}

func setting(name, value string) func(*doc.Tx) error {
	return func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), name, value) }
}

func read(t *testing.T, s host.Session) *doc.Doc {
	t.Helper()
	d, err := s.Read(t.Context())
	must(t, err)
	return d
}

func authorsOf(t *testing.T, s host.Session) (users []string) {
	t.Helper()
	list, err := s.Authors(t.Context())
	must(t, err)
	for _, c := range list {
		if len(users) == 0 || users[len(users)-1] != c.User {
			users = append(users, c.User)
		}
	}
	return users
}

// await reads until the client's replica has an attribute.
func (c *rawClient) await(name string) {
	c.t.Helper()
	for attr(c.doc, name) == "" {
		_, err := c.read()
		must(c.t, err)
	}
}

var errDatabase = errors.New("the database at secret.example is down")
