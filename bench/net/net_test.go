package main

import (
	"strings"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/net/wire"
)

func TestSearchFindsTheLimitThroughOneBadTrialAtEachRate(t *testing.T) {
	for _, limit := range []int{20, 999, 1000, 3333, 70_000, mostRate} {
		tried := map[int]bool{}
		best, err := search(func(rate int) (result, error) {
			r := result{rate: rate}
			if rate > limit || !tried[rate] {
				r.failure = "too slow"
			}
			tried[rate] = true
			return r, nil
		})
		if err != nil || best.rate > limit || float64(best.rate)*precision+1 < float64(limit) {
			t.Errorf("limit %d: found %d, %v", limit, best.rate, err)
		}
	}
	if _, err := search(func(rate int) (result, error) { return result{rate: rate, failure: "down"}, nil }); err == nil {
		t.Error("a host that passes at no rate got a result")
	}
}

func TestPercentile(t *testing.T) {
	p := newPhase(0, 100, 1, 2, time.Second)
	for i := range 100 {
		p.receivers[i%2].add(time.Duration(i)*time.Millisecond + bucket/2)
	}
	if p50, p99 := p.percentile(50), p.percentile(99); p50 != 49*time.Millisecond+bucket || p99 != 98*time.Millisecond+bucket {
		t.Errorf("p50 %v, p99 %v", p50, p99)
	}
}

func TestReceiveCountsEachEditOfOthersOnce(t *testing.T) {
	w, err := newWorkload(2)
	if err == nil {
		err = w.prepare(10)
	}
	if err != nil {
		t.Fatal(err)
	}
	a, m, p := &audience{decoded: map[string][]span{}}, &member{next: make([]int, 2)}, newPhase(0, 10, 1, 2, time.Second)
	p.start = time.Now().Add(-time.Hour)
	a.phase.Store(p)
	receive := func(edits ...int) error {
		var updates [][]byte
		for _, n := range edits {
			message, _ := wire.Parse(w.frames[n])
			updates = append(updates, message.Data)
		}
		merged, err := doc.MergeUpdates(updates...)
		if err != nil {
			t.Fatal(err)
		}
		return a.receive(0, m, merged)
	}
	for _, edits := range [][]int{{0}, {1}, {1, 2, 3, 5}, {3}} {
		if err := receive(edits...); err != nil {
			t.Fatal(err)
		}
	}
	if count, late := p.progress(); count != 3 || late != 3 {
		t.Errorf("counted %d deliveries, %d late; want edits 1, 3 and 5, all late", count, late)
	}
	if err := receive(9); err == nil || !strings.Contains(err.Error(), "skipped") {
		t.Errorf("edit 9 without edit 7 gave %v", err)
	}
}
