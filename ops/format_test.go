package ops_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func declared(encoding, xml string) string {
	return "<?xml version='1.0' encoding='" + encoding + "'?>\n" + xml
}

func crlf(xml string) string { return strings.ReplaceAll(xml, "\n", "\r\n") }

func latin1(xml string) string {
	return must(charmap.ISO8859_1.NewEncoder().String(declared("iso-8859-1", xml)))
}

func twoValues(a, b string) string {
	return "<r>\n<a\n v=\"" + a + "\"/>\n<!--é\n-->\n<b>" + b + "</b>\n</r>\n"
}

func TestResultsKeepTheFilesFormat(t *testing.T) {
	utf16 := func(order unicode.Endianness, xml string) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(xml))
	}
	for name, store := range map[string]func(string) string{
		"CRLF":              crlf,
		"BOM":               func(xml string) string { return "\uFEFF" + xml },
		"Latin-1":           latin1,
		"UTF-16 with CRLF":  func(xml string) string { return utf16(unicode.LittleEndian, crlf(declared("UTF-16", xml))) },
		"undeclared UTF-16": func(xml string) string { return utf16(unicode.BigEndian, xml) },
	} {
		t.Run(name, func(t *testing.T) {
			base, want := store(twoValues("0", "0")), store(twoValues("1", "ü"))
			got, conflicts := merge(base, store(twoValues("1", "0")), store(twoValues("0", "ü")))
			sameText(t, got, want)
			if len(conflicts) > 0 {
				t.Errorf("conflicts: %q", conflicts)
			}
			sameText(t, must(patch(base, diff(base, want))), want)
		})
	}
}

func TestAPatchedValueKeepsItsLines(t *testing.T) {
	const base = "<path d='M 1 2\n\tL 3 4\n\tL 5 6'/>"
	want := edited(t, base, "3 4", "7 8")
	sameText(t, must(patch(base, diff(base, want))), want)
}

func TestMergeTakesAChangeOfFormatFromEitherSide(t *testing.T) {
	base, edited := twoValues("0", "0"), twoValues("1", "0")
	for _, sides := range [][2]string{{edited, crlf(base)}, {crlf(base), edited}} {
		got, _ := merge(base, sides[0], sides[1])
		sameText(t, got, crlf(edited))
	}
}

func TestACharacterThatTheEncodingLacks(t *testing.T) {
	for operation, want := range map[string]string{
		`<add sel="r">€</add>`:                  latin1("<r>é&#x20AC;</r>"),
		`<add sel="r" type="@v">😀</add>`:        latin1(`<r v="&#x1F600;">é</r>`),
		`<add sel="r"><![CDATA[1€2]]></add>`:    latin1("<r>é<![CDATA[1]]>&#x20AC;<![CDATA[2]]></r>"),
		`<add sel="r"><!--€--></add>`:           declared("UTF-8", "<r>é<!--€--></r>"),
		`<add sel="r" pos="prepend"><я/></add>`: declared("UTF-8", "<r><я/>é</r>"),
	} {
		sameText(t, must(patch(latin1("<r>é</r>"), "<diff>"+operation+"</diff>")), want)
	}
}

func TestFormatsMergeAspectByAspect(t *testing.T) {
	plain := func(a, b string) string { return declared("UTF-8", twoValues(a, b)) }
	for name, c := range map[string]struct{ base, one, other, want string }{
		"line ends and mark":     {"\uFEFF" + crlf(plain("0", "0")), "\uFEFF" + plain("1", "0"), crlf(plain("0", "1")), plain("1", "1")},
		"encoding and line ends": {plain("0", "0"), latin1(twoValues("1", "0")), crlf(plain("0", "1")), crlf(latin1(twoValues("1", "1")))},
		"encoding and mark":      {plain("0", "0"), latin1(twoValues("1", "0")), "\uFEFF" + plain("0", "€"), latin1(twoValues("1", "&#x20AC;"))},
		"UTF-8 from git": {declared("UTF-16", twoValues("0", "0")), declared("UTF-16", twoValues("1", "0")),
			declared("UTF-16", twoValues("0", "ü")), declared("UTF-16", twoValues("1", "ü"))},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := merge(c.base, c.one, c.other)
			sameText(t, got, c.want)
			got, _ = merge(c.base, c.other, c.one)
			sameText(t, got, c.want)
		})
	}
}

func TestDiffAndPatchCarryWhatTheyCannotRead(t *testing.T) {
	const external, v11 = `<!DOCTYPE r SYSTEM "r.dtd">`, `<?xml version="1.1"?>`
	for _, c := range [][2]string{
		{external + `<r><a v="&x;">&product; is small</a></r>`, external + `<r><a v="&y;&amp;">&product; is &amp;big;</a><b w="&z;">&z;</b></r>`},
		{external + `<r>&amp;x;</r>`, external + `<r>&x;</r>`},
		{`<r>a</r>`, external + "\n" + `<r>&x;</r>`},
		{v11 + `<r v="a">a</r>`, v11 + `<r v="&#x2028;">&#x1;&#x80;&#x85;</r>`},
	} {
		sameText(t, must(patch(c[0], diff(c[0], c[1]))), c[1])
	}
}
