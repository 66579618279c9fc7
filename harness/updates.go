package harness

import (
	"errors"
	"fmt"
	"slices"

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
	if err := requireError(o.impl, v.Error); err != nil {
		return err
	}
	d, err := v.delivery(o.impl).converge(o, r)
	if err != nil {
		return err
	}
	return v.Expect.check(d)
}

func (v *Updates) delivery(impl implementation) *delivery {
	dl := &delivery{impl: impl, streams: v.Streams, given: v.Orders, unmerged: v.Unmerged, refusal: v.Error, afterRefusal: v.Expect}
	for _, u := range v.Updates {
		dl.updates = append(dl.updates, u)
	}
	return dl
}

// vector returns the updates and their streams, with nothing expected yet.
func (dl *delivery) vector() *Updates {
	v := &Updates{Unmerged: dl.unmerged}
	for _, u := range dl.updates {
		v.Updates = append(v.Updates, u)
	}
	for _, stream := range dl.streams {
		if len(stream) > 0 {
			v.Streams = append(v.Streams, slices.Clone(stream))
		}
	}
	return v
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

func (v *clash) run(o Options, r *Report) error {
	if len(v.Outcomes) == 0 {
		return errNoExpectation
	}
	if err := requireError(o.impl, errcode.ClientClash); err != nil {
		return err
	}
	for _, want := range v.Outcomes {
		d, err := v.deliver(o.impl, want.Order, r)
		if err == nil {
			err = Expect{Canonical: want.Canonical, StateVector: want.StateVector}.check(d)
		}
		if err != nil {
			return fmt.Errorf("order %v: %w", want.Order, err)
		}
	}
	return nil
}

func (v *clash) deliver(impl implementation, order []int, r *Report) (replica, error) {
	if !namesAll(order, len(v.Updates)) {
		return nil, fmt.Errorf("it must list each index below %d, and no other", len(v.Updates))
	}
	r.Orders++
	var tree treeCheck
	d, err := openWith(impl, request{}, nil)
	if err != nil {
		return nil, err
	}
	refused := 0
	for _, i := range order {
		err := d.apply(v.Updates[i])
		if errors.Is(err, errcode.ClientClash) {
			refused++
		} else if err != nil {
			return nil, err
		}
		r.Deliveries++
		if err := d.checkTree(&tree); err != nil {
			return nil, err
		}
	}
	if refused != 1 {
		return nil, fmt.Errorf("%d updates were refused with %s, want 1", refused, string(errcode.ClientClash))
	}
	return d, nil
}
