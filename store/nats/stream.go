package nats

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
)

const (
	format    = "2"           // the version of the layout
	format1   = "1"           // the same without checksums and end marks; Open refuses any other
	formatKey = "xtxp.format" // in the stream's metadata

	// duplicateWindow is how long the stream remembers message IDs. It must
	// outlast retryTimeout, for which a publish is repeated.
	duplicateWindow = 2 * time.Minute

	// maxConsumers replaces the server's default of 1,000 for each stream:
	// every host has a consumer for each document that it has open.
	maxConsumers = 1 << 20
)

// prepare finds or creates the stream and the object store.
func (s *Store) prepare(ctx context.Context, replicas int) (err error) {
	if err := checkServer(s.conn.ConnectedServerVersion()); err != nil {
		return err
	}
	s.js, err = jetstream.New(s.conn, jetstream.WithPublishAsyncTimeout(attemptTimeout))
	if err != nil {
		return errcode.StoreFailed.Errorf("%w", err)
	}
	if replicas == 0 {
		replicas = 1
		if s.conn.ConnectedClusterName() != "" {
			replicas = 3
		}
	}
	return retry(ctx, s.life, attemptTimeout, func(ctx context.Context) (err error) {
		s.stream, err = s.js.Stream(ctx, s.name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			s.stream, err = s.js.CreateStream(ctx, jetstream.StreamConfig{
				Name:         s.name,
				Description:  "Logs of xtxp documents",
				Subjects:     []string{s.name + ".doc.>", s.name + ".health"},
				Storage:      jetstream.FileStorage,
				Replicas:     replicas,
				Discard:      jetstream.DiscardNew,
				Duplicates:   duplicateWindow,
				MaxConsumers: maxConsumers,
				AllowRollup:  true,
				Metadata:     map[string]string{formatKey: format},
			})
		}
		if err != nil {
			return err
		}
		config := s.stream.CachedInfo().Config
		if err := checkLogStream(config); err != nil {
			return err
		}
		if err := s.prepareObjects(ctx, config.Replicas); err != nil {
			return err
		}
		s.upgrade(ctx, config)
		return nil
	})
}

// upgrade marks a stream as of the present format. That keeps out hosts of earlier
// versions, which pass over a record that they cannot read. Nothing else depends on it.
func (s *Store) upgrade(ctx context.Context, c jetstream.StreamConfig) {
	if c.Metadata[formatKey] == format {
		return
	}
	c.Metadata = maps.Clone(c.Metadata)
	c.Metadata[formatKey] = format
	_, err := s.js.UpdateStream(ctx, c)
	if err != nil {
		s.log.Warn("cannot mark the NATS stream as of format "+format+", so earlier versions can still open it", "stream", s.name, "error", err)
	}
}

// checkServer refuses a server before 2.10, which keeps no metadata for a stream.
func checkServer(version string) error {
	var major, minor int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	if err == nil && slices.Compare([]int{major, minor}, []int{2, 10}) < 0 {
		return errcode.StoreFailed.Errorf("the NATS server has version %s, and 2.10 or later is needed", version)
	}
	return nil
}

// checkLogStream refuses a stream on which logs would not be safe.
func checkLogStream(c jetstream.StreamConfig) error {
	switch got := c.Metadata[formatKey]; {
	case got == "":
		return errcode.StoreFormat.Errorf("NATS stream %s is not an xtxp store", c.Name)
	case got != format && got != format1:
		return errcode.StoreFormat.Errorf("NATS stream %s has format %q, and this version reads only %s and %s", c.Name, got, format1, format)
	case c.Duplicates < 2*retryTimeout:
		return errcode.StoreFormat.Errorf("NATS stream %s needs a duplicate window of at least %s", c.Name, 2*retryTimeout)
	case c.AllowDirect:
		return errcode.StoreFormat.Errorf("NATS stream %s must not allow direct gets, which can be stale", c.Name)
	}
	return checkRetention(c)
}

// checkRetention refuses a stream that drops messages by itself.
func checkRetention(c jetstream.StreamConfig) error {
	if c.Storage != jetstream.FileStorage || c.Retention != jetstream.LimitsPolicy || c.Discard != jetstream.DiscardNew ||
		c.MaxAge > 0 || c.MaxMsgsPerSubject > 0 {
		return errcode.StoreFormat.Errorf("NATS stream %s could lose documents: it needs file storage, limits retention, "+
			"discard new, no maximum age and no limit per subject", c.Name)
	}
	if c.PersistMode == jetstream.AsyncPersistMode {
		return errcode.StoreFormat.Errorf("NATS stream %s could lose acknowledged writes: its persist mode must not be async", c.Name)
	}
	return nil
}
