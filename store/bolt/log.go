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

	mu    sync.Mutex
	reach uint64                    // the file has nothing durable after this position
	own   map[uint64][]store.Record // this handle's appends that Next has yet to return
}

func (l *log) Append(ctx context.Context, records ...store.Record) error {
	if len(records) == 0 {
		return nil
	}
	value := frame.Encode(records)
	var pos uint64
	apply := func(tx *bbolt.Tx) (refusal, err error) {
		pos, refusal, err = l.append(tx, value)
		if pos > 0 {
			l.s.holdReaders(l.name, stretch{pos - 1, pos})
		}
		return refusal, err
	}
	return l.submit(ctx, apply, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.own[pos] = slices.Clone(records)
	})
}

// append returns the position of value, or a refusal if the document is damaged or deleted.
func (l *log) append(tx *bbolt.Tx, value []byte) (pos uint64, refusal, err error) {
	if l.s.journalling && len(value) <= journalValue {
		pos, err = appendToJournal(tx, l.name, value)
		if pos > 0 || err != nil {
			return pos, nil, err
		}
	}
	d, refusal := findWhole(tx, l.name)
	if refusal != nil {
		return 0, refusal, nil
	}
	err = d.append(value)
	return d.last, nil, err
}

// grow tells Next that the log may reach pos.
func (l *log) grow(pos uint64) {
	l.mu.Lock()
	l.reach = max(l.reach, pos)
	l.mu.Unlock()
	select {
	case l.grown <- struct{}{}:
	default:
	}
}

// Next returns all that is sound before it reports damage.
func (l *log) Next(ctx context.Context) (store.Batch, error) {
	for {
		if l.life.Err() != nil {
			return store.Batch{}, errClosed
		}
		var err error
		b, more := l.takeOwn()
		if b.Pos == l.pos && more {
			b, err = l.fetch()
		}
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

// takeOwn returns the handle's own appends that come next, and whether the file may have more.
func (l *log) takeOwn() (b store.Batch, more bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// Past reach, Head does not count them yet.
	for b.Pos = l.pos; b.Pos < l.reach && l.own[b.Pos+1] != nil; b.Pos++ {
		if b.Records == nil {
			b.Records = l.own[b.Pos+1]
		} else {
			b.Records = append(b.Records, l.own[b.Pos+1]...)
		}
		delete(l.own, b.Pos+1)
	}
	return b, b.Pos < l.reach
}

func (l *log) fetch() (b store.Batch, err error) {
	err = l.view(func(d *document, end uint64) error { return l.read(&b, d, end) })
	return b, err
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
	d.recent = d.journalled(b.Pos)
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
	return l.submit(ctx, func(tx *bbolt.Tx) (refusal, err error) {
		d, refusal := findWhole(tx, l.name)
		if refusal != nil || d.base >= pos {
			return refusal, nil
		}
		return nil, d.replace(pos, state)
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

func (l *log) submit(ctx context.Context, apply func(*bbolt.Tx) (refusal, err error), committed func()) error {
	if l.life.Err() != nil {
		return errClosed
	}
	return l.s.submit(ctx, &write{name: l.name, committed: committed, apply: apply})
}

// findWhole is findDocument for a write.
func findWhole(tx *bbolt.Tx, name string) (document, error) {
	d, err := findDocument(tx, name)
	return d, cmp.Or(err, d.whole())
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
