package yrs

import (
	"runtime"
	"sync"
)

// leastHalf is the number of items that is worth a goroutine.
const leastHalf = 1 << 14

// halve returns where to divide spans between two cores, and the share of the
// items from there on. It returns zero unless both parts are large.
func (s *Store) halve(spans []Span) (at int, share float64) {
	if len(spans) < 2 || s.items.Len() < 2*leastHalf {
		return 0, 0
	}
	size := func(sp Span) int { return s.clients.find(sp.Client).itemsIn(sp) }
	before, after := 0, 0
	for _, sp := range spans {
		after += size(sp)
	}
	for ; before+size(spans[at]) < after; at++ {
		before, after = before+size(spans[at]), after-size(spans[at])
	}
	if min(before, after) < leastHalf || runtime.GOMAXPROCS(0) < 2 {
		return 0, 0
	}
	return at, float64(after) / float64(before+after)
}

// appendInHalves is appendSections for first and then second, both at once.
// They divide the spare capacity of dst, of which first has share.
func (s *Store) appendInHalves(dst []byte, first, second []Span, share float64, e *erasure) []byte {
	middle := len(dst) + int(share*float64(cap(dst)-len(dst)))
	var back []byte
	var done sync.WaitGroup
	done.Go(func() { back = s.appendSections(dst[middle:middle:cap(dst)], second, e) })
	front := s.appendSections(dst[:len(dst):middle], first, e)
	done.Wait()
	if cap(front) == middle { // it has not outgrown its part
		front = dst[:len(front)]
	}
	return append(front, back...)
}
