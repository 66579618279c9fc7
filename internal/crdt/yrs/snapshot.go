package yrs

import (
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/errcode"
)

// A Snapshot is a version of a document.
type Snapshot struct {
	// State is the state vector, by ascending client.
	State []ID
	// Deleted is the delete set in normal form.
	Deleted []Span
}

// Snapshot returns the store's current version, with what an open transaction has done.
func (s *Store) Snapshot() Snapshot {
	deleted := s.DeleteSet()
	if s.local.open {
		deleted = Normalize(append(deleted, s.changes.Deleted...))
	}
	return Snapshot{s.StateVector(), deleted}
}

// Includes reports whether sn has all the items and deletes of another version.
func (sn Snapshot) Includes(other Snapshot) bool {
	clocks := Clocks(sn.State)
	return len(Subtract(other.Deleted, sn.Deleted)) == 0 &&
		!slices.ContainsFunc(other.State, func(id ID) bool { return clocks[id.Client] < id.Clock })
}

// Deleting returns a version in which those of some units that it has are deleted.
func (sn Snapshot) Deleting(units []Span) Snapshot {
	sn.Deleted = union(sn.Deleted, Intersect(units, sn.Spans()))
	return sn
}

// Clocks returns a state vector as a map.
func Clocks(sv []ID) map[uint64]uint32 {
	clocks := make(map[uint64]uint32, len(sv))
	for _, id := range sv {
		clocks[id.Client] = id.Clock
	}
	return clocks
}

// AppendStateVector appends a state vector in the order given.
func AppendStateVector(dst []byte, sv []ID) []byte {
	dst = appendUint(dst, uint64(len(sv)))
	for _, id := range sv {
		dst = appendID(dst, id)
	}
	return dst
}

// Encode returns the snapshot's canonical encoding.
func (sn Snapshot) Encode() []byte {
	dst := make([]byte, 0, 16+16*len(sn.State)+4*len(sn.Deleted))
	dst = appendUint(AppendStateVector(dst, sn.State), uint64(countClients(sn.Deleted)))
	for rest := sn.Deleted; len(rest) > 0; {
		n := firstAfter(rest, ID{rest[0].Client, MaxClock})
		dst, rest = appendRanges(dst, rest[:n]), rest[n:]
	}
	return dst
}

// Spans returns the clocks that the snapshot has seen, deleted or not.
func (sn Snapshot) Spans() []Span {
	spans := make([]Span, len(sn.State))
	for i, id := range sn.State {
		spans[i] = Span{id.Client, 0, id.Clock}
	}
	return spans
}

func (r *reader) stateVector() []ID {
	var sv []ID
	for n := r.count(2); n > 0 && r.err == nil; n-- {
		if id := (ID{r.uint(), r.clock()}); id.Clock > 0 {
			sv = append(sv, id)
		}
	}
	slices.SortFunc(sv, func(a, b ID) int { return cmp.Compare(a.Client, b.Client) })
	for i := 1; i < len(sv); i++ {
		if sv[i].Client == sv[i-1].Client {
			r.fail("client %d is listed twice", sv[i].Client)
		}
	}
	return sv
}

// DecodeStateVector reads a state vector in any order, and returns it by ascending client.
func DecodeStateVector(data []byte) ([]ID, error) {
	r := reader{buf: data}
	sv := r.stateVector()
	if err := r.finish(); err != nil {
		return nil, errcode.MalformedSnapshot.Errorf("state vector: %w", err)
	}
	return sv, nil
}

// DecodeSnapshot reads a snapshot's encoding.
func DecodeSnapshot(data []byte) (Snapshot, error) {
	r := reader{buf: data}
	sn := Snapshot{r.stateVector(), Normalize(r.spans(nil))}
	if err := r.finish(); err != nil {
		return Snapshot{}, errcode.MalformedSnapshot.Errorf("%w", err)
	}
	return sn, nil
}

// StateAt returns the store's state as it was at an encoded snapshot, as an update.
func (s *Store) StateAt(snapshot []byte) ([]byte, error) {
	sn, err := DecodeSnapshot(snapshot)
	if err != nil {
		return nil, err
	}
	if err := s.CheckSnapshot(sn); err != nil {
		return nil, err
	}
	defer func(lost []Span) { s.lost = lost }(s.lost)
	s.lost = nil // they were not collected then
	return s.AppendUpdate(make([]byte, 0, s.stateSize()+rangeSize*len(sn.Deleted)), sn.Spans(), sn.Deleted), nil
}

// CheckSnapshot fails unless the store has all the units and deletes of a version, and the content of what is live in it.
func (s *Store) CheckSnapshot(sn Snapshot) error {
	for _, id := range sn.State {
		if have := s.Clock(id.Client); id.Clock > have {
			return errcode.UnknownSnapshot.Errorf("the snapshot has client %d up to clock %d, this replica up to %d", id.Client, id.Clock, have)
		}
	}
	spans, dead := sn.Spans(), s.DeleteSet()
	if unknown := append(Subtract(sn.Deleted, spans), Subtract(sn.Deleted, dead)...); len(unknown) > 0 {
		return errcode.UnknownSnapshot.Errorf("the snapshot deletes %d:%d, which this replica has not seen deleted by then", unknown[0].Client, unknown[0].Start)
	}
	for _, sp := range Intersect(Subtract(dead, sn.Deleted), spans) {
		for r, part := range s.Items(sp) {
			if s.Kind(r).collected() {
				return errcode.ContentCollected.Errorf("the snapshot shows %d:%d, whose content was collected", part.Client, part.Start)
			}
		}
	}
	return nil
}
