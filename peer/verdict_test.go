package peer_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

func clearAttr(t *testing.T, d *doc.Doc, name string) {
	t.Helper()
	_, err := d.Update(func(tx *doc.Tx) error { return tx.RemoveAttr(tx.Root(), name) })
	must(t, err)
}

// appendChild adds a last child to the root, and sets the root's attribute x<n>.
func appendChild(t *testing.T, d *doc.Doc, n string) []byte {
	t.Helper()
	update, err := d.Update(func(tx *doc.Tx) error {
		_, err := tx.InsertXML(tx.Root(), tx.NumChildren(tx.Root()), "<g/>")
		return errors.Join(err, tx.SetAttr(tx.Root(), "x"+n, "set"))
	})
	must(t, err)
	return update
}

// A held merge of the first edit carries on later, while the second still waits.
func TestMergeOfSomeEditsDoesNotAcknowledgeAll(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	h.Grant(ben, session.Read)
	author, reader := h.Peer(h.URL, peer.Options{Key: owner}), h.Peer(h.URL, peer.Options{Key: ben})
	author.SetOffline(true)
	unsent, err := doc.Load(author.Doc().State())
	must(t, err)
	basis := appendChild(t, unsent, "1")
	must(t, reader.Doc().ApplyFrom(reader, basis)) // as if the host had sent it

	appendChild(t, reader.Doc(), "2")
	wantWork(t, reader, peer.Refused, errcode.NoWriteAccess)
	_, err = h.Client(h.URL, owner).Merge(ctx, reader.Status().Session, 0)
	wantCode(t, err, errcode.MissingDependency)
	setAttr(t, reader.Doc(), "y", "unreviewed")
	wantWork(t, reader, peer.Refused, errcode.NoWriteAccess)

	must(t, author.Doc().Apply(basis))
	author.SetOffline(false)
	wantWork(t, author, peer.Durable, "")
	if x, y := attr(author.Doc(), "x2"), attr(author.Doc(), "y"); x != "set" || y != "" {
		t.Fatalf("the session has x2=%q and y=%q", x, y)
	}
	wantWork(t, reader, peer.Refused, errcode.NoWriteAccess)
}

// An edit that is on its way when those before it are discarded says nothing of them.
func TestEditAfterADiscardDoesNotAcknowledgeTheDiscarded(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	p := h.Peer(h.URL, peer.Options{Key: owner})
	setAttr(t, p.Doc(), "x", "1")
	wantWork(t, p, peer.Durable, "")
	unsent, err := doc.Load(p.Doc().State())
	must(t, err)
	must(t, p.Doc().ApplyFrom(p, setAttr(t, unsent, "y", "1")))
	setAttr(t, p.Doc(), "y", "2")
	wantWork(t, p, peer.Held, errcode.MissingDependency)

	var first atomic.Bool
	reviewer, name := h.Client(h.URL, owner), p.Status().Session
	h.BeforeAppend(func() error {
		if !first.Swap(true) {
			clearAttr(t, p.Doc(), "x")
			time.Sleep(100 * time.Millisecond) // for it to queue behind the discard
		}
		return nil
	})
	must(t, reviewer.Discard(ctx, name))
	watcher := onHost(h)
	eventually(t, "the later edit is admitted", func() bool { return attr(watcher, "x") == "" })
	_ = p.Sync(ctx) // its answer comes after those to the edits
	wantWork(t, p, peer.Rejected, errcode.Discarded)
}

// An update that was given to the replica, and had to wait for the host's, is the peer's work too.
func TestAppliedUpdateThatWaitsForTheHostIsSent(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	writer, p := h.Peer(h.URL, peer.Options{Key: owner}), h.Peer(h.URL, peer.Options{Key: owner})
	p.SetOffline(true)
	setAttr(t, writer.Doc(), "x", "1")
	wantWork(t, writer, peer.Durable, "")
	file, err := doc.Load(writer.Doc().State())
	must(t, err)
	must(t, p.Apply(setAttr(t, file, "x", "2")))
	p.SetOffline(false)
	wantWork(t, p, peer.Durable, "")
	if mine, hosts := attr(p.Doc(), "x"), attr(onHost(h), "x"); mine != "2" || hosts != "2" {
		t.Fatalf("the peer has x=%q, and the host x=%q", mine, hosts)
	}
}

// A file can hold others' edits that the host has admitted, but this peer has not seen.
func TestAppliedUpdateMayRepeatOthersEdits(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Write)
	writer, p := h.Peer(h.URL, peer.Options{Key: owner}), h.Peer(h.URL, peer.Options{Key: ben})
	p.SetOffline(true)
	setAttr(t, writer.Doc(), "x", "1")
	wantWork(t, writer, peer.Durable, "")
	file, err := doc.Load(writer.Doc().State())
	must(t, err)
	setAttr(t, file, "y", "1")
	must(t, p.Apply(file.State()))
	p.SetOffline(false)
	wantWork(t, p, peer.Durable, "")
	if y := attr(onHost(h), "y"); y != "1" {
		t.Fatalf("the host has y=%q", y)
	}
}
