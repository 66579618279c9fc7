package store

import (
	"context"
	"errors"
	"fmt"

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
// copied and those that it left alone because dst has them. Each document
// arrives whole or not at all, so an interrupted copy can be run again.
// What is appended to a document after Copy has read it stays behind. So does a
// damaged document, which makes Copy fail once the others are copied.
func Copy(ctx context.Context, dst, src Store) (copied, skipped []string, err error) {
	names, err := src.List(ctx)
	if err != nil {
		return nil, nil, err
	}
	var damage []error
	for _, name := range names {
		err := copyDocument(ctx, dst, src, name)
		switch {
		case err == nil:
			copied = append(copied, name)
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

func copyDocument(ctx context.Context, dst, src Store, name string) error {
	log, err := src.Open(ctx, name)
	if err != nil {
		return err
	}
	all, err := Load(ctx, log)
	if err := errors.Join(err, log.Close()); err != nil {
		return err
	}
	return dst.Create(ctx, name, all)
}
