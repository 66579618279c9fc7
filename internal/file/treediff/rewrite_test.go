package treediff

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTokens(t *testing.T) {
	const want = "It's| |-1.5e-3|,| |1,000| |a/b.c|.| |e\u0301|(|👩\u200D🚒|🇩🇪|🇩🇰|)|東|京|の|タワー"
	if got := strings.Join(Tokens(strings.ReplaceAll(want, "|", "")), "|"); got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzRewrites(f *testing.F) {
	f.Add("Run the  tests, 1.5 \u0301", "Do not run the\n")
	f.Add("我去东京开会", "我去北京 🇩🇪")
	f.Fuzz(func(t *testing.T, old, updated string) {
		if !utf8.ValidString(old) || !utf8.ValidString(updated) {
			return
		}
		got := old
		for _, h := range slices.Backward(Rewrites(old, updated)) {
			got = got[:h.Start] + h.Text + got[h.End:]
			if !utf8.ValidString(got) {
				t.Fatalf("%v splits a character", h)
			}
		}
		if got != updated {
			t.Fatalf("got %q", got)
		}
	})
}
