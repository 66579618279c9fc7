//go:build faults

package session_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/internal/test/mutant"
)

// Each fault takes one guard out of admission, and a property of the two rules must then fail.
func TestPlantedFaults(t *testing.T) {
	const readers, writers = "TestReaderTakesNothingFromWriters", "TestWriterSpoilsNoLaterEdits"
	for _, f := range []struct{ name, file, old, new, property string }{
		{"a reader keeps an ID", "takeover.go", `if m.lenient || c.Session.Name == ""`, `if true || c.Session.Name == ""`, readers},
		{"all keys share the caps", "pool.go", "if m.lenient {", "if true {", readers},
		{"a revocation pauses no trust", "access.go", "level < before.level &&", "false &&", readers},
		{"a request lets a delete lie in wait", "merge.go", "(mg == m.subject || m.lenient)", "true", writers},
		{"the profile can be changed", "linked.go", "if c.oldFlag == 0 && c.writesFlag()", "if false && c.writesFlag()", writers},
		{"a unit may have two forms", "forms.go", "if c == nil || target.parent == nil", "if true || target.parent == nil", writers},
	} {
		t.Run(f.name, func(t *testing.T) {
			overlay := mutant.Overlay(t, "session/"+f.file, f.old, f.new)
			out, _ := exec.Command("go", "test", overlay, "-vet=off", "-run", f.property, ".",
				"-rapid.checks=20000", "-rapid.steps=100", "-rapid.shrinktime=0s", "-rapid.nofailfile").CombinedOutput()
			if !strings.Contains(string(out), "--- FAIL: "+f.property) {
				t.Errorf("%s does not fail:\n%s", f.property, out)
			}
		})
	}
}
