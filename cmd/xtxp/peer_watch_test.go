package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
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

	var refusal strings.Builder
	if run(t.Context(), []string{"peer", "--watch", ana, url}, strings.NewReader(""), io.Discard, &refusal) == exitDone || !strings.Contains(refusal.String(), "another watcher") {
		t.Errorf("a second watcher of one file said %q", refusal.String())
	}

	save(ana, strings.Replace(anaHas, "</g>", "<circle/></g>", 1))
	await(ben, "<circle/>")
	save(ben, recolour(benHas, "red"))
	await(ana, "<circle/>", "red")
	await(ben, "<circle/>", "red")
}

// A lockedLog is written by a command while a test reads it.
type lockedLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

// await returns what follows a text on its line, once that has been written.
func (l *lockedLog) await(t *testing.T, text string) string {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		l.mu.Lock()
		_, rest, found := strings.Cut(l.text.String(), text)
		l.mu.Unlock()
		if line, _, whole := strings.Cut(rest, "\n"); found && whole {
			return line
		}
	}
	t.Fatalf("%q was never written", text)
	return ""
}

func TestAWatcherSaysWhatItWaitsForUntilASecondInterrupt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot interrupt itself")
	}
	var log lockedLog
	start := func(args ...string) (stop func(), status chan int) {
		ctx, cancel := context.WithCancel(t.Context())
		status = make(chan int, 1)
		go func() { status <- run(ctx, args, strings.NewReader(""), &log, &log) }()
		return cancel, status
	}
	file := tempFile(t, "drawing.svg", drawing)
	stopHost, hostDone := start("serve", "--listen", "127.0.0.1:0", "--data", t.TempDir(), file)
	stopWatcher, watcherDone := start("peer", "--timeout", "5m", "--watch", file, log.await(t, "sync: "))
	log.await(t, "watching")
	stopHost()
	<-hostDone
	data, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, []byte(recolour(string(data), "red")), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	stopWatcher()
	log.await(t, "for the host to take the last edits")
	self, err := os.FindProcess(os.Getpid())
	if err == nil {
		err = self.Signal(os.Interrupt)
	}
	if err != nil {
		t.Fatal(err)
	}
	log.await(t, "the host has not acknowledged the edits")
	if status := <-watcherDone; status == exitDone {
		t.Error("it ended as if all were well")
	}
}
