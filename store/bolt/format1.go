package bolt

import (
	"errors"

	"go.etcd.io/bbolt"

	"github.com/xtxp/xtxp/store/internal/boltfile"
)

// Format 1 had no checksums and no heads. A position was 8 bytes, big-endian.
//
//	documents/<name>/checkpoint/<position>  the latest checkpoint, if any
//	documents/<name>/log/<position>         the records of one append
const (
	format1 = "1"

	format1Bucket     = "documents"
	format1Checkpoint = "checkpoint"
	format1Log        = "log"
)

// bulkBytes is the size at which a transaction that moves documents takes no more.
const bulkBytes = 32 << 20

func (c contents) size() int {
	size := len(c.checkpoint) + 1<<10 // for its head and its buckets
	for _, value := range c.appends {
		size += len(value)
	}
	return size
}

// migrate brings a file to the present format. Each document moves within one
// transaction, so the next call finishes a migration that was interrupted.
func migrate(db *database) error {
	done := false
	err := db.view(func(tx *bbolt.Tx) error {
		done = tx.Bucket([]byte(headsBucket)) != nil && tx.Bucket([]byte(format1Bucket)) == nil
		return nil
	})
	for err == nil && !done {
		err = db.update(func(tx *bbolt.Tx) (err error) {
			done, err = migrateSome(tx, bulkBytes)
			return err
		})
	}
	return err
}

func migrateSome(tx *bbolt.Tx, limit int) (done bool, err error) {
	if err := layOut(tx); err != nil {
		return false, err
	}
	documents := tx.Bucket([]byte(format1Bucket))
	if documents == nil {
		return true, nil
	}
	for size := 0; size < limit; {
		name, _ := documents.Cursor().First()
		if name == nil {
			return true, tx.DeleteBucket([]byte(format1Bucket))
		}
		var d format1Document
		b := documents.Bucket(name)
		err := b.ForEachBucket(func(bucket []byte) error {
			d.enter(string(bucket))
			return b.Bucket(bucket).ForEach(func(_, value []byte) error {
				d.add(string(bucket), value)
				return nil
			})
		})
		if err != nil {
			return false, err
		}
		c := d.contents()
		size += c.size()
		if err := createDocument(tx, string(name), c); err != nil {
			return false, err
		}
		if err := errors.Join(documents.DeleteBucket(name), markUnwiped(tx)); err != nil {
			return false, err
		}
	}
	return false, nil
}

// A format1Document collects a document's buckets and values, in the order of
// their keys, up to the first sign of damage.
type format1Document struct {
	found   contents
	buckets int
}

func (d *format1Document) enter(bucket string) {
	expected := []string{format1Checkpoint, format1Log}
	d.found.lost = d.found.lost || d.buckets >= len(expected) || bucket != expected[d.buckets]
	d.buckets++
}

func (d *format1Document) add(bucket string, value []byte) {
	switch {
	case d.found.lost:
	case bucket == format1Log:
		d.found.appends = append(d.found.appends, value)
	default:
		d.found.checkpoint = value
	}
}

// contents is lost, too, if the document is empty: its creation wrote an append.
func (d *format1Document) contents() contents {
	c := d.found
	c.lost = c.lost || d.buckets != 2 || len(c.checkpoint)+len(c.appends) == 0
	return c
}

// format1Documents collects the documents of a damaged file, by name.
type format1Documents map[string]*format1Document

func (all format1Documents) visit(e boltfile.Entry) {
	if len(e.Path) == 2 {
		all[e.Path[1]] = &format1Document{}
	}
	if len(e.Path) == 3 {
		all[e.Path[1]].enter(e.Path[2])
	}
	if len(e.Path) == 4 {
		value, err := e.Value()
		if err != nil {
			all.fault(e.Path)
		}
		all[e.Path[1]].add(e.Path[2], value)
	}
}

func (all format1Documents) fault(bucket []string) {
	if len(bucket) >= 2 {
		all[bucket[1]].found.lost = true
	}
}
