package yrs

// What a struct and a deleted range mostly take on the wire, beyond IDs, names and content.
const (
	structOverhead = 3
	rangeSize      = 5
)

// A wireCount follows the size of the encoded state, so that encoding it takes one allocation.
type wireCount struct{ bytes, ids int }

// addIDs counts an item's origins, or else its parent.
func (w *wireCount) addIDs(it *item) {
	w.ids++
	if !it.origin.none() && !it.rightOrigin.none() {
		w.ids++
	}
}

// stateSize returns about the size of the integrated items as an update, and seldom less.
func (s *Store) stateSize() int {
	var highest ID
	for _, c := range s.clients.all {
		highest = ID{max(highest.Client, c.id), max(highest.Clock, c.next)}
	}
	idSize := uvarintLen(highest.Client) + uvarintLen(uint64(highest.Clock))
	return s.wire.bytes + (s.wire.ids+2*len(s.clients.all))*idSize + maxOverhead
}
