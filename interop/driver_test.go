//go:build interop

package interop

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"testing"
)

// A driver is a process that holds replicas of another implementation. README.md has its protocol.
type driver struct {
	name     string
	requests *json.Encoder
	answers  *json.Decoder
	replicas int
}

// args are the fields of a request.
type args map[string]any

// hexBytes travel as hex.
type hexBytes []byte

func (h hexBytes) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// A failure is a driver's refusal of a request.
type failure struct {
	Message string `json:"failure"`
	Code    string `json:"code"`
}

func startYjs(t *testing.T) *driver {
	t.Helper()
	return start(t, "Yjs", "node", "../js/driver/main.js")
}

func startYrs(t *testing.T) *driver {
	t.Helper()
	return start(t, "Yrs", "cargo", "run", "--quiet", "--locked", "--manifest-path", "yrs/Cargo.toml")
}

func start(t *testing.T, name, program string, arguments ...string) *driver {
	t.Helper()
	cmd := exec.Command(program, arguments...) // it outlives the test's context, for the cleanups that close its replicas
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = in.Close()
		_, _ = io.Copy(io.Discard, out)
		_ = cmd.Wait() // a driver that dies fails a call
	})
	return &driver{name: name, requests: json.NewEncoder(in), answers: json.NewDecoder(out)}
}

// try sends a command, and decodes its answer into answer unless that is nil.
func (d *driver) try(t *testing.T, command string, request args, answer any) failure {
	t.Helper()
	request["do"] = command
	check(t, d.requests.Encode(request))
	var line json.RawMessage
	if err := d.answers.Decode(&line); err != nil {
		t.Fatalf("%s gave no answer to %s: %v", d.name, command, err)
	}
	var f failure
	check(t, json.Unmarshal(line, &f))
	if answer != nil {
		check(t, json.Unmarshal(line, answer))
	}
	return f
}

// A remote is a replica in a driver.
type remote struct {
	t      *testing.T
	driver *driver
	id     int
	gc     bool
}

// open makes an empty replica that lives as long as the test. With gc, it collects its tombstones.
func (d *driver) open(t *testing.T, client uint64, gc bool) *remote {
	t.Helper()
	d.replicas++
	r := &remote{t: t, driver: d, id: d.replicas, gc: gc}
	r.call("open", args{"client": client, "gc": gc}, nil)
	t.Cleanup(func() { r.call("close", args{}, nil) })
	return r
}

// call runs a command on the replica, and fails the test if the driver refuses.
func (r *remote) call(command string, request args, answer any) {
	r.t.Helper()
	request["id"] = r.id
	if f := r.driver.try(r.t, command, request, answer); f.Message != "" {
		text, _ := json.Marshal(request)
		r.t.Fatalf("%s refused %s: %s", r.driver.name, text, f.Message)
	}
}

// update runs a command that answers with an update, which is empty if nothing changed.
func (r *remote) update(command string, request args) []byte {
	r.t.Helper()
	var answer struct{ Update hexBytes }
	r.call(command, request, &answer)
	return answer.Update
}

func (r *remote) apply(update []byte) {
	r.t.Helper()
	r.call("apply", args{"update": hexBytes(update)}, nil)
}

func (r *remote) diff(stateVector []byte) []byte {
	r.t.Helper()
	return r.update("diff", args{"state_vector": hexBytes(stateVector)})
}

func (r *remote) state() []byte {
	r.t.Helper()
	return r.diff([]byte{0})
}

func (r *remote) version() (stateVector, snapshot []byte) {
	r.t.Helper()
	var answer struct {
		StateVector hexBytes `json:"state_vector"`
		Snapshot    hexBytes
	}
	r.call("version", args{}, &answer)
	return answer.StateVector, answer.Snapshot
}

func (r *remote) canonical() string {
	r.t.Helper()
	var answer struct{ Canonical string }
	r.call("show", args{}, &answer)
	return answer.Canonical
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sameBytes shows both sides from a little before their first difference.
func sameBytes(t *testing.T, what string, ours, theirs []byte) {
	t.Helper()
	if bytes.Equal(ours, theirs) {
		return
	}
	at := 0
	for at < min(len(ours), len(theirs)) && ours[at] == theirs[at] {
		at++
	}
	from := max(0, at-40)
	t.Fatalf("%s differs at byte %d; from byte %d:\n  ours %.200x\ntheirs %.200x", what, at, from, ours[from:], theirs[from:])
}
