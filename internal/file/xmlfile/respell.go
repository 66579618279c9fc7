package xmlfile

import (
	"cmp"
	"iter"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlbytes"
	"github.com/xtxp/xtxp/tree"
)

// A Speller writes a changed text or value of one file so that the words which
// stay keep their references, line breaks and bytes.
type Speller struct {
	prolog
	top *Node
	// edits returns the replacements that turn one text into another, in order.
	edits      func(old, updated string) []Replacement
	references map[string]string // what each of the file's stands for; nil until needed
}

// A Replacement puts Text in place of the bytes from Start to End.
type Replacement struct {
	Start, End int
	Text       string
}

// NewSpeller returns a Speller for the nodes of a parsed file.
func NewSpeller(top *Node, edits func(old, updated string) []Replacement) *Speller {
	s := &Speller{prolog: prolog{dtd: noDTD}, top: top, edits: edits}
	if decl := top.Child(tree.KindDecl); decl != nil {
		s.declaration = decl.Text
	}
	if doctype := top.Child(tree.KindDoctype); doctype != nil {
		_ = s.readDoctype(doctype.Text, top.Size()) // the parser has read it
	}
	return s
}

// Text spells a text node like one of the file's.
func (s *Speller) Text(n, like *Node) {
	n.Source = Source{}
	if n.Text == like.Text {
		n.Source = like.Source
	} else if source, ok := s.respell(like.Source.text, like.Text, n.Text, 0); ok {
		n.Source = Source{source, &rarities{checked: true, value: n.Text, meaning: s.meaning(source)}}
	}
}

// Value gives another value to a copy of one of the file's attributes.
func (s *Speller) Value(a *Attr, value string) {
	old, l := a.Value, a.laidOut()
	a.SetValue(value)
	if value == old || l.source.text == "" {
		return
	}
	if source, ok := s.respell(l.source.text, old, value, l.opening[len(l.opening)-1]); ok {
		l.source = s.passage(source)
		a.layout = &l
	}
}

// pieces cuts a source into references, line ends, and the words between them.
func pieces(source string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for source != "" {
			end := strings.IndexAny(source, "&\x00 \t\n>")
			switch {
			case end < 0:
				end = len(source)
			case end > 0:
			case source[0] == '&':
				end = cmp.Or(strings.IndexByte(source, ';')+1, len(source))
			case source[0] == 0: // a note has three marks
				end = len(source) - len(last(strings.SplitN(source, "\x00", 4)))
			default:
				end = 1
			}
			if !yield(source[:end]) {
				return
			}
			source = source[end:]
		}
	}
}

func last(list []string) string { return list[len(list)-1] }

var asSpaces = strings.NewReplacer("\t", " ", "\n", " ")

// read returns what a piece stands for in text, if quote is 0, or else in a value.
func (s *Speller) read(piece string, quote byte) string {
	text := xmlbytes.WithoutNotes(piece)
	if piece[0] == '&' {
		if s.references == nil {
			s.readReferences()
		}
		text = s.references[text]
	}
	if quote != 0 && !strings.HasPrefix(piece, "&#") {
		return asSpaces.Replace(text)
	}
	return text
}

// readReferences has the parser expand each of the file's references once.
func (s *Speller) readReferences() {
	s.references = map[string]string{}
	var xml strings.Builder
	for n := range s.top.Children() {
		if n.Kind == tree.KindDecl || n.Kind == tree.KindDoctype {
			open, closing := delimiters(n)
			xml.WriteString(open + n.Text + closing)
		}
	}
	xml.WriteString("<r>")
	var list []string
	collect := func(source string) {
		if !strings.Contains(source, "&") {
			return
		}
		for piece := range pieces(source) {
			piece = xmlbytes.WithoutNotes(piece)
			if _, seen := s.references[piece]; !seen && strings.HasPrefix(piece, "&") {
				s.references[piece], list = "", append(list, piece)
				xml.WriteString("<r>" + piece + "</r>")
			}
		}
	}
	for n := range s.top.All() {
		if n.Kind == tree.KindText {
			collect(n.Source.text)
		}
		for i := range n.Attrs {
			collect(n.Attrs[i].laidOut().source.text)
		}
	}
	top, err := Parse(xml.String() + "</r>")
	if err != nil {
		return // no source with a reference will add up to its text
	}
	for n := range top.Last.Children() {
		if n.First != nil && len(list) > 0 {
			s.references[list[0]] = n.First.Text
		}
		list = list[min(1, len(list)):]
	}
}

// respell returns the source of updated, given that of old. It fails if that has
// nothing to keep, or its pieces do not add up to old.
func (s *Speller) respell(source, old, updated string, quote byte) (string, bool) {
	if source == "" || source == old && !strings.Contains(source, ">") || Readable(updated) != updated {
		return "", false
	}
	var out, loose strings.Builder // loose is text that is yet to be escaped
	flush := func() {
		w := writer{Writer: xmlbytes.NewWriter(xmlbytes.Format{}, false), prolog: s.prolog}
		w.escape(loose.String(), quote)
		escaped, _ := w.Bytes() // UTF-8 lacks nothing
		out.Write(escaped)
		loose.Reset()
	}
	edits, at, done := s.edits(old, updated), 0, 0 // old is read up to at, and dealt with up to done
	for piece := range pieces(source) {
		text := s.read(piece, quote)
		if !strings.HasPrefix(old[at:], text) {
			return "", false
		}
		end := at + len(text)
		for len(edits) > 0 && (edits[0].Start < end || edits[0].Start == at) {
			loose.WriteString(old[done:edits[0].Start])
			loose.WriteString(edits[0].Text)
			done, edits = edits[0].End, edits[1:]
		}
		if done != at {
			loose.WriteString(old[done:max(done, end)])
		} else {
			if loose.Len() > 0 {
				flush()
			}
			out.WriteString(piece)
		}
		at, done = end, max(done, end)
	}
	for _, e := range edits {
		loose.WriteString(e.Text)
	}
	flush()
	return out.String(), at == len(old) && (quote != 0 || !strings.Contains(out.String(), "]]>"))
}
