package harness

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
)

// Updates is the body of a vector that delivers recorded updates.
type Updates struct {
	Updates []Hex   `json:"updates"`
	Streams [][]int `json:"streams,omitzero"`
	Orders  [][]int `json:"orders,omitzero"`
	// Unmerged leaves out the orders that merge updates.
	Unmerged bool `json:"unmerged,omitzero"`
	// Error is the code with which every order must refuse an update.
	Error  errcode.Code `json:"error,omitzero"`
	Expect Expect       `json:"expect,omitzero"`
}

// run delivers the updates in many orders. They carry their own profile.
func (v *Updates) run(o Options, r *Report) error {
	if v.Expect.isZero() && v.Error == "" {
		return errNoExpectation
	}
	n := len(v.Updates)
	if streamed := slices.Concat(v.Streams...); v.Streams != nil && (len(streamed) != n || !namesAll(streamed, n)) {
		return fmt.Errorf(`"streams" must list each index below %d once`, n)
	}
	for i, order := range v.Orders {
		if !namesAll(order, n) {
			return fmt.Errorf("order %d must list each index below %d, and no other", i, n)
		}
	}
	dl := &delivery{streams: v.Streams, given: v.Orders, unmerged: v.Unmerged, refusal: v.Error}
	for _, u := range v.Updates {
		dl.updates = append(dl.updates, u)
	}
	if v.Error != "" {
		dl.afterRefusal = v.Expect
	}
	d, err := dl.converge(o, r)
	if err != nil {
		return err
	}
	return v.Expect.Check(d)
}

// namesAll reports whether indexes holds every number below n, and no other.
func namesAll(indexes []int, n int) bool {
	set := slices.Compact(slices.Sorted(slices.Values(indexes)))
	return len(set) == n && (n == 0 || set[0] == 0 && set[n-1] == n-1)
}

// clash is the shape of two edits under one ID: whichever comes second is refused.
type clash struct {
	Updates  []Hex `json:"updates"`
	Outcomes []struct {
		Order       []int             `json:"order"`
		Canonical   *string           `json:"canonical"`
		StateVector map[uint64]uint32 `json:"state_vector"`
	} `json:"outcomes"`
}

func (v *clash) run(_ Options, r *Report) error {
	if len(v.Outcomes) == 0 {
		return errNoExpectation
	}
	for _, want := range v.Outcomes {
		d, err := v.deliver(want.Order, r)
		if err == nil {
			err = Expect{Canonical: want.Canonical, StateVector: want.StateVector}.Check(d)
		}
		if err != nil {
			return fmt.Errorf("order %v: %w", want.Order, err)
		}
	}
	return nil
}

func (v *clash) deliver(order []int, r *Report) (*doc.Doc, error) {
	if !namesAll(order, len(v.Updates)) {
		return nil, fmt.Errorf("it must list each index below %d, and no other", len(v.Updates))
	}
	r.Orders++
	var tree treeCheck
	d, refused := doc.New(), 0
	for _, i := range order {
		err := d.Apply(v.Updates[i])
		if errors.Is(err, errcode.ClientClash) {
			refused++
		} else if err != nil {
			return nil, err
		}
		r.Deliveries++
		if err := tree.check(d); err != nil {
			return nil, err
		}
	}
	if refused != 1 {
		return nil, fmt.Errorf("%d updates were refused with %s, want 1", refused, string(errcode.ClientClash))
	}
	return d, nil
}
