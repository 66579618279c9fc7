package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// checkCovers fails if the earlier backup is being served, or has anything that the draft
// lacks. Documents only grow or are deleted, so the source is then another one, or has lost its data.
func (f *backupFolder) checkCovers(ctx context.Context) (err error) {
	earlier, err := bolt.Open(f.dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, earlier.Close()) }()
	draft, err := bolt.Open(f.draft)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, draft.Close()) }()
	return eachDocument(ctx, earlier, func(had storedDocument) error {
		has, err := readStored(ctx, draft, had.Name)
		if errors.Is(err, errcode.NoDocument) {
			return errcode.NoDocument.Errorf("the backup in %s has %q, and the source does not; restore it, or choose another folder", f.dir, had.Name)
		}
		if err == nil && !has.Deleted && !covers(has, had) {
			return fmt.Errorf("the backup in %s has edits or forks of %q that the source lacks; restore it, or choose another folder", f.dir, had.Name)
		}
		return err
	})
}

// covers reports whether a document has the genesis, the forks and all of main that another has.
func covers(has, had storedDocument) bool {
	before, _ := had.machine()
	now, _ := has.machine()
	if before == nil || now == nil { // a peer's journal is no document, and nor is a deleted one
		return before == nil
	}
	for _, s := range before.Shared() {
		if _, err := now.Info(s.Name); err != nil && !now.WasDiscarded(s.Name) {
			return false
		}
	}
	return now.Genesis() == before.Genesis() && versionOf(now).Includes(versionOf(before))
}

func versionOf(m *session.Machine) yrs.Snapshot {
	snapshot, _ := m.Snapshot(session.Main) // a machine that has loaded has built main
	version, _ := yrs.DecodeSnapshot(snapshot.Bytes())
	return version
}
