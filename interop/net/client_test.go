//go:build interop

package network

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// A client is a process that answers each line with a line of JSON:
// "xtxp peer --interactive", or client.js.
type client struct {
	t    *testing.T
	name string
	cmd  *exec.Cmd
	in   io.Writer
	out  *bufio.Reader
}

type answer struct {
	OK       bool
	Text     string
	Presence json.RawMessage
}

func startClient(t *testing.T, name, command string, args ...string) *client {
	t.Helper()
	var stderr strings.Builder
	c := &client{t: t, name: name, cmd: exec.CommandContext(t.Context(), command, args...)}
	c.cmd.Stderr = &stderr
	in, err := c.cmd.StdinPipe()
	check(t, err)
	out, err := c.cmd.StdoutPipe()
	check(t, err)
	c.in, c.out = in, bufio.NewReader(out)
	check(t, c.cmd.Start())
	t.Cleanup(func() {
		_ = c.cmd.Wait() // the end of the test's context has killed it
		if t.Failed() && stderr.Len() > 0 {
			t.Logf("%s said:\n%s", name, &stderr)
		}
	})
	return c
}

// startPeer starts our command-line peer.
func startPeer(t *testing.T, name, url string, flags ...string) *client {
	t.Helper()
	return startClient(t, name, program, append([]string{"peer", "--interactive", "--timeout", patience.String(), url}, flags...)...)
}

// startYjs starts a y-websocket client.
func startYjs(t *testing.T, url string) *client {
	t.Helper()
	return startClient(t, "y-websocket", "node", "client.js", url)
}

func (c *client) try(command string) (a answer, err error) {
	hung := time.AfterFunc(2*patience, func() { _ = c.cmd.Process.Kill() })
	defer hung.Stop()
	var line []byte
	_, err = fmt.Fprintln(c.in, command)
	if err == nil {
		line, err = c.out.ReadBytes('\n')
	}
	if err == nil {
		err = json.Unmarshal(line, &a)
	}
	if err != nil {
		return a, fmt.Errorf("%s gave no answer to %s: %w", c.name, command, err)
	}
	if !a.OK {
		return a, fmt.Errorf("%s answered %s with %s", c.name, command, line)
	}
	return a, nil
}

// do runs a command that must succeed.
func (c *client) do(command string) answer {
	c.t.Helper()
	a, err := c.try(command)
	check(c.t, err)
	return a
}

func (c *client) print(what string) string {
	c.t.Helper()
	return c.do("print " + what).Text
}

// shows checks what the client prints now.
func (c *client) shows(what, want string) {
	c.t.Helper()
	if got := c.print(what); got != want {
		c.t.Fatalf("%s of %s:\n got %s\nwant %s", what, c.name, got, want)
	}
}

// comesToShow waits until the client prints want, without asking it to sync.
func (c *client) comesToShow(what, want string) {
	c.t.Helper()
	eventually(c.t, want, func(got, want string) bool { return got == want }, func() string { return c.print(what) })
}

// all gives the clients a command at the same time.
func all(t *testing.T, clients []*client, command string) {
	t.Helper()
	errs := make([]error, len(clients))
	var running sync.WaitGroup
	for i, c := range clients {
		running.Go(func() { _, errs[i] = c.try(command) })
	}
	running.Wait()
	for _, err := range errs {
		check(t, err)
	}
}
