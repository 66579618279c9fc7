package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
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
	if ours.Over || ours.Fault != "" || ours.cost(l.Cost) <= 0 || theirs.cost(l.Cost) <= 0 {
		return ratio{}, false
	}
	return ratio{t, theirs.cost(l.Cost) / ours.cost(l.Cost), theirs.Over}, true
}

func (r ratio) String() string {
	if r.atLeast {
		return "over " + figure(r.value) + "×"
	}
	return figure(r.value) + "×"
}

func (r result) cost(c suite.Cost) float64 {
	return float64([]int64{suite.Time: int64(r.Time), suite.Memory: r.Live, suite.Stored: r.Stored}[c])
}

func (r result) cell(c suite.Cost) string {
	text := duration(r.Time)
	switch {
	case r.Runs == 0:
		return cmp.Or(r.Fault, "–")
	case r.Over:
		return "over " + text
	case c != suite.Time:
		text = size(int64(r.cost(c)))
	}
	if r.Fault != "" {
		text += ", " + r.Fault
	}
	return text
}

// verdict returns the texts of a target's ratio and goal, and whether it is met.
func (l line) verdict(t suite.Target) (got, goal, met string) {
	got, goal = "–", figure(t.Factor)+"× "+t.Rival
	if t.IsOwn() {
		goal = "within " + figure(1/t.Factor) + "×"
	} else if l.Cost != suite.Time {
		goal = figure(100/t.Factor) + "% of " + t.Rival
	}
	r, ok := l.ratio(t)
	switch {
	case ok && t.IsOwn() && l.Cost == suite.Time:
		got = fmt.Sprintf("%s× the time of %s", figure(1/r.value), t.Rival)
	case ok && t.IsOwn():
		got = fmt.Sprintf("%s× the size of %s", figure(1/r.value), t.Rival)
	case ok && l.Cost != suite.Time:
		got = fmt.Sprintf("%s%% of %s", figure(100/r.value), t.Rival)
	case ok:
		got = fmt.Sprintf("%s %s", r, t.Rival)
	}
	if ok && t.Job != nil { // it has no column
		got += " (" + l.results[t.Rival].cell(l.Cost) + ")"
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
	columns := slices.DeleteFunc(slices.Clone(engines), func(engine string) bool {
		return !slices.ContainsFunc(lines, func(l line) bool { return slices.Contains(l.Engines, engine) })
	})
	writeHeader(w, slices.Concat([]string{"Work"}, columns, []string{"Ratio", "Target", "Met"}))
	for _, l := range lines {
		cells := []string{l.Title}
		for _, engine := range columns {
			cells = append(cells, l.results[engine].cell(l.Cost))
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
