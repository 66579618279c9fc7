package store

import (
	"context"
	"fmt"

	"github.com/xtxp/xtxp/errcode"
)

// MaxNote is the length in bytes of the longest [DeletedError.Note].
const MaxNote = 32 << 10

// An Eraser is a [Store] that can forget. A host needs one to delete a document, and
// to remove from the disk what a collection has dropped. The stores of this
// module are Erasers. A type that wraps one must embed Eraser, and not Store.
//
// After an error either call that erases may have done part of its work, and may be
// made again.
type Eraser interface {
	Store

	// Delete durably ends a document, even a damaged one, and removes all that it held.
	// Only its name and note stay. They stay for good, also if there was no such
	// document, and a second call keeps the first note.
	//
	// From then on Open fails with a [*DeletedError], and so does Next of every log that
	// is open, before it returns any record that was appended after the deletion. Create
	// fails with [errcode.DocumentExists], which wraps that error.
	Delete(ctx context.Context, name string, note []byte) error

	// Deleted returns the names of the deleted documents, sorted. List leaves them out.
	Deleted(ctx context.Context) ([]string, error)

	// Purge removes now what a document's latest checkpoint has replaced: the records up
	// to it, and earlier checkpoints. It can take long, while all logs go on. A reader
	// that lags may be sent to a checkpoint.
	Purge(ctx context.Context, name string) error
}

// A DeletedError says that a document was deleted. It has the code [errcode.DocumentDeleted].
type DeletedError struct {
	Name string
	Note []byte // as given to [Eraser.Delete], unless it is damaged
}

// Error names the document.
func (e *DeletedError) Error() string {
	return fmt.Sprintf("%v: document %q was deleted", errcode.DocumentDeleted, e.Name)
}

// Unwrap returns the code.
func (e *DeletedError) Unwrap() error { return errcode.DocumentDeleted }

// CheckDeletion fails unless name passes [CheckName], and note has at most [MaxNote] bytes.
func CheckDeletion(name string, note []byte) error {
	if len(note) > MaxNote {
		return errcode.LimitExceeded.Errorf("a note of %d bytes, where the limit is %d", len(note), MaxNote)
	}
	return CheckName(name)
}
