package xmlbytes

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/xtxp/xtxp/errcode"
)

// These neither add nor remove a byte order mark.
var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
)

func isUTF16(e encoding.Encoding) bool {
	if e == nil {
		return false
	}
	less, _ := e.NewEncoder().String("<")
	return len(less) > 1
}

// encodingOf follows appendix F of XML 1.0: the first bytes decide, else the
// declaration does. It returns nil for UTF-8.
func encodingOf(raw string, fromGit bool) (encoding.Encoding, error) {
	switch raw[:min(2, len(raw))] {
	case "\xFF\xFE", "<\x00":
		return utf16LE, nil
	case "\xFE\xFF", "\x00<":
		return utf16BE, nil
	}
	_, name := declaration(raw)
	e, known := named(name)
	switch {
	case !known:
		return nil, Locate("", errcode.UnknownEncoding.Errorf("cannot read the encoding %.80q; save the file as UTF-8", name))
	case e == nil, fromGit && isUTF16(e):
		return nil, nil
	}
	start, _ := e.NewDecoder().String("<?xml ")
	if start != "<?xml " {
		return nil, Locate("", errcode.MalformedXML.Errorf("the declaration says %s, but is not written in it", name))
	}
	return e, nil
}

// named returns the encoding that a declaration names, or nil for UTF-8.
// IANA's meaning comes first, because WHATWG reads ISO-8859-1 as windows-1252.
func named(name string) (e encoding.Encoding, known bool) {
	if name == "" || strings.EqualFold(name, "UTF-8") {
		return nil, true
	}
	registered := registeredName(name)
	e, _ = ianaindex.IANA.Encoding(name)
	if e == nil {
		e, _ = ianaindex.IANA.Encoding(registered)
	}
	for _, label := range [...]string{name, registered} {
		if e == nil {
			e, _ = htmlindex.Get(label)
		}
	}
	if e == unicode.UTF8 {
		return nil, true
	}
	return e, e != nil && e != encoding.Replacement
}

var (
	separators = strings.NewReplacer("-", "", "_", "")
	isoPart    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^iso8859(\d+)$`) })
	codePage   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:cp|ms|win|windows)(\d+)$`) })

	// otherNames are those of Java, Python and Windows, without separators.
	otherNames = map[string]string{
		"ascii": "US-ASCII", "latin1": "ISO-8859-1", "latin9": "ISO-8859-15", "utf8": "UTF-8", "utf16": "UTF-16",
		"windows932": "Shift_JIS", "windows936": "GBK", "windows949": "EUC-KR", "windows950": "Big5",
		"shiftjis": "Shift_JIS", "eucjp": "EUC-JP", "euckr": "EUC-KR", "euccn": "GBK", "koi8r": "KOI8-R",
		"tis620": "TIS-620", "iso2022jp": "ISO-2022-JP",
		"macroman": "macintosh", "maccyrillic": "x-mac-cyrillic", "cp858": "IBM00858",
	}
)

// registeredName respells a name such as ISO8859_1, MS932 or EUC_JP as the registries have it.
func registeredName(name string) string {
	name = strings.TrimPrefix(strings.ToLower(name), "x-")
	short := separators.Replace(name)
	switch {
	case isoPart().MatchString(short):
		return isoPart().ReplaceAllString(short, "iso-8859-$1")
	case codePage().MatchString(short):
		page := codePage().ReplaceAllString(short, "$1")
		return cmp.Or(otherNames[short], otherNames["windows"+page], "windows-"+page)
	}
	return cmp.Or(otherNames[short], strings.ReplaceAll(name, "_", "-"))
}
