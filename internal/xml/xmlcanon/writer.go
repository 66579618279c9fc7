// Package xmlcanon writes canonical form v0.
package xmlcanon

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"sync"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

const flushSize = 32 << 10

var buffers = sync.Pool{New: func() any { return new([2 * flushSize]byte) }}

type writer struct {
	names
	out io.Writer
	t   *xmltree.Tree
	buf []byte
	// inSVG tells, for each open element, whether SVG is its default namespace.
	inSVG  []bool
	sorted []uint64 // attributes as order<<32 | position
	text   []byte
}

// Hash returns the SHA-256 of a resolved tree's canonical form, in lowercase hex.
func Hash(t *xmltree.Tree) string {
	h := sha256.New()
	_ = Write(h, t) // a Hash never fails
	return hex.EncodeToString(h.Sum(nil))
}

// Write streams the canonical form of a resolved tree.
func Write(out io.Writer, t *xmltree.Tree) error {
	w := writer{out: out, t: t}
	w.collect(t)
	buf := buffers.Get().(*[2 * flushSize]byte)
	defer buffers.Put(buf)
	w.buf, w.inSVG = buf[:0], make([]bool, 1, 16)
	for b := t.FirstChild(t.Top()); b != 0; {
		if len(w.buf) >= flushSize {
			if err := w.flush(); err != nil {
				return err
			}
		}
		if t.Kind(b) != xmltree.Element {
			w.leaf(b)
		} else if child := w.start(b); child != 0 {
			b = child
			continue
		}
		next := w.counted(t.NextSibling(b))
		for ; next == 0 && t.Parent(b) != t.Top(); next = w.counted(t.NextSibling(b)) {
			b = t.Parent(b)
			w.end(b)
		}
		b = next
	}
	return w.flush()
}

// counted passes over an inline text of an XTXP document, which canonical form leaves out.
func (w *writer) counted(b yrs.Branch) yrs.Branch {
	if w.t.IsInline(b) && w.t.IsMain() {
		return w.t.NextSibling(b)
	}
	return b
}

func (w *writer) flush() error {
	_, err := w.out.Write(w.buf)
	w.buf = w.buf[:0]
	return err
}

func (w *writer) put(s string) { w.buf = append(w.buf, s...) }

// name writes an element's qualified name, and returns its namespace.
func (w *writer) name(b yrs.Branch) []byte {
	space, local := splitTag(w.t.Tag(b))
	if !unprefixed(space) {
		w.put(w.prefix(space))
	}
	w.buf = append(w.buf, local...)
	return space
}

// start writes an element's start tag, and returns its first child.
func (w *writer) start(b yrs.Branch) yrs.Branch {
	w.put("<")
	inSVG := w.inSVG[len(w.inSVG)-1]
	if space := w.name(b); unprefixed(space) && inSVG != (len(space) > 0) {
		inSVG = !inSVG
		w.put(` xmlns="`)
		w.value(space)
	}
	for _, d := range w.declared {
		w.put(" xmlns:" + d.Prefix + `="`)
		w.value([]byte(d.URI))
	}
	w.declared = nil
	w.attributes(b)

	child := w.counted(w.t.FirstChild(b))
	if child == 0 {
		w.put("/>")
		return 0
	}
	w.put(">")
	w.inSVG = append(w.inSVG, inSVG)
	return child
}

func (w *writer) end(b yrs.Branch) {
	w.put("</")
	w.name(b)
	w.put(">")
	w.inSVG = w.inSVG[:len(w.inSVG)-1]
}

func (w *writer) attributes(b yrs.Branch) {
	s := w.t.Store()
	w.sorted = w.sorted[:0]
	entries, keys := s.Entries(b), s.EntryKeys(b)
	for i, key := range keys {
		w.sorted = append(w.sorted, uint64(w.attrs[key].order)<<32|uint64(i))
	}
	slices.Sort(w.sorted)
	for _, packed := range w.sorted {
		if r := entries[uint32(packed)]; !s.Deleted(r) {
			if text, ok := w.t.AttrText(r); ok {
				w.buf = append(w.buf, w.attrs[keys[uint32(packed)]].start...)
				w.value(text)
			}
		}
	}
}

// value writes an attribute's value and its closing quote.
func (w *writer) value(text []byte) { w.buf = append(appendEscaped(w.buf, text, '"'), '"') }

// leaf writes a node that is not an element.
func (w *writer) leaf(b yrs.Branch) {
	kind := w.t.Kind(b)
	if kind == xmltree.Text {
		for piece := range w.t.Strings(b) {
			w.buf = appendEscaped(w.buf, piece, '<')
		}
		return
	}
	w.text = w.t.AppendText(w.text[:0], b, "")
	switch kind {
	case xmltree.Comment:
		w.between("<!--", w.text, "-->")
	case xmltree.CDATA:
		w.between("<![CDATA[", bytes.ReplaceAll(w.text, []byte("]]>"), []byte("]]]]><![CDATA[>")), "]]>")
	case xmltree.Doctype:
		w.between("<!DOCTYPE ", w.text, ">")
	case xmltree.PI:
		target, _ := w.t.Attr(b, "target")
		w.between("<?", target, "")
		if len(w.text) > 0 {
			w.between(" ", w.text, "")
		}
		w.put("?>")
	}
}

func (w *writer) between(before string, text []byte, after string) {
	w.buf = append(append(append(w.buf, before...), text...), after...)
}
