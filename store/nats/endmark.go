package nats

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
)

// An end mark names a document's last messages, which nothing in its log does. It is
// kept in the object store's stream, so that one damaged file does not take both, and
// is written once in markInterval, so that an append does not wait for it.
const (
	endKind      = "end"
	markInterval = time.Second
)

// endPrefix starts a subject among the object store's chunks that no object has.
func (s *Store) endPrefix() string { return s.chunkSubject(endKind) + "." }

// endMarks are the documents whose end mark is out of date, by name.
type endMarks struct {
	mu  sync.Mutex
	due map[string]*trail

	writing sync.Mutex // held while marks are on their way
	failing bool
}

func (d document) markEnd(t *trail) {
	d.s.marks.mu.Lock()
	defer d.s.marks.mu.Unlock()
	d.s.marks.due[d.name] = t
}

// forgetEnd keeps this store from writing an end mark that is due.
func (d document) forgetEnd() {
	d.s.marks.writing.Lock()
	defer d.s.marks.writing.Unlock()
	d.s.marks.mu.Lock()
	defer d.s.marks.mu.Unlock()
	delete(d.s.marks.due, d.name)
}

// markEnds writes end marks until the store is closed, and then those that are left.
func (s *Store) markEnds() {
	ticker := time.NewTicker(markInterval)
	defer ticker.Stop()
	for s.life.Err() == nil {
		select {
		case <-ticker.C:
		case <-s.life.Done():
		}
		s.writeMarks()
	}
	s.writeMarks()
}

// writeMarks makes one attempt to write the end marks that are due.
func (s *Store) writeMarks() {
	s.marks.writing.Lock()
	defer s.marks.writing.Unlock()
	s.marks.mu.Lock()
	due := s.marks.due
	s.marks.due = map[string]*trail{}
	s.marks.mu.Unlock()
	if len(due) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), attemptTimeout)
	defer cancel()
	var failure error
	acks := map[string]jetstream.PubAckFuture{}
	for name, t := range due {
		links := t.links()
		if len(links) == 0 { // the mark that is there says more
			delete(due, name)
			continue
		}
		d, _ := s.document(s.life, name) // it has been written to
		m := nats.NewMsg(s.endPrefix() + d.token)
		m.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
		d.seal(endKind, m, links)
		ack, err := s.js.PublishMsgAsync(m)
		if err != nil {
			failure = err
			break
		}
		acks[name] = ack
	}
	for name, ack := range acks {
		if err := awaitAck(ctx, ack); err != nil {
			failure = err
		} else {
			delete(due, name)
		}
	}
	if failure != nil && !s.marks.failing {
		s.log.Warn("cannot write end marks to NATS, and will try again", "stream", s.name, "error", failure)
	}
	s.marks.failing = failure != nil
	s.marks.mu.Lock()
	defer s.marks.mu.Unlock()
	maps.Copy(due, s.marks.due)
	s.marks.due = due
}

// endMark returns the links of the document's end mark, and whether it has one. A
// replica may give an earlier mark, whose links hold too.
func (d document) endMark(ctx context.Context) (links []link, found bool, err error) {
	m, err := d.message(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return d.s.objectStream.GetLastMsgForSubject(ctx, d.s.endPrefix()+d.token)
	})
	if err == nil && m != nil {
		_, links, err = d.unseal(endKind, m.Sequence, m.Header, m.Data)
	}
	if errors.Is(err, errcode.StoreFormat) { // it holds nothing of the document, and the next append replaces it
		d.s.log.Warn("an end mark is damaged, so the loss of the document's last append would not show", "document", d.name)
		return nil, true, nil
	}
	return links, m != nil, err
}
