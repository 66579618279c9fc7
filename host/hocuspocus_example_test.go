package host_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// A chat beside a document: the hook answers each stateless message, and passes it on to everyone.
func ExampleHost_Hocuspocus() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "xtxp")
	check(err)
	defer os.RemoveAll(dir)
	s, err := bolt.Open(dir)
	check(err)
	defer s.Close()

	var h *host.Host
	h, err = host.New(s, host.Options{
		Name: "example.com",
		Authenticate: func(_ *http.Request, token string, _ session.Address) (host.Access, error) {
			if token != "secret" {
				return host.Access{}, nil
			}
			return host.Access{User: "ana", Level: session.Write}, nil
		},
		NewDocument: func(context.Context, string) (session.Config, error) { return session.Config{}, nil },
		OnStateless: func(ctx context.Context, m host.Stateless) error {
			if err := m.Reply("thank you"); err != nil {
				return err
			}
			return h.Broadcast(ctx, m.Path+"@"+m.Session, m.User+": "+m.Payload)
		},
	})
	check(err)
	defer func() { check(h.Shutdown(ctx)) }()
	mux := http.NewServeMux()
	mux.Handle("/collaboration", h.Hocuspocus())
	server := httptest.NewServer(mux)
	defer server.Close()

	// These are the frames of a provider with the name "notes" and that token, and of its sendStateless("hello").
	ws, _, err := websocket.Dial(ctx, server.URL+"/collaboration", nil) //nolint:bodyclose // Dial closes it
	check(err)
	defer func() { _ = ws.CloseNow() }()
	check(ws.Write(ctx, websocket.MessageBinary, []byte("\x05notes\x02\x00\x06secret")))
	check(ws.Write(ctx, websocket.MessageBinary, []byte("\x05notes\x05\x05hello")))
	for heard := 0; heard < 2; {
		_, frame, err := ws.Read(ctx)
		check(err)
		if payload, ok := strings.CutPrefix(string(frame), "\x05notes\x05"); ok {
			fmt.Println(payload[1:])
			heard++
		}
	}
	// Output:
	// thank you
	// ana: hello
}
