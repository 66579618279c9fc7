//go:build linux

package main

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gobwas/ws"

	"github.com/xtxp/xtxp/doc"
)

func TestSearchFindsTheLimitThroughOneBadProbeAtEachRate(t *testing.T) {
	for _, limit := range []int{20, 1999, 2000, 3333, 70_000, mostRate} {
		tried := map[int]bool{}
		best, err := search(mostRate, time.Hour, func(rate int, d time.Duration) (result, error) {
			r := result{rate: rate}
			if rate > limit || d == probe && !tried[rate] {
				r.failure = "too slow"
			}
			tried[rate] = true
			return r, nil
		})
		if err != nil || best.rate > limit || float64(best.rate+1) < float64(limit)*step {
			t.Errorf("limit %d: found %d, %v", limit, best.rate, err)
		}
	}
	_, err := search(mostRate, time.Hour, func(rate int, _ time.Duration) (result, error) { return result{rate: rate, failure: "down"}, nil })
	if err == nil {
		t.Error("a host that passes at no rate got a result")
	}
}

func TestADelayCountsFromWhenTheEditWasDue(t *testing.T) {
	p := newPhase(0, 100, 1, 1, 200*time.Second) // edit n is due after n seconds
	p.start = p.start.Add(-100 * time.Second)
	p.deliver(0, 100, 1)
	p50, p99 := p.percentile(50).Truncate(time.Second), p.percentile(99).Truncate(time.Second)
	if p99-p50 != 49*time.Second || p50 < 50*time.Second || p.missed() {
		t.Errorf("p50 %v, p99 %v, missed: %v", p50, p99, p.missed())
	}
}

func TestReceiveCountsEachEditOfOthersOnce(t *testing.T) {
	w, err := newWorkload(shape{1, 2})
	if err == nil {
		err = w.prepare(12)
	}
	if err != nil {
		t.Fatal(err)
	}
	c, p := &client{next: make([]int, 2)}, newPhase(0, 10, 1, 1, time.Second)
	p.start = p.start.Add(-time.Hour)
	a := &audience{workload: w, clients: []*client{c, nil}, phase: p, sent: 10}
	a.held, _ = w.replica(0)
	receive := func(edits ...int) error {
		var updates [][]byte
		for _, n := range edits {
			updates = append(updates, w.update(n))
		}
		merged, err := doc.MergeUpdates(updates...)
		if err != nil {
			t.Fatal(err)
		}
		return a.receive(c, merged)
	}
	for _, edits := range [][]int{{0}, {1}, {1, 2, 3, 5}, {3}} {
		if err := receive(edits...); err != nil {
			t.Fatal(err)
		}
	}
	if p.count != 3 || p.late != 3 {
		t.Errorf("counted %d deliveries, %d late; want edits 1, 3 and 5, all late", p.count, p.late)
	}
	for _, bad := range []struct {
		err  error
		want string
	}{{a.verify(), "the last edit wrote"}, {receive(9), "skipped"}, {receive(7, 9, 11), "not sent"}} {
		if bad.err == nil || !strings.Contains(bad.err.Error(), bad.want) {
			t.Errorf("got %v, want %q", bad.err, bad.want)
		}
	}
}

func TestFramesThatArriveInPieces(t *testing.T) {
	long := strings.Repeat("long", 100)
	stream := slices.Concat(
		ws.MustCompileFrame(ws.NewFrame(ws.OpBinary, false, []byte("in "))),
		ws.MustCompileFrame(ws.NewPingFrame(nil)),
		ws.MustCompileFrame(ws.NewFrame(ws.OpContinuation, true, []byte("two"))),
		ws.MustCompileFrame(ws.NewBinaryFrame([]byte(long))))
	for cut := range stream {
		var s socket
		var got []string
		keep := func(message []byte) error {
			got = append(got, string(message))
			return nil
		}
		rest, _ := s.frames(stream[:cut], keep)
		rest, err := s.frames(append(bytes.Clone(rest), stream[cut:]...), keep)
		if err != nil || len(rest) > 0 || !slices.Equal(got, []string{"in two", long}) || s.out.Len() == 0 {
			t.Fatalf("cut at %d: %.20q, %v, and %d bytes in answer", cut, got, err, s.out.Len())
		}
	}
}
