package harness_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/harness"
)

func TestRandomHistoriesConverge(t *testing.T) {
	report, err := harness.Fuzz(t.Context(), harness.FuzzOptions{Options: harness.Options{Orders: 12}, Count: 150})
	if err != nil {
		t.Fatal(err)
	}
	if report.Orders != 150*12 || report.Deliveries < 10*report.Orders {
		t.Errorf("too little was tried: %+v", report)
	}
}

// Each outcome that a hostile writer can bring about must come up, and be written as a vector that holds.
func TestHostileHistoriesConverge(t *testing.T) {
	seen := map[string]int{}
	_, err := harness.Fuzz(t.Context(), harness.FuzzOptions{
		Options: harness.Options{Orders: 6}, Count: 200, Hostile: true,
		Passed: func(run *harness.Run) error {
			v := run.Vector()
			switch body := v.Body.(*harness.Updates); {
			case body.Error != "":
				seen["refused"]++
			case body.Expect.Error != "":
				seen["unreadable"]++
			case *body.Expect.Pending:
				seen["pending"]++
			case strings.Contains(*body.Expect.Canonical, "\uFFFD"):
				seen["cut"]++
			case strings.Contains(*body.Expect.Canonical, "<e"):
				seen["shown"]++
			}
			_, err := v.Run(harness.Options{Orders: 1})
			return err
		},
	})
	if err != nil || len(seen) != 5 {
		t.Errorf("got %v, with the outcomes %v", err, seen)
	}
}

func TestASeedGivesOneHistory(t *testing.T) {
	record := func(workers, orders int) map[uint64]string {
		files := map[uint64]string{}
		_, err := harness.Fuzz(t.Context(), harness.FuzzOptions{
			Options: harness.Options{Seed: 5, Orders: orders}, Count: 8, Workers: workers,
			XML: []byte(`<?xml version="1.0"?><!--c--><a xmlns="urn:x">t<![CDATA[d]]><b><?p q?></b></a>`),
			Passed: func(run *harness.Run) error {
				data, err := run.Vector().Bytes()
				if err != nil {
					return err
				}
				files[run.Seed] = string(data)
				v, err := harness.Read(bytes.NewReader(data))
				if err != nil {
					return err
				}
				_, err = v.Run(harness.Options{Orders: 1})
				return err
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		return files
	}
	if one := record(1, 2); len(one) != 8 || one[5] == "" || one[12] == "" || !maps.Equal(one, record(3, 5)) {
		t.Error("seeds 5 to 12 must give the same vectors on any number of workers")
	}
}

func TestFuzzStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report, err := harness.Fuzz(ctx, harness.FuzzOptions{Count: 1 << 60, Passed: func(*harness.Run) error { cancel(); return nil }})
	if !errors.Is(err, context.Canceled) || report.Deliveries == 0 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func BenchmarkFuzz(b *testing.B) {
	report, err := harness.Fuzz(b.Context(), harness.FuzzOptions{Count: uint64(b.N), Workers: 1})
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(report.Deliveries)/b.Elapsed().Seconds(), "deliveries/s")
}
