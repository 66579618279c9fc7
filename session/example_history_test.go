package session_test

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/session"
)

func ExampleMakeVersion() {
	owner := session.KeyOf(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	d, _ := doc.Import(strings.NewReader(`<svg fill="red"/>`))
	m, _ := session.New(session.Address{Host: "example.com", Path: "logo.svg"}, session.Config{Owner: owner, Genesis: d.State()})

	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	m.Do(session.At(noon, session.MakeVersion{Session: session.Main, Name: "approved", By: owner}))
	update, _ := d.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", "blue") })
	m.Do(session.Edit{Session: "c1", Parent: session.Main, By: owner, Claim: true, Update: update})

	versions, _ := m.Versions(session.Main)
	fmt.Println(versions[0].Name, versions[0].Time)
	m.Do(session.RestoreVersion{Session: session.Main, Name: "approved", By: owner})
	m.Do(session.DropVersion{Session: session.Main, Name: "approved", By: owner})
	now, _ := m.Doc(session.Main)
	_ = now.WriteCanonical(os.Stdout)
	// Output:
	// approved 2030-01-01 12:00:00 +0000 UTC
	// <svg fill="red"/>
}

func ExampleCollect() {
	owner := session.KeyOf(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	d, _ := doc.Import(strings.NewReader(`<config password="hunter2"/>`))
	m, _ := session.New(session.Address{Host: "example.com", Path: "config.xml"}, session.Config{Owner: owner, Genesis: d.State()})
	update, _ := d.Update(func(tx *doc.Tx) error { return tx.RemoveAttr(tx.Root(), "password") })
	m.Do(session.Edit{Session: "c1", Parent: session.Main, By: owner, Claim: true, Update: update})

	gets := func(key session.Key) bool {
		state, _ := m.As(key, session.Write).Diff(session.Main, nil)
		return bytes.Contains(state, []byte("hunter2"))
	}
	fmt.Println("a writer:", gets(owner), "a reader:", gets(session.Anyone))
	m.Do(session.Collect{By: owner})
	fmt.Println("a writer:", gets(owner))
	// Output:
	// a writer: true a reader: false
	// a writer: false
}

func ExampleMachine_Authors() {
	owner := session.KeyOf(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	d, _ := doc.Import(strings.NewReader(`<svg/>`), doc.WithClient(7))
	m, _ := session.New(session.Address{Host: "example.com", Path: "logo.svg"}, session.Config{Owner: owner, Genesis: d.State()})
	update, _ := d.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", "blue") })
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	m.Do(session.At(noon, session.Edit{Session: "c1", Parent: session.Main, By: owner, Claim: true, Update: update}))

	list, _ := m.Authors(session.Main)
	for _, c := range list {
		fmt.Println(c.Author == owner, c.Time, c.Items)
	}
	// Output: true 2030-01-01 12:00:00 +0000 UTC [{7 0 1}]
}

func ExampleMachine_StartCheckpoint() {
	owner := session.KeyOf(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	at := session.Address{Host: "example.com", Path: "logo.svg"}
	m, _ := session.New(at, session.Config{Owner: owner})
	m.Do(session.Fork{Name: "draft", Parent: session.Main, By: owner})

	finish := m.StartCheckpoint()
	checkpoint := make(chan []byte)
	go func() { checkpoint <- finish() }()
	m.Do(session.DiscardFork{Name: "draft", By: owner})

	loaded, _ := session.Load(at, <-checkpoint)
	fmt.Println(m.WasDiscarded("draft"), loaded.WasDiscarded("draft"))
	// Output: true false
}
