package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/errcode"
)

// Load reads a newly opened log up to its present end, as one batch. Further
// calls of [Log.Next] carry on from there. With an error it returns what it had
// read, which for a damaged log is the part before the damage.
func Load(ctx context.Context, log Log) (Batch, error) {
	head, err := log.Head(ctx)
	if err != nil {
		return Batch{}, err
	}
	var all Batch
	for all.Pos < head {
		next, err := log.Next(ctx)
		if err != nil {
			return all, err
		}
		if len(next.Checkpoint) > 0 {
			all = Batch{Checkpoint: next.Checkpoint}
		}
		all.Records = append(all.Records, next.Records...)
		all.Pos = next.Pos
	}
	return all, nil
}

// Copy creates every document of src in dst, and returns the names that it
// copied and those that it left alone because dst has them, or has deleted them.
// Each document arrives whole or not at all, so an interrupted copy can be run again.
// What is appended to a document after Copy has read it stays behind. So does a
// damaged document, which makes Copy fail once the others are copied.
//
// A name that src has deleted becomes deleted in dst, which must then be an [Eraser].
// If dst has a document of that name, Copy leaves it alone too.
func Copy(ctx context.Context, dst, src Store) (copied, skipped []string, err error) {
	names, err := Names(ctx, src)
	if err != nil {
		return nil, nil, err
	}
	var damage []error
	for _, name := range names {
		live, err := copyDocument(ctx, dst, src, name)
		switch {
		case err == nil && live:
			copied = append(copied, name)
		case err == nil:
		case errors.Is(err, errcode.DocumentExists):
			skipped = append(skipped, name)
		case errors.Is(err, errcode.StoreFormat):
			damage = append(damage, fmt.Errorf("copy %q: %w", name, err))
		default:
			return copied, skipped, fmt.Errorf("copy %q: %w", name, err)
		}
	}
	return copied, skipped, errors.Join(damage...)
}

// Documents is [Store.List] without [Notices].
func Documents(ctx context.Context, s Store) ([]string, error) {
	names, err := s.List(ctx)
	return slices.DeleteFunc(names, func(name string) bool { return name == Notices }), err
}

// Names returns the names that are taken in s, sorted: its documents' and the deleted ones.
func Names(ctx context.Context, s Store) ([]string, error) {
	names, err := Documents(ctx, s)
	eraser, ok := s.(Eraser)
	if err != nil || !ok {
		return names, err
	}
	deleted, err := eraser.Deleted(ctx) // second, so that one which is deleted meanwhile is in either
	names = slices.Concat(names, deleted)
	slices.Sort(names)
	return slices.Compact(names), err
}

func copyDocument(ctx context.Context, dst, src Store, name string) (live bool, err error) {
	all, err := read(ctx, src, name)
	if deleted, ok := errors.AsType[*DeletedError](err); ok {
		return false, copyDeletion(ctx, dst, deleted)
	} else if err != nil {
		return false, err
	}
	return true, dst.Create(ctx, name, all)
}

func read(ctx context.Context, s Store, name string) (Batch, error) {
	log, err := s.Open(ctx, name)
	if err != nil {
		return Batch{}, err
	}
	all, err := Load(ctx, log)
	return all, errors.Join(err, log.Close())
}

func copyDeletion(ctx context.Context, dst Store, deleted *DeletedError) error {
	eraser, ok := dst.(Eraser)
	if !ok {
		return errcode.StoreFailed.Errorf("it is deleted, which the target cannot record: %w", errors.ErrUnsupported)
	}
	_, err := read(ctx, dst, deleted.Name)
	switch {
	case errors.Is(err, errcode.NoDocument), errors.Is(err, errcode.DocumentDeleted):
		return eraser.Delete(ctx, deleted.Name, deleted.Note)
	case err == nil, errors.Is(err, errcode.StoreFormat):
		return errcode.DocumentExists
	}
	return err
}
