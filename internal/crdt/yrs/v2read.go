package yrs

import (
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/errcode"
)

// A v2Budget is the most that an update in format v2 may stand for. Its columns
// are run-length coded, so without one a few bytes could claim all memory.
type v2Budget struct{ structs, bytes uint64 }

func budgetOf(v2 []byte) v2Budget {
	n := uint64(len(v2))
	return v2Budget{structs: 1<<18 + 2*n, bytes: min(16<<20+64*n, MaxUpdateSize/2)}
}

func (b v2Budget) check(structs uint64, bytes int) error {
	if structs > b.structs || uint64(bytes) > b.bytes {
		return errcode.LimitExceeded.Errorf("a v2 update of this size may hold at most %d structs and %d bytes of content; use v1", b.structs, b.bytes)
	}
	return nil
}

// A v2Reader reads structs from columns. It gives their content its v1 form in
// a buffer that starts with a copy of the rest, where Anys already have it.
type v2Reader struct {
	*Update
	cols    [numColumns]column
	strings stringColumn
	rest    reader
	keys    [][]byte
	budget  v2Budget
	claimed uint64 // structs, by the sections so far
	json    []byte
}

// DecodeV2 reads and validates an update in format v2.
func (u *Update) DecodeV2(data []byte) error {
	if uint64(len(data)) > MaxUpdateSize/2 {
		return errcode.LimitExceeded.Errorf("a v2 update of %d bytes is over 2 GiB", len(data))
	}
	data = slices.Clip(data)
	head, d := reader{buf: data}, v2Reader{Update: u, budget: budgetOf(data)}
	if head.uint() != 0 {
		return errcode.MalformedUpdate.Errorf("an update in format v2 starts with a zero; this may be v1")
	}
	for i := range d.cols {
		d.cols[i].buf = head.bytes()
	}
	if head.err != nil {
		return errcode.MalformedUpdate.Errorf("%w", head.err)
	}
	d.strings = stringColumn{column: &d.cols[colString], text: d.cols[colString].string()}
	d.rest.buf = data[head.pos:]
	u.reset(append(make([]byte, 0, len(data)+len(data)/8+64), d.rest.buf...))
	u.expanded = true
	for n := d.rest.count(2); n > 0 && d.rest.err == nil; n-- {
		if err := d.section(len(data)); err != nil {
			return err
		}
	}
	d.deletes()
	if err := d.finish(); err != nil {
		return errcode.MalformedUpdate.Errorf("%w", err)
	}
	return u.normalize()
}

// finish returns the first fault. One in a column comes first, since it upsets the rest.
func (d *v2Reader) finish() error {
	sound := d.rest.finish() == nil
	if sound && len(d.strings.text) > 0 {
		d.strings.fail("%d bytes of text belong to no string", len(d.strings.text))
	}
	for i := range d.cols {
		if c := &d.cols[i]; c.err != nil || sound && c.finish() != nil {
			return fmt.Errorf("in the %s column, %w", columnNames[i], c.err)
		}
	}
	if !sound {
		return fmt.Errorf("after the columns, %w", d.rest.err)
	}
	return nil
}

func (d *v2Reader) section(size int) error {
	n := d.rest.uint()
	d.claimed += n
	if err := d.budget.check(d.claimed, 0); err != nil {
		return err
	}
	sec := Section{Client: d.client(), From: d.size()}
	d.structs.Reserve(int(min(n, uint64(size/12))))
	for clock := d.rest.clock(); n > 0 && d.rest.err == nil; n-- {
		p := d.add(clock)
		d.block(p)
		if err := d.budget.check(0, len(d.buf)-len(d.rest.buf)); err != nil {
			return err
		}
		clock = d.accept(&d.rest, sec.Client, p)
	}
	sec.To = d.size()
	if sec.To > sec.From {
		d.Sections = append(d.Sections, sec)
	}
	return nil
}

func (d *v2Reader) client() uint64 { return d.cols[colClient].nextAtMost(MaxClient) }
func (d *v2Reader) length() uint32 { return uint32(d.cols[colLength].nextAtMost(MaxClock)) }

func (d *v2Reader) block(p *packed) {
	info := d.cols[colInfo].nextByte()
	kind := Kind(info & infoKind)
	p.info = info
	switch {
	case info == byte(KindSkip):
		p.length = d.rest.clock()
		return
	case kind == KindGC:
		p.info, p.length = byte(kind), d.length()
		return
	}
	if namesParent(info) {
		rooted := d.cols[colParentInfo].nextByte()
		p.rooted = rooted == 1
		if p.rooted {
			p.root = uint32(len(d.buf))
			d.buf = AppendPrefixed(d.buf, d.strings.next())
		} else if rooted != 0 {
			d.rest.fail("a parent is neither a root nor an ID")
		}
		if info&infoKey != 0 {
			key := d.strings.next()
			p.key, p.keySize = uint32(len(d.buf)), uint32(len(key))
			d.buf = append(d.buf, key...)
		}
	}
	if p.hasAnchor() {
		p.anchorClient, p.anchorClock = d.client(), uint32(d.cols[colLeftClock].nextClock())
	}
	if info&infoRight != 0 {
		p.rightClient, p.rightClock = d.client(), uint32(d.cols[colRightClock].nextClock())
	}
	if kind == KindAny {
		p.length, p.data = d.length(), uint32(d.rest.pos)
		p.size = uint32(len(d.values(uint64(p.length))))
		return
	}
	start := len(d.buf)
	d.buf = d.appendContent(d.buf, kind)
	v1 := reader{buf: d.buf, pos: start}
	p.readContent(&v1, &v1, kind)
	if v1.err != nil {
		d.rest.fail("content is bad in its v1 form, %v", v1.err)
	}
}

// appendContent appends content other than Anys as v1 has it.
func (d *v2Reader) appendContent(out []byte, kind Kind) []byte {
	switch kind {
	case KindString:
		return AppendPrefixed(out, d.strings.next())
	case KindType:
		t := d.cols[colType].nextUint()
		out = appendUint(out, t)
		if Type(t).named() {
			out = AppendPrefixed(out, d.key())
		} else if t == uint64(TypeWeakLink) {
			d.rest.weakLink(func(field []byte) { out = append(out, field...) }, func() { out = AppendPrefixed(out, d.strings.next()) })
		}
	case KindDeleted:
		return appendUint(out, d.cols[colLength].nextUint())
	case KindJSON:
		n := d.cols[colLength].nextUint()
		for out = appendUint(out, n); n > 0 && d.rest.err == nil; n-- {
			text := d.strings.next()
			out = AppendPrefixed(out, text)
			if len(text) == 0 {
				d.rest.fail("a value is not JSON") // and costs nothing, so stop here
			}
		}
	case KindBinary:
		return AppendPrefixed(out, d.rest.bytes())
	case KindFormat:
		return d.valueAsJSON(AppendPrefixed(out, d.key()))
	case KindEmbed:
		return d.valueAsJSON(out)
	case KindDoc:
		return append(AppendPrefixed(out, d.strings.next()), d.values(1)...)
	}
	return out
}

// values returns the next n Anys.
func (d *v2Reader) values(n uint64) []byte {
	start := d.rest.pos
	for ; n > 0 && d.rest.err == nil; n-- {
		d.rest.skipAny(0)
	}
	return d.rest.buf[start:d.rest.pos]
}

func (d *v2Reader) valueAsJSON(out []byte) []byte {
	value := reader{buf: d.values(1)}
	if d.rest.err != nil {
		return out
	}
	d.json = value.appendAnyAsJSON(d.json[:0], AppendUint8Array)
	return AppendPrefixed(out, d.json)
}

// key returns a tag or the name of a mark, which may repeat an earlier one.
func (d *v2Reader) key() []byte {
	if i := d.cols[colKeyClock].nextClock(); i < uint64(len(d.keys)) {
		return d.keys[i]
	}
	d.keys = append(d.keys, d.strings.next())
	return d.keys[len(d.keys)-1]
}

// deletes reads the delete set, in which each range is counted from the end of the one before.
func (d *v2Reader) deletes() {
	r := &d.rest
	for clients := r.count(2); clients > 0 && r.err == nil; clients-- {
		client, end := r.uint(), uint64(0)
		for n := r.count(2); n > 0 && r.err == nil; n-- {
			start := end + r.uint()
			end = start + r.uint() + 1
			if end > MaxClock {
				r.fail("a deleted range ends at clock %d", end)
			}
			d.Deletes = append(d.Deletes, Span{client, uint32(start), uint32(end)})
		}
	}
}

// EncodeV1 returns the update in format v1.
func (u *Update) EncodeV1() []byte {
	all := News{Deletes: u.Deletes, Stale: true}
	for _, sec := range u.Sections {
		all.Items = append(all.Items, Span{sec.Client, 0, MaxClock})
	}
	return u.AppendNews(nil, &all)
}
