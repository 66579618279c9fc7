package peer

import (
	"errors"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/store"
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
	d, err := doc.Import(strings.NewReader("<a>" + strings.Repeat("x", 2*compactBytes) + "</a>"))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []bool{false, true} { // the second doubles the journal
		j.add(recordReceived, 0, d.State())
		if err := j.flush(); err != nil {
			t.Fatal(err)
		}
		log, err := j.store.Open(t.Context(), journalName)
		if err != nil {
			t.Fatal(err)
		}
		all, err := store.Load(t.Context(), log)
		if compacted := len(all.Checkpoint) > 0; errors.Join(err, log.Close()) != nil || compacted != want {
			t.Fatalf("compacted: %v, want %v; error: %v", compacted, want, err)
		}
	}
}
