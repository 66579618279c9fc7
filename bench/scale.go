package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/xtxp/xtxp/bench/suite"
)

const (
	smallest  = 10      // elements
	fullScale = 100_000 // elements in the drawing at scale 1
	maxGrowth = 15      // the most that ten times the size should cost
)

// grow runs xtxp alone at sizes that rise tenfold, and prints each row as it ends.
func (b *bench) grow() error {
	b.peers = suite.XTXP
	var sizes []int
	titles := []string{"Row", "Cost"}
	for n := smallest; n <= b.largest; n *= 10 {
		sizes = append(sizes, n)
		titles = append(titles, fmt.Sprint(n))
	}
	writeHeader(os.Stdout, titles)
	for _, row := range b.selected(suite.Compared, suite.Own) {
		if !slices.Contains(row.Engines, suite.XTXP) || row.Workload == "corpus" { // the corpus has one size
			continue
		}
		times, memory := []string{row.ID, "time"}, []string{row.ID, "memory"}
		var last result
		for _, n := range sizes {
			r, err := b.result(suite.XTXP, row.Job, float64(n)/fullScale)
			if errors.Is(err, suite.ErrNoData) {
				log.Printf("skipping %s: %v", row.ID, err)
				break
			} else if err != nil {
				return err
			}
			if row.Cost == suite.Memory {
				r.Work = r.Live
			}
			times = append(times, r.cell(suite.Time)+growth(int64(last.Time), int64(r.Time)))
			if r.Over || r.Fault != "" {
				break
			}
			memory = append(memory, size(r.Work)+growth(last.Work, r.Work))
			last = r
		}
		if row.Cost == suite.Time {
			writeCells(os.Stdout, times)
		}
		writeCells(os.Stdout, memory)
	}
	setting, err := b.setting()
	fmt.Printf("\nColumns are sizes in elements; brackets give the growth from the last size, bold above %d×.\n%s\n", maxGrowth, setting)
	return err
}

func growth(before, after int64) string {
	if before <= 0 || after <= 0 {
		return ""
	}
	factor := float64(after) / float64(before)
	if factor > maxGrowth {
		return fmt.Sprintf(" (**%.1f×**)", factor)
	}
	return fmt.Sprintf(" (%.1f×)", factor)
}
