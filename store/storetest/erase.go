package storetest

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

func (c *check) eraser() store.Eraser {
	eraser, ok := c.s.(store.Eraser)
	if !ok {
		c.Skip("the store is not a store.Eraser")
	}
	return eraser
}

func (c *check) deleted(err error, name, note string) {
	c.Helper()
	c.fails(err, errcode.DocumentDeleted)
	deleted, ok := errors.AsType[*store.DeletedError](err)
	if !ok {
		c.Fatalf("%v is no store.DeletedError", err)
	}
	c.equal(deleted.Name+": "+string(deleted.Note), name+": "+note)
}

func deletes(c *check) {
	longest := strings.Repeat("n", store.MaxNote)
	c.create("d", "a")
	c.create("kept", "b")
	c.fails(c.eraser().Delete(c.ctx, "", nil), errcode.InvalidDocumentName)
	c.fails(c.eraser().Delete(c.ctx, "kept", []byte(longest+"n")), errcode.LimitExceeded)
	c.ok(c.eraser().Delete(c.ctx, "d", []byte(longest)))
	c.ok(c.eraser().Delete(c.ctx, "d", []byte("second")))
	c.ok(c.eraser().Delete(c.ctx, "absent", nil))
	for range 2 {
		for name, note := range map[string]string{"d": longest, "absent": ""} {
			_, err := c.s.Open(c.ctx, name)
			c.deleted(err, name, note)
			c.deleted(c.eraser().Purge(c.ctx, name), name, note)
			err = c.s.Create(c.ctx, name, store.Batch{})
			c.fails(err, errcode.DocumentExists)
			c.deleted(err, name, note)
		}
		live, err := c.s.List(c.ctx)
		c.ok(err)
		deleted, err := c.eraser().Deleted(c.ctx)
		c.ok(err)
		c.equal(fmt.Sprint(live, deleted), "[kept] [absent d]")
		c.equal(c.load("kept"), "b")
		c.reopen()
	}
	c.ok(c.s.Close())
	c.fails(c.eraser().Delete(c.ctx, "kept", nil), errcode.StoreClosed)
	c.fails(c.eraser().Purge(c.ctx, "kept"), errcode.StoreClosed)
	c.reopen()
}

func deleteUnderOpenLogs(c *check) {
	eraser := c.eraser()
	c.create("d", "a")
	c.create("kept")
	waiting, lagging, writer := &reader{log: c.open("d")}, &reader{log: c.open("d")}, &reader{log: c.open("d")}
	c.ok(errors.Join(waiting.catchUp(c.ctx), writer.catchUp(c.ctx)))
	ended := make(chan error, 1)
	go func() { ended <- waiting.next(c.ctx) }()
	c.ok(eraser.Delete(c.ctx, "d", []byte("note")))
	c.deleted(<-ended, "d", "note")

	kept := c.open("kept")
	var wg sync.WaitGroup
	for range 20 { // so many that some share a commit
		wg.Go(func() {
			if err := writer.log.Append(c.ctx, records("late")...); err != nil && !errors.Is(err, errcode.DocumentDeleted) {
				c.Error(err)
			}
		})
		wg.Go(func() {
			if err := kept.Append(c.ctx, records("k")...); err != nil {
				c.Error(err)
			}
		})
	}
	wg.Wait()
	c.equal(c.load("kept"), strings.Repeat("k", 20))
	c.fails(writer.checkpoint(c.ctx), errcode.DocumentDeleted)
	for _, r := range []*reader{writer, lagging} {
		c.deleted(r.catchUp(c.ctx), "d", "note")
		c.equal(strings.TrimPrefix(r.text, "a"), "")
	}
	_, err := c.s.Open(c.ctx, "d")
	c.deleted(err, "d", "note")
}

func purges(c *check) {
	c.fails(c.eraser().Purge(c.ctx, "d"), errcode.NoDocument)
	c.create("d", "0 ")
	c.ok(c.eraser().Purge(c.ctx, "d"))
	slow, fast := &reader{log: c.open("d")}, &reader{log: c.open("d")}
	c.ok(slow.catchUp(c.ctx))
	want := "0 "
	add := func() {
		text := fmt.Sprint(len(want), " ")
		want += text
		c.ok(fast.log.Append(c.ctx, records(text)...))
	}
	for range 2 {
		for range 100 {
			add()
		}
		c.ok(fast.catchUp(c.ctx))
		add() // after the checkpoint's position, and before it is written
		c.ok(fast.checkpoint(c.ctx))
		add()
		purged := make(chan error, 1)
		go func() { purged <- c.eraser().Purge(c.ctx, "d") }()
		for range 10 {
			add()
		}
		c.ok(<-purged)
		c.equal(c.load("d"), want)
	}
	for _, r := range []*reader{slow, fast} {
		for len(r.text) < len(want) {
			c.ok(r.next(c.ctx))
			c.equal(r.text, want[:len(r.text)]) // never a gap
		}
	}
	c.reopen()
	c.equal(c.load("d"), want)
}
