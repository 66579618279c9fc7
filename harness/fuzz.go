package harness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
)

// blankDrawing is where a history starts unless it is given a file.
const blankDrawing = `<svg xmlns="http://www.w3.org/2000/svg"><g id="layer"/></svg>`

// DefaultSteps is the length of a random history unless [FuzzOptions] says otherwise.
const DefaultSteps = 40

// FuzzOptions says which random histories to try. A seed gives the same history
// whatever Count, Workers and Orders are.
type FuzzOptions struct {
	// Options.Seed is the first seed. Without Options.Profile, each fourth seed
	// runs in the plain profile and the others in the linked one.
	Options
	Count   uint64 // how many seeds
	Steps   int    // edits, undos and syncs in each history
	XML     []byte // the file to start from; if nil, a small drawing
	Workers int    // if 0, one for each core
	// Hostile adds a writer of updates that no editor would make. No order then
	// merges updates, and in each third history the writer ends by reusing IDs.
	Hostile bool
	// Passed, if set, is called for each history that passes, one at a time
	// but in no fixed order. An error from it ends the run.
	Passed func(*Run) error
}

// A Run is one random history that passed.
type Run struct {
	Seed   uint64
	Report Report

	profile doc.Profile
	clients int
	updates *Updates // with what this engine made of them
}

// Fuzz plays random histories, in which two to four clients insert, restyle,
// move, type, remove, undo, save, collect and sync, and delivers each one as [Converge] does.
// Two in three also edit maps, arrays and rich texts in other roots.
// If any fails, it returns the [*Failure] of the lowest seed. The report counts
// the histories that passed, also when ctx ends the run early.
//
// An [Adaptor] gets the updates of each history, and must end as this engine
// does. Unless o.Hostile is set, it then makes the edits of a second history
// itself, which has no undo.
func Fuzz(ctx context.Context, o FuzzOptions) (Report, error) {
	f, err := newFuzzer(o)
	if err != nil {
		return Report{}, err
	}
	jobs := func(yield func(job) bool) {
		for i := range o.Count {
			if !yield(f.job(o.Seed + i)) {
				return
			}
		}
	}
	report, err := runJobs(ctx, o.Workers, jobs)
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.Vector.Name = fmt.Sprintf("failure-%d", failure.Seed)
		failure.Vector.Description = fmt.Sprintf("Found by the fuzzer at seed %d. Replay it with --seed %[1]d --orders %d.", failure.Seed, o.orders())
		failure.shrink(f.optionsFor(failure.Seed))
	}
	return report, cmp.Or(err, report.nothingChecked())
}

type fuzzer struct {
	FuzzOptions
	xml      string        // the starting file as UTF-8 text
	profiles []doc.Profile // seeds take them in turn
	genesis  map[doc.Profile][]byte
	// unportable lists the steps and errors that a script for the adaptor must not have.
	unportable []string
}

func newFuzzer(o FuzzOptions) (*fuzzer, error) {
	f := &fuzzer{FuzzOptions: o, xml: blankDrawing, genesis: map[doc.Profile][]byte{}}
	profiles, err := o.searchProfiles()
	if err != nil {
		return nil, err
	}
	f.profiles = slices.DeleteFunc([]doc.Profile{doc.Plain, doc.Linked, doc.Linked, doc.Linked}, func(p doc.Profile) bool { return !slices.Contains(profiles, p) })
	leftOut, err := o.Adaptor.leftOut()
	if err != nil {
		return nil, err
	}
	f.unportable = unportable(leftOut)
	if o.Hostile {
		f.xml = hostileDrawing
	}
	if o.XML != nil {
		d, err := doc.Import(bytes.NewReader(o.XML))
		if err != nil {
			return nil, err
		}
		var text strings.Builder
		if err := d.Export(&text); err != nil {
			return nil, err
		}
		f.xml = text.String()
	}
	for _, p := range profiles {
		f.genesis[p], err = genesisOf(new(native), f.xml, p)
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

// unportable returns the steps and errors that an implementation cannot be compared on.
// The specification does not fix the units that an undo, a restore or an assignment writes, nor all that a collection drops.
func unportable(leftOut []string) []string {
	list := append([]string{"undo", "redo", "restore", "assign", "collect"}, leftOut...)
	if slices.Contains(leftOut, partReordering) {
		list = append(list, "deliver")
	}
	if slices.Contains(leftOut, partErrors) {
		list = append(list, string(errcode.TopLevel))
	}
	return list
}

// Vector returns the history as recorded updates: one stream for each client,
// some heavily delayed and shuffled orders, and the result that this engine
// gave, for another implementation to compare with its own.
func (r *Run) Vector() *Vector {
	v := *r.updates
	s := newScheduler(len(v.Updates), v.Streams, r.Seed)
	for _, kind := range []string{"interleaved", "delayed", "delayed", "shuffled"} {
		v.Orders = append(v.Orders, slices.Clone(s.make(kind).Indexes))
	}
	name, who := fmt.Sprintf("%s-%d", r.profile, r.Seed), "clients"
	if v.Unmerged {
		name, who = "hostile-"+name, "clients and a hostile writer"
	}
	return &Vector{
		Name:        name,
		Description: fmt.Sprintf("The random history of seed %d in the %s profile: %d %s, with partial syncs between their edits.", r.Seed, r.profile, r.clients, who),
		Body:        &v,
	}
}
