package session_test

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

var (
	home = session.Address{Host: "a.example", Path: "d.svg", Name: session.Main}

	olga, pat, quinn = fixedKey(1), fixedKey(2), fixedKey(3)
)

func fixedKey(n byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{n}, ed25519.SeedSize))
}

// tester is what testing.TB and rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(string, ...any)
}

// must is for calls that fail only if the test itself is wrong.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newMachine(xml string, opts ...doc.Option) *session.Machine {
	genesis := must(doc.Import(strings.NewReader(xml), opts...)).State()
	return must(session.New(home, session.Config{Owner: session.KeyOf(olga), Genesis: genesis}))
}

// want fails unless an outcome has a status and a code.
func want(t tester, out session.Outcome, status session.Status, code errcode.Code) session.Outcome {
	if out.Status != status || errcode.Of(out.Err) != code {
		t.Helper()
		t.Fatalf("got %v (%v), want %v (%s)", out.Status, out.Err, status, string(code))
	}
	return out
}

func accept(t tester, m *session.Machine, r session.Request) session.Outcome {
	t.Helper()
	return want(t, m.Do(r), session.Accepted, "")
}

func wantCode(t tester, err error, code errcode.Code) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatalf("got %v, want %s", err, string(code))
	}
}

func grant(m *session.Machine, owner ed25519.PrivateKey, name string, to session.Key, level session.Level) session.Grant {
	return session.Grant{To: to, Level: level, Session: home.With(name), Serial: must(m.Info(name)).Serial + 1}.Sign(owner)
}

func trust(m *session.Machine, owner ed25519.PrivateKey, name string, source session.Address, state session.TrustState) session.Trust {
	return session.Trust{Session: home.With(name), Source: source, State: state, Serial: must(m.Info(name)).Serial + 1}.Sign(owner)
}

func bind(key ed25519.PrivateKey, name string, client uint64) session.Binding {
	return session.Binding{Client: client, Session: home.With(name)}.Sign(key)
}

func replicaOf(m *session.Machine, name string, client uint64) *doc.Doc {
	return must(doc.Load(must(m.Diff(name, nil)), doc.WithClient(client)))
}

// setAttr sets an attribute of the root, and returns the update.
func setAttr(d *doc.Doc, name, value string) []byte {
	return must(d.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), name, value) }))
}
