package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// A verdict is how a vector ended.
type verdict int

const (
	vectorPassed verdict = iota
	vectorFailed
	vectorDiffers
	vectorLeftOut
	vectorSkipped
)

// A tally counts vectors by their verdict.
type tally [vectorSkipped + 1]int

// result sums up the vectors of one requirement.
func (t tally) result() string {
	switch {
	case t[vectorFailed] > 0:
		return "FAILS"
	case t[vectorDiffers] > 0:
		return "differs"
	case t[vectorPassed] == 0:
		return "left out"
	case t[vectorLeftOut] > 0:
		return "in part"
	}
	return "holds"
}

// A requirementTable has a tally for each requirement that a vector covers.
type requirementTable map[string]tally

// noRequirement is the row of the vectors that name none.
const noRequirement = "(none)"

func (table requirementTable) add(covers []string, v verdict) {
	if len(covers) == 0 {
		covers = []string{noRequirement}
	}
	for _, id := range covers {
		t := table[id]
		t[v]++
		table[id] = t
	}
}

func (table requirementTable) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "\nrequirement\tpassed\tfailed\tdiffer\tleft out\tresult\n")
	for _, id := range slices.SortedFunc(maps.Keys(table), compareRequirements) {
		t := table[id]
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%s\n", id, t[vectorPassed], t[vectorFailed], t[vectorDiffers], t[vectorLeftOut], t.result())
	}
	fmt.Fprintln(w)
	return w.Flush()
}

// compareRequirements puts UPD-2 before UPD-10.
func compareRequirements(a, b string) int {
	groupA, _, _ := strings.Cut(a, "-")
	groupB, _, _ := strings.Cut(b, "-")
	return cmp.Or(cmp.Compare(groupA, groupB), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}
