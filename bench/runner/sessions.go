package main

import (
	"bytes"
	"crypto/ed25519"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/session"
)

const draft = "draft"

var (
	ownerKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	owner    = session.KeyOf(ownerKey)
	address  = session.Address{Host: "bench.example", Path: "drawing.svg", Name: session.Main}
)

func hosted(genesis []byte) *session.Machine {
	return must(session.New(address, session.Config{Owner: owner, Genesis: genesis}))
}

// edit sends updates to a session, each admitted by itself.
func edit(m *session.Machine, name string, updates [][]byte) {
	for _, update := range updates {
		try(m.Do(session.Edit{Session: "connection", Parent: name, By: owner, Claim: true, Update: update}).Err)
	}
}

// drafted returns a workload's document with all of its edits in a fork.
func drafted(t *trial) *session.Machine {
	updates := t.records("updates")
	m := hosted(updates[0])
	try(m.Do(session.Fork{Name: draft, Parent: session.Main, By: owner}).Err)
	edit(m, draft, updates[1:])
	return m
}

func sessionHash(m *session.Machine, name string) check {
	return func() string { return must(must(m.Doc(name)).Hash()) }
}

// fork includes the fork's first read, which is when it is built.
func fork(t *trial) check {
	updates := t.records("updates")
	m := hosted(updates[0])
	edit(m, session.Main, updates[1:])
	t.timed(func() {
		try(m.Do(session.Fork{Name: draft, Parent: session.Main, By: owner}).Err)
		must(m.Snapshot(draft))
	})
	return sessionHash(m, draft)
}

func merge(t *trial) check {
	m := drafted(t)
	t.timed(func() { try(m.Do(session.Merge{Source: draft, Target: session.Main, By: owner}).Err) })
	return sessionHash(m, session.Main)
}

func preview(t *trial) check {
	m := drafted(t)
	var d *doc.Doc
	t.timed(func() {
		d = must(m.Preview(draft, session.Main))
		read(d)
	})
	return hashes(d)
}

// redline has no expected list, so it checks that there is one, and the session that it describes.
func redline(t *trial) check {
	m := drafted(t)
	t.timed(func() {
		if len(must(m.Redline(draft, session.Main))) == 0 {
			panic("the redline is empty")
		}
	})
	return sessionHash(m, draft)
}
