package peer

import (
	"errors"
	"testing"

	"github.com/xtxp/xtxp/errcode"
)

func FuzzJournalRecord(f *testing.F) {
	f.Add(encodeRecord(recordOrigin, 0, origin{Session: "a@main"}.bytes()), encodeRecord(recordEdit, 1, []byte{0, 0}))
	f.Add(encodeRecord(recordEdit, 1, []byte{0, 0}), encodeRecord(recordAdmitted, 1, nil))
	f.Add([]byte{}, []byte{recordEdit})
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var s saved
		if s.replay(first) != nil || s.replay(second) != nil {
			return
		}
		for i, e := range s.edits {
			if e.n != s.admitted+uint64(i)+1 {
				t.Fatalf("edit %d is at place %d after %d", e.n, i, s.admitted)
			}
		}
	})
}

func TestADocumentThatArrivesWholeIsNotCompactedAtOnce(t *testing.T) {
	j, _, err := openJournal(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer j.close()
	// It is no update, so compacting it fails.
	large := make([]byte, 2*compactBytes)
	j.add(recordReceived, 0, large)
	if err := j.flush(); err != nil {
		t.Fatalf("the first record was compacted: %v", err)
	}
	j.add(recordReceived, 0, large)
	if err := j.flush(); !errors.Is(err, errcode.MalformedUpdate) {
		t.Fatalf("the journal has doubled, but was not compacted: %v", err)
	}
}
