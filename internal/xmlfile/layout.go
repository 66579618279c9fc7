package xmlfile

import (
	"regexp"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/xmlname"
	"github.com/xtxp/xtxp/tree"
)

// A token is a piece of markup other than an end tag, with the text around it.
type token struct {
	markup        string
	before, after string
}

// layOut records in top's nodes how src, which is well-formed, spells them. If
// entities brought in markup, nodes and source do not line up and it does nothing.
func layOut(top *Node, src string) {
	var l layout
	doctype := ""
	if n := top.Child(tree.KindDoctype); n != nil {
		doctype = n.Text
		l = layout{doctypeHash(top), strings.Contains(doctype, "<!ATTLIST")}
	}
	tokens, tail := tokenize(src, doctype)
	count := 0
	for n := range top.All() {
		if n.Kind != tree.KindText && n != top {
			count++
		}
	}
	if count != len(tokens) {
		return
	}
	top.Source.text, top.LaidOut = tail, true
	for n := range top.All() {
		if n == top || n.Kind == tree.KindText {
			continue
		}
		t := tokens[0]
		tokens = tokens[1:]
		if n.Parent == top {
			n.Lead, n.LaidOut = t.before, n.Prev != nil
		} else if n.Prev.Is(tree.KindText) {
			n.Prev.Source = l.source(t.before, false)
		}
		if n.Last.Is(tree.KindText) {
			n.Last.Source = l.source(t.after, false)
		}
		switch n.Kind {
		case tree.KindElement:
			l.tag(n, t.markup)
		case tree.KindDecl:
			n.Source.text = otherEncoding.ReplaceAllStringFunc(t.markup, asUTF8)
		}
	}
}

var otherEncoding = regexp.MustCompile(`encoding\s*=\s*["'][^"']*["']`)

func asUTF8(field string) string {
	if strings.Contains(strings.ToUpper(field), "UTF-8") {
		return field
	}
	return `encoding="UTF-8"`
}

func doctypeHash(top *Node) uint64 {
	if n := top.Child(tree.KindDoctype); n != nil {
		return xxhash.Sum64String(n.Text) | 1
	}
	return 0
}

// tokenize cuts up a document. A start tag's after is the text before its end
// tag, and tail is what follows the last node.
func tokenize(src, doctype string) (tokens []token, tail string) {
	var open []int
	for {
		start := strings.IndexByte(src, '<')
		if start < 0 {
			return tokens, src
		}
		before, rest := src[:start], src[start:]
		end := markupLen(rest, doctype)
		markup := rest[:end]
		src = rest[end:]
		if markup[1] == '/' {
			tokens[open[len(open)-1]].after = before
			open = open[:len(open)-1]
			continue
		}
		if markup[1] != '!' && markup[1] != '?' && !strings.HasSuffix(markup, "/>") {
			open = append(open, len(tokens))
		}
		tokens = append(tokens, token{markup: markup, before: before})
	}
}

// markupLen returns the length of the markup that starts s.
func markupLen(s, doctype string) int {
	through := func(from int, end string) int { return from + strings.Index(s[from:], end) + len(end) }
	switch {
	case s[1] == '?':
		return through(len("<?"), "?>")
	case strings.HasPrefix(s, "<!--"):
		return through(len("<!--"), "-->")
	case strings.HasPrefix(s, "<!["):
		return through(len("<![CDATA["), "]]>")
	case s[1] == '!':
		return through(through(len("<!DOCTYPE"), doctype), ">")
	}
	for i := 0; ; {
		i += strings.IndexAny(s[i:], `>"'`)
		if s[i] == '>' {
			return i + 1
		}
		i = through(i+1, s[i:i+1])
	}
}

type layout struct {
	doctype uint64
	attlist bool // the DOCTYPE may change how attribute values read
}

func (l layout) source(text string, attr bool) Source {
	if l.doctype != 0 && (attr && l.attlist || strings.Contains(text, "&")) {
		return Source{text, l.doctype}
	}
	return Source{text: text}
}

// tag records a start tag. Attributes that a DOCTYPE supplies come last, and
// have no source.
func (l layout) tag(n *Node, tag string) {
	rest := tag[strings.IndexAny(tag, xmlname.Space+"/>"):]
	for i := 0; ; i++ {
		name := strings.TrimLeft(rest, xmlname.Space)
		if name[0] == '/' || name[0] == '>' {
			n.Source.text = rest
			return
		}
		value := name[strings.IndexAny(name, xmlname.Space+"="):]
		quote := strings.IndexAny(value, `"'`)
		end := quote + strings.IndexByte(value[quote+1:], value[quote]) + 2
		n.Attrs[i].Lead, n.Attrs[i].Source = rest[:len(rest)-len(name)], l.source(value[:end], true)
		rest = value[end:]
	}
}
