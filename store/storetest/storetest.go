// Package storetest checks that a store keeps the contract of [store.Store].
//
// This is the whole contract test of package store/bolt:
//
//	func TestContract(t *testing.T) {
//		storetest.Run(t, func(t *testing.T) func() (store.Store, error) {
//			dir := t.TempDir()
//			return func() (store.Store, error) { return bolt.Open(dir) }
//		})
//	}
package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// Run checks the contract. For each of its subtests it calls fresh, which sets
// up an empty store and returns a function that opens it. Run closes what it
// opens, and does so before it opens the same store again. It skips the
// subtests of [store.Eraser] for a store that is not one.
func Run(t *testing.T, fresh func(t *testing.T) (open func() (store.Store, error))) {
	for _, test := range []struct {
		name string
		run  func(*check)
	}{
		{"create only if absent", createOnlyIfAbsent},
		{"names", names},
		{"one order and own tags", oneOrder},
		{"survives reopening", survivesReopening},
		{"large records and checkpoints", large},
		{"checkpoint replaces records", checkpointReplaces},
		{"lagging reader", laggingReader},
		{"rival checkpoints", rivalCheckpoints},
		{"delete", deletes},
		{"delete under open logs", deleteUnderOpenLogs},
		{"purge", purges},
		{"broadcast", broadcast},
		{"cancel and close", cancelAndClose},
	} {
		t.Run(test.name, func(t *testing.T) {
			open := fresh(t)
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			c := &check{T: t, ctx: ctx, connect: open}
			c.reopen()
			defer func() { c.ok(c.s.Close()) }()
			test.run(c)
		})
	}
}

func createOnlyIfAbsent(c *check) {
	_, err := c.s.Open(c.ctx, "d")
	c.fails(err, errcode.NoDocument)
	errs := make([]error, 6)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { errs[i] = c.s.Create(c.ctx, "d", store.Batch{Records: records(fmt.Sprint(i))}) })
	}
	wg.Wait()
	winner := slices.Index(errs, nil)
	for i, err := range errs {
		if i != winner {
			c.fails(err, errcode.DocumentExists)
		}
	}
	c.equal(c.load("d"), fmt.Sprint(winner))
	c.ok(c.s.Health(c.ctx))
}

func names(c *check) {
	good := []string{"*", ">", "a", "a b", "a.b", "a/b@c", strings.Repeat("z", store.MaxName), "é\x00\r\n"}
	for _, name := range slices.Backward(good) {
		c.ok(c.s.Create(c.ctx, name, store.Batch{}))
		c.ok(c.open(name).Append(c.ctx, records(name)...))
	}
	for _, name := range []string{"", "\xff", strings.Repeat("z", store.MaxName+1)} {
		c.fails(c.s.Create(c.ctx, name, store.Batch{}), errcode.InvalidDocumentName)
		_, err := c.s.Open(c.ctx, name)
		c.fails(err, errcode.InvalidDocumentName)
	}
	got, err := c.s.List(c.ctx)
	c.ok(err)
	c.equal(fmt.Sprintf("%q", got), fmt.Sprintf("%q", good))
	for _, name := range good {
		c.equal(c.load(name), name)
	}
}

func oneOrder(c *check) {
	const writers, appends = 3, 20
	c.create("d")
	var readers [writers]*reader
	var wg sync.WaitGroup
	defer wg.Wait()
	for w := range readers {
		readers[w] = &reader{log: c.open("d")}
		wg.Go(func() {
			for i := range appends {
				pair := records(fmt.Sprintf("%d:%d(", w, i), ") ")
				pair[0].Tag = i
				if err := readers[w].log.Append(c.ctx, pair...); err != nil {
					c.Error(err)
				}
			}
		})
	}
	for w, r := range readers {
		for strings.Count(r.text, " ") < writers*appends {
			c.ok(r.next(c.ctx))
		}
		c.equal(r.text, readers[0].text)
		var own, wantOwn []string
		var wantTags []any
		for pair := range strings.FieldsSeq(r.text) {
			if strings.HasPrefix(pair, fmt.Sprint(w, ":")) {
				own = append(own, pair)
			}
		}
		for i := range appends {
			wantOwn = append(wantOwn, fmt.Sprintf("%d:%d()", w, i))
			wantTags = append(wantTags, i)
		}
		c.equal(fmt.Sprint(own, r.tags), fmt.Sprint(wantOwn, wantTags))
	}
}

func survivesReopening(c *check) {
	c.ok(c.s.Create(c.ctx, "d", store.Batch{Checkpoint: []byte("a"), Records: records("b", "")}))
	c.ok(c.open("d").Append(c.ctx, records("c")...))
	c.reopen()
	log := c.open("d")
	c.ok(log.Append(c.ctx, records("d")...))
	all, err := store.Load(c.ctx, log)
	c.ok(err)
	c.equal(fmt.Sprintf("%s %s", all.Checkpoint, data(all.Records)), "a [b  c d]")
}

func large(c *check) {
	big := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(big) // never fails
	c.create("d")
	writer, r := c.open("d"), &reader{log: c.open("d")}
	c.ok(writer.Append(c.ctx, records("<", string(big))...))
	c.ok(writer.Append(c.ctx, records(">")...))
	c.ok(r.catchUp(c.ctx))
	c.equal(r.text, "<"+string(big)+">")
	c.ok(r.checkpoint(c.ctx))
	c.equal(c.load("d"), r.text)
}

func checkpointReplaces(c *check) {
	c.create("d", "a")
	r := &reader{log: c.open("d")}
	c.ok(r.catchUp(c.ctx))
	early := r.pos
	c.ok(r.log.Append(c.ctx, records("b")...))
	c.ok(r.catchUp(c.ctx))
	c.ok(r.log.Append(c.ctx, records("c")...))
	c.ok(r.log.Checkpoint(c.ctx, r.pos, []byte("AB")))
	c.ok(r.log.Checkpoint(c.ctx, r.pos, []byte("again")))
	c.ok(r.log.Checkpoint(c.ctx, early, []byte("stale")))
	c.fails(r.log.Checkpoint(c.ctx, r.pos+1000, []byte("future")), errcode.OutOfRange)
	c.fails(r.log.Checkpoint(c.ctx, r.pos, nil), errcode.OutOfRange)
	c.equal(c.load("d"), "ABc")
	c.ok(r.catchUp(c.ctx))
	c.equal(r.text, "abc") // a reader that kept up is not sent back to the checkpoint
}

func laggingReader(c *check) {
	c.create("d")
	slow, fast := &reader{log: c.open("d")}, &reader{log: c.open("d")}
	c.ok(slow.catchUp(c.ctx))
	var want strings.Builder
	for i := range 300 {
		fmt.Fprint(&want, i, " ")
		c.ok(fast.log.Append(c.ctx, records(fmt.Sprint(i, " "))...))
		c.ok(fast.catchUp(c.ctx))
		if i%70 == 69 {
			c.ok(fast.checkpoint(c.ctx))
		}
	}
	for len(slow.text) < want.Len() {
		c.ok(slow.next(c.ctx))
		c.equal(slow.text, want.String()[:len(slow.text)]) // never a gap, not even for a moment
	}
	if slow.checkpoints == 0 {
		c.Fatal("four checkpoints dropped no record")
	}
}

func rivalCheckpoints(c *check) {
	const hosts, rounds = 3, 8
	c.create("d")
	var readers [hosts]*reader
	var wg sync.WaitGroup
	var written atomic.Int64
	for i := range readers {
		r := &reader{log: c.open("d")}
		readers[i] = r
		wg.Go(func() {
			for range rounds {
				text := fmt.Sprint(written.Add(1), " ")
				if err := errors.Join(r.log.Append(c.ctx, records(text)...), r.catchUp(c.ctx), r.checkpoint(c.ctx)); err != nil {
					c.Error(err)
				}
			}
		})
	}
	wg.Wait()
	got := c.load("d")
	words := slices.Sorted(strings.FieldsSeq(got))
	if len(words) != hosts*rounds || len(slices.Compact(words)) != hosts*rounds {
		c.Fatalf("want each of %d records once, got %q", hosts*rounds, got)
	}
	for _, r := range readers {
		c.ok(r.catchUp(c.ctx))
		c.equal(r.text, got)
	}
}

func broadcast(c *check) {
	c.create("d")
	c.create("e")
	sender, hearer, stranger := c.open("d"), c.open("d"), c.open("e")
	sender.Broadcast([]byte("ping"))
	c.equal(c.heard(hearer), "ping")
	hearer.Broadcast([]byte("pong"))
	c.equal(c.heard(sender), "pong") // and not its own ping
	c.open("e").Broadcast([]byte("other"))
	c.equal(c.heard(stranger), "other")
	for range 4 * store.BroadcastBuffer { // nobody reads these, and nobody waits
		sender.Broadcast(bytes.Repeat([]byte("x"), 100))
	}
	c.equal(c.load("d"), "")
}

func cancelAndClose(c *check) {
	c.create("d")
	r := &reader{log: c.open("d")}
	c.ok(r.catchUp(c.ctx))
	ended, cancel := context.WithCancel(c.ctx)
	cancel()
	c.fails(r.next(ended), context.Canceled)
	c.fails(r.log.Append(ended, records("never")...), context.Canceled)
	c.ok(r.log.Append(c.ctx, records("a")...))
	c.ok(r.catchUp(c.ctx))
	c.equal(r.text, "a")

	other := &reader{log: c.open("d")}
	c.ok(other.catchUp(c.ctx))
	for _, step := range []struct {
		r     *reader
		close func() error
	}{{r, r.log.Close}, {other, c.s.Close}} {
		waiting := make(chan error)
		go func() { waiting <- step.r.next(c.ctx) }()
		c.ok(step.close())
		c.fails(<-waiting, errcode.StoreClosed)
		c.fails(step.r.log.Append(c.ctx, records("late")...), errcode.StoreClosed)
	}
	c.fails(c.s.Health(c.ctx), errcode.StoreClosed)
	c.fails(c.s.Create(c.ctx, "e", store.Batch{}), errcode.StoreClosed)
	_, err := c.s.Open(c.ctx, "d")
	c.fails(err, errcode.StoreClosed)
	_, err = c.s.List(c.ctx)
	c.fails(err, errcode.StoreClosed)
}
