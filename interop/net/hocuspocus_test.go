//go:build interop

package network

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/internal/test/servers"
	"github.com/xtxp/xtxp/session"
)

// startProviders starts a socket of @hocuspocus/provider, with no document yet.
func startProviders(t *testing.T, version, url string) *client {
	t.Helper()
	return startClient(t, "provider "+version, "node", "provider.js", version, url)
}

func opening(name, token string, options ...string) string {
	return fmt.Sprintf(`open {%s}`, strings.Join(append(options, fmt.Sprintf(`"name": %q, "token": %q`, name, token)), ", "))
}

func (c *client) isSaved() {
	c.t.Helper()
	c.comesToShow("state", "synced 0")
}

// An app is a host in this process. Its tokens are "USER LEVEL", and then perhaps a lifetime.
type app struct {
	*hosttest.Host
	t       *testing.T
	origin  string
	version string
	checks  atomic.Int32
}

func withApp(t *testing.T, test func(a *app)) {
	t.Parallel()
	for _, version := range []string{"3", "4"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			a := &app{t: t, version: version}
			a.Host = hosttest.Start(t, host.Options{Authenticate: a.authenticate, OnStateless: a.hear})
			a.origin = "ws://" + a.Name
			for _, path := range []string{"a", "b"} {
				a.Add(path, drawing, doc.Plain)
			}
			test(a)
		})
	}
}

func (a *app) authenticate(_ *http.Request, token string, _ session.Address) (access host.Access, err error) {
	a.checks.Add(1)
	words := strings.Fields(token)
	if len(words) < 2 {
		return access, errcode.InvalidToken.Errorf("no such token")
	}
	if len(words) > 2 {
		life, _ := time.ParseDuration(words[2])
		access.Expires = time.Now().Add(life)
	}
	access.User = words[0]
	return access, access.Level.UnmarshalText([]byte(words[1]))
}

func (a *app) hear(ctx context.Context, m host.Stateless) error {
	if text, ok := strings.CutPrefix(m.Payload, "all "); ok {
		return a.Broadcast(ctx, m.Path, m.User+" says "+text)
	}
	return m.Reply(m.Path + " has " + m.Payload)
}

func (a *app) join(name, token string, options ...string) *client {
	a.t.Helper()
	c := startProviders(a.t, a.version, a.origin)
	c.do(opening(name, token, options...))
	c.isSaved()
	return c
}

// stored returns the shapes that the host has.
func (a *app) stored(path string) string {
	return shapesAt(a.t, "http://"+a.Name+"/"+path+"?token=ana+read")
}

func shapesAt(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url + "&format=json")
	check(t, err)
	defer response.Body.Close()
	var roots map[string]json.RawMessage
	check(t, json.NewDecoder(response.Body).Decode(&roots))
	return string(roots["shapes"])
}

func (a *app) has(path, shape string) {
	a.t.Helper()
	if got := a.stored(path); !strings.Contains(got, strconv.Quote(shape)) {
		a.t.Fatalf("%s is shown as saved, and the host has %.200s", shape, got)
	}
}

func TestProvidersShareADocumentWithYWebsocket(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir(), "drawing.svg", genesisOf(t, drawing, doc.Linked))
	query, err := url.ParseQuery(s.Query[1:])
	check(t, err)
	yjs := startYjs(t, s.URL())
	old, current := startProviders(t, "3", s.Origin+"?tree=linked/1"), startProviders(t, "4", s.Origin+"/?tree=linked/1")
	for _, c := range []*client{old, current} {
		c.do(opening(s.Path[1:], query.Get("token")) + " && shape " + c.name + ` && presence {"name": "` + c.name + `"}`)
	}
	yjs.do("shape yjs")
	yjs.do(`presence {"name": "yjs"}`)
	for _, c := range []*client{old, current} {
		c.comesToShow("names", "provider 3,provider 4,yjs")
		c.isSaved()
		c.shows("events", "read-write")
		eventually(t, `"yjs"`, strings.Contains, func() string { return c.print("others") })
		eventually(t, c.name, strings.Contains, func() string { return yjs.print("shapes") })
		eventually(t, c.name, strings.Contains, func() string { return string(yjs.do("presence").Presence) })
	}
	old.do("close")
	current.comesToShow("others", `[{"name":"yjs"}]`)
}

func TestProviderCountsOnlyWhatIsStored(t *testing.T) {
	withApp(t, func(a *app) {
		c := a.join("a", "ana write")

		// The edits that are made offline follow the sync step 1, and must earn no receipt.
		c.do("offline")
		c.comesToShow("status", "disconnected")
		c.do("shape one && shape two && shape three && unshape one")
		c.do("online")
		c.isSaved()
		a.has("a", "three")

		writing, gate := make(chan struct{}, 1), make(chan struct{})
		a.BeforeAppend(func() error {
			a.BeforeAppend(nil)
			writing <- struct{}{}
			<-gate
			return nil
		})
		c.do("shape four && shape five && force && fill 100000")
		<-writing
		check(a.t, a.Broadcast(a.t.Context(), "a", "held"))
		c.comesToShow("events", "read-write, read-write, stateless held")
		c.shows("state", "synced 2")
		close(gate)
		c.isSaved()
		a.has("a", "filling")

		// A write that fails makes the provider connect again, and sync.
		a.BeforeAppend(func() error {
			a.BeforeAppend(nil)
			return errors.New("the disk is full")
		})
		c.do("shape six")
		c.isSaved()
		a.has("a", "six")
		c.shows("drops", "2")
	})
}

func TestProviderFollowsItsAccess(t *testing.T) {
	withApp(t, func(a *app) {
		ctx := a.t.Context()
		c := a.join("a", "ana read")
		c.do("shape early && shape late && stateless them")
		c.comesToShow("events", "readonly, stateless a has them")
		c.shows("state", "synced 2")
		if got := a.stored("a"); strings.Contains(got, "early") {
			a.t.Fatalf("a reader has written %s", got)
		}
		c.do("token ana write && send-token")
		c.isSaved()
		a.has("a", "late")
		check(a.t, a.SetAccess(ctx, "a", "ana", session.Read))
		c.comesToShow("events", "readonly, stateless a has them, read-write, readonly")
		c.do("shape again && stateless it")
		c.comesToShow("events", "readonly, stateless a has them, read-write, readonly, stateless a has it")
		check(a.t, a.SetAccess(ctx, "a", "ana", session.Write)) // which makes it connect again
		c.isSaved()
		a.has("a", "again")

		// A token that is renewed outlives its time.
		c.do(opening("b", "ana write 1s"))
		c.isSaved()
		before := a.checks.Load()
		hosttest.Eventually(a.t, "three renewals", func() bool { return a.checks.Load() >= before+3 })
		c.do("shape renewed")
		c.isSaved()
		c.do("token ben write")
		c.comesToShow("events", "read-write, failed invalid_token")

		c.do("use 0")
		check(a.t, a.EndAccess(ctx, "ana"))
		c.comesToShow("events", "readonly, stateless a has them, read-write, readonly, stateless a has it, read-write, failed revoked")
		c.shows("drops", "1")
	})
}

func TestProvidersShareASocket(t *testing.T) {
	withApp(t, func(a *app) {
		c := startProviders(a.t, a.version, a.origin)
		// The first leaves its farewell in the socket's queue, and the second its message.
		c.do(opening("a", "ana write") + " && close && " + opening("a", "ana write") + " && stateless early")
		c.comesToShow("events", "read-write, stateless a has early")
		c.do(opening("b", "forged"))
		c.comesToShow("events", "failed invalid_token")
		c.do(opening(hosttest.Path, "ana write"))
		c.comesToShow("events", "read-write, failed wrong_profile")
		c.do(opening("b", "ben write") + " && fill 200000")
		c.isSaved()
		a.has("b", "filling")
		c.do("shape last && close && " + opening("b", "ben write"))
		c.comesToShow("names", "filling,last")
		c.do("stateless all hello && use 1 && shape first")
		c.isSaved()
		c.shows("names", "first")
		c.shows("events", "read-write, stateless a has early")
		c.do("use 5")
		c.comesToShow("events", "read-write, stateless ben says hello")
		if a.version == "4" {
			c.do(opening("a", "ben write", `"sessionAwareness": true`, `"flushDelay": 20`) + " && shape second && shape third")
			c.isSaved()
			c.do("use 1")
			c.comesToShow("names", "first,second,third")
		}
		c.shows("drops", "0")
	})
}

// A provider drops a socket once it has heard nothing for 30 s. This host speaks each second.
func TestProviderWithoutAwarenessHearsTheHost(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t, host.Options{Limits: host.Limits{AuthTimeout: time.Second}})
	var clients []*client
	for _, version := range []string{"3", "4"} {
		c := startProviders(t, version, "ws://"+h.Name+"?tree=linked/1")
		c.do(opening(hosttest.Path, h.Token(hosttest.Path, hosttest.Owner, session.Read, time.Hour), `"awareness": null`))
		clients = append(clients, c)
	}
	var before []string
	for _, c := range clients {
		c.isSaved()
		before = append(before, c.print("heard"))
	}
	for i, c := range clients {
		hosttest.Eventually(t, "a sign of life", func() bool { return c.print("heard") != before[i] })
		c.shows("events", "readonly")
	}
}

// Both providers type all the time, and note what they had made whenever unsyncedChanges was 0.
// A second host shows what the first has stored, before they can send it again.
func TestKillLosesNothingThatAProviderShowedAsSaved(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := filepath.Join(dir, "drawing.update")
	check(t, os.WriteFile(file, genesisOf(t, drawing, doc.Plain), 0o600))
	free, err := servers.FreeAddresses(1)
	check(t, err)
	start := func(listen string) *servers.Server {
		s, err := servers.Serve(exec.CommandContext(t.Context(), program, "serve", "--listen", listen, "--data", dir, file))
		return own(t, s, err)
	}
	number := func(c *client, what string) int {
		n, err := strconv.Atoi(c.print(what))
		check(t, err)
		return n
	}
	s := start(free[0])
	query, err := url.ParseQuery(s.Query[1:])
	check(t, err)
	clients := map[string]*client{"3": startProviders(t, "3", s.Origin), "4": startProviders(t, "4", s.Origin)}
	for _, c := range clients {
		c.do(opening("drawing", query.Get("token")) + " && type")
	}
	audit := func() {
		check(t, s.Kill())
		witness := start("127.0.0.1:0")
		var stored map[string]bool
		check(t, json.Unmarshal([]byte(shapesAt(t, "http"+strings.TrimPrefix(witness.URL(), "ws"))), &stored))
		check(t, witness.Kill())
		for version, c := range clients {
			saved := number(c, "saved")
			for n := 1; n <= saved; n++ {
				if !stored[fmt.Sprint(version, " ", n)] || n < saved && stored[fmt.Sprint("draft ", version, " ", n)] {
					t.Fatalf("%s showed %d edits as saved, and the host has lost number %d", c.name, saved, n)
				}
			}
		}
	}
	for range size(2, 30) {
		for _, c := range clients {
			c.do("rest")
			c.isSaved()
			c.do("type")
			goal := number(c, "typed") + 20
			hosttest.Eventually(t, "more edits", func() bool { return number(c, "typed") > goal })
		}
		audit()
		s = start(free[0])
	}
	for _, c := range clients {
		c.do("rest")
		c.isSaved()
		c.shows("saved", c.print("typed"))
	}
	hosttest.Eventually(t, "both agree", func() bool { return clients["3"].print("names") == clients["4"].print("names") })
	audit()
}
