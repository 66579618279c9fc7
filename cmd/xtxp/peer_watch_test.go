package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// untilCleanup runs a command line that must end well when the test does.
func untilCleanup(t *testing.T, stdout io.Writer, args ...string) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	var running sync.WaitGroup
	running.Go(func() {
		if status := run(ctx, args, strings.NewReader(""), stdout, t.Output()); status != exitDone {
			t.Errorf("xtxp %s: exit status %d", args[0], status)
		}
		if c, ok := stdout.(io.Closer); ok {
			c.Close()
		}
	})
	t.Cleanup(func() { cancel(); running.Wait() })
}

func TestTwoWatchedFiles(t *testing.T) {
	output, printed := io.Pipe()
	ana, ben := tempFile(t, "drawing.svg", drawing), filepath.Join(t.TempDir(), "copy.svg")
	untilCleanup(t, printed, "serve", "--listen", "127.0.0.1:0", "--data", t.TempDir(), "--log-level", "error", ana)
	url, found := "", false
	for lines := bufio.NewScanner(output); !found && lines.Scan(); {
		url, found = strings.CutPrefix(lines.Text(), "sync: ")
	}
	await := func(path string, parts ...string) string {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
			data, _ := os.ReadFile(path)
			missing := false
			for _, part := range parts {
				missing = missing || !strings.Contains(string(data), part)
			}
			if !missing {
				return string(data)
			} else if time.Now().After(deadline) {
				t.Fatalf("%s never had %q:\n%s", path, parts, data)
			}
		}
	}
	save := func(path, content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	untilCleanup(t, io.Discard, "peer", "--watch", ana, url)
	untilCleanup(t, io.Discard, "peer", "--watch", ben, url)
	anaHas, benHas := await(ana, "xtxp-version"), await(ben, "xtxp-version")

	save(ana, strings.Replace(anaHas, "</g>", "<circle/></g>", 1))
	await(ben, "<circle/>")
	save(ben, recolour(benHas, "red"))
	await(ana, "<circle/>", "red")
	await(ben, "<circle/>", "red")
}
