// Package hosttest runs a host on loopback for tests, on an embedded store whose
// writes a test can hold up or fail.
package hosttest

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
	"github.com/xtxp/xtxp/tree"
)

// Path and Drawing are the document that a new host has.
const (
	Path    = "drawing.svg"
	Drawing = `<svg xmlns="http://www.w3.org/2000/svg"><rect id="a"/><circle id="b"/></svg>`
)

// patience is how long a test waits for what must happen.
const patience = 30 * time.Second

// Owner owns the documents of every host.
var Owner = Key("owner")

// Key returns the key that belongs to a name.
func Key(name string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

// Context returns a context that ends if the test takes far too long.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return ctx
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until done is true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("never happened: %s", what)
		}
	}
}

// A Host is a running host.
type Host struct {
	*host.Host
	Name  string // such as "127.0.0.1:40000"
	URL   string // of the session main of Path, without a token
	Store store.Store
	Dir   string // of the store, if the host has opened that itself

	t                              testing.TB
	options                        host.Options
	current                        atomic.Pointer[host.Host]
	beforeAppend, beforeCheckpoint hook

	mu   sync.Mutex
	logs strings.Builder
}

// Start runs a host with the document at Path, until the test ends.
func Start(t testing.TB, o host.Options) *Host {
	t.Helper()
	h := listen(t, o)
	h.Dir = t.TempDir()
	h.open()
	t.Cleanup(h.Stop)
	h.Add(Path, Drawing, doc.Linked)
	return h
}

// Twin runs a second host of the same name on h's store, as in a cluster.
func (h *Host) Twin() *Host { return StartOn(h.t, h.Store, h.options) }

// StartOn runs a host on a store that the test closes, and adds no document.
func StartOn(t testing.TB, s store.Store, o host.Options) *Host {
	h := listen(t, o)
	h.Store = s
	h.open()
	t.Cleanup(h.Stop)
	return h
}

func listen(t testing.TB, o host.Options) *Host {
	h := &Host{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.current.Load().ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	h.URL = "ws://" + server.Listener.Addr().String() + "/" + Path
	if o.Name == "" {
		o.Name = server.Listener.Addr().String()
	}
	o.Logger = slog.New(slog.NewTextHandler(h, nil))
	h.Name, h.options = o.Name, o
	return h
}

func (h *Host) open() {
	var err error
	if h.Dir != "" {
		h.Store, err = bolt.Open(h.Dir)
		Must(h.t, err)
	}
	h.Host, err = host.New(hookedStore{h.Store.(store.Eraser), h}, h.options)
	Must(h.t, err)
	h.current.Store(h.Host)
}

// Stop shuts the host down and closes its store.
func (h *Host) Stop() {
	Must(h.t, h.Shutdown(Context(h.t)))
	if h.Dir != "" {
		Must(h.t, h.Store.Close())
	}
}

// Restart replaces the host by a new one, at the same address and on the same folder.
func (h *Host) Restart() {
	h.Stop()
	h.open()
}

// Add creates a document, and returns its URL.
func (h *Host) Add(path, xml string, profile doc.Profile) string {
	h.t.Helper()
	d, err := doc.Import(strings.NewReader(xml), doc.WithProfile(profile))
	Must(h.t, err)
	Must(h.t, h.Create(Context(h.t), path, session.Config{Owner: session.KeyOf(Owner), Genesis: d.State()}))
	return strings.TrimSuffix(h.URL, Path) + path
}

// Token returns a token for "path" or "path@name".
func (h *Host) Token(address string, key ed25519.PrivateKey, level session.Level, life time.Duration) string {
	at, err := session.ParseAddress(h.Name + "/" + address)
	Must(h.t, err)
	return session.Token{Session: at, Level: level, Expires: time.Now().Add(life)}.Sign(key)
}

// TokenURL returns h.URL with a token.
func (h *Host) TokenURL(key ed25519.PrivateKey, level session.Level) string {
	return h.URL + "?token=" + h.Token(Path, key, level, time.Hour)
}

// Peer opens a peer, until the test ends.
func (h *Host) Peer(url string, o peer.Options) *peer.Peer {
	h.t.Helper()
	o.HostName = h.Name
	p, err := peer.Open(Context(h.t), url, o)
	Must(h.t, err)
	h.t.Cleanup(func() { Must(h.t, p.Close()) })
	return p
}

// Client dials a session, until the test ends.
func (h *Host) Client(url string, key ed25519.PrivateKey) *peer.Client {
	h.t.Helper()
	c, err := peer.Dial(Context(h.t), url, peer.Options{Key: key, HostName: h.Name})
	Must(h.t, err)
	h.t.Cleanup(c.Close)
	return c
}

// Grant sets a key's level on the session at h.URL. A nil key is anyone.
func (h *Host) Grant(key ed25519.PrivateKey, level session.Level) {
	h.t.Helper()
	to := session.Anyone
	if key != nil {
		to = session.KeyOf(key)
	}
	c := h.Client(h.URL, Owner)
	defer c.Close()
	Must(h.t, c.Grant(Context(h.t), to, level))
}

// BeforeAppend runs fn before each write to a log. Its error fails the write.
func (h *Host) BeforeAppend(fn func() error) { h.beforeAppend.Store(&fn) }

// BeforeCheckpoint does the same before each checkpoint.
func (h *Host) BeforeCheckpoint(fn func() error) { h.beforeCheckpoint.Store(&fn) }

type hook struct{ atomic.Pointer[func() error] }

func (h *hook) run() error {
	if fn := h.Load(); fn != nil && *fn != nil {
		return (*fn)()
	}
	return nil
}

// Write takes the host's log output.
func (h *Host) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.logs.Write(p)
}

// Logs returns what the host has logged.
func (h *Host) Logs() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.logs.String()
}

type hookedStore struct {
	store.Eraser
	h *Host
}

func (s hookedStore) Open(ctx context.Context, name string) (store.Log, error) {
	log, err := s.Eraser.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return hookedLog{log, s.h}, nil
}

type hookedLog struct {
	store.Log
	h *Host
}

func (l hookedLog) Append(ctx context.Context, records ...store.Record) error {
	if err := l.h.beforeAppend.run(); err != nil {
		return err
	}
	return l.Log.Append(ctx, records...)
}

func (l hookedLog) Checkpoint(ctx context.Context, pos uint64, state []byte) error {
	if err := l.h.beforeCheckpoint.run(); err != nil {
		return err
	}
	return l.Log.Checkpoint(ctx, pos, state)
}

// Set sets an attribute of d's root element, and returns the update.
func Set(t testing.TB, d *doc.Doc, name, value string) []byte {
	t.Helper()
	update, err := d.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), name, value) })
	Must(t, err)
	return update
}

// Get returns an attribute of d's root element, or "".
func Get(d *doc.Doc, name string) (value string) {
	_ = d.View(func(v *tree.View) error {
		if !v.Root().IsZero() {
			value, _ = v.Attr(v.Root(), name)
		}
		return nil
	})
	return value
}

// LogSize returns how many bytes opening a document reads: its checkpoint, and the records after it.
func LogSize(t testing.TB, s store.Store, name string) int {
	t.Helper()
	log, err := s.Open(Context(t), name)
	Must(t, err)
	defer log.Close()
	all, err := store.Load(Context(t), log)
	Must(t, err)
	size := len(all.Checkpoint)
	for _, record := range all.Records {
		size += len(record.Data)
	}
	return size
}
