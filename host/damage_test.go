package host_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/store"
)

// The store vouches for the record, as one without checksums would.
func TestARecordThatFailsIsNeverPassedOver(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	neighbour := h.Add("neighbour.svg", "<svg/>", doc.Linked)
	connected := h.Peer(h.URL, peer.Options{Key: hosttest.Owner})
	log, err := h.Store.Open(t.Context(), hosttest.Path)
	must(t, err)
	must(t, log.Append(t.Context(), store.Record{Data: []byte("no record")}))
	hosttest.Eventually(t, "the peer stops", func() bool { return connected.Status().Stopped })
	wantCode(t, connected.Status().Err, errcode.StoreFormat)

	h.Restart()
	for range 3 {
		_, err := peer.Open(hosttest.Context(t), h.URL, peer.Options{Key: hosttest.Owner})
		wantCode(t, err, errcode.StoreFormat)
		if !strings.Contains(err.Error(), hosttest.Path) {
			t.Errorf("the error names no document: %v", err)
		}
	}
	const line = `level=ERROR msg="the document is damaged, and is not served: restore a backup, or run \"xtxp salvage\"" document=drawing.svg error="malformed_record`
	if n := strings.Count(h.Logs(), line); n != 2 {
		t.Errorf("two hosts logged the damage %d times:\n%s", n, h.Logs())
	}
	p := h.Peer(neighbour, peer.Options{Key: hosttest.Owner})
	hosttest.Set(t, p.Doc(), "still", "served")
	must(t, p.Sync(hosttest.Context(t)))
	if status := fetch(t, h, "healthz").status; status != http.StatusOK {
		t.Errorf("the host's health is %d", status)
	}
}
