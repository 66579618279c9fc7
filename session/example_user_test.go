package session_test

import (
	"crypto/sha256"
	"fmt"
	"log"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/session"
)

// An application's user edits with no signature, and the application notes that it has heard of that.
func ExampleEnrol() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	d, err := doc.Import(strings.NewReader("<svg/>"))
	check(err)
	main := session.Address{Host: "example.com", Path: "logo.svg", Name: session.Main}
	m, err := session.New(main, session.Config{Owner: sha256.Sum256([]byte("the application")), Genesis: d.State()})
	check(err)

	key := sha256.Sum256([]byte("user ana"))
	check(m.Do(session.Enrol{Session: session.Main, Key: key, User: "ana", Level: session.Write}).Err)
	update, err := d.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", "red") })
	check(err)
	check(m.Do(session.Edit{Session: "window-1", Parent: session.Main, By: key, Update: update, Claim: true}).Err)

	untold, err := m.Untold()
	check(err)
	for _, u := range untold {
		fmt.Println(m.User(u.Authors[0]), "has changed", u.Session)
		check(m.Do(u.Told).Err)
	}
	fmt.Println(m.HasUntold())
	// Output:
	// ana has changed main
	// false
}
