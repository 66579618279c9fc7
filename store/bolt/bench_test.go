package bolt

import (
	"fmt"
	"sync"
	"testing"

	"github.com/xtxp/xtxp/store"
)

// An operation is one small append to each of 1,000 documents, and its delivery.
func BenchmarkManyDocuments(b *testing.B) {
	s := open(b, b.TempDir())
	logs := make([]store.Log, 1000)
	var all sync.WaitGroup
	for i := range logs {
		all.Go(func() { logs[i] = create(b, s, fmt.Sprint("drawing-", i)) })
	}
	all.Wait()
	b.ReportAllocs()
	b.ResetTimer()
	for _, log := range logs {
		all.Go(func() {
			for range b.N {
				ok(b, log.Append(b.Context(), store.Record{Data: make([]byte, 120)}))
				_, err := log.Next(b.Context())
				ok(b, err)
			}
		})
	}
	all.Wait()
	b.StopTimer()
}
