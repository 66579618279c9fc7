//go:build faults

package harness_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xtxp/xtxp/harness"
	"github.com/xtxp/xtxp/internal/test/mutant"
)

// A fault is one change to the engine's source, and what must be said of it.
type fault struct {
	name, file, old, new string
	// vectors is part of what replaying the vectors reports.
	vectors string
	// These are the invariants that each search finds broken. All are empty for a fault
	// that is wrong in the same way on every replica: only a vector can see that.
	fuzzer, hostile, exhaustive harness.Invariant
}

// diverges starts both harness.OneHash and harness.OneVersion; which breaks first depends on the seed.
const diverges = "every replica has one"

var faults = []fault{
	{
		name: "inserts tie the wrong way", file: "internal/crdt/yrs/yata.go",
		old: "follow = id < c.id\n", new: "follow = id > c.id\n",
		vectors: "three-elements-inserted-at-one-spot",
	},
	{
		name: "inserts tie by arrival", file: "internal/crdt/yrs/yata.go",
		old: "follow = id < c.id\n", new: "follow = twin || id < c.id\n",
		vectors: "three-elements-inserted-at-one-spot", fuzzer: diverges, exhaustive: harness.OneHash,
	},
	{
		name: "placements tie the wrong way", file: "internal/xml/xmltree/resolve.go",
		old: "cmp.Compare(b.client, a.client)", new: "cmp.Compare(a.client, b.client)",
		vectors: "of-two-concurrent-moves-the-lower-clients-stands", fuzzer: harness.IsTree, exhaustive: harness.IsTree,
	},
	{
		name: "an early delete is dropped", file: "internal/crdt/yrs/delete.go",
		old: "if sp.End > c.next {", new: "if false {",
		vectors: "a-deletion-waits-for-what-it-deletes", fuzzer: diverges,
	},
	{
		name: "no cycle check", file: "internal/xml/xmltree/resolve.go",
		old: "return !t.Inside(parent, b) &&", new: "return t.Inside(parent, b) ||",
		vectors: "two-groups-are-moved-into-each-other", fuzzer: harness.IsTree, exhaustive: harness.IsTree,
	},
	{
		name: "a move into a removed group is not skipped", file: "internal/xml/xmltree/resolve.go",
		old: "(t.rootOf(parent) != t.removed ||", new: "(true ||",
		vectors: "ungrouping-loses-no-shape-to-a-reorder-by-a-lower-client", fuzzer: harness.IsTree, exhaustive: harness.IsTree,
	},
	{
		name: "a remove outlives a skipped move", file: "internal/xml/xmltree/resolve.go",
		old: "m.parent == t.removed && m.tainted:", new: "false:",
		vectors: "a-group-is-not-removed-when-the-move-that-was-to-empty-it-is-skipped", fuzzer: harness.IsTree,
	},
	{
		name: "a placement that came before its node is forgotten", file: "internal/xml/xmltree/layout.go",
		old: "t.claimPlacements(b)", new: "",
		vectors: "a-placement-arrives-before-its-node", fuzzer: harness.IsTree, hostile: harness.IsTree,
	},
	{
		name: "apply is not idempotent", file: "internal/crdt/yrs/plan.go",
		old: "b.End() > c.next {\n\t\t\t\ts.integrate", new: "true {\nif b.End() <= c.next { b.Clock = c.next }\ns.integrate",
		vectors: string(harness.Idempotent), fuzzer: harness.Accepted,
	},
	{
		name: "a rollback keeps its deletes", file: "internal/crdt/yrs/local.go",
		old: "it.bits &^= flagDeleted\n", new: "if it.isEntry() { break }\nit.bits &^= flagDeleted\n",
		vectors: "a-batch-that-fails-leaves-no-trace", fuzzer: harness.NoTrace,
	},
	{
		name: "origins are not repaired", file: "internal/crdt/yrs/origins.go",
		old: "s.soundGap(at, outer)", new: "(s.soundGap(at, outer) || true)",
		vectors: "two-inserts-whose-origins-cross", hostile: diverges,
	},
	{
		name: "content outlives a later claim that it is collected", file: "internal/crdt/yrs/repeat.go",
		old: "if less.Kind() == KindGC {", new: "if less.Kind() == KindGC && false {",
		vectors: "a-unit-under-a-live-parent-is-claimed-as-collected", hostile: diverges,
	},
	{
		name: "a pair outlives a later U+FFFD", file: "internal/crdt/yrs/repeat.go",
		old: "if part.Kind() == known.Kind() {", new: "if part.Kind() == known.Kind() {\nif stored { return }",
		vectors: "a-surrogate-pair-is-repeated-as-two-u-fffd", hostile: harness.OneHash,
	},
	{
		name: "pending units are not compared", file: "internal/crdt/yrs/clash.go",
		old: "if !passedOver && !sameEdit(part, known) {", new: "if !passedOver && !sameEdit(part, known) && known.Clock < c.next {",
		vectors: "two-meanings-of-one-id-clash-also-while-both-are-pending", hostile: harness.OneRefusal,
	},
}

// TestPlantedFaults builds the command with one fault at a time laid over the
// source, and checks that the suite catches it. The checkout is not changed.
func TestPlantedFaults(t *testing.T) {
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			xtxp := f.build(t)
			replay := []string{"replay", "--orders", "10"}
			for _, folder := range []string{"genesis", "convergence", "delivery", "edits", "moves", "hostile"} {
				replay = append(replay, "../vectors/"+folder)
			}
			if out := xtxp(replay...); !reportsFailure(out, f.vectors) {
				t.Errorf("no failing vector says %q:\n%s", f.vectors, out)
			}
			checkSearch(t, xtxp, f.fuzzer, "--count", "2000", "--orders", "10")
			checkSearch(t, xtxp, f.hostile, "--hostile", "--count", "5000", "--orders", "10")
			checkSearch(t, xtxp, f.exhaustive, "--exhaustive")
		})
	}
}

// checkSearch checks that xtxp fuzz finds an invariant broken, unless that is empty.
func checkSearch(t *testing.T, xtxp func(...string) string, broken harness.Invariant, flags ...string) {
	t.Helper()
	if broken == "" {
		return
	}
	found := t.TempDir()
	out := xtxp(append([]string{"fuzz", "--out", found}, flags...)...)
	files, _ := filepath.Glob(filepath.Join(found, "failure-*.json"))
	if len(files) != 1 || !strings.Contains(out, string(broken)) {
		t.Fatalf("fuzz %s did not find %q broken:\n%s", flags, broken, out)
	}

	// The vector is small, shows the fault, and passes without it.
	v, err := harness.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	size, small := 0, harness.DefaultSteps/2
	switch body := v.Body.(type) {
	case *harness.Script:
		size = len(body.Steps)
	case *harness.Updates:
		size, small = len(body.Updates), 2*harness.DefaultSteps/3 // an update needs all that it builds on
	}
	t.Logf("%s has %d steps or updates", v.Name, size)
	if size > small {
		t.Error("it was not shrunk")
	}
	replay := []string{"replay", files[0]}
	if seed := strings.TrimPrefix(v.Name, "failure-"); seed != "exhaustive" {
		replay = append(replay, "--orders", "10", "--seed", seed)
	}
	if out := xtxp(replay...); !reportsFailure(out, string(broken)) {
		t.Errorf("the vector does not show the fault:\n%s", out)
	}
	if _, err := v.Run(harness.Options{}); err != nil {
		t.Errorf("the vector fails on the sound engine: %v", err)
	}
}

// reportsFailure reports whether a failure in replay's output mentions text.
func reportsFailure(output, text string) bool {
	for line := range strings.Lines(output) {
		if (strings.HasPrefix(line, "FAIL") || strings.HasPrefix(line, " ")) && strings.Contains(line, text) {
			return true
		}
	}
	return false
}

// build returns a function that runs the faulty command, which must exit with status 1.
func (f fault) build(t *testing.T) func(args ...string) string {
	t.Helper()
	overlay := mutant.Overlay(t, f.file, f.old, f.new)
	program := filepath.Join(t.TempDir(), "xtxp")
	const unoptimised = "-gcflags=../...=-N -l" // compiling takes longer than the searches
	if out, err := exec.Command("go", "build", overlay, unoptimised, "-ldflags=-s -w", "-o", program, "../cmd/xtxp").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return func(args ...string) string {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, program, args...)
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 1 {
			t.Errorf("xtxp %s: %v, want exit status 1", args[0], err)
		}
		return string(out)
	}
}
