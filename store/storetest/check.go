package storetest

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/xtxp/xtxp/store"
)

// A check is one subtest and its store.
type check struct {
	*testing.T
	ctx     context.Context
	connect func() (store.Store, error)
	s       store.Store
}

func (c *check) ok(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *check) fails(err, want error) {
	c.Helper()
	if !errors.Is(err, want) {
		c.Fatalf("got error %v, want %v", err, want)
	}
}

func (c *check) equal(got, want string) {
	c.Helper()
	if got != want {
		c.Fatalf("got %.600q,\nwant %.600q", got, want)
	}
}

func (c *check) reopen() {
	c.Helper()
	if c.s != nil {
		c.ok(c.s.Close())
	}
	var err error
	c.s, err = c.connect()
	c.ok(err)
}

func (c *check) create(name string, texts ...string) {
	c.Helper()
	c.ok(c.s.Create(c.ctx, name, store.Batch{Records: records(texts...)}))
}

func (c *check) open(name string) store.Log {
	c.Helper()
	log, err := c.s.Open(c.ctx, name)
	c.ok(err)
	return log
}

// load returns the text that a cold reader finds.
func (c *check) load(name string) string {
	c.Helper()
	r := &reader{log: c.open(name)}
	c.ok(errors.Join(r.catchUp(c.ctx), r.log.Close()))
	return r.text
}

func (c *check) heard(log store.Log) string {
	select {
	case message := <-log.Broadcasts():
		return string(message)
	case <-c.ctx.Done():
		return "nothing"
	}
}

// A reader is the smallest host: its state is its records, joined.
type reader struct {
	log         store.Log
	pos         uint64
	text        string
	tags        []any
	checkpoints int
}

func (r *reader) next(ctx context.Context) error {
	b, err := r.log.Next(ctx)
	if err != nil {
		return err
	}
	if b.Pos <= r.pos {
		return fmt.Errorf("position %d follows %d", b.Pos, r.pos)
	}
	r.pos = b.Pos
	if len(b.Checkpoint) > 0 {
		r.text = string(b.Checkpoint)
		r.checkpoints++
	}
	for _, record := range b.Records {
		r.text += string(record.Data)
		if record.Tag != nil {
			r.tags = append(r.tags, record.Tag)
		}
	}
	return nil
}

func (r *reader) catchUp(ctx context.Context) error {
	head, err := r.log.Head(ctx)
	for err == nil && r.pos < head {
		err = r.next(ctx)
	}
	return err
}

func (r *reader) checkpoint(ctx context.Context) error {
	return r.log.Checkpoint(ctx, r.pos, []byte(r.text))
}

func records(texts ...string) (out []store.Record) {
	for _, text := range texts {
		out = append(out, store.Record{Data: []byte(text)})
	}
	return out
}

func data(records []store.Record) (out [][]byte) {
	for _, r := range records {
		out = append(out, r.Data)
	}
	return out
}
