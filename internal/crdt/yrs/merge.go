package yrs

import "math"

// A MergeMode says what [Merge] may do with the structs that it is given.
type MergeMode bool

const (
	// Verbatim keeps them as they are cut, and adds nothing that follows from them.
	Verbatim MergeMode = false
	// Compact integrates those that are ready, which joins their runs.
	Compact MergeMode = true
)

// Merge returns one update that holds the structs and deletes of all. It fails if two of them clash.
func Merge(updates [][]byte, mode MergeMode) ([]byte, error) {
	s, err := merge(updates, mode)
	if err != nil {
		return nil, err
	}
	return s.Diff(nil), nil
}

// Load returns a new store, with no layout, that has applied updates or saved forms.
func Load(updates ...[]byte) (*Store, error) { return merge(updates, Compact) }

func merge(updates [][]byte, mode MergeMode) (*Store, error) {
	s := NewStore()
	s.PendingLimit = math.MaxInt // the caller holds it all already
	var u Update
	for _, update := range updates {
		if err := s.add(&u, update, mode); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// add merges an update or a saved form, with u as scratch space.
func (s *Store) add(u *Update, data []byte, mode MergeMode) error {
	if IsSaved(data) && mode == Compact && s.IsEmpty() {
		return s.Open(data)
	}
	update, err := AsUpdate(data)
	if err != nil {
		return err
	}
	if err := u.Decode(update); err != nil {
		return err
	}
	if mode == Compact {
		return s.Apply(u)
	}
	return s.parkUpdate(u)
}

// parkUpdate queues all of u, whether or not it could be integrated, in a store that is only there to encode it.
func (s *Store) parkUpdate(u *Update) error {
	s.queue.borrows, s.NewsOnly = true, true
	for _, sec := range u.Sections {
		c := s.clients.ensure(sec.Client)
		if _, err := s.checkClashes(c, u, sec); err != nil {
			return err
		}
		s.parkSection(c, u, sec.From, sec.To)
	}
	for _, sp := range u.Deletes {
		s.parkDelete(sp)
	}
	return nil
}
