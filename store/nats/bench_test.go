package nats

import (
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/store"
)

// BenchmarkCrowd measures whether other documents in the stream slow one down.
// A visit opens a document, edits it, reads it and writes a checkpoint.
func BenchmarkCrowd(b *testing.B) {
	for _, documents := range []int{200, 20_000} {
		b.Run(fmt.Sprint("documents=", documents), func(b *testing.B) {
			ctx, s := b.Context(), open(b, natstest.Start(b, 1, natstest.Options{}).URL(0), Options{})
			for i := range documents {
				ok(b, s.Create(ctx, strconv.Itoa(i), store.Batch{Checkpoint: []byte("x")}))
			}
			var size uint64
			for _, stream := range []jetstream.Stream{s.stream, s.objectStream} {
				info, err := stream.Info(ctx)
				ok(b, err)
				size += info.State.Bytes
			}
			for i := 0; b.Loop(); i++ {
				log, err := s.Open(ctx, strconv.Itoa(i*97%documents))
				ok(b, err)
				ok(b, log.Append(ctx, record("edit")))
				all, err := store.Load(ctx, log)
				ok(b, err)
				ok(b, errors.Join(log.Checkpoint(ctx, all.Pos, []byte("y")), log.Close()))
			}
			b.ReportMetric(float64(size)/float64(documents), "stored-B/document")
		})
	}
}
