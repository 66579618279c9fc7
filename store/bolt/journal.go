package bolt

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/xtxp/xtxp/store/internal/checksum"
)

// An append to a document's own bucket rewrites a page or two. So a commit of many small
// appends puts their entries side by side in the journal, and of each document rewrites only
// the head. Later a document's entries are filed in its bucket all at once, unless a checkpoint
// has replaced them by then. The journal is trimmed from its start.
const (
	journalGroup = 4       // the fewest writes of a commit that uses it
	journalValue = 2 << 10 // the largest append that goes there

	// A commit trims it to journalLength entries, but files only one document for so many
	// of its writes, which spreads that work. It stops at nothing past twice that length.
	journalLength   = 64 << 10
	writesPerFiling = 32

	drainStep = 64 // documents that one commit files for [Store.drainJournal]
)

// journalLimits are journalGroup and journalLength, except in tests.
type journalLimits struct {
	group  int
	length uint64
}

// A link is the key of an entry in the journal. It leads to the document's entry before
// that one, and the document's head leads to its last.
type link struct {
	number, previous uint64 // in the journal, from 1; previous is 0 if that entry is filed
	pos              uint64
	name             []byte
}

const linkNumbers = 3 * 8

func (l link) key() []byte {
	key := make([]byte, 0, linkNumbers+len(l.name))
	for _, n := range [...]uint64{l.number, l.previous, l.pos} {
		key = binary.BigEndian.AppendUint64(key, n)
	}
	return append(key, l.name...)
}

// parseLink returns no link, whose number is 0, for a key that is too short.
func parseLink(key []byte) link {
	if len(key) <= linkNumbers {
		return link{}
	}
	be := binary.BigEndian
	return link{be.Uint64(key), be.Uint64(key[8:]), be.Uint64(key[16:]), key[linkNumbers:]}
}

// appendToJournal is [document.append] for a small value. It changes nothing, and returns
// position 0, if the document's head is missing or says that it takes no append.
func appendToJournal(tx *bbolt.Tx, name string, value []byte) (pos uint64, err error) {
	key, heads := []byte(name), tx.Bucket([]byte(headsBucket))
	h, ok := parseHead(name, heads.Get(key))
	if !ok || h.lost || h.deleted {
		return 0, nil
	}
	journal := tx.Bucket([]byte(journalBucket))
	if journal == nil {
		journal, err = tx.CreateBucket([]byte(journalBucket))
		if err != nil {
			return 0, err
		}
	}
	journal.FillPercent = 1
	at := link{number: journalEnd(tx) + 1, previous: h.newest, pos: h.last + 1, name: key}
	sealed := entry{slot: slot{kind: recordsKind, document: h.id, pos: at.pos}, parts: 1, data: value}.seal()
	h.last, h.newest = at.pos, at.number
	h.unfiled++
	h.digest += checksum.Stated(sealed)
	return at.pos, errors.Join(journal.Put(at.key(), sealed), heads.Put(key, h.seal()))
}

// filed returns the last position that is not in the journal alone.
func (h head) filed() uint64 { return h.last - h.unfiled }

// journalled returns the values that the journal has for the positions after pos, the last
// first. They stop short where a link is broken, and nothing has checked them.
func (d *document) journalled(pos uint64) (values [][]byte) {
	journal := d.heads.Tx().Bucket([]byte(journalBucket))
	if journal == nil {
		return nil
	}
	c := journal.Cursor()
	for at, number := d.last, d.newest; at > max(pos, d.filed()); at-- {
		key, value := c.Seek(binary.BigEndian.AppendUint64(nil, number))
		l := parseLink(key)
		if l.number != number || l.pos != at {
			break
		}
		values, number = append(values, value), l.previous
	}
	return values
}

// file copies the journal's entries after pos to the document's bucket, and lets go of
// the others. The caller writes the head. Damage stays: a gap, or an entry as it is.
func (d *document) file(pos uint64) error {
	if d.unfiled == 0 {
		return nil
	}
	d.log.FillPercent = 1
	for back, value := range slices.Backward(d.journalled(pos)) {
		if err := d.log.Put(slot{pos: d.last - uint64(back)}.key(), value); err != nil {
			return err
		}
	}
	d.newest, d.unfiled = 0, 0
	return nil
}

// trimJournal removes the entries up to that number, or as many as it can by filing so many documents.
func trimJournal(tx *bbolt.Tx, number uint64, filings int) (done bool, err error) {
	journal, heads := tx.Bucket([]byte(journalBucket)), tx.Bucket([]byte(headsBucket))
	if journal == nil {
		return true, nil
	}
	var keys [][]byte
	c := journal.Cursor()
	key, value := c.First()
	for ; key != nil && parseLink(key).number <= number; key, value = c.Next() {
		l := parseLink(key)
		h, sound := parseHead(string(l.name), heads.Get(l.name))
		if !sound || l.pos > h.filed() {
			if filings == 0 {
				break
			}
			filings--
			if err := fileDocument(tx, l, value); err != nil {
				return false, err
			}
		}
		keys = append(keys, key)
	}
	return key == nil || parseLink(key).number > number, deleteKeys(journal, keys)
}

// fileDocument files the document of an entry. Of a damaged one it files that entry, for [Recover].
func fileDocument(tx *bbolt.Tx, l link, value []byte) error {
	d, refusal := findDocument(tx, string(l.name))
	switch {
	case refusal == nil:
		return d.append()
	case d.log != nil && !d.deleted:
		return d.log.Put(slot{pos: l.pos}.key(), value)
	}
	return nil
}

// journalEnd returns the number of the journal's last entry, or 0.
func journalEnd(tx *bbolt.Tx) uint64 {
	journal := tx.Bucket([]byte(journalBucket))
	if journal == nil {
		return 0
	}
	key, _ := journal.Cursor().Last()
	return parseLink(key).number
}

// boundJournal keeps the journal near length, at the end of a commit of so many writes.
func boundJournal(tx *bbolt.Tx, length uint64, writes int) error {
	end := journalEnd(tx)
	if end <= length {
		return nil
	}
	done, err := trimJournal(tx, end-length, 1+writes/writesPerFiling)
	if err == nil && !done && end > 2*length {
		_, err = trimJournal(tx, end-2*length, maxGroup)
	}
	return err
}

// dropFromJournal removes every entry of that name, whose positions are about to start again.
func dropFromJournal(tx *bbolt.Tx, name string) error {
	journal := tx.Bucket([]byte(journalBucket))
	if journal == nil {
		return nil
	}
	var keys [][]byte
	c := journal.Cursor()
	for key, _ := c.First(); key != nil; key, _ = c.Next() {
		if bytes.Equal(parseLink(key).name, []byte(name)) {
			keys = append(keys, key)
		}
	}
	return deleteKeys(journal, keys)
}

// drainJournal removes all that is in the journal at the call, which includes what
// checkpoints have replaced. Commits go on between its steps.
func (s *Store) drainJournal(ctx context.Context) error {
	var end uint64
	err := s.db.view(func(tx *bbolt.Tx) error {
		end = journalEnd(tx)
		return nil
	})
	for done := end == 0; err == nil && !done; {
		if err := ctx.Err(); err != nil {
			return err
		}
		s.writing.Lock()
		err = s.db.update(func(tx *bbolt.Tx) (err error) {
			done, err = trimJournal(tx, end, drainStep)
			return err
		})
		s.writing.Unlock()
	}
	return err
}
