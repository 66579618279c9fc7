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

// A reader's edit is a suggestion, which the owner reviews and merges.
func ExampleClient() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	_, ownerKey, err := ed25519.GenerateKey(nil)
	check(err)
	_, readerKey, err := ed25519.GenerateKey(nil)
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

	owner, err := peer.Dial(ctx, url, peer.Options{Key: ownerKey})
	check(err)
	defer owner.Close()
	check(owner.Grant(ctx, session.KeyOf(readerKey), session.Read))

	reader, err := peer.Open(ctx, url, peer.Options{Key: readerKey})
	check(err)
	defer reader.Close()
	_, err = reader.Doc().Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "title", "Shopping") })
	check(err)
	fmt.Println(errcode.Of(reader.Sync(ctx)), reader.Status().Work)

	preview, err := owner.Preview(ctx, reader.Status().Session)
	check(err)
	check(preview.Export(os.Stdout))
	_, err = owner.Merge(ctx, reader.Status().Session, 0)
	check(err)
	fmt.Println(reader.Sync(ctx), reader.Status().Work)
	// Output:
	// no_write_access refused
	// <list title="Shopping"/>
	// <nil> durable
}
