package host_test

import (
	"crypto/ed25519"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

func TestAccessIsClosedByDefault(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	token := func(address string, key ed25519.PrivateKey, life time.Duration) string {
		return "?token=" + h.Token(address, key, session.Write, life)
	}
	for name, c := range map[string]struct {
		suffix string
		status int
		code   errcode.Code
	}{
		"nobody":          {"", 403, errcode.NoReadAccess},
		"a stranger":      {token(hosttest.Path, ben, time.Hour), 403, errcode.NoReadAccess},
		"a damaged token": {"?token=abc", 401, errcode.InvalidToken},
		"another's token": {token("other.svg", owner, time.Hour), 401, errcode.InvalidToken},
		"an old token":    {token(hosttest.Path, owner, -time.Hour), 401, errcode.TokenExpired},
		"no such session": {"@x" + token(hosttest.Path+"@x", owner, time.Hour), 404, errcode.NoSession},
		"no such path":    {"z" + token(hosttest.Path+"z", owner, time.Hour), 403, errcode.NoReadAccess},
	} {
		t.Run(name, func(t *testing.T) {
			stock := dialRaw(t, h.URL+c.suffix)
			stock.send(wire.Message{Type: wire.Step1, Data: []byte{0}})
			if heard := stock.closed(websocket.StatusCode(4000+c.status), c.code); !slices.Equal(heard, []wire.Type{wire.Denial}) {
				t.Errorf("heard %v, want a denial alone", heard)
			}
			_, err := peer.Open(hosttest.Context(t), h.URL+c.suffix, peer.Options{})
			wantCode(t, err, c.code)
			if got := fetch(t, h, hosttest.Path+c.suffix); got.status != c.status || !strings.HasPrefix(got.body, string(c.code)) {
				t.Errorf("GET: %d %s", got.status, got.body)
			}
		})
	}
	_, err := peer.Open(hosttest.Context(t), h.URL, peer.Options{Key: ben})
	wantCode(t, err, errcode.NoReadAccess)
}

func TestProofIsForOneChallenge(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	first, second := dialRaw(t, h.URL), dialRaw(t, h.URL)
	var asked wire.ChallengeBody
	for _, c := range []*rawClient{second, first} {
		c.send(wire.JSON(wire.Hello, 0, wire.HelloBody{}))
		must(t, c.next(wire.Challenge).Decode(&asked))
	}
	challenge := session.Challenge{Session: asked.Session, Nonce: asked.Nonce}
	proof := wire.JSON(wire.Prove, 0, wire.ProveBody{Key: session.KeyOf(owner), Signature: challenge.Answer(owner)})
	first.send(proof)
	first.next(wire.Welcome)
	second.send(proof)
	second.closed(4400, errcode.BadSignature)
}

func TestReadTokenCannotWrite(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	writer := joinRaw(t, h.TokenURL(owner, session.Write))
	writer.set(wire.Edit, 1, "x", "old")
	writer.set(wire.Edit, 2, "x", "new")
	writer.next(wire.Ack)
	writer.next(wire.Ack)
	reader := joinRaw(t, h.TokenURL(owner, session.Read))
	h.BeforeAppend(func() error { t.Error("a reader caused a write"); return nil })
	reader.send(wire.Message{Type: wire.Step2, Data: reader.doc.State()})
	if heard := reader.sync(); len(heard) > 0 {
		t.Errorf("a step 2 with no news was answered with %v", heard)
	}
	reader.set(wire.Update, 0, "x", "the reader's")
	reader.send(wire.Message{Type: wire.Echo})
	if heard := reader.sync(); !slices.Equal(heard, []wire.Type{wire.Denial}) {
		t.Errorf("an edit was answered with %v", heard)
	}
	writer.sync()
	if attr(writer.doc, "x") != "new" {
		t.Error("the reader's edit was admitted")
	}
}

func TestTokenOnlyReadsAndEdits(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	c := joinRaw(t, h.TokenURL(owner, session.Write))
	for i, kind := range []wire.Type{wire.List, wire.Fork, wire.Merge, wire.Preview, wire.Redline, wire.Feed, wire.Discard} {
		c.send(wire.JSON(kind, uint64(i+1), map[string]string{"name": "x", "source": "main"}))
		var refusal wire.RefusalBody
		must(t, c.next(wire.Refusal).Decode(&refusal))
		wantCode(t, &refusal, errcode.Anonymous)
	}
}

func TestAnyoneCanBeLetIn(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(nil, session.Read)
	c := joinRaw(t, h.URL)
	c.set(wire.Update, 0, "x", "1")
	c.next(wire.Denial)
	h.Grant(nil, session.Write)
	c.next(wire.Step1) // so that a Yjs client sends its edit again
	c.send(wire.Message{Type: wire.Step2, Data: c.doc.State()})
	c.send(wire.Message{Type: wire.Echo})
	c.next(wire.Echo)
	if got := fetch(t, h, hosttest.Path); !strings.Contains(got.body, `x="1"`) {
		t.Errorf("GET: %d %s", got.status, got.body)
	}
}

func TestRevocationReachesOpenConnections(t *testing.T) {
	for _, level := range []session.Level{session.Read, session.Write} {
		h := hosttest.Start(t, host.Options{})
		h.Grant(ben, level)
		withKey, withToken := h.Peer(h.URL, peer.Options{Key: ben}), joinRaw(t, h.TokenURL(ben, level))
		h.Grant(ben, session.None)
		writer := joinRaw(t, h.TokenURL(owner, session.Write))
		writer.set(wire.Edit, 1, "secret", "1")
		writer.next(wire.Ack)
		withToken.closed(4403, errcode.Revoked)
		wantCode(t, withKey.Sync(hosttest.Context(t)), errcode.Revoked)
		if !withKey.Status().Stopped || attr(withKey.Doc(), "secret")+attr(withToken.doc, "secret") != "" {
			t.Errorf("a revoked key of level %v still reads", level)
		}
	}
}

func TestConnectionEndsWithItsToken(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	joinRaw(t, h.URL+"?token="+h.Token(hosttest.Path, owner, session.Read, 2*time.Second)).closed(4401, errcode.TokenExpired)
}

func TestOriginsAreChecked(t *testing.T) {
	h := hosttest.Start(t, host.Options{Origins: []string{"app.example"}})
	for origin, want := range map[string]int{
		"http://" + h.Name:      http.StatusSwitchingProtocols,
		"https://app.example":   http.StatusSwitchingProtocols,
		"https://other.example": http.StatusForbidden,
	} {
		ws, response, _ := websocket.Dial(t.Context(), h.TokenURL(owner, session.Read), &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}) //nolint:bodyclose // Dial closes it
		if response.StatusCode != want {
			t.Errorf("origin %s: status %d, want %d", origin, response.StatusCode, want)
		}
		if ws != nil {
			_ = ws.CloseNow()
		}
	}
}

func TestLogsHoldNoToken(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	good, bad := h.Token(hosttest.Path, owner, session.Write, time.Hour), h.Token("other", owner, session.Write, time.Hour)
	_ = joinRaw(t, h.URL+"?token="+good).ws.CloseNow()
	dialRaw(t, h.URL+"?token="+bad).closed(4401, errcode.InvalidToken)
	fetch(t, h, hosttest.Path+"?token="+good, "Upgrade", "websocket")
	h.Stop()
	logs := h.Logs()
	if !strings.Contains(logs, "connection opened") || !strings.Contains(logs, "invalid_token") || strings.Contains(logs, good[:40]) || strings.Contains(logs, bad[:40]) {
		t.Error(logs)
	}
}

func TestTrustBetweenTwoHosts(t *testing.T) {
	source := hosttest.Start(t, host.Options{})
	hostKey := hosttest.Key("the following host")
	target := hosttest.Start(t, host.Options{Key: hostKey, Remotes: map[string]string{source.Name: "ws://" + source.Name}})
	ctx := hosttest.Context(t)
	source.Grant(hostKey, session.Read)
	source.Grant(ben, session.Write)
	author, follower := source.Peer(source.URL, peer.Options{Key: ben}), target.Peer(target.URL, peer.Options{Key: owner})
	write := func(name string) {
		setAttr(t, author.Doc(), name, "1")
		must(t, author.Sync(ctx))
	}
	arrives := func(name string) {
		eventually(t, name+" arrives", func() bool { return attr(follower.Doc(), name) == "1" })
	}
	from := source.Client(source.URL, owner).Address()
	trust := func(state session.TrustState) { must(t, target.Client(target.URL, owner).Trust(ctx, from, state)) }

	write("before")
	trust(session.Active)
	arrives("before")
	write("live")
	arrives("live")
	target.Restart()
	write("restarted")
	arrives("restarted")

	for _, state := range []session.TrustState{session.Paused, session.Released} {
		open := metric(t, source, "xtxp_connections")
		trust(state)
		eventually(t, "the follower hangs up", func() bool { return metric(t, source, "xtxp_connections") < open })
		write(state.String())
		must(t, follower.Sync(ctx))
		if attr(follower.Doc(), state.String()) != "" {
			t.Errorf("a %v trust merged", state)
		}
		trust(session.Active)
		arrives(state.String())
	}

	// A user of the following host cannot read with that host's key.
	eve := hosttest.Key("eve")
	target.Grant(eve, session.Read)
	must(t, target.Client(target.URL, eve).Fork(ctx, "eve", nil))
	write("private")
	must(t, target.Client(target.URL+"@eve", eve).Trust(ctx, from, session.Active))
	eventually(t, "the follower is turned away", func() bool { return strings.Contains(target.Logs(), string(errcode.NoReadAccess)) })
	if attr(target.Peer(target.URL+"@eve", peer.Options{Key: eve}).Doc(), "private") != "" {
		t.Error("the trust merged for a key without access")
	}

	// The source has no remotes, so it dials nobody.
	err := source.Client(source.URL, owner).Trust(ctx, target.Client(target.URL, owner).Address(), session.Active)
	if !errors.Is(err, errcode.HostNotAllowed) {
		t.Errorf("a trust in a host that is no remote: %v", err)
	}
}
