// Package nats is the store that several hosts share: every document's log in
// one NATS JetStream stream, and its checkpoints in an object store.
//
// JetStream supplies order, replication and fan-out. A write is durable once
// a majority of the stream's replicas has it; whether that includes fsync is
// the servers' setting sync_interval.
package nats

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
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

	healthMu  sync.Mutex
	healthyAt time.Time
}

var _ store.Store = (*Store)(nil)

// Open connects to servers, a NATS URL or several joined by commas, and creates
// the stream and the object store if they are absent. Once open, the store
// reconnects for as long as it takes.
func Open(ctx context.Context, servers string, o Options) (*Store, error) {
	if servers == "" {
		return nil, errcode.StoreFailed.Errorf("no NATS URL")
	}
	conn, err := nats.Connect(servers, slices.Concat(
		[]nats.Option{nats.Name("xtxp"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.PingInterval(5 * time.Second)},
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
	s := &Store{conn: conn, name: cmp.Or(o.Stream, defaultStream), live: make(chan *nats.Msg, store.BroadcastBuffer)}
	s.life, s.end = context.WithCancelCause(context.Background())
	if err := s.prepare(ctx, o.Replicas); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	go s.sendBroadcasts()
	return s, nil
}

// Create implements [store.Store].
func (s *Store) Create(ctx context.Context, name string, first store.Batch) error {
	d, err := s.document(s.life, name)
	if err != nil {
		return err
	}
	switch _, err := d.latestBase(ctx); {
	case err == nil:
		return errcode.DocumentExists.Errorf("%q", name)
	case !errors.Is(err, errcode.NoDocument):
		return err
	}
	object, err := d.putObject(ctx, encodeBase(first))
	if err != nil {
		return err
	}
	now, err := d.swapBase(ctx, base{}, base{object: object})
	if err == nil && now.object != object {
		return errors.Join(errcode.DocumentExists.Errorf("%q", name), d.removeObject(ctx, object))
	}
	return err
}

// List implements [store.Store].
func (s *Store) List(ctx context.Context) ([]string, error) {
	var info *jetstream.StreamInfo
	err := retry(ctx, s.life, listTimeout, func(ctx context.Context) (err error) {
		info, err = s.stream.Info(ctx, jetstream.WithSubjectFilter(s.name+".doc.*."+baseKind))
		if err == nil && info.Cluster != nil && info.Cluster.Leader == "" { // then any replica answers
			return jetstream.ErrNoStreamResponse
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var names []string
	for subject := range info.State.Subjects {
		name, err := base64.RawURLEncoding.DecodeString(strings.Split(subject, ".")[2])
		if err != nil {
			return nil, errcode.StoreFormat.Errorf("subject %s names no document", subject)
		}
		names = append(names, string(name))
	}
	slices.Sort(names)
	return names, nil
}

// Health implements [store.Store]. It writes to the stream, at most once a
// second while all is well, because a leader that has lost its majority still
// answers reads for a while.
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
	probe := nats.NewMsg(s.name + ".health")
	probe.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
	if _, err := s.js.PublishMsg(ctx, probe); err != nil {
		return errcode.StoreFailed.Errorf("NATS stream %s takes no writes: %w", s.name, err)
	}
	s.healthyAt = time.Now()
	return nil
}

// Close implements [store.Store].
func (s *Store) Close() error {
	s.end(errClosed)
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
