package main

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// peerJournal names the one log in a peer's folder.
const peerJournal = "replica"

// serialLeap takes a session's serial number past that of any lost grant, so that
// nobody who kept one can send it again.
const serialLeap = 1 << 32

// salvageAddress is what revocations are signed for. Their records do not keep it.
var salvageAddress = session.Address{Host: "salvage.invalid", Path: "document", Name: session.Main}

type keyring map[session.Key]ed25519.PrivateKey

// rescue returns what to store of a log's sound start, if anything, and what was lost, if anything.
//
// Nothing after a gap is used. The log's order decided each record, so without a
// revocation that was lost, the edits that it refused would be admitted.
func rescue(name string, found store.Batch, whole bool, keys keyring) (saved *store.Batch, loss string) {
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
	main, err := m.Info(session.Main)
	if err != nil {
		return nil, fmt.Sprint("lost: ", err)
	}
	if keys[main.Owner] == nil {
		return nil, fmt.Sprintf("not saved: it is damaged, and revoking its grants takes --key with the key of %v", main.Owner)
	}
	revocations, closed := closeSessions(m, main.Owner, keys)
	if closed {
		found.Records = append(found.Records, revocations...)
		return &found, "saved up to the damage, with every grant revoked and every trust paused"
	}
	fresh, err := startAfresh(m, main.Owner)
	if err != nil {
		return nil, fmt.Sprint("lost: ", err)
	}
	return fresh, "saved up to the damage as a new document of main's content alone, since others' forks may be open"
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

// closeSessions returns the records that leave each session to its owner alone, or
// false if that cannot be done for all.
func closeSessions(m *session.Machine, owner session.Key, keys keyring) (records []store.Record, closed bool) {
	sessions, all := sharedSessions(m, owner)
	if !all {
		return nil, false
	}
	for _, s := range sessions {
		key := keys[s.Owner]
		if key == nil && isOpen(s) {
			return nil, false
		} else if key == nil {
			continue
		}
		more, err := enact(m, closing(s, key))
		if err != nil {
			return nil, false
		}
		records = append(records, more...)
	}
	return records, true
}

// enact applies requests to m, and returns their records.
func enact(m *session.Machine, requests []session.Request) (records []store.Record, err error) {
	for _, request := range requests {
		record, err := m.Prepare(request)
		if err != nil {
			return nil, err
		}
		out := m.Replay(record)
		if out.Err != nil {
			return nil, out.Err
		}
		records = append(records, store.Record{Data: record})
	}
	return records, nil
}

// sharedSessions lists main and the forks, as those who had a grant see them. That is
// not all if anyone could read, and so fork, without a grant of their own.
func sharedSessions(m *session.Machine, owner session.Key) (list []session.Info, all bool) {
	found, asked := map[string]session.Info{}, map[session.Key]bool{}
	for viewers := []session.Key{owner}; len(viewers) > 0; viewers = viewers[1:] {
		if asked[viewers[0]] {
			continue
		}
		asked[viewers[0]] = true
		for _, s := range m.Sessions(viewers[0]) {
			if _, known := found[s.Name]; !known && !s.Connection {
				found[s.Name] = s
				viewers = slices.AppendSeq(viewers, maps.Keys(s.Grants))
			}
		}
	}
	return slices.Collect(maps.Values(found)), !asked[session.Anyone]
}

func isOpen(s session.Info) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.Grants)), func(level session.Level) bool { return level != session.None }) ||
		slices.ContainsFunc(s.Trusts, func(t session.TrustInfo) bool { return t.State == session.Active })
}

// closing returns the owner's statements that close a session.
func closing(s session.Info, key ed25519.PrivateKey) (requests []session.Request) {
	at := salvageAddress.With(s.Name)
	serial := func() uint64 { return s.Serial + serialLeap + uint64(len(requests)) }
	for _, t := range s.Trusts {
		requests = append(requests, session.Trust{Session: at, Source: t.Source, State: session.Paused, Serial: serial()}.Sign(key))
	}
	// A grant to the owner changes nothing but the serial number.
	for _, to := range append(slices.Collect(maps.Keys(s.Grants)), s.Owner) {
		requests = append(requests, session.Grant{Session: at, To: to, Level: session.None, Serial: serial()}.Sign(key))
	}
	return requests
}

// startAfresh returns a document whose genesis is what main holds.
func startAfresh(m *session.Machine, owner session.Key) (*store.Batch, error) {
	state, err := m.Diff(session.Main, nil)
	if err != nil {
		return nil, err
	}
	fresh, err := session.New(salvageAddress, session.Config{Owner: owner, Genesis: state, Root: m.Root()})
	if err != nil {
		return nil, err
	}
	return &store.Batch{Checkpoint: fresh.Checkpoint()}, nil
}
