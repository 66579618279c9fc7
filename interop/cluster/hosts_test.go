package cluster

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/servers"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// hostName is the one name that all hosts go by. It is never looked up.
const hostName = "hosts.invalid"

var (
	binary   string
	owner    = newKey()
	listenAt = regexp.MustCompile(`msg=serving listen=(\S+) `)
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "xtxp-cluster")
	if err != nil {
		log.Fatal(err)
	}
	binary, err = servers.Build(context.Background(), dir)
	if err == nil {
		m.Run()
	}
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

func ok(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func newKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil) // never fails
	return key
}

func urlOf(path string) string { return "ws://" + hostName + "/" + path + "@main" }

// create adds a document that owner owns, as a program that embeds a host would.
func create(tb testing.TB, s store.Store, path, xml string) {
	tb.Helper()
	d, err := doc.Import(strings.NewReader(xml))
	ok(tb, err)
	h, err := host.New(s, host.Options{Name: hostName})
	ok(tb, err)
	ok(tb, h.Create(tb.Context(), path, session.Config{Owner: session.KeyOf(owner), Genesis: d.State()}))
}

// A fleet is processes of xtxp serve, and a load balancer in front of them.
type fleet struct {
	tb    testing.TB
	flags []string

	mu        sync.Mutex
	processes []*servers.Server
	addresses []string // empty for a host that is down
}

func startFleet(tb testing.TB, size int, flags ...string) *fleet {
	f := &fleet{tb: tb, flags: flags, processes: make([]*servers.Server, size), addresses: make([]string, size)}
	for i := range size {
		tb.Cleanup(func() { f.kill(i) })
		f.start(i)
	}
	return f
}

func (f *fleet) start(i int) {
	cmd := exec.Command(binary, append([]string{"serve", "--listen", "127.0.0.1:0", "--name", hostName}, f.flags...)...)
	cmd.Dir = f.tb.TempDir()
	p, match, err := servers.Start(cmd, listenAt)
	ok(f.tb, err)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.processes[i], f.addresses[i] = p, match[1]
}

// kill ends host i as a crash would.
func (f *fleet) kill(i int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if p := f.processes[i]; p != nil {
		f.processes[i], f.addresses[i] = nil, ""
		ok(f.tb, p.Kill())
	}
}

// client dials host i or, while that is down, the next one that is up.
func (f *fleet) client(i int) *http.Client {
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		f.mu.Lock()
		address := ""
		for n := 0; address == "" && n < len(f.addresses); n++ {
			address = f.addresses[(i+n)%len(f.addresses)]
		}
		f.mu.Unlock()
		if address == "" {
			return nil, errors.New("no host is up")
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
}

// as returns the options of a peer of host i.
func (f *fleet) as(key ed25519.PrivateKey, i int) peer.Options {
	return peer.Options{Key: key, HTTPClient: f.client(i)}
}

// open returns a peer of host i, which is closed when tb ends.
func (f *fleet) open(ctx context.Context, tb testing.TB, path string, key ed25519.PrivateKey, i int) *peer.Peer {
	tb.Helper()
	p, err := peer.Open(ctx, urlOf(path), f.as(key, i))
	ok(tb, err)
	tb.Cleanup(func() { _ = p.Close() })
	return p
}

// health returns the status of host i's health check.
func (f *fleet) health(i int) int {
	response, err := f.client(i).Get("http://" + hostName + "/healthz")
	ok(f.tb, err)
	defer response.Body.Close()
	return response.StatusCode
}

func setAttr(p *peer.Peer, name, value string) error {
	_, err := p.Doc().Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), name, value) })
	return err
}

func until(ctx context.Context, tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for !done() {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			tb.Fatalf("waited in vain until %s", what)
		}
	}
}
