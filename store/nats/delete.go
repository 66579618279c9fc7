package nats

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// endsAll is the position in the base that deletes a document. Its body is the note.
const endsAll = "deleted"

// Delete implements [store.Eraser]. One message does it: a base, so that no checkpoint can
// follow. A sweep then purges the rest, and ends with a message of deletedKind. Whoever
// opens the document finishes a sweep that was interrupted.
//
// The servers overwrite nothing: purged bytes stay in their files until they compact those.
func (s *Store) Delete(ctx context.Context, name string, note []byte) error {
	if err := store.CheckDeletion(name, note); err != nil {
		return err
	}
	d, _ := s.document(s.life, name) // the name is checked
	_, err := d.latestBase(ctx)
	switch {
	case errors.Is(err, errcode.DocumentDeleted):
		return d.sweep(ctx)
	case err != nil && !errors.Is(err, errcode.StoreFormat) && !errors.Is(err, errcode.NoDocument):
		return err
	}
	m := nats.NewMsg(d.subject(baseKind))
	m.Header.Set(posHeader, endsAll)
	m.Data = note
	if _, err := d.publish(ctx, m, rand.Text(), nil); err != nil {
		return err
	}
	return d.sweep(ctx)
}

// Deleted implements [store.Eraser]. Until its sweep has ended, a document is in [Store.List].
func (s *Store) Deleted(ctx context.Context) ([]string, error) {
	deleted, err := s.count(ctx, s.stream, s.name+".doc.*."+deletedKind)
	return s.namesOf(tokensOf(deleted)), err
}

// sweep purges all of a deleted document but the base that says so. It looks for what there
// is before it reads that base, so as to take nothing of a document that is restored meanwhile.
func (d document) sweep(ctx context.Context) error {
	d.forgetEnd()
	uploads, uploadsErr := d.uploads(ctx)
	last, err := d.surelyLast(ctx, "*")
	if err := errors.Join(uploadsErr, err); err != nil || last == nil {
		return err
	}
	end, err := d.latestBase(ctx)
	if !errors.Is(err, errcode.DocumentDeleted) {
		return err
	}
	if err := d.purge(ctx, end.seq); err != nil {
		return err
	}
	for _, name := range uploads {
		if err := d.removeObject(ctx, name); err != nil {
			return err
		}
	}
	// Hosts append until they have heard of the deletion.
	for _, kind := range []string{recordsKind, largeKind} {
		if err := d.drop(ctx, d.s.stream, d.subject(kind), last.Sequence+1); err != nil {
			return err
		}
	}
	if err := d.drop(ctx, d.s.objectStream, d.s.endPrefix()+d.token, 0); err != nil {
		return err
	}
	m := nats.NewMsg(d.subject(deletedKind))
	m.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
	_, err = d.publish(ctx, m, rand.Text(), nil)
	return err
}

// sweepIfDue sweeps a deleted document unless it has just the two messages that a sweep leaves.
// An upload that timed out, or an end mark, can arrive after one.
func (d document) sweepIfDue(ctx context.Context) error {
	counts, countErr := d.s.count(ctx, d.s.stream, d.subject("*"))
	uploads, uploadsErr := d.uploads(ctx)
	_, marked, err := d.endMark(ctx)
	if err := errors.Join(countErr, uploadsErr, err); err != nil {
		return err
	}
	if !marked && len(uploads) == 0 && maps.Equal(counts, map[string]uint64{d.subject(baseKind): 1, d.subject(deletedKind): 1}) {
		return nil
	}
	return d.sweep(ctx)
}

// sweepOwn takes back what a log wrote before it heard of the deletion, and has failed.
func (l *log) sweepOwn() {
	l.writing.Lock()
	wrote := l.wrote.Load()
	l.writing.Unlock()
	if wrote {
		d, _ := l.s.document(l.s.life, l.name) // which outlives the log
		d.warnUnswept(d.sweep(d.life))
	}
}

func (d document) warnUnswept(err error) {
	if err != nil && !errors.Is(err, errcode.StoreClosed) {
		d.s.log.Warn("cannot purge all of a deleted document, and will try again when it is asked for", "document", d.name, "error", err)
	}
}
