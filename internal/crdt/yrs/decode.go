package yrs

import (
	"cmp"
	"math"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/table"
)

// MaxUpdateSize is the size of the largest update, in bytes.
const MaxUpdateSize = math.MaxUint32

// An Update is a decoded, valid update. It refers to the bytes that it was
// decoded from, and can be reused for the next one.
type Update struct {
	// Sections has one entry for each client with structs, by descending client.
	Sections []Section
	// Deletes is the delete set in normal form.
	Deletes []Span

	buf     []byte
	structs table.Table[packed]
	totals
	// expanded tells that the update came from v2: buf is then no update, and its size says nothing of the structs.
	expanded bool
}

// totals are what an update's structs add up to.
type totals struct {
	content            int // bytes
	types, typeContent int // shared types, and their part of the content
	keys               int // structs that start a map entry
	keystrokes         int // single characters that follow the clock before them
}

// A Section is the structs [From, To) of an update: one client's, by
// ascending clock. There may be gaps between them.
type Section struct {
	Client   uint64
	From, To int
}

// A packed struct is a [Block] without pointers: slices are offsets into Update.buf.
type packed struct {
	// The anchor is the origin or, in a struct with neither origin, the parent.
	anchorClient, rightClient uint64
	anchorClock, rightClock   uint32
	root                      uint32 // where a root's name starts, with its length
	clock, length             uint32
	key, keySize              uint32
	data, size                uint32
	info                      byte
	rooted                    bool
}

// Block describes struct i, which is in the section of client, in b.
func (u *Update) Block(b *Block, client uint64, i int) { u.at(i).unpack(b, client, u.buf) }

func (u *Update) at(i int) *packed { return u.structs.At(uint32(i)) }
func (u *Update) size() int        { return int(u.structs.Len()) }

func (p *packed) end() uint32 { return p.clock + p.length }

func (p *packed) rootName(buf []byte) []byte {
	name, _ := CutPrefixed(buf[p.root:])
	return name
}

func (p *packed) unpack(b *Block, client uint64, buf []byte) {
	b.Client, b.Clock, b.Len, b.Info, b.Rooted, b.private = client, p.clock, p.length, p.info, p.rooted, false
	b.Origin = ID{p.anchorClient, p.anchorClock}
	b.Right, b.Parent, b.Root = ID{p.rightClient, p.rightClock}, b.Origin, nil
	if p.rooted {
		b.Root = p.rootName(buf)
	}
	b.Key, b.Content = buf[p.key:p.key+p.keySize], buf[p.data:p.data+p.size]
}

// Release lets go of the bytes that u was decoded from.
func (u *Update) Release() {
	u.buf = nil
	if u.expanded && u.structs.Cap()+cap(u.Deletes) > keptScratch {
		u.structs, u.Deletes = table.Table[packed]{}, nil
	}
}

func (u *Update) reset(buf []byte) {
	u.buf, u.Sections, u.Deletes, u.totals, u.expanded = buf, u.Sections[:0], u.Deletes[:0], totals{}, false
	u.structs.Truncate(0)
}

// Decode reads and validates an update in format v1.
func (u *Update) Decode(data []byte) error {
	if uint64(len(data)) > MaxUpdateSize {
		return errcode.LimitExceeded.Errorf("an update of %d bytes is over 4 GiB", len(data))
	}
	data = slices.Clip(data) // words are read past the end of a value, but not of the input
	u.reset(data)
	r := reader{buf: data}
	for n := r.count(3); n > 0 && r.err == nil; n-- {
		u.readSection(&r)
	}
	collected := len(u.Deletes)
	u.Deletes = r.spans(u.Deletes)
	if err := r.finish(); err != nil {
		return errcode.MalformedUpdate.Errorf("%w", err)
	}
	if collected > fewSpans { // a collected state: the two lists are each in order, and together are not
		u.Deletes = union(normalizeDescending(u.Deletes[:collected]), normalizeDescending(u.Deletes[collected:]))
	}
	return u.normalize()
}

// normalize sorts what was read, and joins the sections of a client that is listed twice.
func (u *Update) normalize() error {
	u.Deletes = Normalize(u.Deletes)
	if len(u.Sections) < 2 {
		return nil
	}
	slices.SortFunc(u.Sections, func(a, b Section) int { return cmp.Compare(b.Client, a.Client) })
	for i, sec := range u.Sections[1:] {
		if sec.Client == u.Sections[i].Client {
			joined, err := u.joinSections()
			if err != nil {
				return err
			}
			return u.Decode(joined)
		}
	}
	return nil
}

// joinSections encodes u again by way of an empty store's queue, which keeps each clock once.
func (u *Update) joinSections() ([]byte, error) {
	s := NewStore()
	if err := s.parkUpdate(u); err != nil {
		return nil, err
	}
	return s.Diff(nil), nil
}

func (u *Update) readSection(r *reader) {
	n := r.count(2)
	sec := Section{Client: r.uint(), From: u.size()}
	clock := r.clock()
	u.structs.Reserve(min(n, (len(r.buf)-r.pos)/16)) // a count is only a claim until the structs are read
	for ; n > 0 && r.err == nil; n-- {
		p := u.add(clock)
		p.read(r)
		clock = u.accept(r, sec.Client, p)
	}
	sec.To = u.size()
	if sec.To > sec.From {
		u.Sections = append(u.Sections, sec)
	}
}

// add appends an empty struct.
func (u *Update) add(clock uint32) *packed {
	_, p := u.structs.Add()
	*p = packed{}
	p.clock = clock
	return p
}

// accept checks the newest struct, drops it if it is a gap, and returns the clock after it.
func (u *Update) accept(r *reader, client uint64, p *packed) uint32 {
	if p.length == 0 || p.length > MaxClock-p.clock {
		r.fail("a struct at clock %d has length %d", p.clock, p.length)
	}
	if Kind(p.info&infoKind) == KindSkip {
		u.structs.Truncate(u.structs.Len() - 1)
	} else if p.hasAnchor() && p.anchorClient == client && p.anchorClock >= p.clock ||
		p.info&infoRight != 0 && p.rightClient == client && p.rightClock >= p.clock {
		r.fail("item %d:%d refers to a later clock of its own client", client, p.clock)
	}
	if Kind(p.info & infoKind).collected() { // deleted, whatever the delete set says
		u.Deletes = appendSpan(u.Deletes, Span{client, p.clock, p.end()})
	}
	u.content += int(p.size)
	if Kind(p.info&infoKind) == KindType {
		u.types, u.typeContent = u.types+1, u.typeContent+int(p.size)
	}
	if p.keySize > 0 {
		u.keys++
	} else if Kind(p.info&infoKind) == KindString && p.length == 1 && p.anchorClock == p.clock-1 {
		u.keystrokes++
	}
	return p.end()
}

// hasAnchor reports whether the struct names an origin, or a parent by its ID.
func (p *packed) hasAnchor() bool {
	return p.info&infoOrigin != 0 || namesParent(p.info) && !p.rooted
}

func (p *packed) read(r *reader) {
	info := r.byte()
	kind := Kind(info & infoKind)
	if kind == KindGC || info == byte(KindSkip) {
		p.info, p.length = byte(kind), r.clock()
		return
	}
	p.info = info
	if info&infoOrigin != 0 {
		p.anchorClient, p.anchorClock = r.uint(), r.clock()
	}
	if info&infoRight != 0 {
		p.rightClient, p.rightClock = r.uint(), r.clock()
	}
	if namesParent(info) {
		switch r.byte() {
		case 0:
			p.anchorClient, p.anchorClock = r.uint(), r.clock()
		case 1:
			p.rooted, p.root = true, uint32(r.pos)
			r.string()
		default:
			r.fail("a parent is neither a root nor an ID")
		}
		if info&infoKey != 0 {
			n := len(r.string())
			p.key, p.keySize = uint32(r.pos-n), uint32(n)
		}
	}
	p.readContent(r, r, kind)
}

// readContent validates content. The number with which that of a run starts comes from lengths.
func (p *packed) readContent(lengths, r *reader, kind Kind) {
	start := r.pos
	p.length = 1
	switch kind {
	case KindAny, KindJSON:
		p.length = lengths.clock()
		start = r.pos
		for n := p.length; n > 0 && r.err == nil; n-- {
			if kind == KindAny {
				r.skipAny(0)
			} else {
				r.json(true)
			}
		}
	case KindString:
		text := r.text(r.take(lengths.uint()))
		start, p.length = r.pos-len(text), uint32(UTF16Len(text))
	case KindType:
		r.sharedType()
	case KindDeleted:
		p.length = lengths.clock()
		start = r.pos
	case KindBinary:
		r.bytes()
	case KindFormat:
		r.string()
		r.json(false)
	case KindEmbed:
		r.json(false)
	case KindDoc:
		r.string()
		r.skipAny(0)
	default:
		r.fail("unknown content type %d", kind)
	}
	p.data, p.size = uint32(start), uint32(r.pos-start)
}

func (r *reader) sharedType() {
	t := Type(r.byte())
	switch {
	case t > TypeWeakLink:
		r.fail("unknown shared type %d", t)
	case t.named():
		r.string()
	case t == TypeWeakLink:
		r.weakLink(func([]byte) {}, func() { r.string() })
	}
}

// spans appends the ranges of a delete set.
func (r *reader) spans(dst []Span) []Span {
	for clients := r.count(2); clients > 0 && r.err == nil; clients-- {
		client := r.uint()
		for n := r.count(2); n > 0 && r.err == nil; n-- {
			start, length := r.clock(), r.clock()
			if length > MaxClock-start {
				r.fail("a deleted range at clock %d has length %d", start, length)
			} else if length > 0 {
				dst = append(dst, Span{client, start, start + length})
			}
		}
	}
	return dst
}
