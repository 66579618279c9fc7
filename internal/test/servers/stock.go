package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/internal/net/wire"
)

// A Stock is a Yjs host that others wrote. It keeps its document in memory alone.
type Stock struct {
	Name  string
	start func(ctx context.Context, env []string) (*Server, error)
}

// The stock hosts.
var (
	YSweet     = Stock{"y-sweet 0.9.1", ySweet}
	YWebsocket = Stock{"@y/websocket-server 0.1.1", yWebsocket}
)

// Start starts the host with a document that holds genesis.
func (k Stock) Start(ctx context.Context, genesis []byte) (*Server, error) {
	s, err := k.StartEmpty(ctx)
	if err != nil {
		return nil, err
	}
	if err := upload(ctx, s.URL(), genesis); err != nil {
		return nil, errors.Join(err, s.Kill())
	}
	return s, nil
}

// StartEmpty starts the host with these variables, each NAME=VALUE. A document begins with its first client.
func (k Stock) StartEmpty(ctx context.Context, env ...string) (*Server, error) {
	s, err := k.start(ctx, env)
	if err != nil {
		return nil, fmt.Errorf("%s, which interop/net/install.sh installs: %w", k.Name, err)
	}
	return s, nil
}

// upload sends an update, and waits for the answer to a sync step 1 behind it.
func upload(ctx context.Context, url string, update []byte) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	ws, _, err := websocket.Dial(ctx, url, nil) //nolint:bodyclose // Dial closes it
	if err != nil {
		return err
	}
	defer func() { _ = ws.CloseNow() }()
	ws.SetReadLimit(-1)
	for _, m := range []wire.Message{{Type: wire.Update, Data: update}, {Type: wire.Step1, Data: []byte{0}}} {
		if err := ws.Write(ctx, websocket.MessageBinary, m.Bytes()); err != nil {
			return err
		}
	}
	for {
		_, frame, err := ws.Read(ctx)
		if err != nil {
			return err
		}
		if m, err := wire.Parse(frame); err != nil || m.Type == wire.Step2 {
			return err
		}
	}
}

var ySweetListens = regexp.MustCompile(`Listening on ws://(127\.0\.0\.1:\d+)\s`)

func ySweet(ctx context.Context, env []string) (*Server, error) {
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	program := filepath.Join(cache, "xtxp-net", "y-sweet", "bin", "y-sweet")
	s, match, err := Start(command(ctx, append(env, "NO_COLOR=1"), program, "serve", "--host", "127.0.0.1", "--port", "0"), ySweetListens)
	if err != nil {
		return nil, err
	}
	s.Origin, s.Path = "ws://"+match[1], "/d/drawing/ws/drawing"
	response, err := http.Post("http://"+match[1]+"/doc/new", "application/json", strings.NewReader(`{"docId": "drawing"}`))
	if err != nil {
		return nil, errors.Join(err, s.Kill())
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("POST /doc/new: %s", response.Status), s.Kill())
	}
	return s, nil
}

var yWebsocketListens = regexp.MustCompile(`running at '127\.0\.0\.1' on port \d+\n`)

func yWebsocket(ctx context.Context, env []string) (*Server, error) {
	// This host does not say which port it got, so it is given one that was free
	// just now. It is ready only if it could take it.
	free, err := FreeAddresses(1)
	if err != nil {
		return nil, err
	}
	host, port, _ := strings.Cut(free[0], ":")
	script := inCheckout("interop/net/node_modules/@y/websocket-server/src/server.js")
	s, _, err := Start(command(ctx, append(env, "HOST="+host, "PORT="+port), "node", script), yWebsocketListens)
	if err != nil {
		return nil, err
	}
	s.Origin, s.Path = "ws://"+free[0], "/drawing"
	return s, nil
}
