package session_test

import (
	"fmt"
	"log"

	"github.com/xtxp/xtxp/session"
)

// An operator closes every session to strangers, without the keys of their owners.
func ExampleMachine_Impose() {
	main := session.Address{Host: "example.com", Path: "logo.svg", Name: session.Main}
	m, err := session.New(main, session.Config{Owner: session.Key{1}})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range m.Shared() {
		record, err := m.Impose(session.Grant{To: session.Anyone, Level: session.None, Session: main.With(s.Name), Serial: s.Serial + 1, Signer: s.Owner})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(s.Name, m.Apply(record).Status) // after appending it to the log
	}
	// Output: main accepted
}
