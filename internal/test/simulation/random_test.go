package simulation

import (
	"math/rand/v2"
	"time"
)

// split returns a source for another goroutine, whose draws then cannot shift r's.
func split(r *rand.Rand) *rand.Rand { return rand.New(rand.NewPCG(r.Uint64(), r.Uint64())) }

func oneIn(r *rand.Rand, n int) bool { return r.IntN(n) == 0 }

// upTo returns a time above zero.
func upTo(r *rand.Rand, d time.Duration) time.Duration { return 1 + time.Duration(r.Int64N(int64(d))) }

// pick returns one of the choices, or the zero value if there is none.
func pick[T any](r *rand.Rand, choices ...T) (choice T) {
	n := r.Uint32()
	if len(choices) > 0 {
		choice = choices[n%uint32(len(choices))]
	}
	return choice
}

func where[T any](all []T, keep func(T) bool) (kept []T) {
	for _, v := range all {
		if keep(v) {
			kept = append(kept, v)
		}
	}
	return kept
}
