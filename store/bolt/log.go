package bolt

import (
	"bytes"
	"cmp"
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
	return l.change(ctx, func(d *document) error {
		l.s.holdReaders(l.name, d.last)
		pos = d.last + 1
		return d.append(value)
	}, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.own[pos] = slices.Clone(records)
	})
}

// Next returns all that is sound before it reports damage.
func (l *log) Next(ctx context.Context) (store.Batch, error) {
	for {
		var b store.Batch
		err := l.view(func(d *document, end uint64) error { return l.read(&b, d, end) })
		if b.Pos > l.pos {
			l.pos = b.Pos
			return b, nil
		}
		if err != nil {
			return store.Batch{}, err
		}
		select {
		case <-l.grown:
		case <-l.life.Done():
		case <-ctx.Done():
			return store.Batch{}, ctx.Err()
		}
	}
}

// read fills b with what follows l.pos, up to end or an error.
func (l *log) read(b *store.Batch, d *document, end uint64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	b.Pos = l.pos
	if d.base > l.pos {
		state, err := d.get(d.checkpoint.Cursor(), checkpointKind, d.base)
		if err != nil {
			return err
		}
		b.Pos, b.Checkpoint = d.base, state
		maps.DeleteFunc(l.own, func(p uint64, _ []store.Record) bool { return p <= d.base })
	}
	c := d.log.Cursor()
	for size := 0; b.Pos < end && size < batchBytes; b.Pos++ {
		records, own := l.own[b.Pos+1]
		delete(l.own, b.Pos+1)
		if !own {
			value, err := d.get(c, recordsKind, b.Pos+1)
			if err != nil {
				return err
			}
			records, err = frame.Decode(nil, value)
			if err != nil {
				return damaged(d.name, "a record at position %d is cut short", b.Pos+1)
			}
		}
		for _, r := range records {
			size += len(r.Data)
		}
		b.Records = append(b.Records, records...)
	}
	return d.whole()
}

func (l *log) Head(context.Context) (head uint64, err error) {
	err = l.view(func(d *document, end uint64) error {
		head = end
		if d.lost { // so that a reader goes on to the error
			head++
		}
		return nil
	})
	return head, err
}

func (l *log) Checkpoint(ctx context.Context, pos uint64, state []byte) error {
	if err := store.CheckCheckpoint(ctx, l, pos, state); err != nil {
		return err
	}
	return l.change(ctx, func(d *document) error {
		if d.base >= pos {
			return nil
		}
		return d.replace(pos, state)
	}, nil)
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

// change submits a write to the document, which is refused if that is damaged or deleted.
func (l *log) change(ctx context.Context, apply func(*document) error, committed func()) error {
	if l.life.Err() != nil {
		return errClosed
	}
	return l.s.submit(ctx, &write{name: l.name, committed: committed, apply: func(tx *bbolt.Tx) (refusal, err error) {
		d, refusal := findDocument(tx, l.name)
		if refusal := cmp.Or(refusal, d.whole()); refusal != nil {
			return refusal, nil
		}
		return nil, apply(&d)
	}})
}

// view runs fn on the document, which is durable up to the position end.
func (l *log) view(fn func(d *document, end uint64) error) error {
	if l.life.Err() != nil {
		return errClosed
	}
	return l.s.db.view(func(tx *bbolt.Tx) error {
		d, err := findDocument(tx, l.name)
		if err != nil {
			return err
		}
		end := l.s.durableEnd(&d)
		if end == 0 { // its Create is not durable yet
			return errcode.NoDocument.Errorf("%q", l.name)
		}
		return fn(&d, end)
	})
}
