//go:build linux

package main

import (
	"fmt"
	"time"
)

const (
	firstRate = 2000 // edits a second
	leastRate = 10
	mostRate  = 1 << 20

	probe = 400 * time.Millisecond
	step  = 0.9 // from one full trial's rate to the next
)

// search returns the highest rate up to most that passes for the whole duration. Short trials
// raise the rate until it fails twice, since one stall of the machine spoils a trial. They also
// warm the host up. Full trials then lower it until one passes.
func search(most int, duration time.Duration, try func(rate int, d time.Duration) (result, error)) (result, error) {
	rate := min(firstRate, most)
	for failures := 0; failures < 2 && rate < most; {
		r, err := try(rate, probe)
		switch {
		case err != nil:
			return r, err
		case r.failure != "":
			failures++
		default:
			rate, failures = min(rate*3/2, most), 0
		}
	}
	if rate < most {
		rate = int(float64(rate) * step)
	}
	for ; ; rate = int(float64(rate) * step) {
		r, err := try(rate, duration)
		if err != nil || r.failure == "" {
			return r, err
		}
		if rate < leastRate {
			return r, fmt.Errorf("it fails even at %d edits a second: %s", rate, r.failure)
		}
	}
}
