package xmlname

import (
	"errors"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/errcode"
)

func TestExpand(t *testing.T) {
	for name, want := range map[string]string{
		"fill": "fill", "_a-1.é": "_a-1.é", "名": "名", "{}a": "a", "{u}a": "{u}a", "{a:b}c}d": "{a:b}c}d", "{u}xmlns": "{u}xmlns",
		"xlink:href": "{http://www.w3.org/1999/xlink}href", "xml:lang": "{http://www.w3.org/XML/1998/namespace}lang",
	} {
		if got, err := Expand(name); got != want || err != nil {
			t.Errorf("%q: got %q, %v", name, got, err)
		}
	}
	for _, name := range []string{
		"", "1a", "·a", "a b", "a>", "😀", "a\xFF", "p:a", "xlink:", "xlink:a:b", "{u}", "{u", "{u}xlink:a", "{\x00}a",
		"xmlns", "{}xmlns", "xmlns:p", "{" + XMLNS + "}p",
	} {
		if got, err := Expand(name); !errors.Is(err, errcode.InvalidName) {
			t.Errorf("%q: got %q, %v", name, got, err)
		}
	}
}

func TestIndexInvalidAtEveryOffset(t *testing.T) {
	for n := range 20 {
		pad := strings.Repeat("x", n)
		for _, good := range []string{"\t\n\r \x7F", "é", "\uFFFD", "\U0010FFFF"} {
			if err := CheckText(pad + good + pad); err != nil {
				t.Errorf("%q after %d bytes: %v", good, n, err)
			}
		}
		for _, bad := range []string{"\x00", "\x1F", "\x80", "\xC3", "\xED\xA0\x80", "\uFFFE", "\uFFFF"} {
			if s := pad + bad + pad; IndexInvalid(s) != n || !errors.Is(CheckText(s), errcode.InvalidText) {
				t.Errorf("%q after %d bytes: got %d", bad, n, IndexInvalid(s))
			}
		}
	}
}
