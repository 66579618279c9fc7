// Package store defines the durable logs that a host keeps its documents in.
//
// A [Store] holds one ordered log of opaque records for each document. Package
// store/bolt keeps them in a file, and packages store/nats and store/postgres on NATS
// JetStream or in PostgreSQL, where any number of hosts share them.
//
// A host opens a [Log] and reads it with [Log.Next] for as long as it serves
// the document. It never applies a record at the time it appends it: it waits
// for Next to deliver the record, which happens only once the record is
// durable, and in the same order on every host.
//
// A store never passes over damage. Whichever call meets it fails with
// [errcode.StoreFormat], and Next does so after the records that precede it.
//
// Positions belong to one store and do not survive [Copy], so neither a record
// nor a checkpoint may hold one.
package store

import (
	"context"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
)

// MaxName is the length in bytes of the longest document name.
const MaxName = 512

// Notices is the name of the one log that is no document, and that no address can name. Hosts with an
// application's hooks leave word for each other there. [Store.List] has it then, and [Documents] never does.
const Notices = "\x01notices"

// BroadcastBuffer is how many messages [Log.Broadcasts] holds for its reader.
const BroadcastBuffer = 256

// A Store holds the logs of many documents. It is safe for concurrent use.
type Store interface {
	// Create durably starts a document's log with the checkpoint and the
	// records of first, either of which may be absent. It does all of that or
	// nothing, and fails with [errcode.DocumentExists] if the name is taken.
	Create(ctx context.Context, name string, first Batch) error

	// Open returns a reader and writer of a document's log, placed before its
	// latest checkpoint, or fails with [errcode.NoDocument]. ctx bounds only
	// the call.
	Open(ctx context.Context, name string) (Log, error)

	// List returns the names of all documents, sorted. It leaves out deleted ones.
	List(ctx context.Context) ([]string, error)

	// Health returns the reason why a host of this store should get no clients,
	// such as that its writes fail, or nil.
	Health(ctx context.Context) error

	// Close releases the store. Later calls on it and on its logs, and calls of
	// Next that are waiting, fail with [errcode.StoreClosed].
	Close() error
}

// A Log is one host's handle on one document. It is safe for concurrent use,
// but only one goroutine at a time may call Next.
type Log interface {
	// Append adds records to the log, in order, next to each other and all or
	// none, and returns once they are durable. It costs one round trip to the
	// disk or the cluster however many records it is given, so a caller should
	// pass everything that queued up during its last call. The caller must not
	// change the records' data afterwards.
	//
	// After an error the records may still turn up in the log, at most once.
	Append(ctx context.Context, records ...Record) error

	// Next waits for the part of the log that follows what it last returned.
	// If it fails because ctx has ended, it may be called again and loses
	// nothing.
	Next(ctx context.Context) (Batch, error)

	// Head returns the position of the log's end. A reader has every record
	// that was durable before the call once Next returns a Pos at least as high.
	Head(ctx context.Context) (uint64, error)

	// Checkpoint durably records state as the result of the log up to pos,
	// the Pos of a batch, and lets the store drop the records that it replaces.
	// It does nothing if there is a checkpoint at or after pos. Hosts may call
	// it at the same time, and while others lag.
	Checkpoint(ctx context.Context, pos uint64, state []byte) error

	// Broadcast offers a small message to the document's other open logs. It
	// never waits, stores nothing and may lose the message.
	Broadcast(message []byte)

	// Broadcasts returns the channel of what other logs broadcast. Messages
	// are dropped while it is full, and it is never closed.
	Broadcasts() <-chan []byte

	// Close ends the handle: later calls, and a call of Next that is waiting,
	// fail with [errcode.StoreClosed].
	Close() error
}

// A Record is one entry of a log.
type Record struct {
	Data []byte

	// Tag is not stored. The Log that appended the record hands it back from
	// Next, so that a host knows whom to answer. Everywhere else it is nil.
	Tag any
}

// A Batch is a stretch of a log, which may hold nothing but a new position.
// Its bytes must not be changed.
type Batch struct {
	// Checkpoint, unless empty, replaces everything that the reader has read,
	// and Records follow it. It comes in the first batch, and again if the
	// reader lags so far that records it has yet to read were dropped; the
	// tags of those records never come back.
	Checkpoint []byte

	Records []Record

	// Pos is the position after the batch. Positions start above zero and
	// rise, not always by one.
	Pos uint64
}

// CheckName fails unless name can name a document: 1 to [MaxName] bytes of
// UTF-8.
func CheckName(name string) error {
	if name == "" || len(name) > MaxName || !utf8.ValidString(name) {
		return errcode.InvalidDocumentName.Errorf("%.40q is not 1 to %d bytes of UTF-8", name, MaxName)
	}
	return nil
}

// CheckCheckpoint fails unless state can be the checkpoint of log at pos: state
// is not empty, and pos is not past the log's end.
func CheckCheckpoint(ctx context.Context, log Log, pos uint64, state []byte) error {
	head, err := log.Head(ctx)
	if err != nil {
		return err
	}
	if len(state) == 0 || pos > head {
		return errcode.OutOfRange.Errorf("a checkpoint of %d bytes at position %d of %d", len(state), pos, head)
	}
	return nil
}
