package bolt

import (
	"bytes"
	"encoding/binary"

	"github.com/xtxp/xtxp/store/internal/checksum"
)

// partSize is the most data in one entry. So nothing is bound by bbolt's limit
// of 2 GiB for a value, and an append rewrites little of a large one before it.
const partSize = 256 << 10

// mark starts every entry, so that one can be found without the pages that lead to it.
const mark = "\xf8xtx"

type kind byte

const (
	headKind       kind = 'h'
	checkpointKind kind = 'c'
	recordsKind    kind = 'r'
)

// A slot is where an entry belongs.
type slot struct {
	kind      kind
	document  uint64 // the ID in its head
	pos, part uint64
}

func (s slot) key() []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(make([]byte, 0, 12), s.pos), uint32(s.part))
}

// An entry is a value in the file: a head, or a part of a checkpoint or an append.
// It is stored as the mark, the kind, five LEB128 numbers (the document, the position,
// the part, the number of parts and the data's size), the data and a checksum of it all.
type entry struct {
	slot
	parts uint64
	data  []byte
	sum   uint64 // set by parseEntry
}

func (e entry) seal() []byte {
	b := make([]byte, 0, len(mark)+1+5*binary.MaxVarintLen64+len(e.data)+checksum.Size)
	b = append(append(b, mark...), byte(e.kind))
	for _, n := range [...]uint64{e.document, e.pos, e.part, e.parts, uint64(len(e.data))} {
		b = binary.AppendUvarint(b, n)
	}
	return checksum.Seal(append(b, e.data...))
}

// parseEntry returns the entry that b starts with, which shares its memory, and
// its size. That is 0 unless the entry is sound.
func parseEntry(b []byte) (e entry, size int) {
	rest, ok := bytes.CutPrefix(b, []byte(mark))
	if !ok || len(rest) == 0 {
		return entry{}, 0
	}
	e.kind, rest = kind(rest[0]), rest[1:]
	var length uint64
	for _, field := range [...]*uint64{&e.document, &e.pos, &e.part, &e.parts, &length} {
		value, n := binary.Uvarint(rest)
		if n <= 0 {
			return entry{}, 0
		}
		*field, rest = value, rest[n:]
	}
	if length > partSize || int(length)+checksum.Size > len(rest) || e.part >= e.parts {
		return entry{}, 0
	}
	size = len(b) - len(rest) + int(length) + checksum.Size
	if !checksum.Holds(b[:size]) {
		return entry{}, 0
	}
	e.data, e.sum = rest[:length], checksum.Stated(b[:size])
	return e, size
}

// join returns a copy of the data at a position, from the parts that get gives
// it in order, and the sum of their checksums.
func join(at slot, get func(slot) (entry, bool)) (data []byte, digest uint64, ok bool) {
	for parts := uint64(1); at.part < parts; at.part++ {
		e, ok := get(at)
		if !ok || e.slot != at {
			return nil, 0, false
		}
		data, digest, parts = append(data, e.data...), digest+e.sum, e.parts
	}
	return data, digest, true
}

// A head says which entries a document has: a checkpoint at base, and an append at
// every position after that up to last. It is kept apart from them, so the loss of
// either shows.
type head struct {
	name       string
	id         uint64 // random, so that no document's content can pass for an entry of it
	base, last uint64
	digest     uint64 // the sum of the entries' checksums
	lost       bool   // there was more after last, or may have been
	deleted    bool

	// So many appends at the end are in the journal alone, where the last has the number newest.
	unfiled, newest uint64
}

// The flags of a stored head.
const (
	lostFlag = 1 << iota
	deletedFlag
	unfiledFlag // the flags are followed by unfiled and newest
)

func (h head) seal() []byte {
	data := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(make([]byte, 0, 128), h.base), h.digest)
	data = append(data, 0)
	if h.lost {
		data[16] |= lostFlag
	}
	if h.deleted {
		data[16] |= deletedFlag
	}
	if h.unfiled > 0 {
		data[16] |= unfiledFlag
		data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(data, h.unfiled), h.newest)
	}
	return entry{slot: slot{kind: headKind, document: h.id, pos: h.last}, parts: 1, data: append(data, h.name...)}.seal()
}

// head returns the head that e is, without its name, and that name. It is empty if e is no head.
func (e entry) head() (h head, name []byte) {
	if e.kind != headKind || len(e.data) <= 17 {
		return h, nil
	}
	h = head{
		id: e.document, last: e.pos,
		base: binary.BigEndian.Uint64(e.data), digest: binary.BigEndian.Uint64(e.data[8:]),
		lost: e.data[16]&lostFlag != 0, deleted: e.data[16]&deletedFlag != 0,
	}
	name = e.data[17:]
	if e.data[16]&unfiledFlag == 0 {
		return h, name
	} else if len(name) <= 16 {
		return h, nil
	}
	h.unfiled, h.newest = binary.BigEndian.Uint64(name), binary.BigEndian.Uint64(name[8:])
	return h, name[16:]
}

// parseHead reads the value that is stored as the head of name.
func parseHead(name string, value []byte) (head, bool) {
	e, _ := parseEntry(value)
	h, stated := e.head()
	h.name = name
	return h, stated != nil && string(stated) == name
}
