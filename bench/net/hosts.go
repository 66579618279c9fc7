//go:build linux

package main

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/xtxp/xtxp/internal/test/servers"
	"github.com/xtxp/xtxp/session"
)

// A host is one of the programs that are compared, in one configuration.
type host struct {
	name  string
	stock bool
	// perConnection, if not 0, is how many messages a second the host reads from one
	// connection. It allows a burst, on which a short trial could pass above that.
	perConnection int
	// prepare sets an instance's start and door.
	prepare func(ctx context.Context, in *instance, w *workload) error
}

// An instance is a host's process, and the data that outlasts it.
type instance struct {
	*servers.Server
	start func() error // again after Kill
	door  func(document, writer int) door
	fixture
}

func launch(ctx context.Context, h host, w *workload) (*instance, error) {
	in := new(instance)
	err := h.prepare(ctx, in, w)
	if err == nil {
		err = in.start()
	}
	if err != nil {
		in.cleanUp()
		return nil, err
	}
	return in, nil
}

func (in *instance) stop() error {
	defer in.cleanUp()
	if in.Server == nil { // it did not start again
		return nil
	}
	return in.Kill()
}

func documentName(n int) string { return "drawing-" + strconv.Itoa(n) }

var listening = regexp.MustCompile(`listening at (ws://\S+)\n`)

func (in *instance) run(cmd *exec.Cmd) error {
	s, match, err := servers.Start(cmd, listening)
	in.Server = s
	if err == nil {
		s.Origin = match[1]
	}
	return err
}

// allHosts lists the hosts. app is the program in the folder of that name.
func allHosts(app string) []host {
	unlimited := "-max-rate=" + strconv.Itoa(mostRate)
	return []host{
		{name: "xtxp, embedded", prepare: xtxp(app, embedded, false, unlimited)},
		{name: "xtxp, embedded, default limit", prepare: xtxp(app, embedded, false), perConnection: 5000},
		{name: "xtxp, embedded, with hooks", prepare: xtxp(app, embedded, true, unlimited)},
		{name: "xtxp, PostgreSQL", prepare: xtxp(app, postgres, false, unlimited)},
		{name: "xtxp, NATS", prepare: xtxp(app, jetStream, false, unlimited)},
		{name: "@hocuspocus/server 4.8.0", stock: true, prepare: hocuspocusServer},
		{name: servers.YSweet.Name, stock: true, prepare: stock(servers.YSweet, "/d/%[1]s/ws/%[1]s")},
		{name: servers.YWebsocket.Name, stock: true, prepare: stock(servers.YWebsocket, "/%s")},
	}
}

// xtxp is reached by y-websocket's protocol with signed tokens, or with hooks by Hocuspocus's.
func xtxp(app string, store func(*fixture) string, hooks bool, flags ...string) func(context.Context, *instance, *workload) error {
	return func(ctx context.Context, in *instance, w *workload) error {
		free, err := servers.FreeAddresses(1)
		if err != nil {
			return err
		}
		_, owner, err := ed25519.GenerateKey(nil)
		if err != nil {
			return err
		}
		genesis := filepath.Join(in.TempDir(), "genesis")
		if err := os.WriteFile(genesis, w.genesis, 0o600); err != nil {
			return err
		}
		doors := make([]door, w.documents)
		names := make([]string, w.documents)
		for n := range doors {
			names[n] = documentName(n)
			address, err := session.ParseAddress(free[0] + "/" + names[n])
			if err != nil {
				return err
			}
			token := session.Token{Session: address, Level: session.Write, Expires: time.Now().Add(time.Hour)}.Sign(owner)
			doors[n] = door{url: fmt.Sprintf("ws://%s/%s?token=%s", free[0], names[n], token)}
		}
		in.door = func(document, writer int) door {
			if hooks {
				return door{url: "ws://" + free[0], name: names[document], token: fmt.Sprintf("user-%d-%d", document, writer)}
			}
			return doors[document]
		}
		args := append([]string{"-listen", free[0], "-store", store(&in.fixture), "-profile", *profile, fmt.Sprint("-hooks=", hooks)}, flags...)
		in.start = func() error { return in.run(exec.CommandContext(ctx, app, args...)) }
		create := exec.CommandContext(ctx, app, append(append(args, "-genesis", genesis, "-owner", session.KeyOf(owner).String()), names...)...)
		out, err := create.CombinedOutput()
		if err != nil {
			return fmt.Errorf("creating the documents: %w\n%s", err, out)
		}
		return nil
	}
}

// nodeOptions gives a host on Node.js more room for its short-lived objects, unless that would count against it.
func nodeOptions(w *workload) string {
	if w.weighed {
		return "NODE_OPTIONS="
	}
	return "NODE_OPTIONS=--max-semi-space-size=64"
}

func hocuspocusServer(ctx context.Context, in *instance, w *workload) error {
	flushDelay := "0" // the default, which is fastest where few edits would share a message
	if w.documents == 1 {
		flushDelay = "5"
	}
	in.start = func() error {
		cmd := exec.CommandContext(ctx, "node", "js/hocuspocus.mjs", flushDelay)
		cmd.Env = []string{nodeOptions(w)}
		return in.run(cmd)
	}
	in.door = func(document, _ int) door { return door{url: in.Origin, name: documentName(document)} }
	return nil
}

// stock is a host of y-websocket's protocol. path makes a document's path of its name.
func stock(s servers.Stock, path string) func(context.Context, *instance, *workload) error {
	return func(ctx context.Context, in *instance, w *workload) error {
		in.start = func() (err error) {
			in.Server, err = s.StartEmpty(ctx, nodeOptions(w))
			return err
		}
		in.door = func(document, _ int) door { return door{url: in.Origin + fmt.Sprintf(path, documentName(document))} }
		return nil
	}
}
