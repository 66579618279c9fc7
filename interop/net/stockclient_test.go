//go:build interop

package network

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/test/servers"
	"github.com/xtxp/xtxp/ops"
)

const drawing = `<svg><g id="g"/><rect id="r"/></svg>`

// A room is our host with a drawing, and its owner's command-line peer.
type room struct {
	t        *testing.T
	url, key string
	owner    *client
}

func openRoom(t *testing.T, profile doc.Profile) room {
	t.Parallel()
	dir := t.TempDir()
	s := serve(t, dir, "drawing.svg", genesisOf(t, drawing, profile))
	r := room{t: t, url: s.Origin + s.Path, key: filepath.Join(dir, "owner.key")}
	r.owner = startPeer(t, "the owner", r.url, "--key", r.key)
	return r
}

func (r room) tokenURL(key, level string) string {
	return xtxp(r.t, "token", "--key", key, "--level", level, "--url", r.url)
}

// join returns a y-websocket client that has read the drawing.
func (r room) join(key, level string) *client {
	c := startYjs(r.t, r.tokenURL(key, level))
	c.comesToShow("canonical", drawing)
	return c
}

// agree waits until the owner and c show want, and then have the same hashes.
func (r room) agree(c *client, want string) {
	r.t.Helper()
	r.owner.comesToShow("canonical", want)
	c.comesToShow("canonical", want)
	c.comesToShow("hash", r.owner.print("hash"))
}

func (c *client) isDenied(code string) {
	c.t.Helper()
	eventually(c.t, code, strings.Contains, func() string { return c.print("warning") })
}

func TestStockClientEditsAPlainDocumentWithYjsAlone(t *testing.T) {
	r := openRoom(t, doc.Plain)
	yjs := r.join(r.key, "write")
	yjs.do("append circle")
	yjs.do("delete 0")
	r.agree(yjs, `<svg><rect id="r"/><circle/></svg>`)
	r.owner.do(`[{"op": "set_attr", "path": [1], "name": "r", "value": "5"}]`)
	yjs.comesToShow("yjs", `<svg><rect id="r"></rect><circle r="5"></circle></svg>`)
}

func TestStockClientIsToldOfADeletion(t *testing.T) {
	r := openRoom(t, doc.Plain)
	yjs := r.join(r.key, "write")
	xtxp(t, "delete", "--key", r.key, r.url)
	yjs.isDenied("document_deleted")
	yjs.shows("canonical", drawing)
}

func TestStockClientMovesANodeOfALinkedDocument(t *testing.T) {
	r := openRoom(t, doc.Linked)
	yjs := r.join(r.key, "write")
	yjs.do(`[{"op": "set_attr", "path": [0], "name": "opacity", "value": "1"}]`)
	r.agree(yjs, `<svg><g id="g" opacity="1"/><rect id="r"/></svg>`)

	// The move is concurrent with the edit, and goes up on a new connection under the old client ID.
	yjs.do("offline")
	yjs.do(`[{"op": "move", "path": [1], "new_parent": [0], "index": 0}]`)
	r.owner.do(`[{"op": "set_attr", "path": [1], "name": "fill", "value": "red"}]`)
	r.owner.do("sync")
	yjs.do("online")
	r.agree(yjs, `<svg><g id="g" opacity="1"><rect fill="red" id="r"/></g></svg>`)

	r.owner.do(`[{"op": "move", "path": [0, 0], "new_parent": [], "index": 0}, {"op": "remove", "path": [1]}]`)
	r.agree(yjs, `<svg><rect fill="red" id="r"/></svg>`)
	yjs.shows("warning", "")
}

func TestStockClientCannotDeleteALinkedNodeWithYjsAlone(t *testing.T) {
	r := openRoom(t, doc.Linked)
	yjs := r.join(r.key, "write")
	yjs.do("delete 0")
	yjs.isDenied("Permission denied")
	r.owner.do("sync")
	r.owner.shows("canonical", drawing)
}

func TestReadTokenReadsAndCannotWrite(t *testing.T) {
	for _, edit := range []string{"append circle", "delete 0"} { // a delete names no author
		t.Run(edit, func(t *testing.T) {
			r := openRoom(t, doc.Plain)
			reader := r.join(r.key, "read")
			r.owner.do(`[{"op": "set_attr", "path": [1], "name": "x", "value": "1"}]`)
			r.agree(reader, `<svg><g id="g"/><rect id="r" x="1"/></svg>`)
			reader.shows("warning", "")
			before := r.owner.print("hash")

			reader.do(edit)
			reader.isDenied("no_write_access")
			reader.do("offline") // so that a sync step 2 offers the edit again
			r.owner.do("sync")
			r.owner.shows("hash", before)
			reader.do("online")
			r.owner.do(`[{"op": "set_attr", "path": [1], "name": "x", "value": "2"}]`)
			eventually(t, `x="2"`, strings.Contains, func() string { return reader.print("canonical") })
			r.owner.do("sync")
			r.owner.shows("canonical", `<svg><g id="g"/><rect id="r" x="2"/></svg>`)
		})
	}
}

func TestStockClientWithoutAccessGetsNothingAndStops(t *testing.T) {
	r := openRoom(t, doc.Linked)
	stranger := filepath.Join(t.TempDir(), "stranger.key")
	xtxp(t, "keygen", stranger)
	valid := r.tokenURL(r.key, "write")
	for url, status := range map[string]string{valid[:len(valid)-1]: "4401", r.tokenURL(stranger, "write"): "4403"} {
		yjs := startYjs(t, url)
		yjs.comesToShow("closed", status)
		yjs.shows("yjs", "")
	}
}

func TestRevocationStopsAStockClient(t *testing.T) {
	r := openRoom(t, doc.Plain)
	key := filepath.Join(t.TempDir(), "guest.key")
	guest := xtxp(t, "keygen", key)
	xtxp(t, "grant", "--key", r.key, r.url, guest, "write")
	yjs := r.join(key, "write")
	yjs.do("append circle")
	r.agree(yjs, `<svg><g id="g"/><rect id="r"/><circle/></svg>`)
	xtxp(t, "grant", "--key", r.key, r.url, guest, "none")
	yjs.comesToShow("closed", "4403")
}

func TestStockClientSharesPresence(t *testing.T) {
	r := openRoom(t, doc.Linked)
	yjs := r.join(r.key, "write")
	seenBy := func(c *client) func() string {
		return func() string { return string(c.do("presence").Presence) }
	}
	yjs.do(`presence {"cursor":1}`)
	r.owner.do(`presence {"cursor":2}`)
	eventually(t, `{"cursor":1}`, strings.Contains, seenBy(r.owner))
	eventually(t, `{"cursor":2}`, strings.Contains, seenBy(yjs))
	check(t, yjs.cmd.Process.Kill())
	eventually(t, "{}", strings.HasPrefix, seenBy(r.owner))
}

// y-websocket drops a connection on which it has heard nothing for 30 seconds.
func TestStockClientStaysConnectedWhileIdle(t *testing.T) {
	if !*full {
		t.Skip("takes 40 seconds: give -full")
	}
	t.Parallel()
	yjs := startYjs(t, serve(t, t.TempDir(), "drawing.svg", genesisOf(t, drawing, doc.Linked)).URL())
	yjs.comesToShow("canonical", drawing)
	time.Sleep(40 * time.Second)
	yjs.shows("drops", "0")
}

func TestStockClientEditsADocumentOfMapsAcrossARestart(t *testing.T) {
	t.Parallel()
	board := doc.New()
	_, err := ops.Apply(board, ops.Op{Kind: ops.Set, At: ops.Target{Steps: []any{"shapes"}}, Key: "old", JSON: "{}", As: "map"})
	check(t, err)
	dir := t.TempDir()
	file := filepath.Join(t.TempDir(), "board.update")
	check(t, os.WriteFile(file, board.State(), 0o600))
	addresses, err := servers.FreeAddresses(1)
	check(t, err)
	start := func() *servers.Server {
		s, err := servers.Serve(exec.CommandContext(t.Context(), program, "serve", "--listen", addresses[0], "--data", dir, file))
		return own(t, s, err)
	}
	s := start()
	r := room{t: t, url: s.Origin + s.Path, key: filepath.Join(dir, "owner.key")}
	r.owner = startPeer(t, "the owner", r.url, "--key", r.key)
	yjs := startYjs(t, r.tokenURL(r.key, "write"))
	yjs.comesToShow("shapes", `{"old":{}}`)
	yjs.do("unshape old")
	yjs.do("shape a")
	r.owner.comesToShow("json", `{"shapes":{"a":{"label":"a"}}}`)

	check(t, s.Kill())
	yjs.do("shape b")
	r.owner.do(`[{"op": "insert_text", "path": ["shapes", "a", "label"], "offset": 1, "text": "!"}]`)
	start()
	const want = `{"a":{"label":"a!"},"b":{"label":"b"}}`
	yjs.comesToShow("shapes", want)
	r.owner.comesToShow("json", `{"shapes":`+want+`}`)
	yjs.comesToShow("full-hash", r.owner.print("full-hash"))
}
