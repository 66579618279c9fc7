package nats

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
)

const (
	attemptTimeout = 2 * time.Second
	listTimeout    = 30 * time.Second
	retryPause     = 100 * time.Millisecond

	// retryTimeout outlasts an election, which starts 4 to 9 s after a leader
	// falls silent.
	retryTimeout = 30 * time.Second
)

// Codes of JetStream's API that the client does not name.
const (
	codeNoPeers           jetstream.ErrorCode = 10005 // too few servers have joined yet
	codeNotAvailable      jetstream.ErrorCode = 10008 // there is no leader
	codeDuplicateInFlight jetstream.ErrorCode = 10158 // the first copy is not committed yet
	codeStreamOffline     jetstream.ErrorCode = 10118
	codeAccountFull       jetstream.ErrorCode = 10002
	codeServerFull        jetstream.ErrorCode = 10023
	codeStoreFailed       jetstream.ErrorCode = 10077
)

// retry calls fn, with a deadline of timeout each time, until it succeeds or
// fails for good, retryTimeout has passed, or ctx or life has ended.
func retry(ctx, life context.Context, timeout time.Duration, fn func(context.Context) error) error {
	work, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(life, cancel)()
	for start := time.Now(); life.Err() == nil; {
		if err := ctx.Err(); err != nil {
			return err
		}
		attempt, cancel := context.WithTimeout(work, timeout)
		err := fn(attempt)
		cancel()
		switch {
		case err == nil || errcode.Of(err) != "":
			return err
		case work.Err() == nil && (permanent(err) || time.Since(start) > retryTimeout):
			return errcode.StoreFailed.Errorf("NATS: %w", err)
		}
		select {
		case <-time.After(retryPause):
		case <-work.Done():
		}
	}
	return errClosed
}

// permanent reports whether err is a refusal, as opposed to silence or an
// election.
func permanent(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		switch api.ErrorCode {
		case codeNoPeers, codeNotAvailable, codeDuplicateInFlight, codeStreamOffline:
			return false
		}
		return api.Code != http.StatusTooManyRequests
	}
	return errors.Is(err, nats.ErrMaxPayload) || errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, jetstream.ErrInvalidStreamName)
}
