package host

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

var errCannotDelete = errcode.InvalidRequest.Errorf("this host's store cannot delete, since it is no store.Eraser: %w", errors.ErrUnsupported)

// Delete ends the document at path for good, with all its sessions and versions, even
// if it is damaged. Its connections close with [errcode.DocumentDeleted] on every host
// of the store, and no document can be created at path again. Delete returns once the
// store has removed the content, and may be called again, as after an error.
//
// Like [Host.Create] it asks for no key. Over a connection only the owner may delete.
func (h *Host) Delete(ctx context.Context, path string) error {
	t, err := h.targetOf(path, session.Main)
	if err != nil {
		return err
	}
	eraser, ok := h.store.(store.Eraser)
	if !ok {
		return errCannotDelete
	}
	var note []byte
	err = h.query(ctx, t, func(m *session.Machine) error {
		note = readersOf(m)
		return nil
	})
	if err != nil && !isDamage(err) && !errors.Is(err, errcode.DocumentDeleted) {
		return err
	}
	if err := eraser.Delete(ctx, path, note); err != nil {
		return err
	}
	h.log.Info("document deleted", "document", path)
	return nil
}

// delete carries out a client's request, and ends its connection after the answer.
func (c *conn) delete(id uint64) {
	if err := c.leaveToDelete(); err != nil {
		c.answer(id, session.Outcome{Status: session.Rejected, Err: err}, nil)
		return
	}
	c.h.log.Info("delete", "connection", c.own, "key", c.key.String(), "document", c.path)
	c.h.tasks.Go(func() { // so that pings are answered meanwhile
		err := c.h.Delete(c.h.life, c.path)
		if err != nil {
			c.room.storeFailed("cannot delete the document", err)
			c.close(errcode.StoreFailed.Errorf("the host could not finish the deletion: send it again"))
			return
		}
		c.answer(id, session.Outcome{Status: session.Accepted}, nil)
		c.close(&store.DeletedError{Name: c.path})
	})
}

// leaveToDelete checks that c may delete its document, and keeps the room's end from closing it.
func (c *conn) leaveToDelete() error {
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	main, err := c.room.m.Info(session.Main)
	_, erases := c.h.store.(store.Eraser)
	switch {
	case err != nil:
		return err
	case c.key != main.Owner:
		return errcode.NotOwner.Errorf("key %v does not own %s, and only its owner may delete it", c.key, c.path)
	case c.address.Name != session.Main:
		return errcode.InvalidRequest.Errorf("a deletion ends the whole document, so its URL must not name the session %s", c.address.Name)
	case !erases:
		return errCannotDelete
	}
	delete(c.room.conns, c.own)
	return nil
}

// endIfDeleted ends the room if err says that its document was deleted, which is no failure. Nor is
// a call that this end has cut short.
func (r *room) endIfDeleted(err error) bool {
	if errors.Is(err, errcode.DocumentDeleted) {
		r.end(err)
		return true
	}
	return errors.Is(context.Cause(r.life), errcode.DocumentDeleted)
}

// The note of a deleted document is a tag for each key and each session that it could read.
// It decides who is told of the deletion, and shows no key or name to whoever has the store.
const tagSize = 8

func tagOf(name string, key session.Key) []byte {
	sum := sha256.Sum256(append(key[:], name...))
	return sum[:tagSize]
}

// readersOf returns m's note. If there are too many, the readers of the latest forks are left out.
func readersOf(m *session.Machine) (note []byte) {
	for _, s := range m.Shared() {
		note = append(note, tagOf(s.Name, s.Owner)...)
		for key, level := range s.Grants {
			if level >= session.Read {
				note = append(note, tagOf(s.Name, key)...)
			}
		}
	}
	return note[:min(len(note), store.MaxNote)]
}

// couldRead reports whether key could read the session name, or main, of the document
// whose deletion err tells of.
func couldRead(err error, name string, key session.Key) bool {
	deleted, ok := errors.AsType[*store.DeletedError](err)
	if !ok {
		return false
	}
	tags := [][]byte{tagOf(name, key), tagOf(name, session.Anyone), tagOf(session.Main, key), tagOf(session.Main, session.Anyone)}
	for noted := range slices.Chunk(deleted.Note, tagSize) {
		if slices.ContainsFunc(tags, func(tag []byte) bool { return bytes.Equal(tag, noted) }) {
			return true
		}
	}
	return false
}
