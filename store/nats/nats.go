// Package nats is the store that several hosts share: every document's log in
// one NATS JetStream stream, and its checkpoints in an object store.
//
// JetStream supplies order, replication and fan-out. A write is durable once
// a majority of the stream's replicas has it; whether that includes fsync is
// the servers' setting sync_interval. The servers must be of version 2.10 or later.
//
// Every message and object has a checksum, and every message is named by a later one.
// A document that is damaged or has lost a message fails with [errcode.StoreFormat].
package nats

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

const defaultStream = "XTXP"

// Options adjusts [Open]. Its zero value is right for most clusters.
type Options struct {
	// Stream names the stream and the object store, and is the first token of
	// every subject: by default "XTXP". Stores with different names share nothing.
	Stream string

	// Replicas is the number of copies, if the stream has to be created:
	// by default 3 on a cluster and 1 on a lone server.
	Replicas int

	// Connect holds further options for the connection, such as credentials.
	Connect []nats.Option

	// Logger is told of failures that the store outlasts. It defaults to [slog.Default].
	Logger *slog.Logger
}

var errClosed = errcode.StoreClosed.Errorf("the store or log is closed")

// A Store is a [store.Store] on JetStream.
type Store struct {
	conn         *nats.Conn
	js           jetstream.JetStream
	name         string
	stream       jetstream.Stream
	objects      jetstream.ObjectStore
	objectStream jetstream.Stream // that the object store is kept in
	live         chan *nats.Msg   // broadcasts on their way out
	life         context.Context  // ends with Close, for the cause errClosed
	end          context.CancelCauseFunc
	log          *slog.Logger
	marks        endMarks
	tasks        sync.WaitGroup

	healthMu  sync.Mutex
	healthyAt time.Time
	full      bool
}

var _ store.Eraser = (*Store)(nil)

// Open connects to servers, a NATS URL or several joined by commas, and creates
// the stream and the object store if they are absent. Once open, the store
// reconnects for as long as it takes.
func Open(ctx context.Context, servers string, o Options) (*Store, error) {
	if servers == "" {
		return nil, errcode.StoreFailed.Errorf("no NATS URL")
	}
	logger := cmp.Or(o.Logger, slog.Default())
	conn, err := nats.Connect(servers, slices.Concat(
		[]nats.Option{
			nats.Name("xtxp"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.PingInterval(5 * time.Second),
			nats.IgnoreAuthErrorAbort(), // or a password that is refused twice ends the connection for good
		},
		reportTo(logger),
		o.Connect,
		// A buffered publish could reach the stream after its duplicate window.
		[]nats.Option{nats.ReconnectBufSize(-1)},
	)...)
	if _, ok := errors.AsType[*url.Error](err); ok { // whose text would show a password
		return nil, errcode.StoreFailed.Errorf("the NATS URL is malformed")
	}
	if err != nil {
		return nil, errcode.StoreFailed.Errorf("connect to NATS: %w", err)
	}
	s := &Store{conn: conn, name: cmp.Or(o.Stream, defaultStream), live: make(chan *nats.Msg, store.BroadcastBuffer), log: logger}
	s.marks.due = map[string]*trail{}
	s.life, s.end = context.WithCancelCause(context.Background())
	if err := s.prepare(ctx, o.Replicas); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	go s.sendBroadcasts()
	s.tasks.Go(s.markEnds)
	return s, nil
}

// reportTo logs what happens to the connection. An error is not logged twice in a row.
func reportTo(logger *slog.Logger) []nats.Option {
	var last string // the client calls one handler at a time
	report := func(err error) {
		if err != nil && err.Error() != last {
			last = err.Error()
			logger.Warn("the connection to NATS has failed", "error", err)
		}
	}
	return []nats.Option{
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { report(err) }),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { report(err) }),
		nats.ReconnectHandler(func(*nats.Conn) {
			last = ""
			logger.Info("connected to NATS again")
		}),
	}
}

// Create implements [store.Store].
func (s *Store) Create(ctx context.Context, name string, first store.Batch) error {
	d, err := s.document(s.life, name)
	if err != nil {
		return err
	}
	_, err = d.latestBase(ctx)
	switch {
	case err == nil, errors.Is(err, errcode.StoreFormat):
		return errcode.DocumentExists.Errorf("%q", name)
	case errors.Is(err, errcode.DocumentDeleted):
		return errcode.DocumentExists.Errorf("%w", err)
	case !errors.Is(err, errcode.NoDocument):
		return err
	}
	o, err := d.putObject(ctx, encodeBase(first))
	if err != nil {
		return err
	}
	now, err := d.swapBase(ctx, base{}, base{object: o})
	if err != nil {
		return d.unnamed(ctx, o, err)
	}
	if now.object != o {
		return errors.Join(errcode.DocumentExists.Errorf("%q", name), d.removeObject(ctx, o.name))
	}
	d.markEnd(&trail{tips: []link{now.link}})
	return nil
}

// List implements [store.Store]. A document whose messages are lost is known by its end mark.
func (s *Store) List(ctx context.Context) ([]string, error) {
	bases, err := s.count(ctx, s.stream, s.name+".doc.*."+baseKind)
	if err != nil {
		return nil, err
	}
	marks, err := s.count(ctx, s.objectStream, s.endPrefix()+"*")
	if err != nil {
		return nil, err
	}
	deleted, err := s.count(ctx, s.stream, s.name+".doc.*."+deletedKind)
	if err != nil {
		return nil, err
	}
	tokens := tokensOf(bases)
	for subject := range marks {
		tokens = append(tokens, strings.TrimPrefix(subject, s.endPrefix()))
	}
	return s.namesOf(slices.DeleteFunc(tokens, func(token string) bool {
		return deleted[document{s: s, token: token}.subject(deletedKind)] > 0
	})), nil
}

// tokensOf returns the documents of the stream's subjects.
func tokensOf(subjects map[string]uint64) (tokens []string) {
	for subject := range subjects {
		tokens = append(tokens, strings.Split(subject, ".")[2])
	}
	return tokens
}

// namesOf returns the names that tokens stand for, sorted and each once.
func (s *Store) namesOf(tokens []string) (names []string) {
	for _, token := range tokens {
		name, err := base64.RawURLEncoding.DecodeString(token)
		if err != nil || store.CheckName(string(name)) != nil {
			s.log.Error("a subject is damaged, and names no document", "stream", s.name, "token", token)
			continue
		}
		names = append(names, string(name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// count asks a stream's leader how many messages each subject that matches filter has.
func (s *Store) count(ctx context.Context, stream jetstream.Stream, filter string) (counts map[string]uint64, err error) {
	err = retry(ctx, s.life, listTimeout, func(ctx context.Context) error {
		info, err := stream.Info(ctx, jetstream.WithSubjectFilter(filter))
		if err != nil {
			return err
		}
		if info.Cluster != nil && info.Cluster.Leader == "" { // then any replica answers
			return jetstream.ErrNoStreamResponse
		}
		counts = info.State.Subjects
		return nil
	})
	return counts, err
}

// Close implements [store.Store]. It waits a little for the last end marks.
func (s *Store) Close() error {
	s.end(errClosed)
	s.tasks.Wait()
	s.conn.Close()
	return nil
}

// sendBroadcasts keeps a stalled socket from holding up [store.Log.Broadcast].
func (s *Store) sendBroadcasts() {
	for {
		select {
		case m := <-s.live:
			_ = s.conn.PublishMsg(m) // a broadcast may be lost
		case <-s.life.Done():
			return
		}
	}
}
