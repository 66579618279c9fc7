package main

import (
	"os"
	"strings"
	"testing"
)

func TestExportLike(t *testing.T) {
	want := recolour(movedDrawing, "red")
	update, file := mustCLI(t, want, "import", "-"), tempFile(t, "drawing.svg", drawing)
	if got := mustCLI(t, update, "export", "--like", file, "-"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	mustCLI(t, update, "export", "--like", file, "--output", file, "-")
	for message, flags := range map[string][]string{
		"broken.svg: line 1": {"--like", tempFile(t, "broken.svg", "<svg>")},
		"only once":          {"--like", "-"},
		"name of a file":     {"--like", ""},
		"canonical":          {"--like", file, "--canonical"},
	} {
		_, stderr, status := cli(t, update, append([]string{"export", "--output", file, "-"}, flags...)...)
		if status == exitDone || !strings.Contains(stderr, message) {
			t.Errorf("%s: status %d, message %q", flags, status, stderr)
		}
	}
	if data, _ := os.ReadFile(file); string(data) != want {
		t.Errorf("the file is\n%s", data)
	}
}
