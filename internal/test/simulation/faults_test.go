//go:build faults

package simulation

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A fault is a change to the product's source, and the rule that it must be found to break.
type fault struct {
	name    string
	breaks  rule
	patches []patch
}

type patch struct{ file, old, new string }

var faults = []fault{
	{"damage is not noticed", damageIsReported, []patch{
		{"store/bolt/entry.go", "if !checksum.Holds(b[:size]) {", "if false {"},
		{"host/room.go", "if isDamage(out.Err) {\n\t\t\treturn out.Err", "if false {\nreturn out.Err"},
	}},
	{"a writer may not bring back another's edits", nobodyLockedOut, []patch{
		{"host/edits.go", "Recover: true,", "Recover: false,"},
	}},
	{"a peer calls durable what the host has lost", thePromise, []patch{
		{"peer/recover.go", "if len(items) == 0 ||", "if true ||"},
	}},
	{"a stock writer gets only a denial", thePromise, []patch{
		{"host/stock.go", " || errors.Is(err, errcode.Revoked):", ":"},
	}},
	{"a stock client is let into a linked document", strangersKeptOut, []patch{
		{"host/stock.go", "showsLinked: page ||", "showsLinked: true ||"},
	}},
	{"a replica of another genesis is let in", strangersKeptOut, []patch{
		{"host/stock.go", "if err != nil || theirs[0] == 0 {", "if true {"},
	}},
	{"a failed write is acknowledged", nothingLost, []patch{
		{"host/commit.go", "r.redeem(record.Tag.(*ticket), out)", "out = session.Outcome{Status: session.Accepted}\nr.redeem(record.Tag.(*ticket), out)"},
	}},
	{"a reader's edit is admitted", nothingUnadmitted, []patch{
		{"session/edit.go", "if len(s.log) > 0 || s.parent.grant(s.owner).level < Write {", "if len(s.log) > 0 {"},
	}},
	{"another host's edits are not relayed", replicasAgree, []patch{
		{"host/room.go", "a := r.audiences[gain.Session]; a != nil", "a := r.audiences[gain.Session]; a != nil && record.Tag != nil"},
	}},
}

// TestPlantedFaults runs the simulation with one fault at a time laid over the source.
// The checkout is not changed.
func TestPlantedFaults(t *testing.T) {
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), "go", "test", "-overlay", f.overlay(t), "-vet=off", "-ldflags=-s -w", ".",
				"-run", "TestSimulation", "-histories", "3000", "-failures", "10")
			out, err := cmd.CombinedOutput()
			found := regexp.MustCompile(`seed \d+: broken: ` + regexp.QuoteMeta(string(f.breaks)) + ".*").Find(out)
			if err == nil || found == nil {
				t.Fatalf("the simulation did not find %q broken:\n%s", f.breaks, out)
			}
			t.Logf("%s", found)
		})
	}
}

// overlay returns the file that makes the go command build with the fault.
func (f fault) overlay(t *testing.T) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, replace := t.TempDir(), map[string]string{}
	for i, p := range f.patches {
		original, err := filepath.Abs(filepath.Join("../../..", p.file))
		must(err)
		source, err := os.ReadFile(original)
		must(err)
		if n := strings.Count(string(source), p.old); n != 1 {
			t.Fatalf("%s has %q %d times, want once: fit the fault to the code", p.file, p.old, n)
		}
		replace[original] = filepath.Join(dir, fmt.Sprintf("mutant%d.go", i))
		must(os.WriteFile(replace[original], []byte(strings.Replace(string(source), p.old, p.new, 1)), 0o666))
	}
	mapping, err := json.Marshal(map[string]any{"Replace": replace})
	must(err)
	overlay := filepath.Join(dir, "overlay.json")
	must(os.WriteFile(overlay, mapping, 0o666))
	return overlay
}
