package main

import (
	"bytes"
	"fmt"
	"html"
	"math"

	"github.com/xtxp/xtxp/bench/suite"
)

// The chart's geometry, in pixels.
const (
	chartWidth = 860
	plotLeft   = 370
	plotRight  = 730
	plotTop    = 76
	barPitch   = 23
)

var colours = map[string]string{suite.Yrs: "#2f6fb5", suite.Loro: "#d9822b"}

// chart draws each ratio to a peer as a bar from 1×, on a logarithmic axis.
func chart(lines []line) []byte {
	type bar struct {
		title string
		ratio
	}
	var bars []bar
	low, high := 0., 1. // the axis, in powers of ten
	for _, l := range lines {
		for _, target := range l.Targets {
			if r, ok := l.ratio(target); ok && target.Job == nil {
				bars = append(bars, bar{l.Title, r})
				low = min(low, math.Log10(r.value))
				high = max(high, math.Log10(r.value), math.Log10(r.Factor))
			}
		}
	}
	x := func(value float64) float64 {
		return plotLeft + (plotRight-plotLeft)*(math.Log10(value)-low)/(high-low)
	}
	bottom := plotTop + barPitch*len(bars)

	var svg bytes.Buffer
	put := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	const title = "How many times faster, or smaller, xtxp is than native Yrs and Loro"
	put(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="system-ui, sans-serif" font-size="12" fill="#1f2328">`, chartWidth, bottom+36)
	put(`<title>%s</title>`, title)
	put(`<rect width="100%%" height="100%%" rx="6" fill="#fff"/>`)
	put(`<text x="20" y="30" font-size="16" font-weight="600">%s</text>`, title)
	put(`<text x="20" y="52" fill="#59636e">Logarithmic scale. A black tick marks the target. “Over” means that the peer was stopped at the time cap.</text>`)
	for power := math.Ceil(low); power <= high; power++ {
		for _, step := range []float64{1, 3} {
			if tick := step * math.Pow(10, power); math.Log10(tick) <= high {
				put(`<path d="M%.1f %dV%d" stroke="#d8dee4"/>`, x(tick), plotTop-4, bottom)
				put(`<text x="%.1f" y="%d" text-anchor="middle" fill="#59636e">%s×</text>`, x(tick), bottom+18, figure(tick))
			}
		}
	}
	for i, b := range bars {
		y := plotTop + barPitch*i
		from, to := min(x(1), x(b.value)), max(x(1), x(b.value))
		put(`<text x="%d" y="%d" text-anchor="end">%s</text>`, plotLeft-10, y+12, html.EscapeString(b.title))
		put(`<rect x="%.1f" y="%d" width="%.1f" height="16" rx="2" fill="%s"/>`, from, y, to-from, colours[b.Rival])
		if b.Factor > 0 {
			put(`<path d="M%.1f %dv20" stroke="#1f2328" stroke-width="2"/>`, x(b.Factor), y-2)
			to = max(to, x(b.Factor))
		}
		put(`<text x="%.1f" y="%d"><tspan font-weight="600">%s</tspan> %s</text>`, to+7, y+12, b.ratio, b.Rival)
	}
	put(`</svg>`)
	return svg.Bytes()
}
