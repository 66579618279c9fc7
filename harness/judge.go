package harness

import (
	"errors"
	"fmt"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
)

// A history is a vector that a search has made up. Nobody knows its result, so
// all that can be asked is that it has one, and that an adaptor gives the same.
type history interface {
	Body
	// settle checks the invariants on this engine, and makes the history expect
	// the result. After a failure it expects as little as a vector may.
	settle(Options, *Report) error
	// shrink cuts the history down, for as long as fails holds.
	shrink(fails func(history) (bool, error)) history
}

// judge checks a history on this engine, and then on o.Adaptor if that is set.
func judge(h history, o Options, r *Report) (err error) {
	defer catch(&err)
	if o.Adaptor == nil {
		return h.settle(o, r)
	}
	if err := h.settle(o, new(Report)); err != nil {
		return err
	}
	return compareWith(h, o, r)
}

// compareWith runs a settled history on o.Adaptor.
func compareWith(h history, o Options, r *Report) error {
	report, err := (&Vector{Body: h}).Run(o)
	r.Add(report)
	refused, isRefused := errors.AsType[*refusedRequest](err)
	switch {
	case errors.Is(err, errcode.AdaptorFailed):
		return err
	case isRefused && refused.do != "edit" && refused.do != "merge": // those may be due to the history, which is then worth shrinking
		return err
	case err != nil:
		return &Violation{Invariant: Agrees, Detail: err.Error()}
	case report.LeftOut != "":
		r.LeftOut = report.LeftOut
	}
	return nil
}

// settle plays the script in the profile that it names.
func (s *Script) settle(o Options, r *Report) error {
	profile := doc.Linked
	if s.Profile == doc.Plain.String() {
		profile = doc.Plain
	}
	s.Expect = Expect{Pending: new(false)}
	st, err := s.play(new(native), profile)
	if err != nil {
		return err
	}
	return s.conclude(st, o, r)
}

// conclude is settle for a script that st has played.
func (s *Script) conclude(st *stage, o Options, r *Report) error {
	_, err := st.finish(o, r)
	if s.Unmerged { // a hostile writer can leave units pending for ever
		s.Expect = Expect{Pending: new(st.log.want.pending)}
	} else if err == nil && st.log.want.pending {
		err = errIncomplete()
	}
	if err == nil {
		s.Expect = st.log.want.expectation()
	}
	return err
}

func errIncomplete() error {
	return &Violation{Invariant: Complete, Detail: "something is pending after the last update"}
}

// settle lets the updates be refused, if they are so in every order. Their clashes are the only cause.
func (v *Updates) settle(o Options, r *Report) error {
	dl := v.delivery(new(native))
	dl.refusal, dl.afterRefusal = "", Expect{}
	_, err := dl.converge(o, r)
	v.Error, v.Expect = "", Expect{Pending: new(dl.want.pending)}
	if err == nil {
		v.Expect = dl.want.expectation()
	}
	if broken, ok := errors.AsType[*Violation](err); ok && broken.Invariant == Accepted && broken.refusal == errcode.ClientClash {
		v.Error, v.Expect, dl.refusal = broken.refusal, Expect{}, broken.refusal
		_, err = dl.converge(o, r)
	}
	return err
}

// A Failure is a history that broke an invariant.
type Failure struct {
	Seed   uint64  // of a random history; 0 after [Exhaust]
	Err    error   // how Vector fails
	Vector *Vector // the history, shrunk to a few steps or updates

	random bool
}

func (f *Failure) Error() string {
	if f.random {
		return fmt.Sprintf("seed %d: %v", f.Seed, f.Err)
	}
	return f.Err.Error()
}

// Unwrap returns f.Err.
func (f *Failure) Unwrap() error { return f.Err }

// shrink cuts the failure's history down for as long as it breaks the same invariant.
func (f *Failure) shrink(o Options) {
	first, ok := errors.AsType[*Violation](f.Err)
	if !ok {
		return // an edit was refused, and with steps missing that would be no fault
	}
	f.Vector.Body = f.Vector.Body.(history).shrink(func(candidate history) (bool, error) {
		err := judge(candidate, o, new(Report))
		v, ok := errors.AsType[*Violation](err)
		if !ok || v.Invariant != first.Invariant {
			return false, err
		}
		f.Err = err
		return true, err
	})
}
