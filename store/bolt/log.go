package bolt

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"

	"go.etcd.io/bbolt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/internal/frame"
)

// batchBytes is the size at which Next stops adding appends to a batch.
const batchBytes = 4 << 20

// A log is a [store.Log].
type log struct {
	s     *Store
	name  string
	life  context.Context // ends when the log or the store is closed
	end   context.CancelFunc
	grown chan struct{}
	heard chan []byte
	pos   uint64 // of the last batch that Next returned

	mu  sync.Mutex
	own map[uint64][]store.Record // this handle's appends that Next has yet to return
}

func (l *log) Append(ctx context.Context, records ...store.Record) error {
	if len(records) == 0 {
		return nil
	}
	value := frame.Encode(records)
	var pos uint64
	return l.submit(ctx, &write{
		apply: func(documents *bbolt.Bucket) error {
			d, err := findDocument(documents, l.name)
			if err == nil {
				pos, err = put(documents, d.log, value)
			}
			return err
		},
		committed: func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.own[pos] = slices.Clone(records)
		},
	})
}

func (l *log) Next(ctx context.Context) (store.Batch, error) {
	for {
		var b store.Batch
		if err := l.view(func(d document, durable uint64) error { return l.read(&b, d, durable) }); err != nil {
			return store.Batch{}, err
		}
		if b.Pos > l.pos {
			l.pos = b.Pos
			return b, nil
		}
		select {
		case <-l.grown:
		case <-l.life.Done():
		case <-ctx.Done():
			return store.Batch{}, ctx.Err()
		}
	}
}

// read fills b with what follows l.pos.
func (l *log) read(b *store.Batch, d document, durable uint64) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b.Pos = l.pos
	if pos, state := d.latest(); pos > l.pos {
		b.Pos, b.Checkpoint = pos, bytes.Clone(state)
		maps.DeleteFunc(l.own, func(p uint64, _ []store.Record) bool { return p <= pos })
	}
	c := d.log.Cursor()
	size := 0
	for k, v := c.Seek(key(b.Pos + 1)); k != nil && position(k) <= durable && size < batchBytes; k, v = c.Next() {
		b.Pos = position(k)
		size += len(v)
		if own, ok := l.own[b.Pos]; ok {
			b.Records = append(b.Records, own...)
			delete(l.own, b.Pos)
			continue
		}
		b.Records, err = frame.Decode(b.Records, bytes.Clone(v))
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *log) Head(context.Context) (head uint64, err error) {
	err = l.view(func(d document, durable uint64) error {
		head = d.head(durable)
		if head == 0 { // its Create is not durable yet
			return errcode.NoDocument.Errorf("%q", l.name)
		}
		return nil
	})
	return head, err
}

func (l *log) Checkpoint(ctx context.Context, pos uint64, state []byte) error {
	if err := store.CheckCheckpoint(ctx, l, pos, state); err != nil {
		return err
	}
	return l.submit(ctx, &write{apply: func(documents *bbolt.Bucket) error {
		d, err := findDocument(documents, l.name)
		if err != nil {
			return err
		}
		if latest, _ := d.latest(); latest >= pos {
			return nil
		}
		for _, b := range []*bbolt.Bucket{d.log, d.checkpoint} {
			if err := dropThrough(b, pos); err != nil {
				return err
			}
		}
		return d.checkpoint.Put(key(pos), state)
	}})
}

// dropThrough deletes b's entries up to and including pos. It collects the
// keys first, since a bbolt cursor skips entries when it deletes as it goes.
func dropThrough(b *bbolt.Bucket, pos uint64) error {
	var keys [][]byte
	c := b.Cursor()
	for k, _ := c.First(); k != nil && position(k) <= pos; k, _ = c.Next() {
		keys = append(keys, k)
	}
	for _, k := range slices.Backward(keys) {
		if err := b.Delete(k); err != nil {
			return err
		}
	}
	return nil
}

func (l *log) Broadcast(message []byte) {
	l.s.mu.Lock()
	defer l.s.mu.Unlock()
	for _, other := range l.s.logs[l.name] {
		if other != l {
			select {
			case other.heard <- bytes.Clone(message):
			default:
			}
		}
	}
}

func (l *log) Broadcasts() <-chan []byte { return l.heard }

func (l *log) Close() error {
	l.end()
	l.s.mu.Lock()
	defer l.s.mu.Unlock()
	l.s.logs[l.name] = slices.DeleteFunc(l.s.logs[l.name], func(open *log) bool { return open == l })
	if len(l.s.logs[l.name]) == 0 {
		delete(l.s.logs, l.name)
	}
	return nil
}

func (l *log) submit(ctx context.Context, w *write) error {
	if l.life.Err() != nil {
		return errClosed
	}
	w.name = l.name
	return l.s.submit(ctx, w)
}

// view runs fn on the document, in a transaction that holds at least
// everything up to the position durable.
func (l *log) view(fn func(d document, durable uint64) error) error {
	if l.life.Err() != nil {
		return errClosed
	}
	durable := l.s.durable.Load()
	return coded(l.s.db.View(func(tx *bbolt.Tx) error {
		d, err := findDocument(tx.Bucket(documentsKey), l.name)
		if err != nil {
			return err
		}
		return fn(d, durable)
	}))
}
