package yrs

import (
	"cmp"
	"fmt"

	"github.com/xtxp/xtxp/errcode"
)

// A v2Budget is the most that an update in format v2 may stand for. Its columns
// are run-length coded, so without one a few bytes could claim all memory.
type v2Budget struct{ structs, bytes uint64 }

func budgetOf(v2 []byte) v2Budget {
	n := uint64(len(v2))
	return v2Budget{structs: 1<<18 + 2*n, bytes: min(16<<20+64*n, MaxUpdateSize)}
}

func (b v2Budget) check(structs uint64, bytes int) error {
	if structs > b.structs || uint64(bytes) > b.bytes {
		return errcode.LimitExceeded.Errorf("a v2 update of this size may hold at most %d structs and %d bytes of format v1; use v1", b.structs, b.bytes)
	}
	return nil
}

// A v2Reader writes the fields of a v2 update in the layout of v1.
type v2Reader struct {
	cols    [numColumns]column
	strings stringColumn
	rest    reader
	keys    [][]byte
	budget  v2Budget
	structs uint64
	json    []byte
}

// ExpandV2 returns an update in format v2 as the same structs in format v1. It
// checks only the columns: the result is for [Update.Decode], so that both
// formats have one set of rules.
func ExpandV2(data []byte) ([]byte, error) {
	d := v2Reader{rest: reader{buf: data}, budget: budgetOf(data)}
	if d.rest.uint() != 0 {
		return nil, errcode.MalformedUpdate.Errorf("an update in format v2 starts with a zero; this may be v1")
	}
	for i := range d.cols {
		d.cols[i].buf = d.rest.bytes()
	}
	d.strings = stringColumn{column: &d.cols[colString], text: d.cols[colString].string()}
	if d.rest.err != nil {
		return nil, errcode.MalformedUpdate.Errorf("%w", d.rest.err)
	}
	out, err := d.sections(make([]byte, 0, 2*len(data)))
	if err != nil {
		return nil, err
	}
	out = d.deletes(out)
	if err := d.finish(); err != nil {
		return nil, errcode.MalformedUpdate.Errorf("%w", err)
	}
	return out, nil
}

func (d *v2Reader) finish() error {
	err := d.rest.finish()
	if len(d.strings.text) > 0 {
		d.strings.fail("%d bytes of text belong to no string", len(d.strings.text))
	}
	for i := range d.cols {
		if fault := d.cols[i].finish(); fault != nil {
			err = cmp.Or(err, fmt.Errorf("in the %s column, %w", columnNames[i], fault))
		}
	}
	return err
}

func (d *v2Reader) sections(out []byte) ([]byte, error) {
	clients := d.rest.count(2)
	out = appendUint(out, uint64(clients))
	for ; clients > 0 && d.rest.err == nil; clients-- {
		n := d.rest.uint()
		out = appendUint(appendUint(appendUint(out, n), d.cols[colClient].nextUint()), d.rest.uint())
		for d.structs += n; n > 0 && d.rest.err == nil; n-- {
			out = d.block(out)
			if err := d.budget.check(d.structs, len(out)); err != nil {
				return nil, err
			}
		}
	}
	return out, nil
}

func (d *v2Reader) block(out []byte) []byte {
	info := d.cols[colInfo].nextByte()
	out = append(out, info)
	switch {
	case info == byte(KindSkip):
		return appendUint(out, d.rest.uint())
	case Kind(info&infoKind) == KindGC:
		return appendUint(out, d.cols[colLength].nextUint())
	}
	if info&infoOrigin != 0 {
		out = d.id(out, colLeftClock)
	}
	if info&infoRight != 0 {
		out = d.id(out, colRightClock)
	}
	if namesParent(info) {
		rooted := d.cols[colParentInfo].nextByte()
		if out = append(out, rooted); rooted == 1 {
			out = AppendPrefixed(out, d.strings.next())
		} else {
			out = d.id(out, colLeftClock)
		}
		if info&infoKey != 0 {
			out = AppendPrefixed(out, d.strings.next())
		}
	}
	return d.content(out, Kind(info&infoKind))
}

func (d *v2Reader) id(out []byte, clocks int) []byte {
	return appendID(out, ID{d.cols[colClient].nextUint(), uint32(d.cols[clocks].nextClock())})
}

func (d *v2Reader) content(out []byte, kind Kind) []byte {
	switch kind {
	case KindAny:
		n := d.cols[colLength].nextUint()
		return append(appendUint(out, n), d.values(n)...)
	case KindString:
		return AppendPrefixed(out, d.strings.next())
	case KindType:
		t := d.cols[colType].nextUint()
		if out = appendUint(out, t); Type(t).named() {
			out = AppendPrefixed(out, d.key())
		}
	case KindDeleted:
		return appendUint(out, d.cols[colLength].nextUint())
	case KindJSON:
		n := d.cols[colLength].nextUint()
		for out = appendUint(out, n); n > 0 && d.rest.err == nil; n-- {
			text := d.strings.next()
			if out = AppendPrefixed(out, text); len(text) == 0 {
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
	default:
		d.rest.fail("unknown content type %d", kind)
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
	d.json = value.appendAnyAsJSON(d.json[:0])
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
func (d *v2Reader) deletes(out []byte) []byte {
	r := &d.rest
	clients := r.count(2)
	for out = appendUint(out, uint64(clients)); clients > 0 && r.err == nil; clients-- {
		client, n, end := r.uint(), r.count(2), uint64(0)
		for out = appendUint(appendUint(out, client), uint64(n)); n > 0 && r.err == nil; n-- {
			start := end + uint64(r.clock())
			end = start + uint64(r.clock()) + 1
			out = appendUint(appendUint(out, start), end-start)
		}
	}
	return out
}
