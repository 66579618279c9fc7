package host_test

import (
	"context"
	"crypto/ed25519"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// A host is mounted under /docs, and a token reads its document.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx, mux := context.Background(), http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()
	dir, err := os.MkdirTemp("", "xtxp")
	check(err)
	defer os.RemoveAll(dir)

	store, err := bolt.Open(dir)
	check(err)
	defer store.Close()
	name := server.Listener.Addr().String() + "/docs"
	h, err := host.New(store, host.Options{Name: name})
	check(err)
	defer func() { check(h.Shutdown(ctx)) }()
	mux.Handle("/docs/", http.StripPrefix("/docs", h))

	_, key, err := ed25519.GenerateKey(nil)
	check(err)
	d, err := doc.Import(strings.NewReader(`<list><item>milk</item></list>`))
	check(err)
	check(h.Create(ctx, "list.xml", session.Config{Owner: session.KeyOf(key), Genesis: d.State()}))

	address, err := session.ParseAddress(name + "/list.xml")
	check(err)
	token := session.Token{Session: address, Level: session.Read, Expires: time.Now().Add(time.Hour)}.Sign(key)
	response, err := http.Get(server.URL + "/docs/list.xml?token=" + token)
	check(err)
	defer response.Body.Close()
	_, err = io.Copy(os.Stdout, response.Body)
	check(err)
	// Output: <list><item>milk</item></list>
}
