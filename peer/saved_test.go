package peer_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// journalSize returns how many bytes a peer reads when it opens dir.
func journalSize(t *testing.T, dir string) int {
	s, err := bolt.Open(dir)
	must(t, err)
	defer s.Close()
	return hosttest.LogSize(t, s, "replica")
}

func TestAClosedFolderIsAboutAsSmallAsTheSavedForm(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	author := peer.Options{Key: owner, Dir: t.TempDir()}
	p := h.Peer(h.URL, author)
	var early doc.Snapshot
	for i := range 5000 {
		setAttr(t, p.Doc(), "x", fmt.Sprint(i*i))
		if i == 7 {
			early = p.Doc().Snapshot()
		}
	}
	wantWork(t, p, peer.Durable, "")
	state, saved := p.Doc().State(), p.Doc().Save()
	newcomer := peer.Options{Key: owner, Dir: t.TempDir()}
	must(t, h.Peer(h.URL, newcomer).Close())
	must(t, p.Close())

	for _, o := range []peer.Options{author, newcomer} {
		if size := journalSize(t, o.Dir); size > len(saved)*3/2 {
			t.Errorf("the folder holds %d bytes, for a saved form of %d", size, len(saved))
		}
		o.Offline = true
		d := h.Peer(h.URL, o).Doc()
		past, err := d.At(early)
		must(t, err)
		if attr(past, "x") != "49" || !bytes.Equal(d.State(), state) {
			t.Errorf("the folder has lost history: x was %q", attr(past, "x"))
		}
	}
}

func TestASavedFormIsCreatedFromAndApplied(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	d, err := doc.Import(strings.NewReader(hosttest.Drawing))
	must(t, err)
	must(t, h.Create(t.Context(), hosttest.Path+"2", session.Config{Owner: session.KeyOf(owner), Genesis: d.Save()}))
	setAttr(t, d, "x", "1")
	setAttr(t, d, "x", "2")
	p := h.Peer(h.URL+"2", peer.Options{Key: owner})
	must(t, p.Apply(d.Save()))
	wantWork(t, p, peer.Durable, "")
	if got := h.Peer(h.URL+"2", peer.Options{Key: owner}).Doc(); !bytes.Equal(got.State(), d.State()) {
		t.Errorf("the host has another state, with x=%q", attr(got, "x"))
	}
}

func TestASavedFormFromAHostIsRefused(t *testing.T) {
	d, err := doc.Import(strings.NewReader(hosttest.Drawing))
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ws, err := websocket.Accept(w, r, nil)
		for err == nil {
			_ = ws.Write(t.Context(), websocket.MessageBinary, wire.Message{Type: wire.Step2, Data: d.Save()}.Bytes())
			_, _, err = ws.Read(t.Context())
		}
	}))
	defer server.Close()
	_, err = peer.Open(hosttest.Context(t), "ws://"+server.Listener.Addr().String()+"/a", peer.Options{Stock: true})
	wantCode(t, err, errcode.MalformedUpdate)
}
