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

func TestMergeTakesAChangeOfFormatFromEitherSide(t *testing.T) {
	base, edited := twoValues("0", "0"), twoValues("1", "0")
	for _, sides := range [][2]string{{edited, crlf(base)}, {crlf(base), edited}} {
		got, _ := merge(base, sides[0], sides[1])
		sameText(t, got, crlf(edited))
	}
}

func TestAnEncodingThatLacksACharacterGivesWayToUTF8(t *testing.T) {
	got := must(patch(latin1("<r>é</r>"), `<diff><add sel="r">€</add></diff>`))
	sameText(t, got, `<?xml version='1.0' encoding="UTF-8"?>`+"\n<r>é€</r>")
}
