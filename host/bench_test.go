package host_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
)

// BenchmarkEdit is the time for one durable edit to reach everyone, while ten
// of the connections write as fast as they can. The clients decode no update.
func BenchmarkEdit(b *testing.B) {
	const writers = 10
	for _, connections := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(connections, "-connections"), func(b *testing.B) {
			h := hosttest.Start(b, host.Options{Limits: host.Limits{MessagesPerSecond: 1 << 30}})
			clients, frames := make([]*rawClient, connections), make([][]wire.Message, connections)
			for i := range clients {
				clients[i] = joinRaw(b, h.TokenURL(owner, session.Write))
				clients[i].ctx = context.Background()
			}
			for i := range b.N {
				update, err := clients[i%writers].doc.Update(func(tx *doc.Tx) error {
					return tx.SetAttr(tx.Root(), fmt.Sprint("a", i%writers), "12.5")
				})
				must(b, err)
				frames[i%writers] = append(frames[i%writers], wire.Message{Type: wire.Update, Data: update})
			}
			b.ResetTimer()
			var written, read sync.WaitGroup
			written.Add(writers)
			for i, c := range clients {
				read.Go(func() {
					for echoes := 0; echoes < 1 || i < writers && echoes < 2; {
						_, frame, err := c.ws.Read(c.ctx)
						must(b, err)
						if m, _ := wire.Parse(frame); m.Type == wire.Echo {
							echoes++
							if echoes == 1 && i < writers {
								written.Done()
							}
						}
					}
				})
				go func() {
					for _, m := range frames[i] {
						c.send(m)
					}
					if i < writers {
						c.send(wire.Message{Type: wire.Echo})
					}
					written.Wait()
					c.send(wire.Message{Type: wire.Echo}) // comes back after every relay
				}()
			}
			read.Wait()
			b.StopTimer()
		})
	}
}

// BenchmarkInProcess is the time of one durable edit by the application, and of one read.
func BenchmarkInProcess(b *testing.B) {
	for _, elements := range []int{100, 10_000, 100_000} {
		h, ctx := hosttest.Start(b, host.Options{}), b.Context()
		first, err := doc.Import(strings.NewReader("<svg>" + strings.Repeat(`<rect x="1" y="2"/>`, elements) + "</svg>"))
		must(b, err)
		must(b, h.Create(ctx, "large", session.Config{Genesis: first.State()}))
		s := h.Session("large")
		must(b, s.Edit(ctx, setting("x", "0")))
		b.Run(fmt.Sprint("edit-", elements), func(b *testing.B) {
			for b.Loop() {
				must(b, s.Edit(ctx, setting("x", "1")))
			}
		})
		b.Run(fmt.Sprint("read-", elements), func(b *testing.B) {
			for b.Loop() {
				_, err := s.Read(ctx)
				must(b, err)
			}
		})
	}
}
