package main

import (
	"context"
	"io/fs"
	"log/slog"
	"math"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/hostconn"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// A localHost is a host in this process, on an embedded store and on loopback.
type localHost struct {
	*host.Host
	store  *bolt.Store
	server *httptest.Server
}

// startHost keeps the default limits but for the rate of messages, so that a history arrives in seconds.
func startHost(folder string) localHost {
	s := must(bolt.Open(folder))
	h := must(host.New(s, host.Options{
		Name:   address.Host,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
		Limits: host.Limits{MessagesPerSecond: math.MaxInt32},
	}))
	return localHost{h, s, httptest.NewServer(h)}
}

func (h localHost) stop() {
	try(h.Shutdown(context.Background()))
	h.server.Close()
	try(h.store.Close())
}

func (h localHost) url() string {
	return strings.Replace(h.server.URL, "http", "ws", 1) + "/" + address.Path
}

// unanswered is how many edits are sent before one is waited for.
const unanswered = 100

// deliver connects with a token, as package peer does. It asks for what a state vector lacks and sends
// each update as an edit. It returns once the last is acknowledged, which speaks for them all.
func (h localHost) deliver(has doc.StateVector, updates ...[]byte) {
	ctx := context.Background()
	token := session.Token{Session: address, Level: session.Write, Expires: time.Now().Add(time.Hour)}.Sign(ownerKey)
	c := must(hostconn.Dial(ctx, hostconn.Config{URL: h.url() + "?token=" + token, HostName: address.Host}))
	defer c.Close()
	c.Start(func(m wire.Message) error {
		if m.Type == wire.Refusal {
			return m.Err()
		}
		return nil
	})
	must(c.Call(ctx, wire.Message{Type: wire.CatchUp, Data: has.Bytes()}))
	for i, update := range updates {
		m := wire.Message{Type: wire.Edit, Data: update}
		if (len(updates)-1-i)%unanswered == 0 {
			must(c.Call(ctx, m))
		} else {
			m.ID = c.NextID()
			c.Send(m)
		}
	}
}

func (h localHost) hash() string {
	p := must(peer.Open(context.Background(), h.url(), peer.Options{Key: ownerKey, HostName: address.Host}))
	defer func() { try(p.Close()) }()
	return must(p.Doc().Hash())
}

// hostHistory makes a folder the store of a host that has received a workload's updates, a message each, and stopped.
func hostHistory(t *trial, folder string) fs.FS {
	try(os.RemoveAll(folder))
	h := startHost(folder)
	defer h.stop()
	updates := t.records("updates")
	try(h.Create(context.Background(), address.Path, session.Config{Owner: owner, Genesis: updates[0]}))
	h.deliver(nil, updates[1:]...)
	return os.DirFS(folder)
}

// A comeback is what a client holds that has the whole document, and one edit more.
type comeback struct {
	has  doc.StateVector
	edit []byte
}

func newComeback(t *trial) comeback {
	d := lived(t)
	edit := t.nextEdit().makeIn(d)
	return comeback{d.StateVector(), edit}
}

// hostOpen times a host from before it opens its store until it has acknowledged an edit.
func hostOpen(t *trial) check {
	files := once(t, "store", func() fs.FS { return hostHistory(t, t.path("store")) })
	client := once(t, "comeback", func() comeback { return newComeback(t) })
	t.stored = sizeOf(files)
	folder := t.path("host")
	try(os.RemoveAll(folder))
	try(os.CopyFS(folder, files))
	flush(folder)
	var h localHost
	t.timed(func() {
		h = startHost(folder)
		h.deliver(client.has, client.edit)
	})
	h.stop()
	return func() string {
		again := startHost(folder)
		defer again.stop()
		return again.hash()
	}
}

// flush writes a copied store to the disk, which the host's first commit would otherwise wait for.
func flush(folder string) {
	f := must(os.OpenFile(filepath.Join(folder, bolt.FileName), os.O_RDWR, 0))
	try(f.Sync())
	try(f.Close())
}

func sizeOf(files fs.FS) (total int64) {
	try(fs.WalkDir(files, ".", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			total += must(entry.Info()).Size()
		}
		return err
	}))
	return total
}
