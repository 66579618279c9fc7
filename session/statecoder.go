package session

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A stateCoder codes a machine. It reads only what the rest of the package can work with.
type stateCoder struct {
	coder
	m *Machine
	// Of the earlier formats: the first update.
	first []byte
	// Of the present one: how many placements Main has had.
	placements uint64
	// Each author is spelt out once, and numbered from then on.
	authors []*Key
	numbers map[Key]int
}

func (c *stateCoder) machine() {
	m := c.m
	if c.version > secondFormat {
		c.genesis(&m.genesis)
		c.counters()
	} else {
		c.bytes(&c.first)
	}
	c.string(&m.root)
	for _, limit := range m.limits.fields() {
		c.int(limit)
	}
	c.uint(&m.arrivals)
	if c.version == firstFormat {
		c.int(new(int)) // the sum of what follows
	}
	codeMap(&c.coder, &m.guests.byKey, compareKeys, func(key *Key, bytes *int) {
		c.key(key)
		c.int(bytes)
	})

	var sessions []*session
	if !c.reading {
		sessions = m.sessions
	}
	codeList(&c.coder, &sessions, c.session)
	c.require(len(m.sessions) > 0 && m.sessions[0].name == Main && m.sessions[0].index == 0)
	if c.version > secondFormat {
		begun := m.begun
		codeUint(&c.coder, &m.begun, maxCount)
		c.require(begun <= m.begun)
	}
	if c.failed {
		return
	}
	for _, s := range m.sessions {
		if !s.isConnection() {
			c.shared(s)
		}
	}
	codeMap(&c.coder, &m.clients, cmp.Compare, func(id *uint64, cl **client) {
		c.client(made(cl))
		*id = (*cl).Client
	})
}

// maxCount is more than anything is ever counted, and leaves room to go on.
const maxCount = math.MaxInt >> 1

func (c *stateCoder) genesis(g *genesis) {
	c.string(&g.hash)
	c.int(&g.size)
	snapshot := g.snapshot.Encode()
	c.bytes(&snapshot)
	if c.reading {
		var err error
		g.snapshot, err = yrs.DecodeSnapshot(snapshot)
		c.require(err == nil)
	}
}

func (c *stateCoder) counters() {
	m := c.m
	for _, n := range []*uint64{&c.placements, &m.versionsMade, &m.collection.fulls, &m.leases.writers, &m.leases.guests} {
		c.uint(n)
	}
	c.int(&m.leases.unchecked)
	for _, flag := range []*bool{&m.uncounted, &m.collection.done, &m.collection.stale, &m.leases.lapsed} {
		c.bool(flag)
	}
	codeMap(&c.coder, &m.retired, cmp.Compare, func(name *string, retired *bool) {
		c.string(name)
		*retired = true
	})
	codeMap(&c.coder, &m.users, compareKeys, func(key *Key, name *string) {
		c.key(key)
		c.string(name)
	})
}

func (c *stateCoder) lease(l *lease) {
	c.bool(&l.guest)
	c.uint(&l.at)
}

func compareKeys(a, b Key) int { return bytes.Compare(a[:], b[:]) }

// made returns *p, which it makes first if it is being read.
func made[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

// codeMap codes a map in the order of its keys.
func codeMap[K comparable, V any](c *coder, m *map[K]V, compare func(K, K) int, each func(*K, *V)) {
	keys := slices.SortedFunc(maps.Keys(*m), compare)
	codeList(c, &keys, func(key *K) {
		var value V
		if !c.reading {
			value = (*m)[*key]
		}
		each(key, &value)
		if c.reading {
			put(m, *key, value)
		}
	})
}

// ref codes a session that has been coded, or nil if that is optional. After a failure it reads Main or nil.
func (c *stateCoder) ref(s **session, optional bool) {
	n := 0
	if *s != nil {
		n = (*s).index + 1
	}
	c.int(&n)
	if !c.reading || n == 0 && optional {
		return
	}
	*s = c.m.numbered(n - 1)
	c.require(*s != nil)
	if *s == nil && !optional {
		*s = c.m.sessions[0]
	}
}

func (c *stateCoder) session(p **session) {
	s := made(p)
	index := c.m.begun
	if c.version > secondFormat {
		index = s.index
		codeUint(&c.coder, &index, maxCount)
		c.require(index >= c.m.begun)
	}
	c.string(&s.name)
	c.key(&s.owner)
	c.ref(&s.parent, len(c.m.sessions) == 0 || s == c.m.sessions[0])
	isShared := !s.isConnection()
	c.bool(&isShared)
	if isShared {
		made(&s.shared)
		c.bytes(&s.snapshot)
	} else {
		codeUint(&c.coder, &s.passed, 1<<62)
		codeList(&c.coder, &s.premature, c.uint)
	}
	if c.version > firstFormat {
		codeList(&c.coder, &s.spoilt, c.uint)
		c.bytes(&s.discarded)
	}
	c.uint(&s.base)
	c.log(s)
	if !c.reading {
		return
	}
	c.require(c.m.checkFree(s.name) == nil)
	if s.parent == nil {
		c.require(isShared)
	} else {
		c.require(!s.parent.isConnection() && s.base <= s.parent.version() && s.depth() <= MaxDepth+1)
	}
	if !c.failed {
		c.m.begun = index
		c.m.add(s)
	}
	for i := 0; !isShared && !c.failed && i < len(s.log); i++ {
		c.m.keepWaiting(s, s.log[i].update)
	}
	if s.discarded != nil && !c.failed {
		c.require(!isShared && s.indexOutline())
	}
}

// log codes a connection's edits. Of a shared session the present format has only their number here.
func (c *stateCoder) log(s *session) {
	if c.version > secondFormat && !s.isConnection() {
		version := s.version()
		codeUint(&c.coder, &version, 1<<62)
		if c.reading {
			s.passed = version
		}
		return
	}
	if c.version > secondFormat {
		c.lease(&s.lease)
		c.bool(&s.review)
	}
	codeList(&c.coder, &s.log, func(e *edit) {
		c.author(&e.author)
		c.bytes(&e.update)
	})
}

func (c *stateCoder) author(key **Key) {
	n := len(c.authors)
	if !c.reading {
		if known, ok := c.numbers[**key]; ok {
			n = known
		}
	}
	codeUint(&c.coder, &n, len(c.authors))
	if n == len(c.authors) {
		c.key(made(key))
		c.authors = append(c.authors, *key)
		put(&c.numbers, **key, n)
	} else if c.reading {
		*key = c.authors[n]
	}
}

func (c *stateCoder) shared(s *session) {
	c.string(&s.forkedAt)
	c.uint(&s.serial)
	if c.version > firstFormat {
		c.bool(&s.fed)
	}
	if c.version > secondFormat {
		codeUint(&c.coder, &s.collected, s.version())
		codeUint(&c.coder, &s.told, s.version())
		c.int(&s.charged)
		codeList(&c.coder, &s.versions, func(v **version) { c.namedVersion(made(v)) })
	}
	codeMap(&c.coder, &s.grants, compareKeys, func(key *Key, g *grant) {
		c.key(key)
		codeUint(&c.coder, &g.level, Write)
		codeUint(&c.coder, &g.peak, Write)
	})
	codeList(&c.coder, &s.trusts, func(t *trust) {
		c.address(&t.source)
		codeUint(&c.coder, &t.state, Paused)
		if source := c.m.byName[t.source.Name]; c.reading && !t.remote() {
			c.require(source != nil && source != s)
			if !c.failed {
				source.setFollower(s, t.state == Active)
			}
		}
	})
	codeMap(&c.coder, &s.merged, func(a, b *session) int { return a.index - b.index }, func(other **session, version *uint64) {
		c.ref(other, false)
		c.uint(version)
	})
	merges := s.waitingMerges()
	var previous uint64
	codeList(&c.coder, &merges, func(p **merge) {
		mg := made(p)
		c.merge(mg)
		c.require(mg.source != s && s.merges[mg.mergeID] == nil && previous < mg.arrival &&
			(mg.kind != automatic || mg.source.isConnection() && mg.source.parent == s))
		previous = mg.arrival
		if c.reading && !c.failed {
			mg.target = s
			s.keep(mg)
		}
	})
}

func (c *stateCoder) namedVersion(v *version) {
	c.uint(&v.id)
	c.string(&v.name)
	c.key(&v.author)
	c.time(&v.time)
	c.bytes(&v.snapshot)
}

func (c *stateCoder) merge(mg *merge) {
	c.ref(&mg.source, false)
	codeUint(&c.coder, &mg.kind, mergeKinds-1)
	c.key(&mg.by)
	c.uint(&mg.version)
	codeUint(&c.coder, &mg.arrival, c.m.arrivals)
	codeUint(&c.coder, &mg.status, Refused)
	c.require(mg.status != Accepted)

	h := &mg.hold
	c.string((*string)(&h.code))
	c.string(&h.detail)
	codeList(&c.coder, &h.needs, func(id *yrs.ID) {
		c.uint(&id.Client)
		c.clock(&id.Clock)
	})
	c.uint(&h.placements)
	c.ref(&h.ancestor, true)
}

func (c *stateCoder) client(cl *client) {
	c.binding(&cl.Binding)
	c.bool(&cl.locked)
	if c.version > firstFormat {
		c.bool(&cl.Secondhand)
		copied := cl.copy != nil
		c.bool(&copied)
		if copied {
			c.clock(&made(&cl.copy).start)
			c.key(&cl.copy.by)
		}
	}
	c.clock(&cl.end)
	if c.version > secondFormat {
		if cl.end == 0 {
			c.lease(&cl.lease)
		}
		codeList(&c.coder, &cl.forks, func(f *share) {
			c.ref(&f.in, false)
			c.require(!f.in.isConnection())
			c.clock(&f.end)
		})
	}
	codeList(&c.coder, &cl.runs, func(r *run) {
		c.ref(&r.in, false)
		codeList(&c.coder, &r.clocks, func(span *clocks) {
			c.clock(&span.start)
			c.clock(&span.end)
		})
	})
}
