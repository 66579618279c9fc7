package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const servedDrawing = `<svg xmlns="http://www.w3.org/2000/svg"><rect id="a"/></svg>`

// served is a running xtxp serve.
type served struct {
	page, sync string // as printed
	url        string // sync without its token
	owner      string // the key's file
	stop       func()
}

func startServe(t *testing.T, data string, args ...string) served {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	out, stdout := io.Pipe()
	var logs strings.Builder
	status := make(chan int, 1)
	go func() {
		status <- run(ctx, append([]string{"serve", "--listen", "127.0.0.1:0", "--data", data}, args...), nil, stdout, &logs)
		stdout.Close()
	}()
	s := served{owner: filepath.Join(data, "owner.key"), stop: sync.OnceFunc(func() {
		cancel()
		if <-status != exitDone {
			t.Errorf("xtxp serve failed:\n%s", &logs)
		}
	})}
	t.Cleanup(s.stop)
	if _, err := fmt.Fscanf(bufio.NewReader(out), "page: %s\nsync: %s\n", &s.page, &s.sync); err != nil {
		t.Fatal("no URLs: ", err)
	}
	s.url, _, _ = strings.Cut(s.sync, "?")
	return s
}

func setAttrOp(name, value string) string {
	return fmt.Sprintf(`[{"op":"set_attr","path":[0],"name":%q,"value":%q}]`, name, value)
}

// wantFailure runs a command line that has to fail with that status and message.
func wantFailure(t *testing.T, status int, message, stdin string, args ...string) {
	t.Helper()
	if stdout, stderr, got := cli(t, stdin, args...); got != status || !strings.Contains(stderr, message) || stdout != "" {
		t.Errorf("xtxp %s: status %d, want %d with %q\n%s%s", strings.Join(args, " "), got, status, message, stdout, stderr)
	}
}

func TestServeNeedsNoSetUpAndKeepsEdits(t *testing.T) {
	data, file := filepath.Join(t.TempDir(), "new"), tempFile(t, "my drawing.svg", servedDrawing)
	s := startServe(t, data, file)
	if !strings.HasPrefix(s.page, "http://127.0.0.1:") || !strings.HasSuffix(s.url, "/my%20drawing.svg@main") {
		t.Errorf("the URLs are %s and %s", s.page, s.sync)
	}
	wantFailure(t, exitFailed, "no_read_access", "", "peer", s.url)
	edited := mustCLI(t, setAttrOp("x", "1"), "peer", "--ops", "-", s.sync)
	if want := strings.Replace(servedDrawing, `"a"`, `"a" x="1"`, 1) + "\n"; edited != want {
		t.Errorf("got %s", edited)
	}
	s.stop()
	for _, args := range [][]string{{file}, nil} {
		s = startServe(t, data, args...)
		if got := mustCLI(t, "", "peer", "--key", s.owner, s.url); got != edited {
			t.Errorf("after a restart with %q: %s", args, got)
		}
		s.stop()
	}
}

func TestServeAnUpdateWithAnotherRoot(t *testing.T) {
	// Client 1 puts an element "p" in the root fragment "default".
	file := tempFile(t, "notes.update", "\x01\x01\x01\x00\x07\x01\x07default\x03\x01p\x00")
	wantFailure(t, exitFailed, "default", "", "serve", "--listen", "127.0.0.1:0", "--data", t.TempDir(), file)
	s := startServe(t, t.TempDir(), "--root", "default", file)
	if got := mustCLI(t, "", "peer", s.sync); got != "<p/>\n" || !strings.HasSuffix(s.url, "/notes@main") {
		t.Errorf("%s has %q", s.url, got)
	}
}

func TestServeWithTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	write := func(kind string, der []byte) string {
		return tempFile(t, "pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	s := startServe(t, t.TempDir(), "--tls-cert", write("CERTIFICATE", donor.Certificate().Raw), "--tls-key", write("PRIVATE KEY", key), tempFile(t, "a.svg", servedDrawing))
	response, err := donor.Client().Get(strings.Replace(s.sync, "wss://", "https://", 1))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != servedDrawing+"\n" || response.TLS.Version < tls.VersionTLS12 {
		t.Errorf("got %s", body)
	}
}

func TestKeygen(t *testing.T) {
	file := filepath.Join(t.TempDir(), "key")
	public := mustCLI(t, "", "keygen", file)
	wantFailure(t, exitFailed, "exists", "", "keygen", file)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || len(public) != 65 || mustCLI(t, "", "keygen", "--show", file) != public {
		t.Errorf("key %q in %v, %v", public, info, err)
	}
	wantFailure(t, exitFailed, "not an Ed25519 private key", "", "keygen", "--show", tempFile(t, "key", public))
}

func TestReviewFromTheCommandLine(t *testing.T) {
	s := startServe(t, t.TempDir(), tempFile(t, "a.svg", servedDrawing))
	t.Setenv("XTXP_KEY", s.owner)
	ben, folder := filepath.Join(t.TempDir(), "ben.key"), t.TempDir()
	public := strings.TrimSpace(mustCLI(t, "", "keygen", ben))
	has := func(got, want string) {
		t.Helper()
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
	wantFailure(t, exitUsage, "admin", "", "grant", s.url, public, "admin")
	mustCLI(t, "", "grant", s.url, public, "read")
	wantFailure(t, exitFailed, "not_owner", "", "grant", "--key", ben, s.url, "*", "write")
	start := strings.TrimSpace(mustCLI(t, "", "peer", "--key", ben, "--data", folder, "--print", "snapshot", s.url))

	// A reader's offline edit becomes a suggestion.
	has(mustCLI(t, setAttrOp("fill", "red"), "peer", "--data", folder, "--offline", "--ops", "-", s.url), "red")
	wantFailure(t, exitFailed, "the edits are refused", "", "peer", "--key", ben, "--data", folder, s.url)
	table := strings.Split(strings.TrimSpace(mustCLI(t, "", "sessions", "list", s.url)), "\n")
	has(table[len(table)-1], "refused (no_write_access)")
	suggestion := strings.Fields(table[len(table)-1])[0]
	has(mustCLI(t, "", "sessions", "preview", s.url, suggestion), `fill="red"`)
	has(mustCLI(t, "", "sessions", "redline", s.url, suggestion), public[:8])
	mustCLI(t, "", "sessions", "merge", s.url, suggestion)
	has(mustCLI(t, "", "peer", "--key", ben, "--data", folder, s.url), "red")

	// A fork from before it adds an id that main has.
	draft := strings.TrimSuffix(s.url, "main") + "draft"
	has("ws://"+mustCLI(t, "", "fork", "--key", ben, "--at", start, s.url, "draft"), draft)
	asBen := strings.TrimSpace(mustCLI(t, "", "token", "--key", ben, "--level", "write", "--url", draft))
	has(mustCLI(t, "", "token", "--key", ben, "--link", draft), draft+"?token=") // the hidden alias
	has(mustCLI(t, `[{"op":"insert","parent":[],"index":1,"xml":"<g id='a'/>"}]`, "peer", "--ops", "-", asBen), `<rect id="a"/><g id="a"/>`)
	wantFailure(t, exitFailed, "no_read_access", "", "sessions", "merge", s.url, "draft")
	mustCLI(t, "", "grant", "--key", ben, draft, "*", "read")
	_, warning, _ := cli(t, "", "sessions", "merge", s.url, "draft")
	has(warning, `2 elements have the id "a"`)

	mustCLI(t, "", "sessions", "trust", s.url, "draft")
	mustCLI(t, setAttrOp("x", "trusted"), "peer", "--ops", "-", asBen)
	has(mustCLI(t, "", "peer", s.url), "trusted")
	mustCLI(t, "", "sessions", "pause", s.url, "draft")
	has(mustCLI(t, "", "sessions", "list", "--json", s.url), `"state":"paused"`)

	readOnly := s.url + "?token=" + strings.TrimSpace(mustCLI(t, "", "token", s.url))
	wantFailure(t, exitFailed, "no_write_access", setAttrOp("x", "1"), "peer", "--ops", "-", readOnly)
}

func TestInteractivePeer(t *testing.T) {
	s := startServe(t, t.TempDir(), tempFile(t, "a.svg", servedDrawing))
	commands := []string{"sync", "offline", setAttrOp("x", "1"), "sync", "online", "sync", "[1]", "what", setAttrOp("y", "2")}
	var got []string
	for line := range strings.Lines(mustCLI(t, strings.Join(commands, "\r\n"), "peer", "-i", s.sync)) {
		var a peerAnswer
		if err := json.Unmarshal([]byte(line), &a); err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprint(a.OK, " ", a.Work, " ", a.Code))
	}
	want := "true durable ,true durable ,true pending ,false pending unavailable,true pending ,true durable ,false durable invalid_op,false durable invalid_op"
	if len(got) != len(commands) || strings.Join(got[:8], ",") != want {
		t.Errorf("got %q", got)
	}
	if xml := mustCLI(t, "", "peer", s.sync); !strings.Contains(xml, `x="1"`) || !strings.Contains(xml, `y="2"`) {
		t.Errorf("the last edit was not flushed: %s", xml)
	}
}

func TestServeAndPeerReadTheSavedForm(t *testing.T) {
	genesis := tempFile(t, "d.update", mustCLI(t, servedDrawing, "import", "-"))
	s := startServe(t, t.TempDir(), tempFile(t, "d.svg.saved", mustCLI(t, "", "compact", "--to", "saved", genesis)))
	edit := mustCLI(t, setAttrOp("x", "1"), "edit", "--ops", "-", genesis)
	saved := mustCLI(t, edit, "compact", "--to", "saved", genesis, "-")
	mustCLI(t, saved, "peer", "--send", "-", s.sync)
	wantParts(t, s.url+mustCLI(t, "", "peer", s.sync), "/d.svg@main", `<rect id="a" x="1"/>`)
}
