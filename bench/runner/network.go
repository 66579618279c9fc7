package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/xtxp/xtxp/internal/test/servers"
)

// A server is "xtxp serve" on loopback, with a folder of its own beside the workload.
type server struct {
	*trial
	*servers.Server
	cmd    *exec.Cmd
	folder string
	key    string // the flag that makes a command act as the owner
	url    string
}

func newServer(t *trial) *server {
	s := &server{trial: t, folder: t.path("host")}
	s.key = "--key=" + s.in("owner.key")
	try(os.RemoveAll(s.folder))
	try(os.Mkdir(s.folder, 0o700))
	return s
}

func (s *server) in(name string) string { return filepath.Join(s.folder, name) }

// serve returns once the server has printed its URL.
func (s *server) serve(data string, args ...string) {
	s.cmd = exec.Command(s.program, append([]string{"serve", "--listen=127.0.0.1:0", "--log-level=warn", "--data", s.in(data), s.key}, args...)...)
	s.cmd.SysProcAttr = childAttr
	s.Server = must(servers.Serve(s.cmd))
	s.url = s.Origin + strings.TrimSuffix(s.Path, "@main")
}

// finish ends the server, and returns the check of the session that a URL names.
func (s *server) finish(args ...string) check {
	s.run("out", append([]string{"peer", "--print=hash"}, args...)...)
	return s.printedHash()
}

// printedHash ends the server, and returns the check of what the last command printed.
func (s *server) printedHash() check {
	hash := strings.TrimSpace(string(s.file("out")))
	s.close()
	return func() string { return hash }
}

func (s *server) close() {
	try(s.Kill())
	try(os.RemoveAll(s.folder))
}

// serving returns a server with the workload's drawing.
func serving(t *trial) *server {
	s := newServer(t)
	s.serve("data", "--root=xmesh", "--path=drawing.svg", t.path("genesis"))
	return s
}

// drafting returns a server with the workload's edit in a fork.
func drafting(t *trial) *server {
	s := serving(t)
	s.run("out", "fork", s.key, s.url, draft)
	s.run("out", "peer", s.key, "--print=none", "--ops", t.path("ops.json"), s.url+"@"+draft)
	return s
}

// timeStart times a server until it is ready. Its peak memory includes the first peer.
func (s *server) timeStart(args ...string) check {
	s.timed(func() { s.serve("data", args...) })
	result := s.finish(s.key, s.url)
	s.peak = peakBytes(s.cmd.ProcessState)
	return result
}

func cmdServe(t *trial) check {
	return newServer(t).timeStart("--path=drawing.svg", t.path("base.xml"))
}

func cmdRestart(t *trial) check {
	s := serving(t)
	try(s.Kill())
	return s.timeStart()
}

func cmdCopy(t *trial) check {
	s := serving(t)
	try(s.Kill())
	s.timeCommand("copy", s.in("data"), s.in("copy"))
	s.serve("copy")
	return s.finish(s.key, s.url)
}

func timePeer(s *server, args ...string) check {
	s.timeCommand(append([]string{"peer", s.key, "--print=hash", s.url}, args...)...)
	return s.printedHash()
}

func cmdPeer(t *trial) check { return timePeer(serving(t)) }

func cmdPeerEdit(t *trial) check {
	s := serving(t)
	return timePeer(s, "--data", s.in("peer"), "--ops", t.path("ops.json"))
}

func cmdFork(t *trial) check {
	s := serving(t)
	s.timeCommand("fork", s.key, s.url, draft)
	return s.finish(s.key, s.url+"@"+draft)
}

func cmdGrant(t *trial) check {
	s := serving(t)
	s.timeCommand("grant", s.key, s.url, "*", "read")
	return s.finish(s.url)
}

// timeReport times a command whose output must hold a word, and checks the fork that it describes.
func timeReport(t *trial, word, command string, args ...string) check {
	s := drafting(t)
	s.timeCommand(append([]string{"sessions", command, s.key, s.url}, args...)...)
	if !bytes.Contains(s.file("out"), []byte(word)) {
		panic("the output lacks " + word)
	}
	return s.finish(s.key, s.url+"@"+draft)
}

func cmdList(t *trial) check { return timeReport(t, draft, "list") }

func cmdRedline(t *trial) check { return timeReport(t, `color "" -> "red"`, "redline", draft) }

func cmdPreview(t *trial) check {
	s := drafting(t)
	defer s.close()
	return hashOfXML(s.timeCommand("sessions", "preview", s.key, s.url, draft))
}

func cmdAdmit(t *trial) check {
	s := drafting(t)
	s.timeCommand("sessions", "merge", s.key, s.url, draft)
	return s.finish(s.key, s.url)
}
