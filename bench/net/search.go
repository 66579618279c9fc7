package main

import (
	"fmt"
	"math"
)

const (
	firstRate = 1000 // edits a second
	leastRate = 10
	mostRate  = 256_000
	precision = 1.1 // the search ends when a rate this many times the best has failed
)

// search returns the trial at the highest rate that passes. A rate fails only
// if it fails twice, since one stall of the machine is enough to spoil a trial.
func search(try func(rate int) (result, error)) (best result, err error) {
	for rate, failed := firstRate, 0; ; {
		r, err := try(rate)
		if err == nil && r.failure != "" {
			r, err = try(rate)
		}
		if err != nil {
			return best, err
		}
		if r.failure == "" {
			best = r
		} else {
			failed = rate
		}
		switch {
		case best.rate == 0 && rate < leastRate:
			return best, fmt.Errorf("it fails even at %d edits a second: %s", rate, r.failure)
		case best.rate == 0:
			rate /= 4
		case failed == 0 && rate < mostRate:
			rate *= 4
		case float64(failed) <= precision*float64(best.rate)+1:
			return best, nil
		default:
			rate = int(math.Sqrt(float64(best.rate) * float64(failed)))
		}
	}
}
