//go:build linux

package main

import (
	"fmt"
	"io"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// target is how many times the best stock host's rate xtxp is to deliver.
const target = 2

// A loadRow is a host's best trial on one workload.
type loadRow struct {
	host
	shape
	result
}

// A crowdRow is what many clients cost a host.
type crowdRow struct {
	host
	perDocument, perConnection int // bytes
	rejoin                     time.Duration
}

func printLoads(out io.Writer, rows []loadRow) {
	best := map[shape]int{}
	for _, r := range rows {
		if r.stock {
			best[r.shape] = max(best[r.shape], r.rate)
		}
	}
	fmt.Fprintln(out, "| Load | Host | Edits/s | p50, ms | p99, ms | CPU for an edit, µs | Generator's cores | Times the best stock host | Met |")
	fmt.Fprintln(out, "| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | --- |")
	for i, r := range rows {
		load, ratio, met := "", "", ""
		if i == 0 || rows[i-1].shape != r.shape {
			load = r.shape.String()
		}
		if !r.stock && best[r.shape] > 0 {
			ratio, met = fmt.Sprintf("%.2f×", float64(r.rate)/float64(best[r.shape])), "**no**"
			if r.rate >= target*best[r.shape] {
				met = "yes"
			}
		}
		fmt.Fprintf(out, "| %s | %s | %s | %.1f | %.1f | %.1f | %.2f | %s | %s |\n",
			load, r.name, thousands(r.rate), milliseconds(r.p50), milliseconds(r.p99), microseconds(r.cpu), r.ownCores, ratio, met)
	}
}

func printCrowds(out io.Writer, rows []crowdRow) {
	fmt.Fprintf(out, "| Host | An open document with 3 connections, kB | %s clients rejoin, s |\n", thousands(*crowd))
	fmt.Fprintln(out, "| --- | ---: | ---: |")
	for _, r := range rows {
		fmt.Fprintf(out, "| %s | %.0f | %.2f |\n", r.name, float64(r.perDocument)/1e3, r.rejoin.Seconds())
	}
	if rows[0].perConnection > 0 {
		fmt.Fprintf(out, "\nWith %s connections on one document, each costs %.0f kB (%s).\n", thousands(*crowd), float64(rows[0].perConnection)/1e3, rows[0].name)
	}
}

func thousands(n int) string { return message.NewPrinter(language.English).Sprint(n) }

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }
func microseconds(d time.Duration) float64 { return d.Seconds() * 1e6 }
