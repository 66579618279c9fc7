package store

import (
	"context"
	"errors"
)

// ErrInUse is wrapped, beside errcode.StoreFailed, by the failure to take a file or
// a document that something else has open.
var ErrInUse = errors.New("in use by another process or host")

// A Replacer is a [Store] that can restore a document over one that it has. A host
// does not need that. The stores of this module are Replacers.
type Replacer interface {
	Store

	// Replace is [Store.Create] for a name that may be taken, even by a damaged or deleted
	// document. All that the document held is gone, its revocations too, while its tokens
	// and replicas still reach the name. Nothing may open the document during the call,
	// which fails with [ErrInUse] if it is open.
	Replace(ctx context.Context, name string, first Batch) error
}
