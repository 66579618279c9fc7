package host_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

func TestUsersEditUnderTheirNames(t *testing.T) {
	_, h := startApp(t)
	ana, ben := joinRaw(t, h.URL+"?token=ana"), joinRaw(t, h.URL+"?token=ben")
	ana.set(wire.Update, 0, "a", "1")
	ben.await("a")
	ben.set(wire.Update, 0, "b", "2")
	ana.await("b")
	h.Restart()
	if got := authorsOf(t, h.Session(hosttest.Path)); !slices.Equal(got, []string{"ana", "ben"}) {
		t.Errorf("the authors are %q", got)
	}
	if got := fetch(t, h, hosttest.Path+"?token=cem"); got.status != http.StatusOK || !strings.Contains(got.body, `b="2"`) {
		t.Errorf("a reader gets %v", got)
	}
}

func TestManyFirstLoginsNeedNoRetry(t *testing.T) {
	_, h := startApp(t)
	var all sync.WaitGroup
	for i := range 60 {
		all.Go(func() {
			c := joinRaw(t, fmt.Sprintf("%s?token=user%d:write", h.URL, i))
			c.set(wire.Update, 0, fmt.Sprint("k", i), "v")
			c.send(wire.Message{Type: wire.Echo})
			c.next(wire.Echo)
		})
	}
	all.Wait()
	if got := authorsOf(t, h.Session(hosttest.Path)); len(got) != 60 {
		t.Errorf("%d authors: %q", len(got), got)
	}
}

func TestLookingLeavesNoTrace(t *testing.T) {
	_, h := startApp(t)
	before := hosttest.LogSize(t, h.Store, hosttest.Path)
	for _, user := range []string{"ana", "cem"} {
		c := joinRaw(t, h.URL+"?token="+user)
		c.send(wire.Message{Type: wire.Step2, Data: c.doc.State()})
		c.send(wire.Message{Type: wire.Echo})
		c.next(wire.Echo)
	}
	if after := hosttest.LogSize(t, h.Store, hosttest.Path); after != before {
		t.Errorf("the log grew from %d to %d bytes", before, after)
	}
}

func TestWhatTheHookSays(t *testing.T) {
	answers := map[string]func() (host.Access, error){
		"zero":    func() (host.Access, error) { return host.Access{}, nil },
		"refusal": func() (host.Access, error) { return host.Access{}, errcode.InvalidToken.Errorf("log in first") },
		"stale": func() (host.Access, error) {
			return host.Access{User: "ana", Level: session.Write, Expires: time.Now().Add(-time.Second)}, nil
		},
		"failure":  func() (host.Access, error) { return host.Access{User: "ana", Level: session.Write}, errDatabase },
		"nameless": func() (host.Access, error) { return host.Access{Level: session.Write}, nil },
		"panic":    func() (host.Access, error) { panic("secret.example") },
	}
	h := hosttest.Start(t, host.Options{Authenticate: func(_ *http.Request, token string, _ session.Address) (host.Access, error) {
		return answers[token]()
	}})
	for token, want := range map[string]int{"zero": 403, "refusal": 401, "stale": 401, "failure": 503, "nameless": 503, "panic": 503} {
		for _, path := range []string{hosttest.Path, "missing"} {
			if got := fetch(t, h, path+"?token="+token); got.status != want || strings.Contains(got.body, "secret") {
				t.Errorf("%s for %s: %v, want %d", token, path, got, want)
			}
		}
	}
	dialRaw(t, h.URL+"?token=zero").closed(4403, errcode.NoReadAccess)
	dialRaw(t, h.URL+"?token=failure").closed(1013, errcode.Unavailable)
	if !strings.Contains(h.Logs(), errDatabase.Error()) || metric(t, h, "xtxp_documents") != 0 {
		t.Errorf("the cause is not logged, or a document was loaded:\n%s", h.Logs())
	}
}

func TestAHookShutsOutKeysUnlessItAsksThem(t *testing.T) {
	a, h := startApp(t)
	_, err := peer.Open(hosttest.Context(t), h.URL, peer.Options{Key: owner})
	wantCode(t, err, errcode.NoReadAccess)

	both := hosttest.Start(t, host.Options{Authenticate: func(r *http.Request, token string, at session.Address) (host.Access, error) {
		if token == "ana" {
			return a.authenticate(r, token, at)
		}
		return host.Keys(r, token, at)
	}})
	ana, p := joinRaw(t, both.URL+"?token=ana"), both.Peer(both.URL, peer.Options{Key: owner})
	setAttr(t, p.Doc(), "by", "key")
	ana.await("by")
	_, err = peer.Open(hosttest.Context(t), both.URL, peer.Options{Key: ben})
	wantCode(t, err, errcode.NoReadAccess)
	must(t, both.Session(hosttest.Path).Grant(t.Context(), session.KeyOf(ben), session.Read))
	both.Peer(both.URL, peer.Options{Key: ben})
}

func TestAccessExpires(t *testing.T) {
	h := hosttest.Start(t, host.Options{Authenticate: func(*http.Request, string, session.Address) (host.Access, error) {
		return host.Access{User: "ana", Level: session.Write, Expires: time.Now().Add(200 * time.Millisecond)}, nil
	}})
	dialRaw(t, h.URL).closed(4401, errcode.TokenExpired)
}

func TestAReadersEditWaitsForReview(t *testing.T) {
	_, h := startApp(t)
	main, cem := h.Session(hosttest.Path), joinRaw(t, h.URL+"?token=cem")
	cem.set(wire.Update, 0, "wish", "1")
	cem.next(wire.Denial)
	must(t, main.As("cem").Edit(t.Context(), setting("for", "cem")))
	if attr(read(t, main), "wish") != "" {
		t.Fatal("an edit in cem's name has admitted what cem left for review")
	}
	list, err := main.Sessions(t.Context())
	must(t, err)
	if len(list) != 2 || list[1].User != "cem" || list[1].Status != session.Refused || len(list[0].Grants) > 0 {
		t.Fatalf("the sessions are %+v", list)
	}
	_, err = main.Merge(t.Context(), list[1].Name, list[1].Version)
	must(t, err)
	if attr(read(t, main), "wish") != "1" {
		t.Error("the merge did not admit the edit")
	}
}

func TestAWritersReadOnlyWindowWritesNothing(t *testing.T) {
	_, h := startApp(t)
	writing := joinRaw(t, h.URL+"?token=ana")
	for _, name := range []string{"before", "after"} { // the user's first edit as a writer
		reading := joinRaw(t, h.URL+"?token=ana:read")
		reading.set(wire.Update, 0, name, "1")
		reading.next(wire.Denial)
		writing.set(wire.Update, 0, "k", name)
		writing.send(wire.Message{Type: wire.Echo})
		writing.next(wire.Echo)
	}
	h.Restart()
	must(t, h.Session(hosttest.Path).Grant(t.Context(), session.Anyone, session.Write))
	if d := read(t, h.Session(hosttest.Path)); attr(d, "before")+attr(d, "after") != "" || attr(d, "k") != "after" {
		t.Error("a reader's edit was admitted, or the writer's was not")
	}
}

func TestAPromotedReaderBringsTheirEdits(t *testing.T) {
	_, h := startApp(t)
	main, reading := h.Session(hosttest.Path), joinRaw(t, h.URL+"?token=cem")
	reading.set(wire.Update, 0, "wish", "1")
	reading.next(wire.Denial)
	writing := joinRaw(t, h.URL+"?token=cem:write")
	writing.send(wire.Message{Type: wire.Step2, Data: reading.doc.State()})
	writing.await("wish")
	list, err := main.Sessions(t.Context())
	must(t, err)
	if len(list) != 1 {
		t.Errorf("something is still listed for review: %+v", list)
	}
}

func TestOnlyWritersGetDeletedContentFromTheHook(t *testing.T) {
	_, h := startApp(t)
	main := h.Session(hosttest.Path)
	must(t, main.Edit(t.Context(), setting("k", "hunter2")))
	must(t, main.Edit(t.Context(), setting("k", "public")))
	must(t, main.Fork(t.Context(), "draft"))
	for url, want := range map[string]bool{"?token=ben": true, "?token=cem": false, "@draft?token=ben": false} {
		if got := strings.Contains(string(joinRaw(t, h.URL+url).doc.State()), "hunter2"); got != want {
			t.Errorf("%s gets the old value: %v", url, got)
		}
	}
}

func TestAccessChangesOnEveryHost(t *testing.T) {
	a, h := startApp(t)
	twin, other := h.Twin(), h.Add("other.svg", hosttest.Drawing, 0)
	must(t, h.Session(hosttest.Path).Fork(t.Context(), "draft"))
	ana, inFork, elsewhere := joinRaw(t, twin.URL+"?token=ana"), joinRaw(t, twin.URL+"@draft?token=ana"), joinRaw(t, other+"?token=ana")
	ben, cem := joinRaw(t, h.URL+"?token=ben"), joinRaw(t, twin.URL+"?token=cem")

	must(t, h.SetAccess(t.Context(), hosttest.Path, "ben", session.Read))
	ben.set(wire.Update, 0, "late", "1")
	ben.next(wire.Denial)

	a.levels.Store("cem", session.Write)
	must(t, h.SetAccess(t.Context(), hosttest.Path, "cem", session.Write))
	cem.closed(1013, errcode.Unavailable)

	must(t, h.SetAccess(t.Context(), hosttest.Path, "ana", session.None))
	ana.closed(4403, errcode.Revoked)
	inFork.closed(4403, errcode.Revoked)
	elsewhere.sync()
	must(t, twin.EndAccess(t.Context(), "ana"))
	elsewhere.closed(4403, errcode.Revoked)
	if attr(read(t, h.Session(hosttest.Path)), "late") != "" {
		t.Error("a reader's edit was admitted")
	}
	wantCode(t, h.SetAccess(t.Context(), hosttest.Path, "", session.None), errcode.InvalidRequest)
	wantCode(t, hosttest.Start(t, host.Options{}).EndAccess(t.Context(), "ana"), errcode.InvalidRequest)
}

func TestAccessThatEndsDuringTheCheck(t *testing.T) {
	asked, answer := make(chan struct{}), make(chan struct{})
	h := hosttest.Start(t, host.Options{Authenticate: func(*http.Request, string, session.Address) (host.Access, error) {
		close(asked)
		<-answer
		return host.Access{User: "ana", Level: session.Write}, nil
	}})
	c := dialRaw(t, h.URL)
	<-asked
	must(t, h.EndAccess(t.Context(), "ana"))
	close(answer)
	if before := c.closed(4403, errcode.Revoked); slices.Contains(before, wire.Step1) {
		t.Errorf("the client was sent %v", before)
	}
}

func TestTheHookGetsThePathWhereverTheHostIsMounted(t *testing.T) {
	h := hosttest.Start(t, host.Options{Name: "Example.com/My/Docs", Authenticate: func(r *http.Request, token string, at session.Address) (host.Access, error) {
		if at.Path != hosttest.Path {
			t.Errorf("the hook has %#v", at)
		}
		return host.Keys(r, token, at)
	}})
	joinRaw(t, h.TokenURL(owner, session.Read))
}

func TestAChangeOnMainAsksTheHookAboutForks(t *testing.T) {
	_, h := startApp(t)
	must(t, h.Session(hosttest.Path).Fork(t.Context(), "draft"))
	writer, reader := joinRaw(t, h.URL+"@draft?token=ben"), joinRaw(t, h.URL+"@draft?token=ben:read")
	must(t, h.SetAccess(t.Context(), hosttest.Path, "ben", session.Read))
	writer.closed(1013, errcode.Unavailable)
	reader.sync()
}

func TestAHookThatIgnoresItsContextIsLeftBehind(t *testing.T) {
	never := make(chan struct{})
	defer close(never)
	h := hosttest.Start(t, host.Options{
		Limits: host.Limits{AuthTimeout: time.Millisecond},
		Authenticate: func(*http.Request, string, session.Address) (host.Access, error) {
			<-never
			return host.Access{User: "ana", Level: session.Write}, nil
		},
	})
	if got := fetch(t, h, hosttest.Path); got.status != http.StatusServiceUnavailable {
		t.Errorf("got %v", got)
	}
}
