// Package xmlwrite writes the visible tree as XML that is always well-formed
// and reads back as the same tree, with the author's prefixes.
//
// What XML cannot hold is repaired in the output, so that no text or name
// becomes markup. The specification lists the repairs.
package xmlwrite

import (
	"bufio"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// Write streams a resolved tree to w.
func Write(w io.Writer, t *xmltree.Tree) error {
	buf := bufio.NewWriterSize(w, min(64<<10, 1024+64*t.NumBranches()))
	export(t, &stream{w: buf})
	return buf.Flush()
}

// Etree returns what [Write] writes, as a tree.
func Etree(t *xmltree.Tree) *etree.Document {
	d := etree.NewDocument()
	// Otherwise etree writes tab, LF and CR raw, and they read back changed.
	d.WriteSettings = etree.WriteSettings{CanonicalText: true, CanonicalAttrVal: true}
	export(t, &builder{at: &d.Element})
	return d
}

// A writer walks one tree.
type writer struct {
	tagger
	t         *xmltree.Tree
	tags      map[string]*name
	keys      []*name // by yrs.Key; nil until it is needed
	spellings map[yrs.Branch][]string
	alone     yrs.Branch // the node that is written without those around it, if any
	scopes    map[yrs.Branch]*birthScope

	version, standalone string // of the XML declaration that was written

	attrs []attr
	buf   []byte
}

// wrapper is the root element of a tree that has none of its own, or several.
var wrapper = parseName(xmlname.Join(xmlname.XTXP, "fragment"), false)

func export(t *xmltree.Tree, out output) {
	w := writer{t: t, tagger: tagger{out: out}}
	w.readSpellings()
	w.survey()

	b := w.prolog()
	if w.needsWrapper(b) {
		w.start(wrapper, nil, []string{"xmlns:xtxp", xmlname.XTXP}, nil)
		for ; b != 0; b = t.NextSibling(b) {
			w.subtree(b)
		}
		w.end()
		out.text("\n")
	}
	for ; b != 0; b = t.NextSibling(b) {
		if !w.blank(b) {
			w.subtree(b)
			out.text("\n")
		}
	}
}

// prolog writes what stands before the root element, and returns the first
// top-level node that is left.
func (w *writer) prolog() yrs.Branch {
	t := w.t
	w.decl()
	b := t.FirstChild(t.Top())
	for first := true; b != 0 && !w.isContent(b); b = t.NextSibling(b) {
		if w.blank(b) {
			continue
		}
		if t.Kind(b) == xmltree.Doctype && first {
			first = false
			w.doctype(b)
		} else {
			w.leaf(b)
		}
		w.out.text("\n")
	}
	return b
}

// decl writes the first XML declaration.
func (w *writer) decl() {
	t := w.t
	b := t.FirstChild(t.Top())
	for b != 0 && t.Kind(b) != xmltree.Decl {
		b = t.NextSibling(b)
	}
	if b == 0 {
		return
	}
	version, standalone := w.attrOf(b, "version"), w.attrOf(b, "standalone")
	if !xmlread.IsVersion(version) {
		version = "1.0"
	}
	if !xmlread.IsStandalone(standalone) {
		standalone = ""
	}
	w.out.pi("xml", xmlread.FormatDecl(version, "UTF-8", standalone))
	w.out.text("\n")
	w.version, w.standalone = version, standalone
	if w.is11() {
		w.out.use11()
	}
}

func (w *writer) is11() bool { return w.version == "1.1" }

func (w *writer) doctype(b yrs.Branch) {
	text := strings.Trim(w.textOf(b), xmlname.Space)
	var err error
	w.dtd, err = xmlread.ParseDoctype(text, w.version, w.standalone)
	if err != nil {
		w.leaf(b)
		return
	}
	w.out.doctype(text)
	w.noteRich(b)
}

// blank reports whether a top-level node is left out where it stands.
func (w *writer) blank(b yrs.Branch) bool {
	kind := w.t.Kind(b)
	return kind == xmltree.Decl || kind == xmltree.Text && !w.isContent(b)
}

// isContent reports whether a node can be written only as or in the root element.
func (w *writer) isContent(b yrs.Branch) bool {
	switch w.t.Kind(b) {
	case xmltree.Element, xmltree.CDATA:
		return true
	case xmltree.Text:
		return w.isRich(b) || strings.Trim(string(w.t.AppendText(nil, b, xmltree.EmbedRune)), xmlname.Space) != ""
	}
	return false
}

// needsWrapper reports whether the top-level nodes from b on hold any content
// but one element.
func (w *writer) needsWrapper(b yrs.Branch) bool {
	if b == 0 || w.t.Kind(b) != xmltree.Element {
		return true
	}
	for b = w.t.NextSibling(b); b != 0 && !w.isContent(b); {
		b = w.t.NextSibling(b)
	}
	return b != 0
}

// subtree writes a node and everything in it.
func (w *writer) subtree(root yrs.Branch) {
	t := w.t
	for b := root; ; b = t.NextSibling(b) {
		for t.Kind(b) == xmltree.Element {
			w.element(b)
			child := t.FirstChild(b)
			if child == 0 {
				w.end()
				break
			}
			b = child
		}
		w.leaf(b)
		for b != root && t.NextSibling(b) == 0 {
			b = t.Parent(b)
			w.end()
		}
		if b == root {
			return
		}
	}
}

// element writes an element's start tag.
func (w *writer) element(b yrs.Branch) {
	w.attrs = w.attrs[:0]
	for key, value := range w.t.Attrs(b) {
		w.attrs = append(w.attrs, attr{w.key(key), value})
	}
	w.start(w.tag(b), w.attrs, w.spellings[b], w.carried(b))
}

// leaf writes a node, unless it is an element or an XML declaration.
func (w *writer) leaf(b yrs.Branch) {
	switch w.t.Kind(b) {
	case xmltree.Text:
		w.textNode(b)
	case xmltree.CDATA:
		w.cdata(w.textOf(b))
	case xmltree.Comment:
		w.out.comment(repairComment(w.literal(w.textOf(b))))
	case xmltree.PI:
		w.out.pi(repairPI(w.attrOf(b, "target"), w.literal(w.textOf(b))))
	case xmltree.Doctype:
		w.out.comment(repairComment("DOCTYPE " + w.literal(w.textOf(b))))
	}
	w.noteRich(b)
}

// cdata writes as many sections as text needs.
func (w *writer) cdata(text string) {
	needsReference := func(r rune) bool { return r == '\r' || w.is11() && xmlname.NeedsReference(r) }
	for {
		end := strings.IndexFunc(text, needsReference)
		if end < 0 {
			w.sections(text)
			return
		}
		_, size := utf8.DecodeRuneInString(text[end:])
		w.sections(text[:end])
		w.out.text(text[end : end+size])
		text = text[end+size:]
	}
}

// sections splits text that needs no reference wherever it would end a section.
func (w *writer) sections(text string) {
	for i := strings.Index(text, "]]>"); i >= 0; i = strings.Index(text, "]]>") {
		w.out.cdata(text[:i+2])
		text = text[i+2:]
	}
	w.out.cdata(text)
}

// textOf returns the characters of a text node or reserved element, repaired.
func (w *writer) textOf(b yrs.Branch) string {
	w.buf = w.t.AppendText(w.buf[:0], b, "")
	return RepairChars(string(w.buf), w.is11())
}

func (w *writer) attrOf(b yrs.Branch, name string) string {
	value, _ := w.t.Attr(b, name)
	return string(value)
}
