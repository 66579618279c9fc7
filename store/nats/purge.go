package nats

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/store"
)

// orphanAge is how long after its upload an object that no message names is taken to be
// abandoned. A host gives up on that message after retryTimeout.
const orphanAge = time.Hour

// Purge implements [store.Eraser]. A purge has to stop just before a [base], and what the
// latest one replaces ends earlier. So this writes another, of that checkpoint and the
// records since.
//
// The servers overwrite nothing: purged bytes stay in their files until they compact those.
func (s *Store) Purge(ctx context.Context, name string) error {
	d, err := s.document(s.life, name)
	if err != nil {
		return err
	}
	now, err := d.latestBase(ctx)
	floor := now.seq
	for err == nil && now.floor < floor && now.pos != now.seq { // the latter replaces all before it
		err = d.checkpointAgain(ctx)
		if err == nil {
			now, err = d.latestBase(ctx)
		}
	}
	if err != nil {
		return err
	}
	if err := d.purge(ctx, floor); err != nil {
		return err
	}
	return d.removeOrphans(ctx, orphanAge)
}

func (d document) checkpointAgain(ctx context.Context) error {
	log, err := d.s.Open(ctx, d.name)
	if err != nil {
		return err
	}
	defer log.Close()
	all, err := store.Load(ctx, log)
	if err != nil {
		return err
	}
	return d.checkpoint(ctx, all)
}

// removeOrphans removes the objects that no message names, and that are older than the
// latest base by age. Both times are the servers'.
func (d document) removeOrphans(ctx context.Context, age time.Duration) error {
	uploads, uploadsErr := d.uploads(ctx)
	latest, latestErr := d.last(ctx, baseKind)
	named, err := d.namedObjects(ctx, math.MaxUint64)
	if err := errors.Join(uploadsErr, latestErr, err); err != nil || latest == nil {
		return err
	}
	for _, name := range slices.DeleteFunc(uploads, func(name string) bool { return slices.Contains(named, name) }) {
		chunk, err := d.message(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
			return d.s.objectStream.GetLastMsgForSubject(ctx, d.s.chunkSubject(d.chunksID(name)))
		})
		if err == nil && chunk != nil && latest.Time.Sub(chunk.Time) > age {
			err = d.removeObject(ctx, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
