package main

import (
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// serialLeap takes a session's serial number past that of any lost grant, so that
// nobody who kept one can send it again.
const serialLeap = 1 << 32

// A withdrawal is a change of access that the operator makes to a session.
type withdrawal struct {
	levels map[session.Key]session.Level
	trusts []session.Address
}

// enact applies w to s, a session of m whose serial number has reached serial, and returns the records of that.
func (w withdrawal) enact(m *session.Machine, s session.Info, serial uint64) (records []store.Record, err error) {
	at := salvageAddress.With(s.Name)
	var requests []session.Request
	next := func() uint64 { return serial + serialLeap + uint64(len(requests)) }
	for _, source := range w.trusts {
		requests = append(requests, session.Trust{Session: at, Source: source, State: session.Paused, Serial: next(), Signer: s.Owner})
	}
	for to, level := range w.levels {
		requests = append(requests, session.Grant{Session: at, To: to, Level: level, Serial: next(), Signer: s.Owner})
	}
	// A grant to the owner changes nothing but the serial number.
	requests = append(requests, session.Grant{Session: at, To: s.Owner, Serial: next(), Signer: s.Owner})
	for _, request := range requests {
		record, err := m.Impose(request)
		if err == nil {
			err = m.Replay(record).Err
		}
		if err != nil {
			return nil, err
		}
		records = append(records, store.Record{Data: record})
	}
	return records, nil
}

func (w withdrawal) describe(name string) (lines []string) {
	for key, level := range w.levels {
		lines = append(lines, fmt.Sprintf("%s: %v is now at %v", name, key, level))
	}
	for _, source := range w.trusts {
		lines = append(lines, fmt.Sprintf("%s: the trust in %s is paused", name, sourceName(source)))
	}
	slices.Sort(lines)
	return lines
}
