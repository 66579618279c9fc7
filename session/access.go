package session

import "github.com/xtxp/xtxp/errcode"

// A grant is a key's level, and the highest that it has had.
type grant struct{ level, peak Level }

func (s *session) grant(key Key) grant {
	if s.isConnection() {
		return s.connectionGrant(key)
	}
	if key == s.owner {
		return grant{Write, Write}
	}
	if g, ok := s.grants[key]; ok {
		return g
	}
	return s.grants[Anyone]
}

// connectionGrant opens a connection's session to its owner and to those who can
// admit it. It shows its parent, so it closes when the parent does.
func (s *session) connectionGrant(key Key) grant {
	within := func(parent Level) Level {
		switch {
		case key == s.owner && parent >= Read:
			return Write
		case parent == Write:
			return Read
		}
		return None
	}
	g := s.parent.grant(key)
	return grant{within(g.level), within(g.peak)}
}

func (s *session) authorize(key Key, need Level) error {
	switch g := s.grant(key); {
	case g.level >= need:
		return nil
	case g.peak >= need:
		return refusal(errcode.Revoked, s.name, key, "key %v may no longer %v session %s", key, need, s.name)
	case need == Read:
		return refusal(errcode.NoReadAccess, s.name, key, "key %v may not read session %s", key, s.name)
	}
	return refusal(errcode.NoWriteAccess, s.name, key, "key %v may not write to session %s", key, s.name)
}

// Level returns what a key may do in a session. Its owner may write; any other key
// has its own grant or else that of [Anyone]. A connection's session is open to
// its owner, and can be read by the writers of its parent.
func (m *Machine) Level(name string, key Key) Level {
	if s := m.byName[name]; s != nil {
		return s.grant(key).level
	}
	return None
}

// Authorize returns the reason why a key lacks a level in a session, or nil.
func (m *Machine) Authorize(name string, key Key, need Level) error {
	s, err := m.find(name)
	if err != nil {
		return err
	}
	return s.authorize(key, need)
}

// addressed returns the session of a signed statement, if it is one of this document.
func (m *Machine) addressed(at Address, signer Key) (*session, error) {
	if !at.sameDocument(m.address) {
		return nil, refusal(errcode.WrongAddress, at.Name, signer, "key %v signed for %v, and this is %v", signer, at, m.address.With(at.Name))
	}
	return m.findShared(at.Name)
}

// checkOwner fails unless the owner made a statement after all that s has accepted.
func (s *session) checkOwner(signer Key, serial uint64) error {
	if signer != s.owner {
		return refusal(errcode.NotOwner, s.name, signer, "key %v does not own session %s", signer, s.name)
	}
	if serial <= s.serial {
		return refusal(errcode.StaleSerial, s.name, signer, "session %s is at serial number %d, so %d is out of date", s.name, s.serial, serial)
	}
	return nil
}

func (g Grant) prepare(m *Machine) (record, error) {
	if err := verify("grant", g.Session, g.Signer, g.SignedBytes(), g.Signature); err != nil {
		return record{}, err
	}
	return g.record(m)
}

func (g Grant) record(m *Machine) (record, error) {
	if g.Level > Write {
		return record{}, errcode.InvalidRequest.Errorf("%v is no level", g.Level)
	}
	s, err := m.addressed(g.Session, g.Signer)
	if err != nil {
		return record{}, err
	}
	r := record{kind: grantRecord, target: s.name, by: g.Signer, number: g.Serial, to: g.To, level: g.Level}
	return r, s.checkOwner(g.Signer, g.Serial)
}

func (m *Machine) applyGrant(s *session, r *record) error {
	if err := s.checkOwner(r.by, r.number); err != nil {
		return err
	}
	if _, known := s.grants[r.to]; !known && (r.to != s.owner || m.lenient) {
		if err := m.pay(s); err != nil {
			return err
		}
	}
	s.serial = r.number
	m.outcome.Access = s.name
	m.changeLevel(s, r.to, r.level)
	return nil
}

// changeLevel sets a key's level, unless it owns the session, and carries on what that decides.
func (m *Machine) changeLevel(s *session, key Key, level Level) {
	if key != s.owner {
		m.setLevel(s, key, level)
	}
	for _, mg := range s.waitingMerges() {
		if allowed := mg.authorize() == nil; allowed == (mg.status == Refused) {
			m.retry(mg)
		}
	}
	if s.parent == nil {
		m.useRoom()
	}
	m.stir(s) // its followers may have gained or lost access
}

func (m *Machine) setLevel(s *session, key Key, level Level) {
	before, was := s.grant(key), m.pool(key)
	if level < before.level && !m.lenient {
		m.closeWaysIn(s, key)
	}
	put(&s.grants, key, grant{level, max(level, before.peak)})
	if s.parent == nil {
		m.regroup(key, was)
	}
}

// put sets an entry of a map that is made on demand.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
