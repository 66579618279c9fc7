package harness

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// shrink cuts the failure's script down for as long as it breaks the same invariant.
func (f *Failure) shrink(o Options) {
	f.Vector.Name = fmt.Sprintf("failure-%d", f.Seed)
	f.Vector.Description = fmt.Sprintf("Found by the fuzzer at seed %d. Replay it with --seed %d --orders %d.", f.Seed, o.Seed, o.orders())
	v, ok := errors.AsType[*Violation](f.Err)
	if !ok {
		return // an edit was refused, and with steps missing that would be no fault
	}
	s := shrinker{options: o, invariant: v.Invariant, best: *f.Vector.Body.(*Script), err: f.Err}
	for shrank := true; shrank; {
		shrank = s.dropSteps() || s.dropOps()
	}
	s.dropNames()
	f.Vector.Body, f.Err = &s.best, s.err
}

type shrinker struct {
	options   Options
	invariant Invariant
	best      Script
	err       error
}

// try keeps candidate if it still fails. A step that has lost its meaning, such
// as an edit of a node that is no longer inserted, is left out as well.
func (s *shrinker) try(candidate Script) bool {
	for {
		_, err := (&Vector{Body: &candidate}).Run(s.options)
		if v, ok := errors.AsType[*Violation](err); ok && v.Invariant == s.invariant {
			s.best, s.err = candidate, err
			return true
		}
		bad, ok := errors.AsType[*stepError](err)
		if !ok {
			return false
		}
		candidate.Steps = without(candidate.Steps, bad.index, 1)
	}
}

func without[T any](list []T, at, n int) []T { return slices.Concat(list[:at], list[at+n:]) }

// dropSteps removes runs of steps, long ones first.
func (s *shrinker) dropSteps() (shrank bool) {
	for n := len(s.best.Steps); n > 0; n = min(n-1, n*2/3) {
		for at := len(s.best.Steps) - n; at >= 0; at = min(at-1, len(s.best.Steps)-n) {
			candidate := s.best
			candidate.Steps = without(s.best.Steps, at, n)
			shrank = s.try(candidate) || shrank
		}
	}
	return shrank
}

// dropOps removes one operation from a transaction that has several.
func (s *shrinker) dropOps() bool {
	for i, step := range s.best.Steps {
		var batch []jsontext.Value
		if json.Unmarshal(step.Ops, &batch) != nil || len(batch) < 2 {
			continue
		}
		for j := range batch {
			candidate := s.best
			candidate.Steps = slices.Clone(s.best.Steps)
			candidate.Steps[i].Ops = encodeOps(without(batch, j, 1))
			if s.try(candidate) {
				return true
			}
		}
	}
	return false
}

// dropNames removes the peers and the update labels that no step uses.
func (s *shrinker) dropNames() {
	candidate := s.best
	candidate.Steps = slices.Clone(s.best.Steps)
	for i, step := range candidate.Steps {
		if step.Do == "edit" && !slices.ContainsFunc(candidate.Steps, func(user Step) bool { return user.Update == step.As }) {
			candidate.Steps[i].As = ""
		}
	}
	s.try(candidate)
	candidate.Peers = maps.Clone(s.best.Peers)
	maps.DeleteFunc(candidate.Peers, func(name string, _ uint64) bool {
		return !slices.ContainsFunc(candidate.Steps, func(user Step) bool { return user.Peer == name || user.From == name })
	})
	s.try(candidate)
}
