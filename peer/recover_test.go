package peer_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

// In these tests the second host is as if the first were restored from a backup.

// folderWith returns the options of a folder that has synced with a host.
func folderWith(t *testing.T, h *hosttest.Host, o peer.Options) peer.Options {
	o.Dir = t.TempDir()
	must(t, h.Peer(h.URL, o).Close())
	return o
}

func TestPeerBringsBackWhatTheHostHasLost(t *testing.T) {
	first, second := hosttest.Start(t, host.Options{}), hosttest.Start(t, host.Options{})
	first.Grant(ben, session.Write)
	author := first.Peer(first.URL, peer.Options{Key: ben})
	setAttr(t, author.Doc(), "x", "lost")
	setAttr(t, author.Doc(), "y", "lost")
	wantWork(t, author, peer.Durable, "")
	o := folderWith(t, first, peer.Options{Key: owner})

	p := second.Peer(second.URL, o)
	setAttr(t, p.Doc(), "x", "built on it")
	wantWork(t, p, peer.Durable, "")
	if d := onHost(second); attr(d, "x") != "built on it" || attr(d, "y") != "lost" {
		t.Errorf("x=%q and y=%q", attr(d, "x"), attr(d, "y"))
	}
}

func TestPeerBringsBackALostDelete(t *testing.T) {
	first, second := hosttest.Start(t, host.Options{}), hosttest.Start(t, host.Options{})
	author := first.Peer(first.URL, peer.Options{Key: owner})
	_, err := author.Doc().Update(func(tx *doc.Tx) error {
		rect, _ := tx.Child(tx.Root(), 0).Element()
		return tx.RemoveAttr(rect, "id")
	})
	must(t, err)
	wantWork(t, author, peer.Durable, "")

	wantWork(t, second.Peer(second.URL, folderWith(t, first, peer.Options{Key: owner})), peer.Durable, "")
	if onHost(second).Snapshot() != author.Doc().Snapshot() {
		t.Error("the delete has not come back")
	}
}

func TestReaderBringsBackNothingUntilItMayWrite(t *testing.T) {
	first, second := hosttest.Start(t, host.Options{}), hosttest.Start(t, host.Options{})
	first.Grant(ben, session.Read)
	second.Grant(ben, session.Read)
	author := first.Peer(first.URL, peer.Options{Key: owner})
	setAttr(t, author.Doc(), "x", "lost")
	wantWork(t, author, peer.Durable, "")

	wantWork(t, second.Peer(second.URL, folderWith(t, first, peer.Options{Key: ben})), peer.Durable, "")
	if attr(onHost(second), "x") != "" {
		t.Fatal("a reader has changed the document")
	}
	second.Grant(ben, session.Write)
	eventually(t, "the edit is back", func() bool { return attr(onHost(second), "x") == "lost" })
}

func TestOwnerOfAnIDIsToldOfAFalseCopy(t *testing.T) {
	first, second := hosttest.Start(t, host.Options{}), hosttest.Start(t, host.Options{})
	o := peer.Options{Key: ben, Client: 7, Dir: t.TempDir()}
	first.Grant(ben, session.Write)
	author := first.Peer(first.URL, o)
	before := setAttr(t, author.Doc(), "x", "in the backup")
	setAttr(t, author.Doc(), "y", "true")
	wantWork(t, author, peer.Durable, "")
	must(t, author.Close())

	second.Grant(ben, session.Write)
	backup := second.Peer(second.URL, peer.Options{Key: ben})
	must(t, backup.Doc().Apply(before))
	wantWork(t, backup, peer.Durable, "")
	must(t, backup.Close())
	forger := second.Peer(second.URL, peer.Options{Key: owner})
	forged, err := doc.Load(forger.Doc().State(), doc.WithClient(7))
	must(t, err)
	must(t, forger.Doc().Apply(setAttr(t, forged, "y", "false")))
	eventually(t, "the copy is taken", func() bool {
		forger.SetOffline(true) // it is rejected until the host has seen the owner leave
		forger.SetOffline(false)
		return forger.Sync(hosttest.Context(t)) == nil
	})

	back := second.Peer(second.URL, o)
	wantWork(t, back, peer.Rejected, errcode.ClientClash)
	cause, _ := errors.AsType[*session.Error](back.Status().Err)
	if sender := session.KeyOf(owner); cause.Key != sender || !strings.Contains(second.Logs(), "key "+sender.String()+" has sent other edits") {
		t.Errorf("the error names key %v, and the log has:\n%s", cause.Key, second.Logs())
	}
}

func TestWriterBringsBackAMergeWhileTheForksAuthorIsThere(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Write)
	must(t, h.Client(h.URL, ben).Fork(hosttest.Context(t), "draft", nil))
	author := h.Peer(h.URL+"@draft", peer.Options{Key: ben})
	merged := setAttr(t, author.Doc(), "x", "merged after the backup")
	wantWork(t, author, peer.Durable, "")

	writer := h.Peer(h.URL, peer.Options{Key: owner})
	forged, err := doc.Load(writer.Doc().State(), doc.WithClient(author.Doc().Client()))
	must(t, err)
	forger := h.Peer(h.URL, peer.Options{Key: owner})
	must(t, forger.Doc().Apply(setAttr(t, forged, "x", "false")))
	wantWork(t, forger, peer.Rejected, errcode.ForeignClient)

	must(t, writer.Doc().Apply(merged))
	wantWork(t, writer, peer.Durable, "")
}

func TestFormerWriterIsToldThatTheHostHasLostItsEdit(t *testing.T) {
	first, second := hosttest.Start(t, host.Options{}), hosttest.Start(t, host.Options{})
	first.Grant(ben, session.Write)
	second.Grant(ben, session.Read)
	o := peer.Options{Key: ben, Dir: t.TempDir()}
	author := first.Peer(first.URL, o)
	setAttr(t, author.Doc(), "x", "lost")
	wantWork(t, author, peer.Durable, "")
	must(t, author.Close())

	wantWork(t, second.Peer(second.URL, o), peer.Rejected, errcode.NoWriteAccess)
}

// A tappedConn shows a function what is read from it.
type tappedConn struct {
	net.Conn
	tap func([]byte)
}

func (c tappedConn) Read(buf []byte) (int, error) {
	n, err := c.Conn.Read(buf)
	c.tap(buf[:n])
	return n, err
}

func TestReaderWhoIsPromotedAsItConnectsBringsBackWhatIsLost(t *testing.T) {
	first, second := hosttest.Start(t, host.Options{}), hosttest.Start(t, host.Options{})
	first.Grant(ben, session.Read)
	second.Grant(ben, session.Read)
	author := first.Peer(first.URL, peer.Options{Key: owner})
	setAttr(t, author.Doc(), "x", "lost")
	wantWork(t, author, peer.Durable, "")

	o := folderWith(t, first, peer.Options{Key: ben})
	promote := func(read []byte) {
		if bytes.Contains(read, []byte(`"level":"read"`)) {
			second.Grant(ben, session.Write)
		}
	}
	o.HTTPClient = &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return tappedConn{conn, promote}, err
	}}}
	second.Peer(second.URL, o)
	watcher := onHost(second)
	eventually(t, "the edit is back", func() bool { return attr(watcher, "x") == "lost" })
}

// The fork has another meaning for the writer's next clocks.
func TestFalseCopyInAReadersForkBlocksNoWriter(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Read)
	o := peer.Options{Key: owner, Client: 7, Dir: t.TempDir()}
	writer := h.Peer(h.URL, o)
	setAttr(t, writer.Doc(), "x", "1")
	wantWork(t, writer, peer.Durable, "")
	must(t, writer.Close())
	h.Restart()

	must(t, h.Client(h.URL, ben).Fork(hosttest.Context(t), "draft", nil))
	reader := h.Peer(h.URL+"@draft", peer.Options{Key: ben})
	forged, err := doc.Load(reader.Doc().State(), doc.WithClient(7))
	must(t, err)
	must(t, reader.Doc().Apply(setAttr(t, forged, "y", "false")))
	wantWork(t, reader, peer.Durable, "")

	writer = h.Peer(h.URL, o)
	setAttr(t, writer.Doc(), "x", "2")
	wantWork(t, writer, peer.Durable, "")
}

// The writer has more of the reader's edits than the fork has got back so far.
func TestBringingBackAMergeDoesNotSpoilTheReadersFork(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	h.Grant(ben, session.Read)
	must(t, h.Client(h.URL, ben).Fork(ctx, "draft", nil))
	must(t, h.Client(h.URL+"@draft", ben).Grant(ctx, session.KeyOf(owner), session.Read))
	author := h.Peer(h.URL+"@draft", peer.Options{Key: ben})
	setAttr(t, author.Doc(), "x", "in the backup")
	wantWork(t, author, peer.Durable, "")
	author.SetOffline(true)
	setAttr(t, author.Doc(), "y", "lost")

	writer := h.Peer(h.TokenURL(owner, session.Write), peer.Options{})
	must(t, writer.Doc().Apply(author.Doc().State()))
	wantWork(t, writer, peer.Durable, "")
	setAttr(t, author.Doc(), "z", "later")
	author.SetOffline(false)
	wantWork(t, author, peer.Durable, "")
	_, err := h.Client(h.URL, owner).Merge(ctx, "draft", 0)
	must(t, err)
}

func TestPeerWithANewKeyTriesAgainUntilItsOldConnectionHasEnded(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Write)
	old := h.Peer(h.URL, peer.Options{Key: ben})
	setAttr(t, old.Doc(), "x", "1")
	wantWork(t, old, peer.Durable, "")
	unsent, err := doc.Load(old.Doc().State(), doc.WithClient(old.Doc().Client()))
	must(t, err)

	p := h.Peer(h.URL, peer.Options{Key: owner})
	must(t, p.Apply(setAttr(t, unsent, "x", "2")))
	wantWork(t, p, peer.Rejected, errcode.ForeignClient)
	must(t, old.Close())
	eventually(t, "the edit is admitted", func() bool { return p.Status().Work == peer.Durable })
}
