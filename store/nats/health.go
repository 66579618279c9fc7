package nats

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
)

// Health implements [store.Store]. It writes to the stream, at most once a
// second while all is well, because a leader that has lost its majority still
// answers reads for a while.
//
// A stream that is full is healthy, and is logged. It is full for every host
// alike, and they can all still serve readers.
func (s *Store) Health(ctx context.Context) error {
	if s.life.Err() != nil {
		return errClosed
	}
	if !s.conn.IsConnected() {
		return errcode.StoreFailed.Errorf("not connected to NATS")
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	s.healthMu.Lock()
	defer s.healthMu.Unlock()
	if time.Since(s.healthyAt) < time.Second {
		return nil
	}
	full, err := s.probe(ctx)
	if err != nil {
		return errcode.StoreFailed.Errorf("NATS stream %s takes no writes: %w", s.name, err)
	}
	if full && !s.full {
		s.log.Error("the NATS stream is full: documents can be read, but not edited", "stream", s.name)
	}
	s.healthyAt, s.full = time.Now(), full
	return nil
}

// probe writes to the stream, and fails unless it takes that or is full.
func (s *Store) probe(ctx context.Context) (full bool, err error) {
	m := nats.NewMsg(s.name + ".health")
	m.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
	_, err = s.js.PublishMsg(ctx, m)
	if isFull(err) {
		return true, nil
	}
	return false, err
}

// isFull reports whether a write met the limit of its stream, account or server.
func isFull(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	if ok && api.ErrorCode == codeStoreFailed { // which also stands for a failing disk
		return strings.HasPrefix(api.Description, "maximum ")
	}
	return ok && (api.ErrorCode == codeAccountFull || api.ErrorCode == codeServerFull)
}
