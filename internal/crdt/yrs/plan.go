package yrs

import (
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/errcode"
)

// A Plan is an accepted update, with the order in which its structs integrate.
// It is valid until its store or its update is next used for anything but reading.
type Plan struct {
	update   *Update
	sections []progress // parallel to update.Sections
	steps    []step
	stack    []goal
	repeats  bool // some unit comes again in another form
}

// Repeats reports whether some unit comes again in another form.
func (p *Plan) Repeats() bool { return p.repeats }

// progress is how far a section can be integrated.
type progress struct {
	client *client // nil if the store has never heard of it
	start  uint32  // the client's clock before the update
	next   uint32  // and after the structs before cursor
	cursor int
	// closed tells that the section is being planned, or can go no further.
	closed bool
	// missing is what the struct at cursor waits for.
	missing ID
}

// A step integrates the structs [from, to) of a section.
type step struct{ section, from, to int }

// A goal is to plan a section until it covers a clock.
type goal struct {
	section int
	clock   uint32
}

// Plan checks u against the store, without changing anything that shows.
// It fails if u contradicts what is known, or would exceed a limit.
func (s *Store) Plan(u *Update) (*Plan, error) {
	p := &s.plan
	p.update, p.sections, p.steps = u, reuse(p.sections), reuse(p.steps)
	p.repeats = false
	for _, sec := range u.Sections {
		pr := progress{client: s.clients.find(sec.Client), cursor: sec.From}
		if c := pr.client; c != nil {
			repeats, err := s.checkClashes(c, u, sec)
			if err != nil {
				return nil, err
			}
			p.repeats = p.repeats || repeats
			pr.start, pr.next = c.next, c.next
		}
		p.sections = append(p.sections, pr)
	}
	for i := len(p.sections) - 1; i >= 0; i-- {
		if !p.sections[i].closed {
			s.planSection(p, i)
		}
	}
	if err := s.checkLimits(p); err != nil {
		return nil, err
	}
	return p, nil
}

// planSection goes as far as it can in a section, taking up others where they hold what it needs.
func (s *Store) planSection(p *Plan, section int) {
	p.stack = append(p.stack[:0], goal{section, MaxClock})
	for len(p.stack) > 0 {
		g := p.stack[len(p.stack)-1]
		pr := &p.sections[g.section]
		pr.closed = true
		from := pr.cursor
		blocked := s.advance(p, g)
		if pr.cursor > from {
			p.steps = append(p.steps, step{g.section, from, pr.cursor})
		}
		if blocked {
			if j, ok := p.update.section(pr.missing.Client); ok && !p.sections[j].closed {
				p.stack = append(p.stack, goal{j, pr.missing.Clock})
				continue
			}
		}
		pr.closed = pr.next <= g.clock
		p.stack = p.stack[:len(p.stack)-1]
	}
}

// advance moves a section's cursor as far as it can go, and reports whether something that the goal
// needs is missing. Long steps keep each client's items together in memory.
func (s *Store) advance(p *Plan, g goal) (blocked bool) {
	pr, sec := &p.sections[g.section], p.update.Sections[g.section]
	for ; pr.cursor < sec.To; pr.cursor++ {
		st := p.update.at(pr.cursor)
		end := st.end()
		anchor, right := ID{st.anchorClient, st.anchorClock}, ID{st.rightClient, st.rightClock}
		switch {
		case end <= pr.next:
			continue
		case st.clock > pr.next:
			pr.missing = ID{sec.Client, pr.next}
		case anchor.Client != sec.Client && st.hasAnchor() && !s.WillHave(p, anchor):
			pr.missing = anchor
		case st.info&infoRight != 0 && right.Client != sec.Client && !s.WillHave(p, right):
			pr.missing = right
		default:
			pr.next = end
			continue
		}
		return pr.next <= g.clock
	}
	return false
}

func (u *Update) section(client uint64) (int, bool) {
	return slices.BinarySearchFunc(u.Sections, client, func(sec Section, client uint64) int {
		return cmp.Compare(client, sec.Client)
	})
}

// WillHave reports whether id is integrated, or will be by the plan alone,
// without help from what is pending.
func (s *Store) WillHave(p *Plan, id ID) bool {
	if s.Has(id) {
		return true
	}
	i, ok := p.update.section(id.Client)
	return ok && id.Clock < p.sections[i].next
}

func (s *Store) checkLimits(p *Plan) error {
	u := p.update
	waiting := 0
	for i, sec := range u.Sections {
		if from := p.sections[i].cursor; from < sec.To {
			waiting += s.parkingCost(p.sections[i].client, u, from, sec.To)
		}
	}
	for i, sp := range u.Deletes {
		if !s.WillHave(p, ID{sp.Client, sp.End - 1}) {
			waiting += s.deleteCost(sp, i == 0 || u.Deletes[i-1].Client != sp.Client)
		}
	}
	if waiting > 0 && s.queue.bytes+waiting > s.PendingLimit {
		return errcode.PendingLimit.Errorf("%d bytes already wait for missing updates, and %d more would exceed the limit of %d",
			s.queue.bytes, waiting, s.PendingLimit)
	}
	// A struct or a delete makes two cuts, and a cut inside a surrogate pair adds three items.
	// A struct can also bring a root. Each section can bring a new client and wait for another.
	items := 8*(u.size()+s.queue.blocks) + 6*len(u.Deletes)
	return s.checkRoom(u.content+s.queue.bytes, items, 2*len(u.Sections)+s.queue.blocks+waiting/waitlistCost)
}

// checkRoom fails unless the store can grow by so much content, so many items and so many clients.
func (s *Store) checkRoom(content, items, clients int) error {
	switch {
	case !s.content.fits(content):
		return errcode.LimitExceeded.Errorf("the document would outgrow its 4 GiB of content")
	case uint64(s.items.Len())+uint64(items)+uint64(content/longRun) > maxItems:
		return errcode.LimitExceeded.Errorf("the document would have over 2^31 items")
	case len(s.clients.all)+clients > maxClients:
		return errcode.LimitExceeded.Errorf("the document would have over %d clients", maxClients)
	}
	return nil
}

// Commit carries out a plan. What cannot be integrated yet waits, and what
// waited for this update follows it.
func (s *Store) Commit(p *Plan) {
	u := p.update
	s.changes.reset()
	if u.size() > 1 {
		s.reserve(p)
	}
	for i := range p.sections {
		if pr := &p.sections[i]; pr.client == nil {
			pr.client = s.clients.ensure(u.Sections[i].Client)
		} else if p.repeats && !s.NewsOnly {
			s.reconcile(pr.client, u, u.Sections[i])
		}
	}
	var b Block
	for _, st := range p.steps {
		c := p.sections[st.section].client
		ahead := st.from + 8 // a short step is not worth reading ahead for
		for i := st.from; i < st.to; i++ {
			if i == ahead {
				ahead += s.preloadOrigins(u, c.id, i, st.to)
			}
			u.Block(&b, c.id, i)
			if b.End() > c.next {
				s.integrate(c, &b)
			}
		}
	}
	for i, sec := range u.Sections {
		pr := &p.sections[i]
		if pr.cursor < sec.To {
			s.parkSection(pr.client, u, pr.cursor, sec.To)
		}
		if pr.client.wait != nil {
			s.queue.ready = append(s.queue.ready, pr.client)
		}
	}
	s.drain()
	for _, sp := range u.Deletes {
		s.deleteOrPark(sp)
	}
	if len(s.due)+len(s.waiting) > 0 {
		s.haunt()
	}
	p.update = nil
}

// reserve allocates at once what loading a whole document would otherwise grow to.
func (s *Store) reserve(p *Plan) {
	u := p.update
	if int(s.items.Len()) > 1+len(s.roots) {
		return
	}
	for i, sec := range u.Sections {
		if p.sections[i].cursor < sec.To {
			return
		}
	}
	s.reserveTables(u.size()-u.keystrokes, u.types, u.keys, u.content-u.typeContent, u.typeContent)
}

// reserveTables makes room for items, of which some are shared types and some start a key, and for their bytes.
func (s *Store) reserveTables(items, types, keys, content, typeContent int) {
	s.items.Reserve(items)
	s.branches.Reserve(types)
	s.reserveSlots(keys + keys/16)                      // so that the first new keys do not double them
	s.content.reserve(content + min(typeContent, 1024)) // tags are mostly shared
	if s.layout != nil {
		s.layout.Reserve(types)
	}
}

// Apply plans and commits an update.
func (s *Store) Apply(u *Update) error {
	p, err := s.Plan(u)
	if err == nil {
		s.Commit(p)
	}
	return err
}
