package host_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
)

func TestProvidersAndYjsClientsShareADocument(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	yjs := joinRaw(t, h.TokenURL(owner, session.Write))
	p := joinProvider(t, h)
	twin := p.provider(hosttest.Path + "@main\x00tab").knock(writeToken(h, hosttest.Path)).synced("read-write")
	large := strings.Repeat("x", 100<<10)
	p.set("a", large)
	yjs.next(wire.Update)
	yjs.set(wire.Update, 0, "b", "2")
	for attr(twin.doc, "b") != "2" {
		twin.await(hpUpdate)
	}
	if attr(yjs.doc, "a") != large || attr(twin.doc, "a") != large {
		t.Error("the provider's edit has not arrived")
	}

	p.say(hpAwareness + sized("\x01\x07\x01"+sized(`"here"`)))
	twin.wants(hpAwareness, "\x01\x07\x01"+sized(`"here"`))
	p.say(hpClose)
	twin.wants(hpAwareness, "\x01\x07\x01"+sized("null"))
}

func TestOneDocumentEndsAlone(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{MessageBytes: 80 << 10}})
	h.Add("other", hosttest.Drawing, doc.Plain)
	steady := joinProvider(t, h)
	for token, code := range map[string]errcode.Code{
		"forged":                     errcode.InvalidToken,
		writeToken(h, hosttest.Path): errcode.InvalidToken,
		"":                           errcode.NoReadAccess,
		h.Token("other", owner, session.Write, -time.Hour): errcode.TokenExpired,
	} {
		p := steady.provider("other").knock(token)
		p.say(hpUpdate + sized(make([]byte, 70<<10)))
		p.wants(hpDenied, string(code))
	}
	steady.provider("absent").knock("").wants(hpDenied, string(errcode.NoReadAccess))
	steady.provider("").knock("").wants(hpDenied, string(errcode.InvalidAddress))
	for body, code := range map[string]errcode.Code{
		hpUpdate + "\x05cut":                                             errcode.MalformedMessage,
		hpUpdate + sized("\xff"):                                         errcode.MalformedUpdate,
		hpUpdate + sized(make([]byte, 200<<10)):                          errcode.LimitExceeded,
		hpStateless + sized(make([]byte, 65<<10)):                        errcode.LimitExceeded,
		hpToken + sized(h.Token("other", ben, session.Write, time.Hour)): errcode.InvalidToken,
	} {
		p := steady.provider("other").knock(writeToken(h, "other")).synced("read-write")
		p.say(body)
		p.isClosed(code)
	}
	p := steady.provider("other").knock(writeToken(h, "other")).synced("read-write")
	must(t, h.Delete(t.Context(), "other"))
	p.isClosed(errcode.DocumentDeleted)
	steady.set("a", "1")
	steady.await(hpSaved)

	must(t, steady.ws.Write(steady.ctx, websocket.MessageBinary, []byte("\x09cut")))
	steady.ends(4400, errcode.MalformedMessage)
}

// byToken lets everyone write, as the user that the token names. Two tokens wait for gate, or fail.
func byToken(gate <-chan struct{}) func(*http.Request, string, session.Address) (host.Access, error) {
	return func(_ *http.Request, token string, _ session.Address) (host.Access, error) {
		switch token {
		case "slow":
			<-gate
		case "broken":
			return host.Access{}, errors.New("the database is away")
		}
		return host.Access{User: token, Level: session.Write}, nil
	}
}

func TestASlowDocumentHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	gate, open := context.WithCancel(t.Context())
	h := hosttest.Start(t, host.Options{Authenticate: byToken(gate.Done())})
	s := dialProviders(t, h)
	slow := s.provider(hosttest.Path + "\x00slow").knock("slow")
	for range 500 {
		slow.say(hpQuery)
	}
	quick := s.provider(hosttest.Path).knock("ana").synced("read-write")
	quick.set("a", strings.Repeat("x", 2<<20))
	quick.await(hpSaved)
	open()
	slow.synced("read-write")

	// One that cannot be opened makes the provider connect again, once the others have had their turn.
	s.provider("other").knock("broken")
	s.ends(websocket.StatusTryAgainLater, errcode.Unavailable)
}

func TestEditsOutliveTheirProvider(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	watcher := joinProvider(t, h)
	p := joinProvider(t, h)
	for i := range 200 {
		p.set("a", fmt.Sprint(i))
	}
	p.say(hpClose)
	must(t, p.ws.Close(websocket.StatusNormalClosure, ""))
	for attr(watcher.doc, "a") != "199" {
		watcher.await(hpUpdate)
	}
}

func TestAProviderIsMadeToSyncAgain(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	p := dialProviders(t, h).provider(hosttest.Path)
	p.say(hpToken + sized(writeToken(h, hosttest.Path))) // as sendToken does after a refusal
	p.answerStep1()
	p.ends(websocket.StatusTryAgainLater, errcode.Unavailable)

	p = joinProvider(t, h)
	stopped := make(chan error)
	go func() { stopped <- h.Shutdown(p.ctx) }()
	p.ends(websocket.StatusTryAgainLater, errcode.Unavailable)
	must(t, <-stopped)
}

func TestAProviderIsAskedForANewToken(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t, host.Options{})
	s, brief := dialProviders(t, h), h.Token(hosttest.Path, owner, session.Write, 3*time.Second)
	renews, lapses := s.provider(hosttest.Path).knock(brief), s.provider(hosttest.Path+"\x00b").knock(brief)
	renews.synced("read-write").await(hpToken)
	renews.say(hpToken + sized(writeToken(h, hosttest.Path)) + sized("4.8.0"))
	lapses.await(hpToken)
	lapses.say(hpToken + sized(brief))
	lapses.isClosed(errcode.TokenExpired)
	renews.set("a", "1")
	renews.await(hpSaved)
}

func TestASocketLivesWhileItHasADocument(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t, host.Options{Limits: host.Limits{AuthTimeout: 500 * time.Millisecond}})
	stranger := dialProviders(t, h)
	stranger.provider(hosttest.Path).knock("forged")
	p := joinProvider(t, h)
	p.provider("").await(hpNotSaved)
	p.provider("").await(hpNotSaved)
	p.say(hpClose)
	p.ends(websocket.StatusTryAgainLater, errcode.AuthTimeout)
	stranger.ends(websocket.StatusTryAgainLater, errcode.AuthTimeout)
}

func TestDocumentsOfASocketAreLimited(t *testing.T) {
	tab := func(s *providerSocket, n int) *provider {
		return s.provider(fmt.Sprint(hosttest.Path, "\x00", n)).knock("ana")
	}
	start := func(t *testing.T, limits host.Limits) (*hosttest.Host, *providerSocket, *provider) {
		t.Parallel()
		h := hosttest.Start(t, host.Options{Authenticate: byToken(nil), Limits: limits})
		s := dialProviders(t, h, "X-Forwarded-For", "192.0.2.1")
		tab(s, 1).synced("read-write")
		return h, s, tab(s, 2).synced("read-write")
	}
	t.Run("for the socket", func(t *testing.T) {
		h, s, second := start(t, host.Limits{SocketDocuments: 2})
		tab(s, 3).wants(hpDenied, string(errcode.LimitExceeded))
		second.say(hpClose)
		tab(s, 3).synced("read-write")
		eventually(t, "two connections", func() bool { return metric(t, h, "xtxp_connections") == 2 })
		must(t, s.ws.CloseNow())
		eventually(t, "no connection", func() bool { return metric(t, h, "xtxp_connections") == 0 })
	})
	for name, limits := range map[string]host.Limits{"for the host": {Connections: 2}, "for the address": {ConnectionsPerAddress: 2}} {
		t.Run(name, func(t *testing.T) {
			h, s, _ := start(t, limits)
			tab(s, 3)
			s.ends(websocket.StatusTryAgainLater, errcode.Unavailable)
			eventually(t, "no connection", func() bool { return metric(t, h, "xtxp_connections") == 0 })
			s = dialProviders(t, h, "X-Forwarded-For", "192.0.2.1")
			tab(s, 1).synced("read-write")
		})
	}
}

func TestStatelessMessages(t *testing.T) {
	var h *hosttest.Host
	h = hosttest.Start(t, host.Options{Authenticate: byToken(nil), OnStateless: func(ctx context.Context, m host.Stateless) error {
		if m.Payload == "panic" {
			panic("a bug")
		}
		d, err := h.Session(m.Path).Read(ctx)
		if err != nil {
			return err
		}
		return m.Reply(fmt.Sprintf("%s@%s %s %v %s %s", m.Path, m.Session, m.User, m.Level, m.Payload, attr(d, "a")))
	}})
	far := dialProviders(t, h.Twin()).provider(hosttest.Path).knock("ben").synced("read-write")
	p := dialProviders(t, h).provider(hosttest.Path)
	for range 3 { // only the last fits
		p.say(hpStateless + sized(strings.Repeat("x", 40<<10)))
	}
	p.say(hpStateless + sized("early"))
	p.knock("ana").wants(hpStateless, "drawing.svg@main ana write xxx")
	p.wants(hpStateless, "drawing.svg@main ana write early")
	release := holdWrites(t, h, func() {
		p.await(hpStep2)
		p.set("a", "1")
	})
	p.say(hpStateless + sized("panic"))
	p.say("\x06" + sized("to all")) // with which Hocuspocus's servers broadcast
	p.say(hpStateless + sized("late"))
	release()
	p.wants(hpStateless, "drawing.svg@main ana write late 1")

	must(t, h.Broadcast(p.ctx, hosttest.Path, "news"))
	p.wants(hpStateless, "news")
	far.wants(hpStateless, "news")
	wantCode(t, h.Broadcast(p.ctx, hosttest.Path, strings.Repeat("x", 64<<10+1)), errcode.LimitExceeded)
	wantCode(t, h.Broadcast(p.ctx, hosttest.Path, "\xff"), errcode.InvalidRequest)
	wantCode(t, h.Broadcast(p.ctx, hosttest.Path+"@absent", ""), errcode.NoSession)
	wantCode(t, h.Broadcast(p.ctx, "absent", ""), errcode.NoDocument)
}
