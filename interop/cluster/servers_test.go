//go:build interop

package cluster

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/xtxp/xtxp/internal/test/servers"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/nats"
	"github.com/xtxp/xtxp/store/storetest"
)

// oldServers are the oldest that is supported, and the newest whose purge takes
// sequence 1 to mean everything.
var oldServers = []string{"v2.10.7", "v2.14.1"}

// startRelease builds a release of nats-server and runs it.
func startRelease(t *testing.T, version string) (url string) {
	dir := t.TempDir()
	install := exec.CommandContext(t.Context(), "go", "install", "github.com/nats-io/nats-server/v2@"+version)
	install.Env, install.Stderr = append(os.Environ(), "GOBIN="+dir), t.Output()
	ok(t, install.Run())
	cmd := exec.Command(filepath.Join(dir, "nats-server"), "-js", "-sd", dir, "-a", "127.0.0.1", "-p", "-1")
	server, found, err := servers.Start(cmd, regexp.MustCompile(`(?s)client connections on (\S+).*Server is ready`))
	ok(t, err)
	t.Cleanup(func() { ok(t, server.Kill()) })
	return "nats://" + found[1]
}

func TestOldServers(t *testing.T) {
	for _, version := range oldServers {
		t.Run(version, func(t *testing.T) {
			url := startRelease(t, version)
			storetest.Run(t, func(t *testing.T) func() (store.Store, error) {
				o := nats.Options{Stream: rand.Text()}
				return func() (store.Store, error) { return nats.Open(t.Context(), url, o) }
			})
			t.Run("checkpoints from the first message on", func(t *testing.T) { checkpointsKeepTheTail(t, url) })
		})
	}
}

// The appends are large enough to fill several of the server's files.
func checkpointsKeepTheTail(t *testing.T, url string) {
	s, err := nats.Open(t.Context(), url, nats.Options{})
	ok(t, err)
	defer s.Close()
	ok(t, s.Create(t.Context(), "first", store.Batch{}))
	log, err := s.Open(t.Context(), "first")
	ok(t, err)
	edits := func(n int) {
		for range n {
			ok(t, log.Append(t.Context(), store.Record{Data: make([]byte, 900<<10)}))
		}
	}
	for range 3 {
		edits(5)
		all, err := store.Load(t.Context(), log)
		ok(t, err)
		edits(12)
		ok(t, log.Checkpoint(t.Context(), all.Pos, []byte("state")))
		cold, err := s.Open(t.Context(), "first")
		ok(t, err)
		all, err = store.Load(t.Context(), cold)
		ok(t, err)
		ok(t, cold.Close())
		if string(all.Checkpoint) != "state" || len(all.Records) != 12 {
			t.Fatalf("the checkpoint %q is followed by %d records", all.Checkpoint, len(all.Records))
		}
	}
}
