package session_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// A reader's edit waits in its own session until the owner has looked at it.
func Example() {
	_, owner, _ := ed25519.GenerateKey(nil)
	_, guest, _ := ed25519.GenerateKey(nil)
	main := session.Address{Host: "example.com", Path: "logo.svg", Name: session.Main}
	replica, err := doc.Import(strings.NewReader(`<svg fill="red"/>`))
	if err != nil {
		log.Fatal(err)
	}
	m, err := session.New(main, session.Config{Owner: session.KeyOf(owner), Genesis: replica.State()})
	if err != nil {
		log.Fatal(err)
	}
	m.Do(session.Grant{To: session.Anyone, Level: session.Read, Session: main, Serial: 1}.Sign(owner))

	m.Do(session.Binding{Client: replica.Client(), Session: main}.Sign(guest))
	update, _ := replica.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", "blue") })
	const connection = "6f1c2a0e-8d3b-4c57-9a41-0b7e5d2c9f13"
	out := m.Do(session.Edit{Session: connection, Parent: session.Main, By: session.KeyOf(guest), Update: update})
	fmt.Println(out.Status, errcode.Of(out.Err))

	redline, _ := m.Redline(connection, session.Main)
	fmt.Println(redline[0], redline[0].Author == session.KeyOf(guest))

	out = m.Do(session.Merge{Source: connection, Target: session.Main, By: session.KeyOf(owner)})
	fmt.Println(out.Status, len(out.Gains), "update to relay")
	// Output:
	// refused no_write_access
	// attr_set svg [] fill "red" -> "blue" true
	// accepted 1 update to relay
}

// A host logs each record before it applies it, so another can reach the same state.
func ExampleMachine_Prepare() {
	_, owner, _ := ed25519.GenerateKey(nil)
	home, _ := session.ParseAddress("example.com/logo.svg@main")
	start, _ := doc.Import(strings.NewReader(`<svg/>`))
	m, _ := session.New(home, session.Config{Owner: session.KeyOf(owner), Genesis: start.State()})
	checkpoint := m.Checkpoint()

	record, err := m.Prepare(session.Grant{To: session.Anyone, Level: session.Write, Session: home, Serial: 1}.Sign(owner))
	if err != nil {
		log.Fatal(err) // rejected: there is nothing to log
	}
	records := [][]byte{record} // make it durable first
	fmt.Println(m.Apply(record).Status)

	other, err := session.Load(home, checkpoint)
	if err != nil {
		log.Fatal(err)
	}
	for _, record := range records {
		other.Apply(record)
	}
	fmt.Println(other.Level(session.Main, session.Anyone))
	// Output:
	// accepted
	// write
}

// A fork at a snapshot keeps the document as it was, and can preview what came after.
func ExampleFork() {
	_, key, _ := ed25519.GenerateKey(nil)
	owner := session.KeyOf(key)
	home, _ := session.ParseAddress("example.com/logo.svg@main")
	replica, _ := doc.Import(strings.NewReader(`<svg fill="red"/>`))
	m, _ := session.New(home, session.Config{Owner: owner, Genesis: replica.State()})
	before, _ := m.Snapshot(session.Main)
	update, _ := replica.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", "blue") })
	m.Do(session.Edit{Session: "c1", Parent: session.Main, By: owner, Update: update, Claim: true})

	m.Do(session.Fork{Name: "original", Parent: session.Main, By: owner, At: before.Bytes()})
	original, _ := m.Doc("original")
	_ = original.Export(os.Stdout)
	preview, _ := m.Preview(session.Main, "original")
	_ = preview.Export(os.Stdout)
	// Output:
	// <svg fill="red"/>
	// <svg fill="blue"/>
}

// Main follows the same document on another host.
func ExampleTrust() {
	_, owner, _ := ed25519.GenerateKey(nil)
	_, partner, _ := ed25519.GenerateKey(nil)
	home, _ := session.ParseAddress("example.com/logo.svg@main")
	away, _ := session.ParseAddress("partner.example/copy.svg@main")
	replica, _ := doc.Import(strings.NewReader(`<svg/>`))
	here, _ := session.New(home, session.Config{Owner: session.KeyOf(owner), Genesis: replica.State()})
	there, _ := session.New(away, session.Config{Owner: session.KeyOf(partner), Genesis: replica.State()})

	there.Do(session.Binding{Client: replica.Client(), Session: away}.Sign(partner))
	update, _ := replica.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", "blue") })
	there.Do(session.Edit{Session: "c1", Parent: session.Main, By: session.KeyOf(partner), Update: update})

	here.Do(session.Trust{Session: home, Source: away, State: session.Active, Serial: 1}.Sign(owner))
	have, _ := here.StateVector(session.Main)
	feed, _ := there.Export(session.Main, have)
	out := here.Do(session.Import{Target: session.Main, Source: away, Feed: feed})
	fmt.Println(out.Status, out.Gains[0].From, out.Gains[0].Author == session.KeyOf(partner))
	// Output: accepted partner.example/copy.svg@main true
}

// A peer proves that it holds a key. The answer is good only once.
func ExampleChallenge() {
	_, key, _ := ed25519.GenerateKey(nil)
	home, _ := session.ParseAddress("example.com/logo.svg@main")
	challenge := session.Challenge{Session: home, Nonce: []byte(rand.Text())}
	answer := challenge.Answer(key) // on the peer

	fmt.Println(challenge.Verify(session.KeyOf(key), answer))
	fmt.Println(errcode.Of(challenge.Verify(session.KeyOf(key), answer)))
	// Output:
	// <nil>
	// nonce_used
}

// A token gives its bearer at most the access that its signer has, until it expires.
func ExampleToken() {
	_, owner, _ := ed25519.GenerateKey(nil)
	home, _ := session.ParseAddress("example.com/logo.svg@main")
	start, _ := doc.Import(strings.NewReader(`<svg/>`))
	m, _ := session.New(home, session.Config{Owner: session.KeyOf(owner), Genesis: start.State()})
	now := time.Now()
	text := session.Token{Session: home, Level: session.Read, Expires: now.Add(time.Hour)}.Sign(owner)

	token, err := session.VerifyToken(text, home, now)
	fmt.Println(min(token.Level, m.Level(session.Main, token.Key)), err)
	_, err = session.VerifyToken(text, home, now.Add(2*time.Hour))
	fmt.Println(errcode.Of(err))
	// Output:
	// read <nil>
	// token_expired
}

// An error names the session and the key that it is about.
func ExampleError() {
	_, owner, _ := ed25519.GenerateKey(nil)
	_, stranger, _ := ed25519.GenerateKey(nil)
	home, _ := session.ParseAddress("example.com/logo.svg@main")
	start, _ := doc.Import(strings.NewReader(`<svg/>`))
	m, _ := session.New(home, session.Config{Owner: session.KeyOf(owner), Genesis: start.State()})

	out := m.Do(session.Fork{Name: "mine", Parent: session.Main, By: session.KeyOf(stranger)})
	if refusal, ok := errors.AsType[*session.Error](out.Err); ok {
		fmt.Println(refusal.Code, refusal.Session, refusal.Key == session.KeyOf(stranger))
	}
	// Output: no_read_access main true
}
