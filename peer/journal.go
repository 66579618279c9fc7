package peer

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/framing"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

// journalName names the one log in a peer's folder.
const journalName = "replica"

const (
	compactBytes = 1 << 20  // the least that a journal grows between compactions
	looseBytes   = 16 << 10 // of updates, which a closed journal may have beside its saved form
)

// A journal record is one of these bytes, a LEB128 number, and data.
const (
	recordOrigin   = 'o' // 0, the origin as JSON
	recordReceived = 'r' // 0, an update from the host or, in a checkpoint, a saved form
	recordEdit     = 'e' // the edit's number, a local update
	recordAdmitted = 'a' // the number up to which edits are admitted, nothing
	recordKept     = 'k' // 0, the name of the session in which edits last waited
)

// An origin says what a replica is a replica of.
type origin struct {
	Session string `json:"session"` // "path@name": the host may move
	Root    string `json:"root"`
	Genesis string `json:"genesis"`
}

// An edit is a local update. Edits are numbered from 1, without gaps.
type edit struct {
	n      uint64
	update []byte
}

// saved is what a journal holds.
type saved struct {
	origin   origin
	updates  [][]byte // what the host has sent or admitted
	edits    []edit   // what it has not admitted yet
	admitted uint64
	kept     string
}

func encodeRecord(kind byte, n uint64, data []byte) []byte {
	return append(binary.AppendUvarint([]byte{kind}, n), data...)
}

func (o origin) bytes() []byte {
	data, _ := json.Marshal(o) // strings cannot fail
	return data
}

func (s *saved) replay(record []byte) error {
	n, size := binary.Uvarint(record[min(1, len(record)):])
	if size <= 0 {
		return errors.New("a record is cut short")
	}
	switch data := record[1+size:]; record[0] {
	case recordOrigin:
		return json.Unmarshal(data, &s.origin)
	case recordReceived:
		s.updates = append(s.updates, data)
	case recordEdit:
		if n != s.admitted+uint64(len(s.edits))+1 || n == 0 {
			return errors.New("an edit is out of turn")
		}
		s.edits = append(s.edits, edit{n, data})
	case recordKept:
		s.kept = string(data)
	case recordAdmitted:
		if n < s.admitted {
			return errors.New("an admission is out of turn")
		}
		s.admitted = n
		for len(s.edits) > 0 && s.edits[0].n <= n {
			s.updates = append(s.updates, s.edits[0].update)
			s.edits = s.edits[1:]
		}
	default:
		return errors.New("a record is of an unknown kind")
	}
	return nil
}

// isLoose reports whether so much is outside the saved form that it slows down opening.
func (s *saved) isLoose() bool {
	packed, loose := 0, 0
	for _, update := range s.updates {
		if yrs.IsSaved(update) {
			packed += len(update)
		} else {
			loose += len(update)
		}
	}
	return loose > max(looseBytes, packed/4)
}

// checkpoint returns the fewest records that replay to s.
func (s *saved) checkpoint() ([]byte, error) {
	merged, err := yrs.Load(s.updates...)
	if err != nil {
		return nil, err
	}
	state := framing.Append(nil, encodeRecord(recordOrigin, 0, s.origin.bytes()))
	state = framing.Append(state, encodeRecord(recordReceived, 0, merged.Save()))
	state = framing.Append(state, encodeRecord(recordAdmitted, s.admitted, nil))
	state = framing.Append(state, encodeRecord(recordKept, 0, []byte(s.kept)))
	for _, e := range s.edits {
		state = framing.Append(state, encodeRecord(recordEdit, e.n, e.update))
	}
	return state, nil
}

// A journal keeps a replica and its unadmitted edits in a folder. It writes in
// the background, with one commit for all that has queued. The methods of a nil
// journal do nothing.
type journal struct {
	store *bolt.Store
	log   store.Log
	ready chan struct{} // has a value when there may be something to write

	mu    sync.Mutex
	queue []store.Record

	writing     sync.Mutex
	base, grown int  // bytes in the largest of the checkpoint and the records, and in the rest
	unread      bool // records have been written since the log was last read
}

func openJournal(ctx context.Context, dir string) (_ *journal, s saved, err error) {
	j := &journal{ready: make(chan struct{}, 1)}
	j.store, err = bolt.Open(dir)
	if err != nil {
		return nil, s, err
	}
	err = j.store.Create(ctx, journalName, store.Batch{})
	if err == nil || errors.Is(err, errcode.DocumentExists) {
		j.log, err = j.store.Open(ctx, journalName)
	}
	if err == nil {
		s, _, err = j.read(ctx)
	}
	if errors.Is(err, errcode.StoreFormat) {
		err = fmt.Errorf(`%w; run "xtxp salvage" on the peer's folder, %s`, err, dir)
	}
	if err != nil {
		return nil, s, errors.Join(err, j.store.Close())
	}
	return j, s, nil
}

// read replays the whole log, and returns the position of its end.
func (j *journal) read(ctx context.Context) (s saved, pos uint64, err error) {
	log, err := j.store.Open(ctx, journalName)
	if err != nil {
		return s, 0, err
	}
	defer log.Close()
	all, err := store.Load(ctx, log)
	if err != nil {
		return s, 0, err
	}
	records, err := framing.Split(all.Checkpoint)
	j.base, j.grown, j.unread = len(all.Checkpoint), 0, false
	for _, r := range all.Records {
		records = append(records, r.Data)
		j.count(r)
	}
	for _, record := range records {
		if err == nil {
			err = s.replay(record)
		}
	}
	if err != nil {
		return s, 0, errcode.StoreFormat.Errorf("the peer's folder is damaged: %w", err)
	}
	return s, all.Pos, nil
}

// count notes a record on disk. A document that arrives whole is as compact as a checkpoint.
func (j *journal) count(r store.Record) {
	j.grown += min(j.base, len(r.Data))
	j.base = max(j.base, len(r.Data))
}

// add queues a record. Records reach the disk in order.
func (j *journal) add(kind byte, n uint64, data []byte) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.queue = append(j.queue, store.Record{Data: encodeRecord(kind, n, data)})
	select {
	case j.ready <- struct{}{}:
	default:
	}
}

// run writes what is added, until ctx ends.
func (j *journal) run(ctx context.Context) {
	for {
		select {
		case <-j.ready:
			_ = j.flush() // the records stay queued, and Save and Close report the error
		case <-ctx.Done():
			return
		}
	}
}

// flush returns once everything added before the call is on disk.
func (j *journal) flush() error {
	if j == nil {
		return nil
	}
	j.writing.Lock()
	defer j.writing.Unlock()
	j.mu.Lock()
	records := slices.Clip(j.queue)
	j.mu.Unlock()
	ctx := context.Background()
	if err := j.log.Append(ctx, records...); err != nil || len(records) == 0 {
		return err
	}
	j.mu.Lock()
	j.queue = slices.Clone(j.queue[len(records):])
	j.mu.Unlock()
	for _, r := range records {
		j.count(r)
	}
	j.unread = true
	// The log keeps its own appends in memory until they are read back.
	if _, err := j.log.Next(ctx); err != nil || j.grown < max(compactBytes, j.base) {
		return err
	}
	return j.compactIf(ctx, func(*saved) bool { return true })
}

// compactIf works from the log and not from the replica, which may already hold
// an edit that the log has not been told of.
func (j *journal) compactIf(ctx context.Context, worthwhile func(*saved) bool) error {
	s, pos, err := j.read(ctx)
	if err != nil || !worthwhile(&s) {
		return err
	}
	state, err := s.checkpoint()
	if err != nil {
		return err
	}
	j.base, j.grown = len(state), 0
	return j.log.Checkpoint(ctx, pos, state)
}

func (j *journal) close() error {
	if j == nil {
		return nil
	}
	err := j.flush()
	if err == nil && j.unread {
		err = j.compactIf(context.Background(), (*saved).isLoose)
	}
	return errors.Join(err, j.store.Close())
}
