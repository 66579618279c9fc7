// Notes is a small application on package host, for you to copy. README.md walks through it.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"log"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
	"github.com/xtxp/xtxp/tree"
)

var notes *host.Host

func main() {
	listen := cmp.Or(os.Getenv("LISTEN"), "localhost:8080")
	store, err := bolt.Open("data")
	check(err)
	for _, user := range os.Args[1:] {
		password := rand.Text() // one that a person chooses needs a slow hash, such as crypto/pbkdf2
		check(put(hash("password", user), hash(password)))
		fmt.Println(user, "logs in with", password)
	}

	blank := func(context.Context, string) (session.Config, error) { return session.Config{Root: "default"}, nil }
	options := host.Options{Name: listen, Authenticate: authenticate, NewDocument: blank, OnChange: index, ChangeDelay: time.Second / 4}
	notes, err = host.New(store, options)
	check(err)

	http.Handle("GET /", http.FileServer(http.Dir("public")))
	http.Handle("GET /sync", notes.Hocuspocus())
	for name, act := range map[string]action{"login": login, "logout": logout, "search": search, "share": share, "stamp": stamp} {
		http.Handle("POST /"+name, http.MaxBytesHandler(act, 64<<10))
	}
	server := &http.Server{Addr: listen, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute}
	check(server.ListenAndServe()) // until it is killed, which loses no saved edit
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Small files stand in for the rows of your database. Their keys are hashes, so no token is stored.
func hash(key ...string) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", key))) }

func put(key, value string) error { return os.WriteFile("data/"+key, []byte(value), 0o600) }

func get(key string) string {
	value, _ := os.ReadFile("data/" + key) // a row that cannot be read gives no access
	return string(value)
}

// authenticate tells the host, and the actions below, whose token it is and what they may do with a note.
func authenticate(_ *http.Request, token string, at session.Address) (a host.Access, _ error) {
	_ = json.Unmarshal([]byte(get(hash("login", token))), &a) // without a login, a stays zero
	if time.Now().After(a.Expires) {
		return host.Access{}, nil
	}
	a.Level, _ = session.ParseLevel(get(hash("right", at.Path, a.User)))
	if strings.HasPrefix(at.Path, a.User+"/") {
		a.Level = session.Write
	}
	return a, nil
}

// index keeps a note's text for search. The host calls it once edits are durable, and again if it fails.
func index(_ context.Context, c host.Change) error {
	return c.Doc.View(func(v *tree.View) error {
		return put(hash("text", c.Path, c.Session), strings.ToLower(v.TextContent(v.Top())))
	})
}

// An action answers one of the page's forms. It is given the user's access to the note that the form names.
type action func(r *http.Request, a host.Access, note string) (answer any, err error)

func (act action) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a, _ := authenticate(r, r.FormValue("token"), session.Address{Path: r.FormValue("note")})
	answer, err := act(r, a, r.FormValue("note"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}

func login(r *http.Request, _ host.Access, _ string) (any, error) {
	if get(hash("password", r.FormValue("user"))) != hash(r.FormValue("password")) {
		return nil, errors.New("wrong name or password")
	}
	token := rand.Text()
	row, _ := json.Marshal(host.Access{User: r.FormValue("user"), Expires: time.Now().Add(24 * time.Hour)})
	return token, put(hash("login", token), string(row))
}

func logout(r *http.Request, a host.Access, _ string) (any, error) {
	if err := os.Remove("data/" + hash("login", r.FormValue("token"))); err != nil {
		return nil, err
	}
	return nil, notes.EndAccess(context.WithoutCancel(r.Context()), a.User) // for open windows
}

func search(r *http.Request, a host.Access, _ string) (any, error) {
	all, err := notes.List(r.Context())
	found := slices.DeleteFunc(all, func(note string) bool {
		may, _ := authenticate(r, r.FormValue("token"), session.Address{Path: note})
		return may.Level < session.Read || !strings.Contains(get(hash("text", note, session.Main)), strings.ToLower(r.FormValue("q")))
	})
	return map[string]any{"user": a.User, "notes": found}, err
}

func share(r *http.Request, a host.Access, note string) (any, error) {
	level, err := session.ParseLevel(r.FormValue("level"))
	if err != nil || a.User == "" || !strings.HasPrefix(note, a.User+"/") || r.FormValue("user") == a.User {
		return nil, errors.New("a note's owner can give others read, write or none")
	}
	if err := put(hash("right", note, r.FormValue("user")), level.String()); err != nil {
		return nil, err
	}
	return nil, notes.SetAccess(context.WithoutCancel(r.Context()), note+"@main", r.FormValue("user"), level) // for open windows
}

func stamp(r *http.Request, a host.Access, note string) (any, error) {
	if a.Level < session.Write { // a Session checks nobody's access
		return nil, errors.New("you may not edit this note")
	}
	return nil, notes.Session(note+"@main").As(a.User).Edit(r.Context(), func(tx *doc.Tx) error {
		_, err := tx.InsertXML(tx.Top(), tx.NumChildren(tx.Top()), "<paragraph>Reviewed by "+html.EscapeString(a.User)+"</paragraph>")
		return err
	})
}
