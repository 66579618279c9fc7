package peer

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store/bolt"
)

func TestAJournalWithAFlippedBitIsWholeOrRefused(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	j, _, err := openJournal(t.Context(), dir)
	ok(err)
	for n := range uint64(100) {
		j.add(recordEdit, n+1, fmt.Appendf(nil, "the update of edit %d", n+1))
		j.add(recordAdmitted, n/2, nil)
		ok(j.flush())
	}
	want, _, err := j.read(t.Context())
	ok(errors.Join(err, j.close()))
	sound, err := os.ReadFile(filepath.Join(dir, bolt.FileName))
	ok(err)

	refused := 0
	for seed := range uint64(200) {
		r, file, dir := rand.New(rand.NewPCG(seed, 0)), slices.Clone(sound), t.TempDir()
		at := r.IntN(len(file))
		for file[at] == 0 { // most of the file is unused
			at = r.IntN(len(file))
		}
		file[at] ^= 1 << r.IntN(8)
		ok(os.WriteFile(filepath.Join(dir, bolt.FileName), file, 0o600))
		j, got, err := openJournal(t.Context(), dir)
		ok(j.close())
		if errors.Is(err, errcode.StoreFormat) {
			refused++
		} else if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: %d updates and %d edits, with %v", seed, len(got.updates), len(got.edits), err)
		}
	}
	if refused == 0 {
		t.Error("no flip hit a record")
	}
}
