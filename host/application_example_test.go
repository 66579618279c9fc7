package host_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// An application has its own users, makes a document when it is first asked for, and hears of its changes.
func Example_application() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "xtxp")
	check(err)
	defer os.RemoveAll(dir)
	store, err := bolt.Open(dir)
	check(err)
	defer store.Close()

	var logins sync.Map // from token to user
	logins.Store("secret", "ana")
	h, err := host.New(store, host.Options{
		Name: "example.com",
		Authenticate: func(_ *http.Request, token string, at session.Address) (host.Access, error) {
			user, known := logins.Load(token)
			if !known || !strings.HasPrefix(at.Path, user.(string)+"/") {
				return host.Access{}, nil
			}
			return host.Access{User: user.(string), Level: session.Write}, nil
		},
		NewDocument: func(context.Context, string) (session.Config, error) {
			first, err := doc.Import(strings.NewReader("<list/>"), doc.WithProfile(doc.Plain))
			if err != nil {
				return session.Config{}, err
			}
			return session.Config{Genesis: first.State()}, nil
		},
		OnChange: func(_ context.Context, c host.Change) error {
			fmt.Println(c.Users, "changed", c.Path)
			return nil
		},
	})
	check(err)
	mux := http.NewServeMux()
	mux.Handle("/docs/", http.StripPrefix("/docs", h.Documents()))
	server := httptest.NewServer(mux)
	defer server.Close()
	get := func(path string) {
		response, err := http.Get(server.URL + path)
		check(err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		check(err)
		start, _, _ := strings.Cut(string(body), ":")
		fmt.Println(response.StatusCode, strings.TrimSpace(start))
	}

	get("/docs/ana/shopping?token=secret")
	get("/docs/ben/shopping?token=secret")

	logins.Delete("secret")
	check(h.EndAccess(ctx, "ana")) // closes her open connections
	get("/docs/ana/shopping?token=secret")

	check(h.Session("ana/shopping").Edit(ctx, func(tx *doc.Tx) error {
		return tx.SetAttr(tx.Root(), "archived", "yes")
	}))
	check(h.Shutdown(ctx)) // tells of the edit now, rather than after 2 s
	// Output:
	// 200 <list/>
	// 403 no_read_access
	// 403 no_read_access
	// [application] changed ana/shopping
}

// A program proposes an edit in a fork. A user reviews and merges it, and then goes back to a named version.
func ExampleSession() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "xtxp")
	check(err)
	defer os.RemoveAll(dir)
	store, err := bolt.Open(dir)
	check(err)
	defer store.Close()
	h, err := host.New(store, host.Options{Name: "example.com"})
	check(err)
	defer func() { check(h.Shutdown(ctx)) }()
	first, err := doc.Import(strings.NewReader(`<svg fill="red"/>`))
	check(err)
	check(h.Create(ctx, "logo.svg", session.Config{Genesis: first.State()}))

	logo := h.Session("logo.svg").As("ana")
	show := func() {
		d, err := logo.Read(ctx)
		check(err)
		check(d.Export(os.Stdout))
	}
	check(logo.MakeVersion(ctx, "v1"))
	check(logo.Fork(ctx, "draft"))
	check(h.Session("logo.svg@draft").As("robot").Edit(ctx, func(tx *doc.Tx) error {
		return tx.SetAttr(tx.Root(), "fill", "blue")
	}))

	revisions, err := logo.Redline(ctx, "draft")
	check(err)
	fmt.Println(revisions[0].User, revisions[0])
	_, err = logo.Merge(ctx, "draft", 0)
	check(err)
	check(logo.Discard(ctx, "draft"))
	show()

	check(logo.RestoreVersion(ctx, "v1"))
	show()
	authors, err := logo.Authors(ctx)
	check(err)
	for _, a := range authors {
		fmt.Println(a.User)
	}
	// Output:
	// robot attr_set svg [] fill "red" -> "blue"
	// <svg fill="blue"/>
	// <svg fill="red"/>
	// robot
	// ana
}
