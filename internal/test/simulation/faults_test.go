//go:build faults

package simulation

import (
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/xtxp/xtxp/internal/test/mutant"
)

// A fault is a change to the product's source, and the rule that it must be found to break.
type fault struct {
	name           string
	breaks         rule
	file, old, new string
}

var faults = []fault{
	{"damage is not noticed", damageIsReported,
		"store/bolt/entry.go", "if !checksum.Holds(b[:size]) {", "if false {"},
	{"a writer may not bring back another's edits", nobodyLockedOut,
		"host/edits.go", "Recover: true,", "Recover: false,"},
	{"a peer calls durable what the host has lost", thePromise,
		"peer/recover.go", "if len(items) == 0 ||", "if true ||"},
	{"a stock writer gets only a denial", thePromise,
		"host/stock.go", " || errors.Is(err, errcode.Revoked):", ":"},
	{"a stock client is let into a linked document", strangersKeptOut,
		"host/stock.go", "showsLinked: r.URL", "showsLinked: true || r.URL"},
	{"a replica of another genesis is let in", strangersKeptOut,
		"host/stock.go", "if err != nil || theirs[0] == 0 {", "if true {"},
	{"a failed write is acknowledged", nothingLost,
		"host/commit.go", "r.redeem(record.Tag.(*ticket), out)", "out = session.Outcome{Status: session.Accepted}\nr.redeem(record.Tag.(*ticket), out)"},
	{"a reader's edit is admitted", nothingUnadmitted,
		"session/edit.go", "if len(s.log) > 0 || rec.review || s.parent.grant(s.owner).level < Write {", "if len(s.log) > 0 {"},
	{"another host's edits are not relayed", replicasAgree,
		"host/room.go", "a := r.audiences[gain.Session]; a != nil", "a := r.audiences[gain.Session]; a != nil && record.Tag != nil"},
	{"a read token shows deleted content", thePastGoes,
		"host/sight.go", "return m.As(a.key, a.Level)", "return m.As(a.key, session.Write)"},
	{"a crash loses an untold change", changesAreTold,
		"host/tellers.go", "if !ts.h.notices.hasMark(t.mark) {", "if false {"},
	{"a change of access misses a client that is being checked", accessEnds,
		"host/notices.go", "missed := n.changes - a.asOf", "missed := uint64(0)"},
}

// TestPlantedFaults runs the simulation with one fault at a time laid over the source.
// The checkout is not changed.
func TestPlantedFaults(t *testing.T) {
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), "go", "test", mutant.Overlay(t, f.file, f.old, f.new), "-vet=off", "-ldflags=-s -w", ".",
				"-run", "TestSimulation", "-histories", "3000", "-failures", "10",
				"-application="+strconv.FormatBool(f.breaks == changesAreTold || f.breaks == accessEnds))
			out, err := cmd.CombinedOutput()
			found := regexp.MustCompile(`seed \d+: broken: ` + regexp.QuoteMeta(string(f.breaks)) + ".*").Find(out)
			if err == nil || found == nil {
				t.Fatalf("the simulation did not find %q broken:\n%s", f.breaks, out)
			}
			t.Logf("%s", found)
		})
	}
}
