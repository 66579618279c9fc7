package session

import "github.com/xtxp/xtxp/errcode"

// entryCost is what a session, a binding, a grant or a trust counts for.
const entryCost = 256

// nameOverhead is what the name of a discarded fork counts for, beyond its bytes.
const nameOverhead = 32

// isGuest reports whether a key may not write to Main.
func (m *Machine) isGuest(key Key) bool { return m.sessions[0].grant(key).level < Write }

// payer returns the guest who answers for what a key adds to a shared session: the
// key itself if it may not write there, and else the session's owner.
func (m *Machine) payer(s *session, key Key) (guest Key, found bool) {
	if key != s.owner && s.grant(key).level < Write {
		return key, m.isGuest(key)
	}
	return s.owner, s.parent != nil && m.isGuest(s.owner)
}

// afford fails if the guest who would answer for so many bytes has no room for them.
func (m *Machine) afford(s *session, key Key, bytes int) error {
	guest, found := m.payer(s, key)
	switch {
	case !found || bytes == 0:
		return nil
	case m.guests.byKey[guest]+bytes > m.limits.StoredPerGuest:
		return refusal(errcode.GuestLimit, s.name, guest, "key %v may not write to session %s, and %d more bytes would pass its limit of %d",
			guest, Main, bytes, m.limits.StoredPerGuest)
	case m.together(&m.guests, guest)+bytes > m.limits.StoredForGuests:
		return refusal(errcode.GuestLimit, s.name, guest, "key %v may not write to session %s, and %d more bytes would pass the limit of %d for all such keys",
			guest, Main, bytes, m.limits.StoredForGuests)
	}
	return nil
}

// charge counts bytes that the document keeps for good.
func (m *Machine) charge(s *session, key Key, bytes int) {
	if guest, found := m.payer(s, key); found && bytes > 0 {
		m.count(&m.guests, guest, bytes)
	}
}

// refund takes back a charge, from whoever would answer for it now.
func (m *Machine) refund(s *session, key Key, bytes int) {
	guest, _ := m.payer(s, key)
	if s.parent != nil || guest != s.owner {
		m.count(&m.guests, guest, -min(bytes, m.guests.byKey[guest]))
	}
}

// chargeFork charges a session's owner for what goes with the session, or refunds a negative number of bytes.
func (m *Machine) chargeFork(s *session, bytes int) {
	if s.parent == nil {
		return
	}
	s.charged = max(s.charged+bytes, 0)
	if bytes < 0 {
		m.refund(s, s.owner, -bytes)
	} else {
		m.charge(s, s.owner, bytes)
	}
}

// chargeEntries is chargeFork for what the checkpoints of the earlier formats do not tell, and so is never refunded there.
func (m *Machine) chargeEntries(s *session, bytes int) {
	if m.early {
		m.charge(s, s.owner, bytes)
	} else {
		m.chargeFork(s, bytes)
	}
}

// pay charges a session's owner for a grant or a trust, unless there is no room for it.
func (m *Machine) pay(s *session) error {
	err := m.afford(s, s.owner, entryCost)
	if err == nil {
		m.chargeEntries(s, entryCost)
	}
	return err
}

// affordNews is afford for admitting the update that the target's replica has examined.
func (m *Machine) affordNews(target *session, r *replica, more int) error {
	if _, found := m.payer(target, target.owner); !found || r.news.Empty() {
		return nil
	}
	return m.afford(target, target.owner, len(r.trimmed())+editOverhead+more)
}

// checkTrustRoom fails if a guest's session may not have one more active trust.
// Each keeps a replica in memory, and works on every edit of its source.
func (m *Machine) checkTrustRoom(s *session) error {
	if !m.isGuest(s.owner) {
		return nil
	}
	active := 0
	for _, other := range m.sessions {
		if !other.isConnection() && m.isGuest(other.owner) && m.samePool(other.owner, s.owner) {
			active += other.activeTrusts()
		}
	}
	if active >= m.limits.GuestLinks {
		return refusal(errcode.GuestLimit, s.name, s.owner, "key %v may not write to session %s, and such keys have their limit of %d active trusts",
			s.owner, Main, m.limits.GuestLinks)
	}
	return nil
}

// outOfRoom reports whether a merge is held by a cap. Only a grant on Main makes room.
func (m *Machine) outOfRoom(mg *merge) bool {
	return mg.hold.code == errcode.GuestLimit && m.isGuest(mg.target.owner)
}

// useRoom carries on the merges for which a grant on Main may have made room.
func (m *Machine) useRoom() {
	for _, s := range m.sessions {
		if s.isConnection() || s.parent == nil || len(s.merges) == 0 {
			continue
		}
		for _, mg := range s.waitingMerges() {
			if mg.status == Held && mg.hold.code == errcode.GuestLimit && (!m.lenient || !m.outOfRoom(mg)) {
				m.retry(mg)
			}
		}
	}
}
