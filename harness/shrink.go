package harness

import (
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// shrink drops updates, long runs first. The orders of the vector would not fit the rest.
func (v *Updates) shrink(fails func(history) (bool, error)) history {
	best := v
	for shrank := true; shrank; {
		shrank = dropRuns(func() int { return len(best.Updates) }, func(at, n int) bool {
			candidate := &Updates{Updates: without(best.Updates, at, n), Unmerged: v.Unmerged}
			failed, _ := fails(candidate)
			if failed {
				best = candidate
			}
			return failed
		})
	}
	return best
}

// shrink drops steps, then operations, and last the names that nothing uses.
func (s *Script) shrink(fails func(history) (bool, error)) history {
	sh := shrinker{fails: fails, best: *s}
	for shrank := true; shrank; {
		shrank = sh.dropSteps() || sh.dropOps()
	}
	sh.dropNames()
	return &sh.best
}

type shrinker struct {
	fails func(history) (bool, error)
	best  Script
}

// try keeps candidate if it still fails. A step that has lost its meaning, such
// as an edit of a node that is no longer inserted, is left out as well.
func (s *shrinker) try(candidate Script) bool {
	for len(candidate.Peers) > 0 {
		failed, err := s.fails(&candidate)
		if failed {
			s.best = candidate
			return true
		}
		bad, ok := errors.AsType[*StepError](err)
		if !ok {
			return false
		}
		candidate.Steps = without(candidate.Steps, bad.Index, 1)
	}
	return false
}

func without[T any](list []T, at, n int) []T { return slices.Concat(list[:at], list[at+n:]) }

// dropRuns offers drop each run of a list that shrinks as it goes, long ones first.
func dropRuns(length func() int, drop func(at, n int) bool) (shrank bool) {
	for n := length(); n > 0; n = min(n-1, n*2/3) {
		for at := length() - n; at >= 0; at = min(at-1, length()-n) {
			shrank = drop(at, n) || shrank
		}
	}
	return shrank
}

func (s *shrinker) dropSteps() bool {
	return dropRuns(func() int { return len(s.best.Steps) }, func(at, n int) bool {
		candidate := s.best
		candidate.Steps = without(s.best.Steps, at, n)
		return s.try(candidate)
	})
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
