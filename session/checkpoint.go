package session

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// Checkpoint returns the whole state, which stands for all records applied so far.
// It keeps every edit with its author, so history, fork points and redlines survive.
// Machines in the same state return the same bytes.
func (m *Machine) Checkpoint() []byte {
	size := len(m.genesis) + 256*(1+len(m.sessions)+len(m.clients))
	for _, s := range m.sessions {
		for _, e := range s.log {
			size += len(e.update) + 4
		}
	}
	c := stateCoder{coder: coder{buf: make([]byte, 0, size)}, m: m}
	c.machine()
	return binary.BigEndian.AppendUint32(c.buf, crc32.ChecksumIEEE(c.buf))
}

// Load returns the machine that wrote a checkpoint, at an address that may be a new
// one. It keeps no reference to the checkpoint.
func Load(at Address, checkpoint []byte) (*Machine, error) {
	end := len(checkpoint) - crc32.Size
	if end < 1 || checkpoint[0] < firstFormat || checkpoint[0] > format {
		return nil, errcode.MalformedRecord.Errorf("the bytes are not a checkpoint of format 1 to %d", format)
	}
	m := newMachine(at)
	c := stateCoder{coder: coder{buf: bytes.Clone(checkpoint[:end]), reading: true}, m: m}
	c.require(crc32.ChecksumIEEE(c.buf) == binary.BigEndian.Uint32(checkpoint[end:]))
	c.machine()
	if c.failed || len(c.buf) > 0 {
		return nil, errcode.MalformedRecord.Errorf("the checkpoint is damaged")
	}
	m.regroup(Anyone, guests)
	for _, s := range m.sessions[1:] {
		if !s.isConnection() {
			m.findShares(s)
		}
	}
	if _, err := m.start(); err != nil {
		return nil, err
	}
	return m, nil
}

// A stateCoder codes a machine. It reads only what the rest of the package can work with.
type stateCoder struct {
	coder
	m *Machine
	// Each author is spelt out once, and numbered from then on.
	authors []*Key
	numbers map[Key]int
}

func (c *stateCoder) machine() {
	m := c.m
	c.format()
	c.bytes(&m.genesis)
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
	c.require(len(m.sessions) > 0 && m.sessions[0].name == Main)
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
	codeUint(&c.coder, &n, len(c.m.sessions))
	c.require(optional || n > 0)
	if n > 0 || !optional {
		*s = c.m.sessions[max(n-1, 0)]
	}
}

func (c *stateCoder) session(p **session) {
	s := made(p)
	c.string(&s.name)
	c.key(&s.owner)
	c.ref(&s.parent, len(c.m.sessions) == 0 || s == c.m.sessions[0])
	isShared := !s.isConnection()
	c.bool(&isShared)
	if isShared {
		made(&s.shared)
		c.bytes(&s.snapshot)
	} else {
		c.uint(&s.passed)
		codeList(&c.coder, &s.premature, c.uint)
	}
	if c.version > firstFormat {
		codeList(&c.coder, &s.spoilt, c.uint)
		c.bytes(&s.discarded)
	}
	c.int(&s.base)
	codeList(&c.coder, &s.log, func(e *edit) {
		c.author(&e.author)
		c.bytes(&e.update)
	})
	if !c.reading {
		return
	}
	c.require(c.m.checkFree(s.name) == nil && s.passed < 1<<62)
	if s.parent == nil {
		c.require(isShared)
	} else {
		c.require(!s.parent.isConnection() && s.base <= len(s.parent.log) && s.depth() <= MaxDepth+1)
	}
	if !c.failed {
		c.m.add(s)
	}
	for i := 0; !isShared && !c.failed && i < len(s.log); i++ {
		c.m.keepWaiting(s, s.log[i].update)
	}
	if s.discarded != nil && !c.failed {
		c.require(!isShared && s.indexOutline())
	}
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
	codeList(&c.coder, &cl.runs, func(r *run) {
		c.ref(&r.in, false)
		codeList(&c.coder, &r.clocks, func(span *clocks) {
			c.clock(&span.start)
			c.clock(&span.end)
		})
	})
}
