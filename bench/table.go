package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xtxp/xtxp/bench/suite"
)

// A line is a row with its results, by engine or rival.
type line struct {
	suite.Row
	results map[string]result
}

// A ratio is a rival's cost over xtxp's.
type ratio struct {
	suite.Target
	value   float64
	atLeast bool // the rival passed the time cap
}

// ratio reports false unless xtxp finished with the right result and the rival has a figure.
func (l line) ratio(t suite.Target) (ratio, bool) {
	ours, theirs := l.results[suite.XTXP], l.results[t.Rival]
	if ours.Over || ours.Fault != "" || ours.cost(l.Memory) <= 0 || theirs.cost(l.Memory) <= 0 {
		return ratio{}, false
	}
	return ratio{t, theirs.cost(l.Memory) / ours.cost(l.Memory), theirs.Over}, true
}

func (r ratio) String() string {
	if r.atLeast {
		return "over " + figure(r.value) + "×"
	}
	return figure(r.value) + "×"
}

func (r result) cost(memory bool) float64 {
	if memory {
		return float64(r.Live)
	}
	return float64(r.Time)
}

func (r result) cell(memory bool) string {
	text := duration(r.Time)
	switch {
	case r.Runs == 0:
		return cmp.Or(r.Fault, "–")
	case r.Over:
		return "over " + text
	case memory:
		text = size(r.Live)
	}
	if r.Fault != "" {
		text += ", " + r.Fault
	}
	return text
}

// verdict returns the texts of a target's ratio and goal, and whether it is met.
func (l line) verdict(t suite.Target) (got, goal, met string) {
	got, goal = "–", figure(t.Factor)+"× "+t.Rival
	if t.Job != nil {
		goal = "within " + figure(1/t.Factor) + "×"
	} else if l.Memory {
		goal = figure(100/t.Factor) + "% of " + t.Rival
	}
	r, ok := l.ratio(t)
	switch {
	case ok && t.Job != nil:
		got = fmt.Sprintf("%s× the time of %s (%s)", figure(1/r.value), t.Rival, l.results[t.Rival].cell(false))
	case ok && l.Memory:
		got = fmt.Sprintf("%s%% of %s", figure(100/r.value), t.Rival)
	case ok:
		got = fmt.Sprintf("%s %s", r, t.Rival)
	}
	ours := l.results[suite.XTXP]
	switch {
	case t.Factor == 0:
		return got, "–", "–"
	case ok && r.value >= t.Factor:
		return got, goal, "yes"
	case ok && !r.atLeast, ours.Over, ours.Fault != "":
		return got, goal, "**no**"
	}
	return got, goal, "unknown"
}

func writeTable(w io.Writer, lines []line) {
	writeHeader(w, append(append([]string{"Work"}, engines...), "Ratio", "Target", "Met"))
	for _, l := range lines {
		cells := []string{l.Title}
		for _, engine := range engines {
			cells = append(cells, l.results[engine].cell(l.Memory))
		}
		var ratios, goals, met []string
		for _, target := range l.Targets {
			r, g, m := l.verdict(target)
			ratios, goals, met = append(ratios, r), append(goals, g), append(met, m)
		}
		writeCells(w, append(cells, strings.Join(ratios, "; "), strings.Join(goals, "; "), strings.Join(met, "; ")))
	}
}

func writeHeader(w io.Writer, titles []string) {
	writeCells(w, titles)
	fmt.Fprintf(w, "|%s\n", strings.Repeat(" --- |", len(titles)))
}

func writeCells(w io.Writer, cells []string) {
	fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
}

// figure writes a number to three significant digits, or to the nearest whole number if it has more.
func figure(x float64) string {
	if x >= 100 {
		return strconv.FormatFloat(math.Round(x), 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

func duration(d time.Duration) string {
	switch {
	case d >= time.Second:
		return figure(d.Seconds()) + " s"
	case d >= time.Millisecond:
		return figure(d.Seconds()*1e3) + " ms"
	}
	return figure(d.Seconds()*1e6) + " µs"
}

func size(bytes int64) string {
	if bytes >= 1e6 {
		return figure(float64(bytes)/1e6) + " MB"
	}
	return figure(float64(bytes)/1e3) + " kB"
}
