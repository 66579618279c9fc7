// Package natstest runs real NATS servers on loopback for a test.
//
// Each server is a process, so that a test can kill it without the leadership
// transfer of an orderly shutdown. It is the test binary itself, run again.
package natstest

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/internal/test/servers"
)

// configVariable holds the configuration file of a process that is a server.
const configVariable = "XTXP_TEST_NATS_CONFIG"

func init() {
	if config := os.Getenv(configVariable); config != "" {
		serve(config)
	}
}

// serve runs a server until the test process, which holds its input open, ends.
func serve(config string) {
	o, err := server.ProcessConfigFile(config)
	if err != nil {
		log.Fatal(err)
	}
	o.NoLog, o.NoSigs = true, true
	s, err := server.NewServer(o)
	if err != nil {
		log.Fatal(err)
	}
	s.Start()
	if !s.ReadyForConnections(time.Minute) {
		log.Fatal("the NATS server did not start")
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

// A Cluster is one NATS server with JetStream, or several joined together.
type Cluster struct {
	tb        testing.TB
	addresses []string
	configs   []string
	processes []*servers.Server // nil for one that is down
	network   *network          // nil unless it can be partitioned
}

// Options configure a cluster.
type Options struct {
	Server, JetStream string // lines to add to each server's configuration
	Partitions        bool   // whether the routes go through relays, for [Cluster.Part]
}

// Start starts size servers, which end with the test. A cluster may still be
// electing its leaders when Start returns.
func Start(tb testing.TB, size int, o Options) *Cluster {
	tb.Helper()
	c := &Cluster{tb: tb, processes: make([]*servers.Server, size)}
	free, err := servers.FreeAddresses(2*size + size*size)
	c.ok(err)
	c.addresses = free[:size]
	if o.Partitions {
		c.network = newNetwork(tb, free[2*size:])
	}
	for i := range size {
		dir := tb.TempDir()
		config := fmt.Sprintf("server_name: %q\nlisten: %q\njetstream {\nstore_dir: %q\n%s\n}\n%s\n", c.addresses[i], c.addresses[i], dir, o.JetStream, o.Server)
		if size > 1 {
			config += c.clusterConfig(i, free[size:2*size])
		}
		c.configs = append(c.configs, filepath.Join(dir, "nats.conf"))
		c.ok(os.WriteFile(c.configs[i], []byte(config), 0o600))
		tb.Cleanup(func() { c.Kill(i) })
		c.Restart(i)
	}
	return c
}

// clusterConfig returns how server i joins the others, which listen for routes at those addresses.
func (c *Cluster) clusterConfig(i int, listeners []string) string {
	routes, advertised := listeners, listeners[i]
	if c.network != nil {
		routes, advertised = c.network.routes(i, listeners)
	}
	return fmt.Sprintf("cluster {\nname: test\nlisten: %q\nadvertise: %q\nroutes: [\"nats://%s\"]\n}\n", listeners[i], advertised, strings.Join(routes, `", "nats://`))
}

// URL returns the address of server i. A client learns the others from it.
func (c *Cluster) URL(i int) string { return "nats://" + c.addresses[i] }

// Kill ends server i as a crash would.
func (c *Cluster) Kill(i int) {
	if p := c.processes[i]; p != nil {
		c.processes[i] = nil
		c.ok(p.Kill())
	}
}

// Restart starts server i again, on its address and its files.
func (c *Cluster) Restart(i int) {
	c.tb.Helper()
	self, err := os.Executable()
	c.ok(err)
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), configVariable+"="+c.configs[i])
	_, err = cmd.StdinPipe()
	c.ok(err)
	c.processes[i], _, err = servers.Start(cmd, regexp.MustCompile("ready\n"))
	c.ok(err)
}

// Leader waits until a live server leads the stream, and returns its index.
func (c *Cluster) Leader(stream string) int {
	c.tb.Helper()
	conn, err := nats.Connect(c.URL(slices.IndexFunc(c.processes, func(p *servers.Server) bool { return p != nil })))
	c.ok(err)
	defer conn.Close()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Second))
	c.ok(err)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if s, err := js.Stream(context.Background(), stream); err == nil {
			if i := slices.Index(c.addresses, s.CachedInfo().Cluster.Leader); i >= 0 && c.processes[i] != nil {
				return i
			}
		}
	}
	c.tb.Fatalf("stream %s has no leader", stream)
	return -1
}

func (c *Cluster) ok(err error) {
	c.tb.Helper()
	if err != nil {
		c.tb.Fatal(err)
	}
}
