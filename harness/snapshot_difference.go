package harness

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// snapshotDifference lists the clocks and deletes in which two encoded snapshots
// differ. If it cannot name any, it compares their bytes.
func snapshotDifference(got, want []byte) error {
	g, errGot := yrs.DecodeSnapshot(got)
	w, errWant := yrs.DecodeSnapshot(want)
	lines := slices.Concat(
		clockLines(yrs.Clocks(g.State), yrs.Clocks(w.State)),
		spanLine("deleted, but should not be:", yrs.Subtract(g.Deleted, w.Deleted)),
		spanLine("not deleted, but should be:", yrs.Subtract(w.Deleted, g.Deleted)),
	)
	if errGot != nil || errWant != nil || len(lines) == 0 {
		return hexDifference("snapshot", got, want)
	}
	return errors.New("the snapshot differs\n" + strings.Join(lines, "\n"))
}

func clockLines(got, want map[uint64]uint32) (lines []string) {
	both := maps.Clone(got)
	maps.Copy(both, want)
	for _, client := range slices.Sorted(maps.Keys(both)) {
		if got[client] != want[client] {
			lines = append(lines, fmt.Sprintf("client %d is at clock %d, want %d", client, got[client], want[client]))
		}
	}
	return lines
}

func spanLine(line string, spans []yrs.Span) []string {
	if len(spans) == 0 {
		return nil
	}
	for _, s := range spans {
		line += fmt.Sprintf(" %d:%d", s.Client, s.Start)
		if s.End-s.Start > 1 {
			line += fmt.Sprintf("-%d", s.End-1)
		}
	}
	return []string{line}
}
