package linemerge

import "strings"

// MarkerSize is the length of git's conflict markers, unless it is set otherwise.
const MarkerSize = 7

// Marked returns two versions between git's conflict markers, as whole lines.
func Marked(sides [2]string, markerSize int, lineEnd string) string {
	for s, text := range sides {
		if text != "" && !strings.HasSuffix(text, "\n") {
			sides[s] += lineEnd
		}
	}
	return strings.Repeat("<", markerSize) + " ours" + lineEnd + sides[0] +
		strings.Repeat("=", markerSize) + lineEnd + sides[1] +
		strings.Repeat(">", markerSize) + " theirs" + lineEnd
}

// Unresolved returns the numbers of the lines at which a whole set of conflict
// markers begins. They count from the given length or git's own, whichever is less.
func Unresolved(text string, markerSize int) (starts []int) {
	const marks = "<=>"
	size := min(markerSize, MarkerSize)
	if !strings.Contains(text, strings.Repeat("=", size)) {
		return nil
	}
	number, start, next := 0, 0, 0
	for line := range strings.Lines(text) {
		number++
		if len(line)-len(strings.TrimLeft(line, marks[next:next+1])) < size {
			continue
		}
		if next == 0 {
			start = number
		}
		next = (next + 1) % len(marks)
		if next == 0 {
			starts = append(starts, start)
		}
	}
	return starts
}

// Binary reports whether git would refuse to merge a file by lines.
func Binary(text string) bool { return strings.Contains(text[:min(len(text), 8000)], "\x00") }
