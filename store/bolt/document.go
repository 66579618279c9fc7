package bolt

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/internal/checksum"
)

// format is the version of the file's layout. Open migrates format 1, and refuses any other.
const format = "2"

// The file's buckets, in format 2. A key is a position of 8 bytes and a part of 4,
// big-endian, and each document counts its own positions from 1.
//
//	meta/format               the format, in decimal
//	meta/unwiped              present while free pages may hold content that was dropped
//	heads/<name>              the document's [head]
//	checkpoints/<name>/<key>  its latest checkpoint, which may be empty, as [entry] values
//	logs/<name>/<key>         the records of each append since, likewise
//	journal/<link>            recent small appends of all documents, if it has been used: see [link]
//	probe/probe               zeros that a health check wrote, if any
//
// A deleted document has a head that says so, its note for a checkpoint, and no appends.
const (
	metaBucket        = "meta"
	headsBucket       = "heads"
	checkpointsBucket = "checkpoints"
	logsBucket        = "logs"
	journalBucket     = "journal"
	probeBucket       = "probe"

	formatKey  = "format"
	unwipedKey = "unwiped"
)

// directories are the buckets that each have every document's name.
var directories = []string{headsBucket, checkpointsBucket, logsBucket}

// layOut gives a file the buckets of the present format.
func layOut(tx *bbolt.Tx) error {
	for _, name := range append([]string{metaBucket}, directories...) {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	return tx.Bucket([]byte(metaBucket)).Put([]byte(formatKey), []byte(format))
}

// A document is the head and the buckets of one document, within a transaction.
type document struct {
	head
	heads, checkpoint, log *bbolt.Bucket
	recent                 [][]byte // see [document.journalled]; set by a reader
}

// contents is all that a document holds, apart from any file.
type contents struct {
	checkpoint []byte
	appends    [][]byte

	lost, deleted bool // see [head]
}

func createDocument(tx *bbolt.Tx, name string, c contents) (err error) {
	var id [8]byte
	_, _ = rand.Read(id[:]) // never fails
	d := document{head: head{name: name, id: binary.BigEndian.Uint64(id[:]), base: 1, last: 1, lost: c.lost, deleted: c.deleted}}
	d.heads = tx.Bucket([]byte(headsBucket))
	d.checkpoint, err = tx.Bucket([]byte(checkpointsBucket)).CreateBucket([]byte(name))
	if err != nil {
		return err
	}
	d.log, err = tx.Bucket([]byte(logsBucket)).CreateBucket([]byte(name))
	if err != nil {
		return err
	}
	if err := d.put(d.checkpoint, checkpointKind, d.base, c.checkpoint); err != nil {
		return err
	}
	return d.append(c.appends...)
}

// findDocument denies that a document exists only if no directory has its name.
func findDocument(tx *bbolt.Tx, name string) (d document, err error) {
	key := []byte(name)
	d.heads = tx.Bucket([]byte(headsBucket))
	d.checkpoint = tx.Bucket([]byte(checkpointsBucket)).Bucket(key)
	d.log = tx.Bucket([]byte(logsBucket)).Bucket(key)
	value := d.heads.Get(key)
	if value == nil && d.checkpoint == nil && d.log == nil {
		return d, errcode.NoDocument.Errorf("%q", name)
	}
	h, ok := parseHead(name, value)
	if !ok || d.checkpoint == nil || d.log == nil {
		return d, damaged(name, "its head is missing or fails its checksum")
	}
	d.head = h
	if h.deleted {
		note, _ := d.get(d.checkpoint.Cursor(), checkpointKind, d.base) // the deletion holds without it
		return d, &store.DeletedError{Name: name, Note: note}
	}
	if beyond, _ := d.log.Cursor().Seek(slot{pos: d.filed() + 1}.key()); beyond != nil {
		return d, damaged(name, "its log goes on past its head")
	}
	return d, nil
}

func damaged(name, how string, args ...any) error {
	return errcode.StoreFormat.Errorf("document %q is damaged: "+how, append([]any{name}, args...)...)
}

// whole fails if the document's end is known to be lost.
func (d *document) whole() error {
	if d.lost {
		return damaged(d.name, "what followed position %d is lost", d.last)
	}
	return nil
}

// get returns a copy of the checkpoint or the append at pos. The cursor is its bucket's.
func (d *document) get(c *bbolt.Cursor, k kind, pos uint64) ([]byte, error) {
	data, _, ok := join(slot{kind: k, document: d.id, pos: pos}, func(at slot) (entry, bool) {
		var value []byte
		if k == recordsKind && d.last-pos < uint64(len(d.recent)) {
			value = d.recent[d.last-pos]
		} else {
			_, value = c.Seek(at.key())
		}
		e, size := parseEntry(value)
		return e, size > 0
	})
	if !ok {
		return nil, damaged(d.name, "position %d of %d is missing or fails its checksum", pos, d.last)
	}
	return data, nil
}

// append leaves the whole log in the document's own bucket.
func (d *document) append(values ...[]byte) error {
	if err := d.file(d.base); err != nil {
		return err
	}
	for _, value := range values {
		d.last++
		if err := d.put(d.log, recordsKind, d.last, value); err != nil {
			return err
		}
	}
	return d.heads.Put([]byte(d.name), d.seal())
}

// replace makes state the checkpoint at pos, and drops what it stands for.
func (d *document) replace(pos uint64, state []byte) error {
	next := slot{pos: pos + 1}.key()
	if err := errors.Join(d.file(pos), dropBefore(d.log, next), dropBefore(d.checkpoint, next)); err != nil {
		return err
	}
	// The digest starts afresh, since what was dropped may have been damaged.
	d.base, d.digest = pos, 0
	c := d.log.Cursor()
	for k, value := c.First(); k != nil; k, value = c.Next() {
		d.digest += checksum.Stated(value)
	}
	if err := d.put(d.checkpoint, checkpointKind, pos, state); err != nil {
		return err
	}
	return d.append()
}

func (d *document) put(b *bbolt.Bucket, k kind, pos uint64, data []byte) error {
	b.FillPercent = 1 // keys only ever arrive at the end
	e := entry{slot: slot{kind: k, document: d.id, pos: pos}, parts: max(1, (uint64(len(data))+partSize-1)/partSize)}
	for ; e.part < e.parts; e.part++ {
		size := min(len(data), partSize)
		e.data, data = data[:size], data[size:]
		value := e.seal()
		d.digest += checksum.Stated(value)
		if err := b.Put(e.key(), value); err != nil {
			return err
		}
	}
	return nil
}

// dropBefore deletes b's entries before the key stop, or all if that is nil.
func dropBefore(b *bbolt.Bucket, stop []byte) error {
	var keys [][]byte
	c := b.Cursor()
	for k, _ := c.First(); k != nil && (stop == nil || bytes.Compare(k, stop) < 0); k, _ = c.Next() {
		keys = append(keys, k)
	}
	if len(keys) == 0 {
		return nil
	}
	return errors.Join(deleteKeys(b, keys), markUnwiped(b.Tx()))
}

// deleteKeys takes keys that were collected first, since a bbolt cursor skips entries when it deletes as it goes.
func deleteKeys(b *bbolt.Bucket, keys [][]byte) error {
	for _, k := range slices.Backward(keys) {
		if err := b.Delete(k); err != nil {
			return err
		}
	}
	return nil
}
