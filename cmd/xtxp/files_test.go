package main

import (
	"os"
	"strings"
	"testing"
)

const drawing = `<?xml version="1.0" encoding="UTF-8"?>
<svg
   xmlns:ink="http://www.inkscape.org/namespaces/inkscape"
   xmlns="http://www.w3.org/2000/svg">
  <rect
     width="5"
     fill="black"
     id="a" />
  <g
     ink:label="Layer"
     id="g">
  </g>
</svg>
`

const drawingRect = "\n  <rect\n     width=\"5\"\n     fill=\"black\"\n     id=\"a\" />"

var movedDrawing = strings.Replace(strings.Replace(drawing, drawingRect, "", 1), `id="g">`, `id="g">`+drawingRect, 1)

func recolour(xml, colour string) string { return strings.Replace(xml, "black", colour, 1) }

func TestPatchOfDiff(t *testing.T) {
	old, want := tempFile(t, "old.svg", drawing), recolour(movedDrawing, "red")
	if got := mustCLI(t, mustCLI(t, want, "diff", old, "-"), "patch", old, "-"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestFileCommandsWriteNothingOnFailure(t *testing.T) {
	file, broken := tempFile(t, "a.svg", drawing), tempFile(t, "broken.svg", "<svg>")
	for message, args := range map[string][]string{
		"broken.svg: line 1":     {"diff", "-o", file, file, broken},
		"standard input: line 1": {"diff", file, "-"},
		"unlocated_node":         {"patch", "-o", file, file, tempFile(t, "p.xml", `<diff><remove sel="*/*[1]"/><remove sel="x"/></diff>`)},
	} {
		stdout, stderr, status := cli(t, "", args...)
		if data, _ := os.ReadFile(file); status != exitFailed || stdout != "" || !strings.Contains(stderr, message) || string(data) != drawing {
			t.Errorf("%s: status %d, output %q, message %q", args[0], status, stdout, stderr)
		}
	}
}
