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
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

func Example() {
	url, key, stop := serve(`<list/>`)
	defer stop()
	ctx := context.Background()

	p, err := peer.Open(ctx, url, peer.Options{Key: key})
	check(err)
	defer p.Close()
	_, err = p.Doc().Update(func(tx *doc.Tx) error {
		_, err := tx.InsertXML(tx.Root(), 0, "<item>milk</item>")
		return err
	})
	check(err)
	check(p.Sync(ctx))
	fmt.Println(p.Status().Work)
	check(p.Doc().Export(os.Stdout))
	// Output:
	// durable
	// <list><item>milk</item></list>
}

// serve hosts one document, as "xtxp serve" does.
func serve(xml string) (url string, owner ed25519.PrivateKey, stop func()) {
	dir, err := os.MkdirTemp("", "xtxp")
	check(err)
	store, err := bolt.Open(dir)
	check(err)
	server := httptest.NewUnstartedServer(nil)
	name := server.Listener.Addr().String()
	h, err := host.New(store, host.Options{Name: name})
	check(err)
	server.Config.Handler = h
	server.Start()
	_, owner, err = ed25519.GenerateKey(nil)
	check(err)
	d, err := doc.Import(strings.NewReader(xml))
	check(err)
	check(h.Create(context.Background(), "list.xml", session.Config{Owner: session.KeyOf(owner), Genesis: d.State()}))
	return "ws://" + name + "/list.xml", owner, func() {
		check(h.Shutdown(context.Background()))
		server.Close()
		check(store.Close())
		check(os.RemoveAll(dir))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
