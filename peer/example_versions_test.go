package peer_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// A collection drops an overwritten value, and spares one that a named version shows.
func ExampleClient_MakeVersion() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	_, key, err := ed25519.GenerateKey(nil)
	check(err)

	// Host one document, as "xtxp serve" does.
	dir, err := os.MkdirTemp("", "xtxp")
	check(err)
	defer os.RemoveAll(dir)
	store, err := bolt.Open(dir)
	check(err)
	defer store.Close()
	server := httptest.NewUnstartedServer(nil)
	name := server.Listener.Addr().String()
	h, err := host.New(store, host.Options{Name: name})
	check(err)
	defer func() { check(h.Shutdown(ctx)) }()
	server.Config.Handler = h
	server.Start()
	defer server.Close()
	d, err := doc.Import(strings.NewReader(`<note text="draft"/>`))
	check(err)
	check(h.Create(ctx, "note.xml", session.Config{Owner: session.KeyOf(key), Genesis: d.State()}))
	url := "ws://" + name + "/note.xml"

	owner, err := peer.Dial(ctx, url, peer.Options{Key: key})
	check(err)
	defer owner.Close()
	check(owner.MakeVersion(ctx, "v1"))

	editor, err := peer.Open(ctx, url, peer.Options{Key: key})
	check(err)
	defer editor.Close()
	for _, text := range []string{"a password", "final"} {
		_, err = editor.Doc().Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "text", text) })
		check(err)
	}
	check(editor.Sync(ctx))
	_, err = owner.Collect(ctx, 0)
	check(err)

	newcomer, err := peer.Open(ctx, url, peer.Options{Key: key})
	check(err)
	defer newcomer.Close()
	fmt.Println(bytes.Contains(newcomer.Doc().State(), []byte("a password")))

	versions, err := owner.Versions(ctx)
	check(err)
	v1, err := owner.ReadVersion(ctx, versions[0].Name)
	check(err)
	check(v1.Export(os.Stdout))
	check(owner.RestoreVersion(ctx, "v1"))
	check(owner.DropVersion(ctx, "v1"))
	check(editor.Sync(ctx))
	check(editor.Doc().Export(os.Stdout))
	// Output:
	// false
	// <note text="draft"/>
	// <note text="draft"/>
}
