package xmlcanon

import (
	"strings"
	"testing"
)

func TestEscapesAtEveryOffset(t *testing.T) {
	for also, replacer := range map[byte]*strings.Replacer{
		'<': strings.NewReplacer("&", "&amp;", "<", "&lt;"),
		'"': strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;"),
	} {
		for before := range 2*window + 2 {
			for _, rest := range []string{"", "&", `"<`, `<x&` + strings.Repeat("y", window) + `"`} {
				text := strings.Repeat("x", before) + rest
				if got, want := string(appendEscaped(nil, []byte(text), also)), replacer.Replace(text); got != want {
					t.Fatalf("got %q, want %q", got, want)
				}
			}
		}
	}
}
