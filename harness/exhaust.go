package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/xtxp/xtxp/doc"
)

// The bound of [Exhaust] unless [ExhaustOptions] says otherwise, and the largest that it takes.
const (
	DefaultNodes = 5
	DefaultEdits = 3
	MaxNodes     = 12
	MaxEdits     = 5
)

// ExhaustOptions states a bound. Of Options, Orders and Seed matter only with an Adaptor.
type ExhaustOptions struct {
	Options
	Nodes int // the most elements in the tree at the start, the root included
	Edits int // the most edits, each an insert, a remove or a move by a client of its own
	// Causal adds the histories in which edits have seen others, in every way
	// that they can. Without it, all edits are concurrent.
	Causal  bool
	Workers int // if 0, one for each core
	// Progress, if set, is told how many of the search's parts are done, by one goroutine at a time.
	Progress func(done, parts int)
}

// Exhaust checks every history up to a bound: each shape of tree, each edit that
// each client can make, both profiles. It delivers the genesis and then the
// edits in every order, and once the edits and then the genesis. After each
// delivery it checks the tree against the specification's rules, and all orders
// must end alike. Smaller histories come first, and the first to fail is
// returned as a [*Failure]. The report counts those that passed.
func Exhaust(ctx context.Context, o ExhaustOptions) (Report, error) {
	o.Nodes, o.Edits = cmp.Or(o.Nodes, DefaultNodes), cmp.Or(o.Edits, DefaultEdits)
	if o.Nodes < 1 || o.Nodes > MaxNodes || o.Edits < 1 || o.Edits > MaxEdits {
		return Report{}, fmt.Errorf("the bound must be 1 to %d nodes and 1 to %d edits", MaxNodes, MaxEdits)
	}
	profiles, err := o.searchProfiles()
	if err != nil {
		return Report{}, err
	}
	done, parts := 0, o.countParts(len(profiles))
	progress := func() error {
		done++
		if o.Progress != nil {
			o.Progress(done, parts)
		}
		return nil
	}
	jobs := func(yield func(job) bool) {
		for p := range o.parts(profiles) {
			work := func(r *Report) (func() error, error) { return progress, p.search(ctx, o.Options, r) }
			if !yield(work) {
				return
			}
		}
	}
	report, err := runJobs(ctx, o.Workers, jobs)
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.Vector.Name = "failure-exhaustive"
		failure.Vector.Description = "The first history of the exhaustive search that fails."
	}
	return report, cmp.Or(err, report.nothingChecked())
}

// parts yields the parts of the search, small histories first.
func (o ExhaustOptions) parts(profiles []doc.Profile) iter.Seq[part] {
	return func(yield func(part) bool) {
		for edits := 1; edits <= o.Edits; edits++ {
			pasts := allPasts(edits, o.Causal)
			for xml := range treesUpTo(o.Nodes) {
				for _, past := range pasts {
					for _, profile := range profiles {
						if !yield(part{xml, profile, past}) {
							return
						}
					}
				}
			}
		}
	}
}

func (o ExhaustOptions) countParts(profiles int) int {
	trees, pasts := 0, 0
	for range treesUpTo(o.Nodes) {
		trees++
	}
	for edits := 1; edits <= o.Edits; edits++ {
		pasts += len(allPasts(edits, o.Causal))
	}
	return trees * pasts * profiles
}
