package peer_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// The owner deletes a document. A peer of it stops, and keeps its replica.
func ExampleClient_Delete() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	_, ownerKey, err := ed25519.GenerateKey(nil)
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
	d, err := doc.Import(strings.NewReader(`<list/>`))
	check(err)
	check(h.Create(ctx, "list.xml", session.Config{Owner: session.KeyOf(ownerKey), Genesis: d.State()}))
	url := "ws://" + name + "/list.xml"

	p, err := peer.Open(ctx, url, peer.Options{Key: ownerKey})
	check(err)
	defer p.Close()
	owner, err := peer.Dial(ctx, url, peer.Options{Key: ownerKey})
	check(err)
	defer owner.Close()
	check(owner.Delete(ctx))

	fmt.Println(errcode.Of(p.Sync(ctx)))
	check(p.Doc().Export(os.Stdout))
	// Output:
	// document_deleted
	// <list/>
}
