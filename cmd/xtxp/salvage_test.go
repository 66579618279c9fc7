package main

import (
	"archive/zip"
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	natsclient "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

// writeTestKey writes the key that belongs to a name, and returns the public one.
func writeTestKey(t *testing.T, file, name string) string {
	der, err := x509.MarshalPKCS8PrivateKey(hosttest.Key(name))
	hosttest.Must(t, err)
	hosttest.Must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600))
	return session.KeyOf(hosttest.Key(name)).String()
}

// spoil flips some bits of a byte in every copy of text in a folder's store.
func spoil(t *testing.T, dir, text string, bits byte) {
	t.Helper()
	path := filepath.Join(dir, bolt.FileName)
	file, err := os.ReadFile(path)
	hosttest.Must(t, err)
	if !bytes.Contains(file, []byte(text)) {
		t.Fatalf("%s does not hold %q", path, text)
	}
	spoilt := []byte(text)
	spoilt[1] ^= bits
	hosttest.Must(t, os.WriteFile(path, bytes.ReplaceAll(file, []byte(text), spoilt), 0o600))
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "no "); strings.Contains(got, absent) == ok {
			t.Errorf("want %s in:\n%s", part, got)
		}
	}
}

// released unpacks a host's, a peer's and a watcher's folder as the first release wrote
// them, which must never be written again. Ben made an edit and was revoked, the owner
// forked and saved the watched file once, and the peer has an edit that it has not sent.
func released(t *testing.T) (dir string) {
	fixture, err := zip.OpenReader("testdata/released.zip")
	hosttest.Must(t, err)
	defer fixture.Close()
	dir = t.TempDir()
	hosttest.Must(t, os.CopyFS(dir, fixture))
	writeTestKey(t, filepath.Join(dir, "host", "owner.key"), "owner")
	writeTestKey(t, filepath.Join(dir, "ben.key"), "ben")
	return dir
}

func TestTheFirstReleasesFoldersOpenWhole(t *testing.T) {
	dir := released(t)
	s := startServe(t, filepath.Join(dir, "host"), "--path", "drawing.svg")
	base := strings.TrimSuffix(s.url, "drawing.svg@main")
	wantParts(t, mustCLI(t, "", "peer", "--key", s.owner, base+"notes.xml"), "<notes/>")
	wantParts(t, mustCLI(t, "", "peer", "--key", s.owner, base+"drawing.svg@draft"), `in="draft"`, `by="ben"`)
	wantFailure(t, exitFailed, "revoked", "", "peer", "--key", filepath.Join(dir, "ben.key"), s.url)

	// Only the watcher's record of the file's version can make an edit of this save.
	watched := filepath.Join(dir, "watched", "drawing.svg")
	content, err := os.ReadFile(watched)
	hosttest.Must(t, err)
	hosttest.Must(t, os.WriteFile(watched, bytes.Replace(content, []byte("once"), []byte("twice"), 1), 0o600))
	untilCleanup(t, io.Discard, "peer", "--key", s.owner, "--data", filepath.Join(dir, "peer"), "--watch", watched, s.url)
	hosttest.Eventually(t, "the save and the offline edit reach the host", func() bool {
		got := mustCLI(t, "", "peer", s.sync)
		return strings.Contains(got, `saved="twice"`) && strings.Contains(got, `made="offline"`) && strings.Contains(got, `by="ben"`)
	})
}

// The release kept no checksums, so only damage that makes a record unreadable shows.
func TestDamageFromBeforeTheUpgrade(t *testing.T) {
	dir := released(t)
	data, saved := filepath.Join(dir, "host"), filepath.Join(dir, "saved")
	spoil(t, data, "\x01\x06\x04main", 0x40) // the kind of the fork's record
	s := startServe(t, data, "--path", "drawing.svg")
	wantFailure(t, exitFailed, `store_format: document "drawing.svg" is damaged`, "", "peer", s.sync)
	s.stop()
	out, _, _ := cli(t, "", "salvage", data, saved)
	wantParts(t, out, "drawing.svg: saved up to the damage, with every grant revoked", "notes.xml: whole")
	wantParts(t, mustCLI(t, "", "peer", startServe(t, saved, "--path", "drawing.svg").sync), `by="ben"`, "no saved=")
}

// A scene is a stopped host, on which Ben edited and was then revoked. Cy's grant stands.
type scene struct {
	data, saved    string
	ben, cy, owner string // key files
	revocation     string // bytes of its record
	replica        string // the folder of a peer that has it all
}

func newScene(t *testing.T, before func(s served)) scene {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	c := scene{data: in("data"), saved: in("saved"), ben: in("ben.key"), cy: in("cy.key"), replica: in("replica")}
	ben, cy := writeTestKey(t, c.ben, "ben"), writeTestKey(t, c.cy, "cy")
	startServe(t, c.data, tempFile(t, "other.svg", servedDrawing)).stop()
	s := startServe(t, c.data, tempFile(t, "d.svg", servedDrawing))
	c.owner = s.owner
	mustCLI(t, "", "grant", "--key", s.owner, s.url, ben, "write")
	mustCLI(t, "", "grant", "--key", s.owner, s.url, cy, "write")
	mustCLI(t, setAttrOp("early", "ben's edit"), "peer", "--key", c.ben, "--ops", "-", s.url)
	if before != nil {
		before(s)
	}
	mustCLI(t, "", "grant", "--key", s.owner, s.url, ben, "none")
	mustCLI(t, setAttrOp("late", "cy's edit"), "peer", "--key", c.cy, "--data", c.replica, "--ops", "-", s.url)
	store := filepath.Join(c.data, bolt.FileName)
	crashed, err := os.ReadFile(store) // a host that stops in order replaces the records by a checkpoint
	s.stop()
	hosttest.Must(t, errors.Join(err, os.WriteFile(store, crashed, 0o600)))
	key := session.KeyOf(hosttest.Key("ben"))
	c.revocation = string(key[:]) + "\x00"
	return c
}

func (c scene) salvage(t *testing.T, status int) string {
	t.Helper()
	out, message, got := cli(t, "", "salvage", c.data, c.saved)
	if got != status {
		t.Fatalf("status %d, want %d:\n%s%s", got, status, out, message)
	}
	return out
}

func TestOneFlippedBitIsRefusedAndThenMended(t *testing.T) {
	c := newScene(t, nil)
	spoil(t, c.data, c.revocation, 1)
	s := startServe(t, c.data, tempFile(t, "d.svg", servedDrawing))
	wantFailure(t, exitFailed, `store_format: document "d.svg" is damaged`, setAttrOp("a", "b"), "peer", "--key", c.ben, "--ops", "-", s.url)
	wantParts(t, mustCLI(t, "", "peer", "--key", s.owner, strings.Replace(s.url, "d.svg", "other.svg", 1)), "<rect")
	wantFailure(t, exitFailed, "in use", "", "salvage", c.data, c.saved)
	s.stop()

	wantParts(t, c.salvage(t, exitDone), "d.svg: whole\nother.svg: whole\n")
	wantFailure(t, exitFailed, "holds a store already", "", "salvage", c.data, c.saved)
	s = startServe(t, c.saved, "--path", "d.svg")
	wantParts(t, mustCLI(t, "", "peer", "--key", c.cy, s.url), "ben's edit", "cy's edit")
	wantFailure(t, exitFailed, "revoked", "", "peer", "--key", c.ben, s.url)
}

func TestALostRevocationGivesNoAccess(t *testing.T) {
	c := newScene(t, func(s served) {
		mustCLI(t, "", "fork", "--key", s.owner, s.url, "draft")
		mustCLI(t, "", "grant", "--key", s.owner, strings.TrimSuffix(s.url, "main")+"draft", session.KeyOf(hosttest.Key("cy")).String(), "write")
		mustCLI(t, "", "sessions", "trust", "--key", s.owner, s.url, "draft")
	})
	spoil(t, c.data, c.revocation, 3)
	key := filepath.Join(t.TempDir(), "owner.key")
	hosttest.Must(t, os.Rename(c.owner, key))
	wantParts(t, c.salvage(t, exitFailed), "d.svg: saved up to the damage, with every grant revoked", "other.svg: whole")

	s := startServe(t, c.saved, "--key", key, "--path", "d.svg")
	draft := strings.TrimSuffix(s.url, "main") + "draft"
	wantFailure(t, exitFailed, "revoked", "", "peer", "--key", c.ben, s.url)
	wantFailure(t, exitFailed, "revoked", "", "peer", "--key", c.cy, draft)
	mustCLI(t, setAttrOp("in", "draft"), "peer", "--key", key, "--ops", "-", draft)
	wantParts(t, mustCLI(t, "", "peer", s.sync), "ben's edit", "no cy's edit", "no draft")

	// It is the same document, so a replica can still join it.
	mustCLI(t, "", "grant", "--key", key, s.url, session.KeyOf(hosttest.Key("cy")).String(), "write")
	mustCLI(t, "", "peer", "--key", c.cy, "--data", c.replica, s.url)
}

func TestOthersForksAreSavedAndClosed(t *testing.T) {
	for name, maker := range map[string]string{"a writer's": "ben", "a stranger's": "stranger"} {
		t.Run(name, func(t *testing.T) {
			key := filepath.Join(t.TempDir(), "key")
			c := newScene(t, func(s served) {
				writeTestKey(t, key, maker)
				if maker == "stranger" {
					mustCLI(t, "", "grant", "--key", s.owner, s.url, "*", "read")
				}
				mustCLI(t, "", "fork", "--key", key, s.url, "theirs")
				mustCLI(t, "", "grant", "--key", key, strings.TrimSuffix(s.url, "main")+"theirs", session.KeyOf(hosttest.Key("cy")).String(), "write")
			})
			spoil(t, c.data, c.revocation, 3)
			wantParts(t, c.salvage(t, exitFailed), "d.svg: saved up to the damage, with every grant revoked")
			s := startServe(t, c.saved, "--path", "d.svg")
			wantParts(t, mustCLI(t, "", "peer", s.sync), "ben's edit")
			fork := strings.TrimSuffix(s.url, "main") + "theirs"
			wantFailure(t, exitFailed, "may no", "", "peer", "--key", c.ben, s.url)
			wantFailure(t, exitFailed, "revoked", "", "peer", "--key", c.cy, fork)
			wantParts(t, mustCLI(t, "", "peer", "--key", key, fork), "ben's edit")
		})
	}
}

func TestALostGrantCannotBeSentAgain(t *testing.T) {
	owner := session.KeyOf(hosttest.Owner)
	m, err := session.New(salvageAddress, session.Config{Owner: owner})
	hosttest.Must(t, err)
	saved, _ := rescue("d", store.Batch{Checkpoint: m.Checkpoint()}, false)
	for _, record := range saved.Records {
		hosttest.Must(t, m.Replay(record.Data).Err)
	}
	out := m.Do(session.Grant{Session: salvageAddress, To: session.Anyone, Level: session.Write, Serial: 7}.Sign(hosttest.Owner))
	wantParts(t, fmt.Sprint(out.Err), "stale_serial")
}

func TestACutFolderIsRefusedAndSalvaged(t *testing.T) {
	c := newScene(t, nil)
	path := filepath.Join(c.data, bolt.FileName)
	file, err := os.ReadFile(path)
	hosttest.Must(t, err)
	hosttest.Must(t, os.Truncate(path, int64(len(bytes.TrimRight(file, "\x00"))-1)))
	wantFailure(t, exitFailed, "is cut short", "", "serve", "--listen", "127.0.0.1:0", "--data", c.data)
	out, _, _ := cli(t, "", "salvage", c.data, c.saved)
	wantParts(t, out, "d.svg: ", "other.svg: ", "no lost")
	s := startServe(t, c.saved, "--path", "d.svg")
	wantParts(t, mustCLI(t, "", "peer", s.sync), "ben's edit")
	wantFailure(t, exitFailed, "revoked", "", "peer", "--key", c.ben, s.url)
}

func TestADamagedPeersFolder(t *testing.T) {
	for bits, want := range map[byte][]string{1: {"replica: whole", "second edit"}, 3: {"replica: saved up to the damage", "no second edit"}} {
		c := newScene(t, nil)
		const url = "ws://127.0.0.1:1/d.svg"
		for _, edit := range []string{"first", "second"} {
			mustCLI(t, setAttrOp(edit, edit+" edit"), "peer", "--offline", "--data", c.replica, "--ops", "-", url)
		}
		spoil(t, c.replica, "second edit", bits)
		wantFailure(t, exitFailed, "xtxp salvage", "", "peer", "--offline", "--data", c.replica, url)
		out, _, _ := cli(t, "", "salvage", c.replica, c.saved)
		wantParts(t, out, want[0])
		wantParts(t, mustCLI(t, "", "peer", "--offline", "--data", c.saved, url), "first edit", want[1])
	}
}

func TestSalvageReadsACluster(t *testing.T) {
	c, url := newScene(t, nil), natstest.Start(t, 1, natstest.Options{}).URL(0)
	mustCLI(t, "", "copy", c.data, url)
	s := startServe(t, c.data, "--nats", url, "--path", "d.svg")
	mustCLI(t, "", "grant", "--key", s.owner, s.url, session.KeyOf(hosttest.Key("cy")).String(), "none")
	s.stop()
	loseLastMessage(t, url)
	c.data = url
	wantParts(t, c.salvage(t, exitFailed), "d.svg: saved up to the damage, with every grant revoked", "other.svg: whole")
	s = startServe(t, c.saved, "--key", c.owner, "--path", "d.svg")
	wantParts(t, mustCLI(t, "", "peer", s.sync), "cy's edit")
	wantFailure(t, exitFailed, "revoked", "", "peer", "--key", c.cy, s.url)
}

func loseLastMessage(t *testing.T, url string) {
	conn, err := natsclient.Connect(url)
	hosttest.Must(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	hosttest.Must(t, err)
	stream, err := js.Stream(t.Context(), "XTXP")
	hosttest.Must(t, err)
	hosttest.Must(t, stream.DeleteMsg(t.Context(), stream.CachedInfo().State.LastSeq))
}
