package yrs

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestStringsAreEscapedAtAnyOffset(t *testing.T) {
	for c := range rune(0x100) {
		for at := range 18 {
			text := strings.Repeat("a", at) + string(c) + "é and more"
			var want bytes.Buffer
			encoder := json.NewEncoder(&want)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(text)
			if got := string(AppendJSONString(nil, text)) + "\n"; got != want.String() {
				t.Fatalf("got %s, want %s", got, &want)
			}
		}
	}
}

func TestDecimalsHaveTheFewestDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits := rapid.Int64Range(-1e16, 1e16).Draw(t, "digits")
		for places := range 10 {
			near := float64(digits) / math.Pow10(places)
			for _, n := range []float64{near, math.Nextafter(near, 1e17), math.Nextafter(near, -1e17)} {
				want, _ := json.Marshal(n)
				if got := AppendNumber(nil, n); string(got) != string(want) {
					t.Fatalf("got %s, want %s", got, want)
				}
			}
		}
	})
}
