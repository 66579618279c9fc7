// Package harness checks that replicas converge.
//
// [Converge] delivers a list of updates to new replicas in many orders. Every
// order must end in one document hash and one snapshot hash, the document must
// be a tree after each delivery, and delivering it all again must change
// nothing. Use it on the updates of your own application.
//
// [ReadFile] and [Vector.Run] do the same for the conformance vectors that
// vectors/README.md defines, [Fuzz] for random histories, and [Exhaust] for all
// small ones. With an [Adaptor] they run on another implementation.
//
// Every run is reproducible from its [Options].
package harness

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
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
	// Adaptor, if set, takes the place of this engine.
	Adaptor *Adaptor

	impl implementation // what a body runs on; [Vector.Run] sets it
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

// inProfiles calls run for each profile that o, a vector's limit and the
// implementation allow, and names it in an error.
func (o Options) inProfiles(limit string, r *Report, run func(doc.Profile) error) error {
	if err := cmp.Or(checkProfile(limit), checkProfile(o.Profile)); err != nil {
		return err
	}
	profiles := slices.DeleteFunc([]doc.Profile{doc.Plain, doc.Linked}, func(p doc.Profile) bool { return !allows(limit, p) || !allows(o.Profile, p) })
	if len(profiles) == 0 {
		r.Skipped = true
		return nil
	}
	implemented := slices.DeleteFunc(slices.Clone(profiles), func(p doc.Profile) bool { return o.impl.leavesOut(p.String()) })
	if len(implemented) == 0 {
		return o.impl.require(profiles[0].String())
	}
	for _, p := range implemented {
		if _, err := o.impl.ask(request{Do: "reset"}); err != nil {
			return err
		}
		if err := run(p); err != nil {
			return fmt.Errorf("%v profile: %w", p, err)
		}
	}
	return nil
}

// searchProfiles returns the profiles in which a search makes histories.
func (o Options) searchProfiles() ([]doc.Profile, error) {
	if err := checkProfile(o.Profile); err != nil {
		return nil, err
	}
	leftOut, err := o.Adaptor.leftOut()
	if err != nil {
		return nil, err
	}
	profiles := slices.DeleteFunc([]doc.Profile{doc.Plain, doc.Linked}, func(p doc.Profile) bool {
		return !allows(o.Profile, p) || slices.Contains(leftOut, p.String())
	})
	if len(profiles) == 0 {
		return nil, errcode.LeftOut.Errorf("the adaptor leaves out each profile that was asked for")
	}
	return profiles, nil
}

// A Report counts the work that a run did.
type Report struct {
	Histories    int64    // that [Fuzz] or [Exhaust] made and checked
	Orders       int64    // delivery orders, each to a new replica
	Deliveries   int64    // updates applied in them, each followed by a tree check
	Redeliveries int64    // updates applied once more to show that nothing changes
	KnownGaps    []string // the expected failures of the plain profile that did fail
	Skipped      bool     // the vector is for another profile than the one asked for

	// With an [Adaptor], a vector that neither passes nor fails has one of these.
	LeftOut         string // what it needs and the implementation leaves out
	KnownDifference string // why it fails, as the adaptor said that it would
}

// Add adds the counts of other to r.
func (r *Report) Add(other Report) {
	r.Histories += other.Histories
	r.Orders += other.Orders
	r.Deliveries += other.Deliveries
	r.Redeliveries += other.Redeliveries
	r.KnownGaps = append(r.KnownGaps, other.KnownGaps...)
}

// nothingChecked fails if a search had to leave out every history.
func (r *Report) nothingChecked() error {
	if r.Histories == 0 && r.LeftOut != "" {
		return errcode.LeftOut.Errorf("no history could be checked without %s", r.LeftOut)
	}
	return nil
}

// Run checks the vector. A panic in the engine is returned as a [*Violation].
func (v *Vector) Run(o Options) (r Report, err error) {
	if o.Adaptor != nil {
		err = o.Adaptor.run(v, o, &r)
		return r, err
	}
	defer catch(&err)
	o.impl = new(native)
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
	Complete   Invariant = "nothing that honest peers wrote stays pending"
	NoTrace    Invariant = "a refused edit or update leaves no trace"
	History    Invariant = "a fork or a restore shows the document as it was"
	Agrees     Invariant = "the other implementation gives this engine's result"
	Mirrors    Invariant = "a mirror that is kept from change sets equals the document"
	NoPanic    Invariant = "the engine does not panic"
)

// A Violation reports a broken invariant, with all that is needed to see it again.
type Violation struct {
	Invariant Invariant
	Detail    string // the first difference
	Order     Order  // the delivery order; zero if an editing peer broke it
	Seed      uint64 // Options.Seed

	refusal errcode.Code // of an update that was not accepted
}

func (v *Violation) Error() string {
	msg := fmt.Sprintf("broken invariant: %s\n%s", v.Invariant, v.Detail)
	if v.Order.Kind != "" {
		msg += fmt.Sprintf("\norder: %v\nseed:  %d", v.Order, v.Seed)
	}
	return msg
}

// violation reports err as a broken invariant, unless an adaptor has refused the request that would tell.
func violation(broken Invariant, where string, err error) error {
	if _, refused := errors.AsType[*refusedRequest](err); refused {
		return err
	}
	return &Violation{Invariant: broken, Detail: fmt.Sprintf("%s: %v", where, err), refusal: errcode.Of(err)}
}

// catch, when deferred, turns a panic into a violation.
func catch(err *error) {
	if p := recover(); p != nil {
		*err = &Violation{Invariant: NoPanic, Detail: fmt.Sprintf("%v\n%s", p, debug.Stack())}
	}
}
