package main

import (
	"errors"
	"fmt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// peerJournal names the one log in a peer's folder.
const peerJournal = "replica"

// salvageAddress stands for the document's address, which no record keeps.
var salvageAddress = session.Address{Host: "salvage.invalid", Path: "document", Name: session.Main}

// rescue returns what to store of a log's sound start, if anything, and what was lost, if anything.
//
// Nothing after a gap is used. The log's order decided each record, so without a
// revocation that was lost, the edits that it refused would be admitted.
func rescue(name string, found store.Batch, whole bool) (saved *store.Batch, loss string) {
	m, err := session.Load(salvageAddress, found.Checkpoint)
	switch {
	case err != nil && name == peerJournal && whole:
		return &found, ""
	case err != nil && name == peerJournal && len(found.Checkpoint)+len(found.Records) > 0:
		return &found, "saved up to the damage; later edits are lost unless the host has them"
	case err != nil:
		return nil, "lost: it has no sound checkpoint"
	}
	sound := replaySound(m, found.Records)
	whole = whole && sound == len(found.Records)
	found.Records = found.Records[:sound]
	if whole {
		return &found, ""
	}
	for _, s := range m.Shared() {
		w := withdrawal{levels: map[session.Key]session.Level{}}
		for key := range s.Grants {
			w.levels[key] = session.None
		}
		for _, t := range s.Trusts {
			w.trusts = append(w.trusts, t.Source)
		}
		records, err := w.enact(m, s, s.Serial)
		if err != nil {
			return nil, fmt.Sprint("lost: ", err)
		}
		found.Records = append(found.Records, records...)
	}
	return &found, "saved up to the damage, with every grant revoked and every trust paused"
}

// replaySound applies records to m up to the first that is malformed, and returns how many.
func replaySound(m *session.Machine, records []store.Record) int {
	for i, record := range records {
		out := m.Replay(record.Data)
		if errors.Is(out.Err, errcode.MalformedRecord) {
			return i
		}
	}
	return len(records)
}
