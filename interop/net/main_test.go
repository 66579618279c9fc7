//go:build interop

package network

import (
	"context"
	"flag"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/test/servers"
)

var (
	full = flag.Bool("full", false, "run every vector, 100 random histories and 200 kills")
	seed = flag.Uint64("seed", 1, "the first random history, and the seed of the faults")
)

// patience bounds each wait for something that must happen.
const patience = time.Minute

// program is the xtxp command, built from this checkout.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "xtxp-network")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	program, err = servers.Build(context.Background(), dir)
	if err != nil {
		log.Panic(err)
	}
	m.Run()
}

// size picks between the sizes of a usual run and of a full one.
func size(usual, withFull int) int {
	if *full {
		return withFull
	}
	return usual
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// xtxp runs a command to its end, and returns what it printed.
func xtxp(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("xtxp %s: %v\n%s", args[0], err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// own ends a host with the test, which fails if the host has ended by itself.
func own(t *testing.T, s *servers.Server, err error) *servers.Server {
	t.Helper()
	check(t, err)
	t.Cleanup(func() {
		if err := s.Kill(); err != nil {
			t.Error(err)
		} else if t.Failed() {
			t.Logf("the host said:\n%s", s.Output())
		}
	})
	return s
}

// serve starts our host on the data folder dir.
func serve(t *testing.T, dir, name string, genesis []byte) *servers.Server {
	t.Helper()
	s, err := servers.XTXP(t.Context(), program, dir, name, genesis)
	return own(t, s, err)
}

func genesisOf(t *testing.T, xml string, profile doc.Profile) []byte {
	t.Helper()
	d, err := doc.Import(strings.NewReader(xml), doc.WithProfile(profile))
	check(t, err)
	return d.State()
}

// eventually waits until got returns a text that matches.
func eventually(t *testing.T, want string, matches func(got, want string) bool, got func() string) {
	t.Helper()
	for end := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		text := got()
		if matches(text, want) {
			return
		}
		if time.Now().After(end) {
			t.Fatalf("after %v:\n got %s\nwant %s", patience, text, want)
		}
	}
}
