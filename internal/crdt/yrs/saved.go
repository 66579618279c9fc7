package yrs

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/columnar"
)

// The saved form has two tables of columns. The present is integrated when it is
// opened. The past holds the overwritten values, and stays packed until one is needed.

const (
	// savedMagic starts no update: as one, it has a struct of kind 26.
	savedMagic   = "\x89XTXP\x1a"
	savedVersion = 1
)

// What a saved form of any size may stand for, and what an item counts for in that.
const (
	freeExpansion = 32 << 20
	itemWeight    = 64
)

// largePast is the size from which the past is copied while the present is read.
const largePast = 1 << 16

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A savedTable is the present or the past.
type savedTable struct {
	items uint32
	columnar.Table
}

func (t savedTable) weight() uint64 { return t.Size + itemWeight*uint64(t.items) }

// leastSize returns the size that a saved form must have to stand for two tables.
func leastSize(present, past savedTable) uint64 {
	return columnar.LeastSize(present.weight()+past.weight(), freeExpansion)
}

// IsSaved reports whether data claims to be a saved form, which no update does.
func IsSaved(data []byte) bool { return bytes.HasPrefix(data, []byte(savedMagic)) }

// Save returns the saved form, which holds all that the full state does. Equal states give equal bytes.
func (s *Store) Save() []byte {
	if s.lost != nil { // units that count as collected, and are not stored so
		plain, _ := Load(s.Diff(nil)) // a store's own state is valid
		return plain.Save()
	}
	s.unpack()
	w := newPresentWriter(s)
	w.writeAll()
	past := writePast(s, w.heads, w.numbers)

	out := append([]byte(savedMagic), savedVersion)
	out, presentTable := appendTable(out, w.items, w.columns())
	out, pastTable := appendTable(out, past.items, past.columns())
	padding := max(int(leastSize(presentTable, pastTable))-len(out), 0)
	out = AppendPrefixed(out, make([]byte, padding))
	return binary.BigEndian.AppendUint32(out, crc32.Checksum(out, castagnoli))
}

func appendTable(dst []byte, items uint32, columns [][]byte) ([]byte, savedTable) {
	packed := columnar.Pack(columns)
	table, _ := columnar.Parse(packed) // it was just written
	dst = appendUint(dst, uint64(items))
	return AppendPrefixed(dst, packed), savedTable{items, table}
}

// AsUpdate returns an update as it is, and the full state of a saved form.
func AsUpdate(data []byte) ([]byte, error) {
	if !IsSaved(data) {
		return data, nil
	}
	return Merge([][]byte{data}, Compact)
}

// IsEmpty reports whether the store has heard of no client.
func (s *Store) IsEmpty() bool { return len(s.clients.all) == 0 }

// Open reads a saved form into a store that [Store.IsEmpty], and keeps no reference to it.
// If it fails, the store must be thrown away.
func (s *Store) Open(saved []byte) error {
	present, past, err := parseSaved(saved)
	if err != nil {
		return err
	}
	if err := s.checkRoom(int(present.Size+past.Size), 4*(int(present.items)+int(past.items)), 0); err != nil {
		return err
	}
	var copying sync.WaitGroup
	if past.Size > largePast {
		copying.Go(func() { past.Table = past.Clone() })
	} else {
		past.Table = past.Clone()
	}
	r, err := readPresent(s, present)
	copying.Wait()
	if err != nil {
		return err
	}
	if r.gaps > 0 { // each heir has its origin in one
		s.past = &packedPast{savedTable: past, heads: r.heads, heirs: r.heirs, keys: r.keys, clients: len(s.clients.all)}
	}
	var pending Update
	if err := pending.Decode(r.cols[presentPending].buf); err != nil {
		return err
	}
	return s.Apply(&pending)
}

// parseSaved checks a saved form's envelope, and finds its tables.
func parseSaved(saved []byte) (present, past savedTable, err error) {
	end := len(saved) - crc32.Size
	if !IsSaved(saved) || end <= len(savedMagic) || crc32.Checksum(saved[:end], castagnoli) != binary.BigEndian.Uint32(saved[end:]) {
		return present, past, errcode.MalformedUpdate.Errorf("the saved document is damaged or cut short: its checksum does not match")
	}
	r := reader{buf: slices.Clip(saved[:end]), pos: len(savedMagic)}
	if version := r.byte(); version != savedVersion {
		return present, past, errcode.MalformedUpdate.Errorf("the document is saved in version %d of the format, and this xtxp reads version %d", version, savedVersion)
	}
	present = r.savedTable()
	past = r.savedTable()
	r.bytes() // the padding
	if err := r.finish(); err != nil {
		return present, past, errcode.MalformedUpdate.Errorf("the saved document: %w", err)
	}
	if least := leastSize(present, past); uint64(len(saved)) < least {
		return present, past, errcode.LimitExceeded.Errorf("a saved document of %d bytes stands for as much as one of %d may", len(saved), least)
	}
	return present, past, nil
}

func (r *reader) savedTable() savedTable {
	items := r.clock()
	table, err := columnar.Parse(r.bytes())
	if err != nil {
		r.fail("%v", err)
	}
	return savedTable{items, table}
}

// readers decompresses a table that must have n columns.
func (t savedTable) readers(n int) (columnReaders, error) {
	columns, err := t.Columns()
	if err != nil {
		return nil, errcode.MalformedUpdate.Errorf("the saved document: %w", err)
	}
	if len(columns) != n {
		return nil, errcode.MalformedUpdate.Errorf("the saved document has a table of %d columns, not %d", len(columns), n)
	}
	readers := make(columnReaders, n)
	for i, c := range columns {
		readers[i].buf = c
	}
	return readers, nil
}

type columnReaders []reader

// fault returns the first failure of any column, or else of one that was not read to its end.
func (cols columnReaders) fault() error {
	i := slices.IndexFunc(cols, func(r reader) bool { return r.err != nil })
	if i < 0 {
		i = slices.IndexFunc(cols, func(r reader) bool { return r.pos < len(r.buf) })
	}
	if i < 0 {
		return nil
	}
	return errcode.MalformedUpdate.Errorf("the saved document, in column %d, %w", i, cols[i].finish())
}
