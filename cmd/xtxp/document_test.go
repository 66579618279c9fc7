package main

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/internal/crdt/framing"
)

const twoShapes = `<svg xmlns="http://www.w3.org/2000/svg"><rect z="1" b="2"/><g/></svg>`

// concurrentUpdates returns a genesis, a move, and a recolouring made meanwhile.
func concurrentUpdates(t *testing.T) (base, move, paint string) {
	base = mustCLI(t, twoShapes, "import", "-")
	file := tempFile(t, "base", base)
	move = mustCLI(t, `[{"op":"move","path":[0],"new_parent":[1],"index":0}]`, "edit", "--client", "1", "--ops", "-", file)
	opsFile := tempFile(t, "ops.json", `[{"op":"set_attr","path":[0],"name":"fill","value":"red"}]`)
	return base, move, mustCLI(t, base, "edit", "--client", "2", "--ops", opsFile, "-")
}

func TestImportWritesTheSpecifiedGenesis(t *testing.T) {
	const want = "01050000070105786d657368031f7b687474703a2f2f7777772e77332e6f72672f323030302f7376677d737667" +
		"0700000003207b687474703a2f2f7777772e77332e6f72672f323030302f7376677d72656374" +
		"28000001017a01770131280000010162017701322800000101790177013300"
	file := tempFile(t, "a.svg", `<svg xmlns="http://www.w3.org/2000/svg"><rect z="1" b="2" y="3"/></svg>`)
	if got := hex.EncodeToString([]byte(mustCLI(t, "", "import", "--plain", file))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestEveryPackagingGivesOneDocument(t *testing.T) {
	const xml = `<svg xmlns="http://www.w3.org/2000/svg"><g><rect z="1" b="2" fill="red"/></g></svg>` + "\n"
	const canonical = `<svg xmlns="http://www.w3.org/2000/svg"><g><rect b="2" fill="red" z="1"/></g></svg>`
	base, move, paint := concurrentUpdates(t)
	a, b, c := tempFile(t, "a", base), tempFile(t, "b", move), tempFile(t, "c", paint)
	log := tempFile(t, "log.updates", string(framing.Append(framing.Append(nil, []byte(paint)), []byte(move))))
	pending := tempFile(t, "pending", mustCLI(t, "", "compact", log))
	all := tempFile(t, "all", mustCLI(t, "", "compact", c, a, b))
	hashes := mustCLI(t, "", "hash", a, b, c)
	if want := fmt.Sprintf("%x ", sha256.Sum256([]byte(canonical))); !strings.HasPrefix(hashes, want) || len(hashes) != len(want)+17 {
		t.Errorf("hash printed %q", hashes)
	}
	for _, files := range [][]string{{a, b, c}, {c, b, a, b}, {log, a}, {pending, a}, {all}} {
		for command, want := range map[string]string{"export": xml, "export --canonical": canonical, "hash": hashes} {
			stdout, stderr, status := cli(t, "", append(strings.Fields(command), files...)...)
			if stdout != want || stderr != "" || status != exitDone {
				t.Errorf("%s %v: status %d, %q, %q", command, files, status, stdout, stderr)
			}
		}
	}
}

func TestPendingEditsAreReported(t *testing.T) {
	_, _, paint := concurrentUpdates(t)
	if _, stderr, status := cli(t, paint, "hash", "-"); status != exitDone || !strings.Contains(stderr, "[0:0]") {
		t.Errorf("status %d, %q", status, stderr)
	}
}

func TestEditThatChangesNothing(t *testing.T) {
	base := tempFile(t, "base", mustCLI(t, twoShapes, "import", "-"))
	if got := mustCLI(t, "[]", "edit", "--ops", "-", base); got != "\x00\x00" {
		t.Errorf("got %x, want the empty update", got)
	}
}

func TestRootFlag(t *testing.T) {
	const update = "\x01\x01\x01\x00\x07\x01\x07default\x03\x01p\x00" // client 1 puts <p/> in "default"
	if got := mustCLI(t, update, "export", "--canonical", "--root", "default", "-"); got != "<p/>" {
		t.Errorf("got %q", got)
	}
	if _, stderr, status := cli(t, update, "export", "-"); status != exitFailed || !strings.Contains(stderr, "default") {
		t.Errorf("with no --root: status %d, %q", status, stderr)
	}
}

func TestDocumentCommandFailures(t *testing.T) {
	genesis := mustCLI(t, twoShapes, "import", "-")
	base := tempFile(t, "base", genesis)
	cut := tempFile(t, "cut.updates", string(framing.Append(nil, []byte(genesis)))+"\x05ab")
	for _, tc := range []struct {
		args   []string
		stdin  string
		status int
		says   string
	}{
		{nil, "", exitUsage, "import"},
		{[]string{"exprot"}, "", exitUsage, "export"},
		{[]string{"import"}, "", exitUsage, "FILE"},
		{[]string{"hash", "--nope", base}, "", exitUsage, "--nope"},
		{[]string{"hash", "-", "-"}, genesis, exitUsage, "only once"},
		{[]string{"edit", base}, "", exitUsage, "ops"},
		{[]string{"edit", "--client", "0", "--ops", "-", base}, "[]", exitUsage, "invalid_client"},
		{[]string{"import", "-"}, "<a>\n<b></a>", exitFailed, "standard input: line 2, column 4: malformed_xml"},
		{[]string{"import", base + ".absent"}, "", exitFailed, "base.absent"},
		{[]string{"export", "-"}, genesis[:40], exitFailed, "malformed_update"},
		{[]string{"export", "-"}, twoShapes, exitFailed, "xtxp import"},
		{[]string{"compact", cut}, "", exitFailed, "update 2"},
		{[]string{"edit", "--ops", "-", base}, `[{"op":"remove","path":[0]},{"op":"remove","path":[9]}]`, exitFailed, "out_of_range"},
		{[]string{"edit", "--ops", "-", base}, `[{"op":"paint"}]`, exitFailed, "invalid_op"},
	} {
		stdout, stderr, status := cli(t, tc.stdin, tc.args...)
		if status != tc.status || stdout != "" || !strings.Contains(stderr, tc.says) {
			t.Errorf("%q: status %d, output %q, message %q\nwant status %d and %q", tc.args, status, stdout, stderr, tc.status, tc.says)
		}
	}
}
