package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/session"
)

func publicKey(name string) string { return session.KeyOf(hosttest.Key(name)).String() }

// backedUpScene has a backup, in saved, from before Ben was revoked and Cy edited.
func backedUpScene(t *testing.T, before func(s served)) scene {
	backup := t.TempDir()
	c := newScene(t, func(s served) {
		mustCLI(t, "", "backup", filepath.Dir(s.owner), backup)
		if before != nil {
			before(s)
		}
	})
	c.saved = backup
	return c
}

func TestRestoreOneDocumentOverASoundOne(t *testing.T) {
	onEachStore(t, func(t *testing.T, data, place string, flags ...string) {
		c := backedUpScene(t, func(s served) {
			mustCLI(t, setAttrOp("x", "since"), "peer", "--key", s.owner, "--ops", "-", strings.Replace(s.url, "d.svg", "other.svg", 1))
		})
		mustCLI(t, "", "copy", c.data, place)
		flags = append(flags, "--key", c.owner, "--path", "d.svg")
		s := startServe(t, data, flags...)
		wantFailure(t, exitFailed, "stop the host", "", "restore", c.saved, place, "d.svg")
		s.stop()
		wantFailure(t, exitFailed, "no_document", "", "restore", c.saved, place, "d.svg", "typo.svg")

		out := mustCLI(t, "", "restore", c.saved, place, "d.svg")
		wantParts(t, out, "kept: main: "+publicKey("ben")+" is now at none", publicKey("cy")+" may write", "no check that list", "no other.svg")
		s = startServe(t, data, flags...)
		wantFailure(t, exitFailed, "revoked", "", "peer", "--key", c.ben, s.url)
		wantParts(t, mustCLI(t, "", "peer", s.sync), "ben's edit", "no cy's edit")
		wantParts(t, mustCLI(t, "", "peer", "--key", c.owner, strings.Replace(s.url, "d.svg", "other.svg", 1)), "since")

		// A writer's replica brings back what is later, and the owner can still grant.
		mustCLI(t, "", "peer", "--key", c.cy, "--data", c.replica, s.url)
		wantParts(t, mustCLI(t, "", "peer", s.sync), "cy's edit")
		mustCLI(t, "", "grant", "--key", c.owner, s.url, publicKey("ben"), "read")
		mustCLI(t, "", "peer", "--key", c.ben, s.url)

		kept := regexp.MustCompile(`what it replaces is in (.*)`).FindStringSubmatch(out)[1]
		wantParts(t, mustCLI(t, "", "peer", startServe(t, kept, "--key", c.owner, "--path", "d.svg").sync), "cy's edit")
	})
}

func TestRestoreAllIntoAnEmptyPlace(t *testing.T) {
	onEachStore(t, func(t *testing.T, data, place string, flags ...string) {
		c := backedUpScene(t, nil)
		out := mustCLI(t, "", "restore", c.saved, place)
		wantParts(t, out, "d.svg: restored\n", "other.svg: restored\n", publicKey("ben")+" may write", "check that list")
		if isServer(place) {
			flags = append(flags, "--key", c.owner)
		}
		s := startServe(t, data, append(flags, "--path", "d.svg")...)
		mustCLI(t, "", "peer", "--key", c.cy, "--data", c.replica, s.url)
		wantParts(t, mustCLI(t, "", "peer", s.sync), "ben's edit", "cy's edit")
	})
}

func TestRestoreOverDamage(t *testing.T) {
	c := backedUpScene(t, nil)
	spoil(t, c.data, c.revocation, 3)
	wantParts(t, mustCLI(t, "", "restore", c.saved, c.data, "d.svg"), publicKey("ben")+" may write", "check that list")
	wantParts(t, mustCLI(t, "", "peer", startServe(t, c.data, "--path", "d.svg").sync), "ben's edit")

	// The revocation comes before the damage here, and the host has given up on the document.
	c = backedUpScene(t, nil)
	url := natstest.Start(t, 1, natstest.Options{}).URL(0)
	t.Chdir(t.TempDir())
	mustCLI(t, "", "copy", c.data, url)
	s := startServe(t, c.data, "--nats", url, "--path", "d.svg")
	mustCLI(t, setAttrOp("a", "lost"), "peer", "--ops", "-", s.sync)
	s.stop()
	loseLastMessage(t, url)
	wantParts(t, mustCLI(t, "", "restore", c.saved, url), "kept: main: "+publicKey("ben"), "check that list")
	s = startServe(t, c.data, "--nats", url, "--path", "d.svg")
	wantParts(t, mustCLI(t, setAttrOp("a", "new"), "peer", "--ops", "-", s.sync), "ben's edit")
	wantFailure(t, exitFailed, "revoked", "", "peer", "--key", c.ben, s.url)
}

func TestRestoreSkipsWhatIsDamagedInTheBackup(t *testing.T) {
	c, to := newScene(t, nil), t.TempDir()
	spoil(t, c.data, c.revocation, 3)
	out, message, status := cli(t, "", "restore", c.data, to)
	wantParts(t, out, "other.svg: restored", "no d.svg")
	if status != exitFailed || !strings.Contains(message, "d.svg: not restored") {
		t.Errorf("status %d: %s", status, message)
	}
	wantFailure(t, exitUsage, "same folder", "", "restore", to, to+"/.")
}

func TestRestoreKeepsWhatForksAndTrustsHaveLost(t *testing.T) {
	c := newScene(t, nil)
	s := startServe(t, c.data, "--path", "d.svg")
	fork := strings.TrimSuffix(s.url, "main") + "theirs"
	mustCLI(t, "", "grant", "--key", c.owner, s.url, "*", "read")
	mustCLI(t, "", "fork", "--key", c.cy, s.url, "theirs")
	mustCLI(t, "", "grant", "--key", c.cy, fork, "*", "read")
	mustCLI(t, "", "sessions", "trust", "--key", c.owner, s.url, "theirs")
	mustCLI(t, "", "backup", c.data, c.saved)
	mustCLI(t, "", "sessions", "release", "--key", c.owner, s.url, "theirs")
	mustCLI(t, "", "grant", "--key", c.owner, s.url, publicKey("stranger"), "none")
	mustCLI(t, "", "grant", "--key", c.cy, fork, "*", "none")
	s.stop()

	out := mustCLI(t, "", "restore", c.saved, c.data, "d.svg")
	wantParts(t, out, "the trust in theirs is paused", publicKey("stranger")+" is now at none", "no theirs: * may", "no is trusted", "kept: theirs: * is now at none")
}

func TestTheFirstReleasesFolderIsABackup(t *testing.T) {
	dir := released(t)
	old, backup, to := filepath.Join(dir, "host"), t.TempDir(), t.TempDir()
	before := storeFile(t, old)
	wantParts(t, mustCLI(t, "", "backup", old, backup), "2 documents")
	wantParts(t, mustCLI(t, "", "restore", old, to), "drawing.svg: restored", "notes.xml: restored")
	if storeFile(t, old) != before {
		t.Error("the folder has changed, so that release cannot open it")
	}
	for _, data := range []string{backup, to} {
		s := startServe(t, data, "--path", "drawing.svg")
		wantParts(t, mustCLI(t, "", "peer", "--key", s.owner, strings.TrimSuffix(s.url, "main")+"draft"), `in="draft"`, `by="ben"`)
		wantFailure(t, exitFailed, "revoked", "", "peer", "--key", filepath.Join(dir, "ben.key"), s.url)
	}
}

func TestRestoreKeepsALaterGrant(t *testing.T) {
	key := filepath.Join(t.TempDir(), "dee.key")
	c := backedUpScene(t, func(s served) { mustCLI(t, "", "grant", "--key", s.owner, s.url, writeTestKey(t, key, "dee"), "write") })
	wantParts(t, mustCLI(t, "", "restore", c.saved, c.data, "d.svg"), "kept: main: "+publicKey("dee")+" is now at write")
	mustCLI(t, setAttrOp("x", "dee's"), "peer", "--key", key, "--ops", "-", startServe(t, c.data, "--path", "d.svg").url)
}
