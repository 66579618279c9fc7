package xmlbytes

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/errcode"
)

func declared(name string) string { return `<?xml version="1.0" encoding="` + name + `"?>` }

func compress(content string) string {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	w.Name = "drawing.svg"
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return b.String()
}

func write(t *testing.T, f Format, text string) string {
	t.Helper()
	w := NewWriter(f, false)
	w.Data(text)
	data, err := w.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// The bytes are those of Python's codecs.
func TestEncodingNames(t *testing.T) {
	for _, c := range []struct{ names, stored, want string }{
		{"UTF-8 utf8 UTF_8 unicode-1-1-utf-8", "\xc3\xa9", "é"},
		{"ISO-8859-1 iso8859-1 ISO8859_1 iso88591 latin1 Latin-1 latin_1 cp819 IBM819", "\x80\xe9", "\u0080é"},
		{"ISO-8859-9 ISO8859_9 latin5", "\x80\xf0", "\u0080ğ"},
		{"ISO-8859-15 ISO8859_15 Latin-9 latin9", "\xa4", "€"},
		{"windows-1252 Cp1252 CP-1252 x-cp1252 Windows1252 WIN-1252", "\x80", "€"},
		{"windows-1251 Cp1251", "\xff", "я"},
		{"KOI8-R KOI8_R koi8r", "\xd1", "я"},
		{"IBM866 Cp866", "\xef", "я"},
		{"IBM437 Cp437 Cp850 Cp858", "\x82", "é"},
		{"macintosh MacRoman x-MacRoman mac_roman x-mac-roman", "\x8e", "é"},
		{"TIS-620 TIS620 windows-874 x-windows-874 MS874 cp874 ISO-8859-11", "\xa1", "ก"},
		{"GB2312 gb_2312-80 GBK x-gbk EUC-CN EUC_CN MS936 CP936 GB18030", "\xd6\xd0", "中"},
		{"Big5 Big5-HKSCS Big5_HKSCS MS950 cp950 x-windows-950", "\xa4\xa4", "中"},
		{"Shift_JIS Shift-JIS SJIS x-sjis Windows-31J MS932 CP932 MS_Kanji", "\x82\xa0", "あ"},
		{"EUC-JP EUC_JP x-euc-jp eucJP", "\xa4\xa2", "あ"},
		{"ISO-2022-JP ISO2022JP iso2022_jp", "\x1b$B$\"\x1b(B", "あ"},
		{"EUC-KR EUC_KR euckr ks_c_5601-1987 KSC5601 MS949 cp949 x-windows-949", "\xc7\xd1", "한"},
	} {
		for name := range strings.FieldsSeq(c.names) {
			text, err := DecodeExactly(declared(name) + c.stored)
			if err != nil || text.Chars != declared(name)+c.want {
				t.Errorf("%s: got %+v, %v", name, text, err)
			} else if got := write(t, text.Format, c.want); got != c.stored {
				t.Errorf("%s: wrote %q", name, got)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	svg := compress("<svg/>")
	for raw, code := range map[string]errcode.Code{
		declared("ISO-2022-KR"):              errcode.UnknownEncoding, // WHATWG reads it as one U+FFFD
		declared("cp99999"):                  errcode.UnknownEncoding,
		declared("ASCII") + "\xe9":           errcode.MalformedXML, // WHATWG reads it as windows-1252
		declared("GB2312") + "\xd6<":         errcode.MalformedXML,
		declared("UTF-16"):                   errcode.MalformedXML,
		declared("IBM037"):                   errcode.MalformedXML,
		svg[:len(svg)-3]:                     errcode.MalformedXML,
		svg + "rubbish after the archive":    errcode.MalformedXML,
		compress(strings.Repeat(" ", 1<<24)): errcode.LimitExceeded,
	} {
		if _, err := Decode(raw); !errors.Is(err, code) {
			t.Errorf("%.60q: got %v, want %s", raw, err, code)
		}
	}
}

func TestACompressedFileStaysCompressed(t *testing.T) {
	raw := compress("<a>\r\n</a>")
	text, err := DecodeExactly(raw)
	if err != nil {
		t.Fatal(err)
	}
	if got := write(t, text.Format, "<a>\n</a>"); got != raw {
		t.Errorf("unchanged: got %q, want %q", got, raw)
	}
	r, err := gzip.NewReader(strings.NewReader(write(t, text.Format, "<b>\n</b>")))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(r); err != nil || string(got) != "<b>\r\n</b>" {
		t.Errorf("changed: got %q, %v", got, err)
	}
}

func TestANoteIsFollowedOnlyWhereItMeansTheSame(t *testing.T) {
	const twin = "\x87\x90" // ≒, whose usual code is 81 E0
	from, _ := DecodeExactly(declared("Shift_JIS") + twin)
	noted := from.Written(len(declared("Shift_JIS")), len(from.Chars))
	for name, want := range map[string]string{"Windows-31J": twin, "EUC-JP": "\xa2\xe2", "UTF-8": "≒", "latin1": "&#x2252;"} {
		to, _ := DecodeExactly(declared(name))
		if got := write(t, to.Format, noted); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

// Python's codecs have no code for these characters under the strict names.
func TestAFileThatKeepsToItsEncodingGoesOnDoingSo(t *testing.T) {
	for _, c := range []struct{ name, content, added, want string }{
		{"TIS-620", "\xa1", "€ก", "&#x20AC;\xa1"},
		{"windows-874", "\xa1", "€", "\x80"},
		{"GB2312", "\xd6\xd0", "镕中", "&#x9555;\xd6\xd0"},
		{"GB2312", "\xe9\x46", "镕", "\xe9\x46"}, // the file is GBK already
		{"EUC-KR", "", "똠", "&#xB620;"},
		{"Shift_JIS", "", "①髙あ", "&#x2460;&#x9AD9;\x82\xa0"},
		{"Windows-31J", "", "①", "\x87\x40"},
		{"Big5", "", "嘅", "&#x5605;"},
	} {
		text, err := DecodeExactly(declared(c.name) + c.content)
		if err != nil {
			t.Fatal(err)
		}
		if got := write(t, text.Format, c.added); got != c.want {
			t.Errorf("%s in %s: got %q, want %q", c.added, c.name, got, c.want)
		}
	}
}

func TestTwoLineEndsNeverBecomeOne(t *testing.T) {
	text, _ := DecodeExactly("\n\n\r")
	if got := write(t, text.Format, text.Written(2, 3)+"\n"); NormalizeLines(got, false) != "\n\n" {
		t.Errorf("got %q", got)
	}
}

func FuzzDecode(f *testing.F) {
	for _, name := range []string{"UTF-8", "Shift_JIS", "Big5", "GB18030", "EUC-JP", "EUC-KR", "cp1252"} {
		f.Add(declared(name), "a\r\n\n\xa2\xcc\xa4\x51")
	}
	f.Add("\xff\xfe", "a\x00\r\x00")
	f.Add("", compress("a\r"))
	f.Fuzz(func(t *testing.T, start, rest string) {
		text, err := DecodeExactly(start + rest)
		if err != nil {
			if errcode.Of(err) == "" {
				t.Fatalf("no code in: %v", err)
			}
			return
		}
		version, name := declaration(text.Chars)
		// The parser refuses a NUL, and escape sequences that change nothing are not kept.
		if strings.Contains(text.Chars, "\x00") || version == "1.1" || strings.Contains(name, "2022") || strings.Contains(strings.ToLower(name), "hz") {
			return
		}
		written := text.Written(0, len(text.Chars))
		if got := WithoutNotes(written); got != text.Chars {
			t.Fatalf("without its notes: got %q, want %q", got, text.Chars)
		}
		if got := write(t, text.Format, written); got != start+rest {
			t.Fatalf("wrote %q", got)
		}
	})
}
