package session

// A pool is the keys that share a cap. None of one pool can use up what another has.
type pool uint8

const (
	writers pool = iota // of Main
	guests
	revoked // by Main
	pools
)

func (m *Machine) pool(key Key) pool {
	switch g := m.sessions[0].grant(key); {
	case g.level == Write:
		return writers
	case g.level == None && g.peak > None:
		return revoked
	}
	return guests
}

// samePool reports whether two keys share the caps. By the first rules, all do.
func (m *Machine) samePool(a, b Key) bool { return m.lenient || m.pool(a) == m.pool(b) }

// A tally counts something for each key and for each pool.
type tally struct {
	byKey  map[Key]int
	byPool [pools]int
}

func (m *Machine) tallies() [3]*tally { return [...]*tally{&m.forks, &m.guests, &m.waiting.tally} }

func (m *Machine) count(t *tally, key Key, n int) {
	t.byPool[m.pool(key)] += n
	put(&t.byKey, key, t.byKey[key]+n)
	if t.byKey[key] == 0 {
		delete(t.byKey, key)
	}
}

// together returns the count of all keys that share the caps with a key.
func (m *Machine) together(t *tally, key Key) int {
	if m.lenient {
		return t.byPool[writers] + t.byPool[guests] + t.byPool[revoked]
	}
	return t.byPool[m.pool(key)]
}

// regroup moves the counts of a key that was in another pool. For [Anyone], it counts all pools afresh.
func (m *Machine) regroup(key Key, was pool) {
	for _, t := range m.tallies() {
		if key != Anyone {
			t.byPool[was] -= t.byKey[key]
			t.byPool[m.pool(key)] += t.byKey[key]
			continue
		}
		t.byPool = [pools]int{}
		for other, n := range t.byKey {
			t.byPool[m.pool(other)] += n
		}
	}
}
