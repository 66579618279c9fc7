package yrs

// In a large document, most of the time goes in waiting for memory: one reference
// leads to the next, and few are in the processor's cache. Reads that do not depend
// on each other wait at the same time. So these functions read ahead for a batch of
// work, one step of all its chains at a time. They change nothing that shows.

const (
	// Batch is how many items to preload at once.
	Batch = 64
	// cachedItems is how many items stay in the processor's cache anyway.
	cachedItems = 1 << 15
)

// Preload brings the first [Batch] of some items into the processor's cache, with their content and the entries of small maps in them.
func (s *Store) Preload(refs []Ref) {
	if s.items.Len() < cachedItems {
		return
	}
	refs = refs[:min(len(refs), Batch)]
	var room [8 * Batch]Ref
	all := append(room[:0], refs...)
	for _, r := range refs {
		if b := s.BranchOf(r); b != 0 {
			entries := s.Entries(b)
			all = append(all, entries[:min(len(entries), cap(all)-len(all))]...)
		}
	}
	s.preloadItems(all)
	var sum uint32
	for _, r := range all {
		if it := s.item(r); it.size > 0 {
			sum += uint32(s.content.from(it.data)[0])
		}
	}
	s.preloaded += sum
}

func (s *Store) preloadItems(refs []Ref) {
	var sum uint32
	for _, r := range refs {
		it := s.item(r)
		sum += it.clock + it.size // its two ends can lie in two cache lines
	}
	s.preloaded += sum
}

// preloadOrigins reads ahead what integrating the first [Batch] of a client's structs [from, to) needs.
// It returns after how many structs to do so again, which is later if there was little to read.
func (s *Store) preloadOrigins(u *Update, client uint64, from, to int) int {
	const pause = 16 * Batch
	if s.items.Len() < cachedItems || s.past != nil {
		return pause
	}
	var room [2 * Batch]Ref
	refs := room[:0]
	for i := from; i < min(from+Batch, to); i++ {
		st := u.at(i)
		if st.info&infoOrigin != 0 && (st.anchorClient != client || st.clock-st.anchorClock > Batch) {
			refs = append(refs, s.Find(ID{st.anchorClient, st.anchorClock}))
		}
		if st.info&infoRight != 0 {
			refs = append(refs, s.Find(ID{st.rightClient, st.rightClock}))
		}
	}
	if len(refs) < Batch/8 {
		return pause
	}
	s.preloadItems(refs)
	s.preloadSlots(refs)
	return Batch
}

// preloadSlots reads ahead the maps of those items that are entries.
func (s *Store) preloadSlots(refs []Ref) {
	var room [2 * Batch]uint32
	slots := room[:0]
	for _, r := range refs {
		if it := s.item(r); it.isEntry() {
			slots = append(slots, s.branch(it.parent).slots)
		}
	}
	var sum uint32
	for _, i := range slots {
		sum += uint32(s.slots[i]) + uint32(s.slotKeys[i])
	}
	s.preloaded += sum
}
