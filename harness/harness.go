// Package harness checks that replicas converge.
//
// [Converge] delivers a list of updates to new replicas in many orders. Every
// order must end in one document hash and one snapshot hash, the document must
// be a tree after each delivery, and delivering it all again must change
// nothing. Use it on the updates of your own application.
//
// [ReadFile] and [Vector.Run] do the same for the conformance vectors that
// vectors/README.md defines, and [Fuzz] for random histories.
//
// Every run is reproducible from its [Options].
package harness

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/xtxp/xtxp/doc"
)

// DefaultOrders is the number of delivery orders tried unless [Options] says otherwise.
const DefaultOrders = 120

// Options tunes a run. The zero value is ready to use.
type Options struct {
	// Orders is how many delivery orders to try. When the updates have no more
	// permutations than this, all are tried, and a few of each other kind besides.
	Orders int
	// Seed picks the random orders.
	Seed uint64
	// Profile is "plain" or "linked" to run in that profile alone.
	Profile string
}

func (o Options) orders() int { return cmp.Or(max(o.Orders, 0), DefaultOrders) }

// checkProfile refuses what is neither empty nor the name of a profile.
func checkProfile(name string) error {
	if !allows(name, doc.Plain) && !allows(name, doc.Linked) {
		return fmt.Errorf(`unknown profile %q: want "plain" or "linked"`, name)
	}
	return nil
}

// allows reports whether a limit to one profile, or no limit if it is empty, includes p.
func allows(limit string, p doc.Profile) bool { return limit == "" || limit == p.String() }

// inProfiles calls run for each profile that both o and a vector's limit allow,
// and names it in an error.
func (o Options) inProfiles(limit string, r *Report, run func(doc.Profile) error) error {
	r.Skipped = true
	if err := cmp.Or(checkProfile(limit), checkProfile(o.Profile)); err != nil {
		return err
	}
	for _, p := range []doc.Profile{doc.Plain, doc.Linked} {
		if !allows(limit, p) || !allows(o.Profile, p) {
			continue
		}
		r.Skipped = false
		if err := run(p); err != nil {
			return fmt.Errorf("%v profile: %w", p, err)
		}
	}
	return nil
}

// A Report counts the work that a run did.
type Report struct {
	Orders       int64    // delivery orders, each to a new replica
	Deliveries   int64    // updates applied in them, each followed by a tree check
	Redeliveries int64    // updates applied once more to show that nothing changes
	KnownGaps    []string // the expected failures of the plain profile that did fail
	Skipped      bool     // the vector is for another profile than the one asked for
}

// Add adds the counts of other to r.
func (r *Report) Add(other Report) {
	r.Orders += other.Orders
	r.Deliveries += other.Deliveries
	r.Redeliveries += other.Redeliveries
	r.KnownGaps = append(r.KnownGaps, other.KnownGaps...)
}

// Run checks the vector. A panic in the engine is returned as a [*Violation].
func (v *Vector) Run(o Options) (r Report, err error) {
	defer catch(&err)
	err = v.Body.run(o, &r)
	return r, err
}

// An Invariant is a property that every history has.
type Invariant string

// The invariants that the harness checks.
const (
	Accepted   Invariant = "every update is accepted"
	OneRefusal Invariant = "every order refuses an update with one error"
	IsTree     Invariant = "the document is a tree"
	OneHash    Invariant = "every replica has one document hash"
	OneVersion Invariant = "every replica has one snapshot hash"
	Idempotent Invariant = "redelivery changes nothing"
	NoTrace    Invariant = "a refused edit or update leaves no trace"
	History    Invariant = "a fork or a restore shows the document as it was"
	NoPanic    Invariant = "the engine does not panic"
)

// A Violation reports a broken invariant, with all that is needed to see it again.
type Violation struct {
	Invariant Invariant
	Detail    string // the first difference
	Order     Order  // the delivery order; zero if an editing peer broke it
	Seed      uint64 // Options.Seed
}

func (v *Violation) Error() string {
	msg := fmt.Sprintf("broken invariant: %s\n%s", v.Invariant, v.Detail)
	if v.Order.Kind != "" {
		msg += fmt.Sprintf("\norder: %v\nseed:  %d", v.Order, v.Seed)
	}
	return msg
}

// catch, when deferred, turns a panic into a violation.
func catch(err *error) {
	if p := recover(); p != nil {
		*err = &Violation{Invariant: NoPanic, Detail: fmt.Sprintf("%v\n%s", p, debug.Stack())}
	}
}
