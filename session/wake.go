package session

import (
	"cmp"
	"math"
	"slices"

	"github.com/xtxp/xtxp/errcode"
)

// A held merge sets alarms for what it waits for, so that an edit costs nothing for those that it cannot help.

// placementCount stands in an alarm for a client, whose clock is the number of placements.
const placementCount = math.MaxUint64

// An alarm goes off once a session has more clocks of a client than so many.
type alarm struct {
	client, clock uint64
	merge         *merge
}

func compareAlarms(a, b alarm) int {
	return cmp.Or(cmp.Compare(a.clock, b.clock), byArrival(a.merge, b.merge))
}

// setAlarms enters a merge that has become held.
func (s *session) setAlarms(mg *merge) {
	h := &mg.hold
	for _, id := range h.needs {
		mg.alarms = append(mg.alarms, alarm{id.Client, uint64(id.Clock), mg})
	}
	if h.code == errcode.RankTooHigh {
		mg.alarms = append(mg.alarms, alarm{placementCount, max(h.placements, 1) - 1, mg})
	}
	for _, a := range mg.alarms {
		i, _ := slices.BinarySearchFunc(s.alarms[a.client], a, compareAlarms)
		put(&s.alarms, a.client, slices.Insert(s.alarms[a.client], i, a))
	}
	if h.restless() {
		s.wake(mg)
	}
}

// restless reports whether only another try can tell if a hold is lifted.
func (h *hold) restless() bool { return h.ancestor != nil || h.code == errcode.Revoked }

func (s *session) clearAlarms(mg *merge) {
	for _, a := range mg.alarms {
		if i, found := slices.BinarySearchFunc(s.alarms[a.client], a, compareAlarms); found {
			s.keepAlarms(a.client, slices.Delete(s.alarms[a.client], i, i+1))
		}
	}
	mg.alarms = nil
	if i, found := slices.BinarySearchFunc(s.awake, mg, byArrival); found {
		s.awake = slices.Delete(s.awake, i, i+1)
	}
}

func (s *session) keepAlarms(client uint64, alarms []alarm) {
	s.alarms[client] = alarms
	if len(alarms) == 0 {
		delete(s.alarms, client)
	}
}

func (s *session) wake(mg *merge) {
	if i, found := slices.BinarySearchFunc(s.awake, mg, byArrival); !found {
		s.awake = slices.Insert(s.awake, i, mg)
	}
}

// ring wakes the merges that wait for less than so many clocks of a client.
func (s *session) ring(client, clocks uint64) {
	for alarms := s.alarms[client]; len(alarms) > 0 && alarms[0].clock < clocks; alarms = alarms[1:] {
		s.wake(alarms[0].merge)
		s.keepAlarms(client, alarms[1:])
	}
}

// ringFor wakes the merges that the update which r has just committed may help.
func (s *session) ringFor(r *replica) {
	if len(s.alarms) == 0 {
		return
	}
	for _, sp := range r.news.Items {
		s.ring(sp.Client, uint64(sp.End))
	}
	s.ring(placementCount, r.placementsHad())
}

// release retries the merges into s that are awake and may go on, in arrival order.
func (m *Machine) release(s *session) {
	for after := uint64(0); ; {
		i, _ := slices.BinarySearchFunc(s.awake, &merge{arrival: after + 1}, byArrival)
		if i == len(s.awake) {
			return
		}
		mg := s.awake[i]
		after = mg.arrival
		s.awake = slices.Delete(s.awake, i, i+1)
		r, err := m.replica(s)
		if err == nil && (mg.hold.restless() || mg.hold.lifted(r)) {
			m.retry(mg)
		}
	}
}
