package xmlfile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

// escapers has one for text, under 0, and one for a value in each kind of quotes.
var escapers = [...]*strings.Replacer{
	0:    strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;"),
	'"':  strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\t", "&#9;", "\n", "&#10;", "\r", "&#13;"),
	'\'': strings.NewReplacer("&", "&amp;", "<", "&lt;", "'", "&apos;", "\t", "&#9;", "\n", "&#10;", "\r", "&#13;"),
}

// escape writes text, if quote is 0, or else the inside of a value.
func (w *writer) escape(s string, quote byte) {
	escaper := escapers[quote]
	for {
		i := xmlname.IndexInvalid(s)
		if i < 0 {
			w.Data(escaper.Replace(s))
			return
		}
		w.Data(escaper.Replace(s[:i]))
		after, unread := strings.CutPrefix(s[i:], xmlread.Unread)
		if !unread {
			w.control(s[i])
			s = s[i+1:]
			continue
		}
		var ref string
		ref, s = xmlread.CutReference(after)
		if ref != "" && !w.dtd.Allows(ref, quote != 0) {
			w.err = cmp.Or(w.err, errcode.UnresolvedEntity.Errorf("the result would use the entity %s, which its DOCTYPE does not allow for", ref))
		}
		w.Markup(ref)
	}
}

// control writes a character that only XML 1.1 has.
func (w *writer) control(c byte) {
	if !w.is11() || !xmlname.IsRestricted(rune(c)) {
		w.err = cmp.Or(w.err, errcode.InvalidText.Errorf("the result is XML 1.0, which cannot hold the character %U", c))
	}
	w.Markup(fmt.Sprintf("&#x%X;", c))
}
