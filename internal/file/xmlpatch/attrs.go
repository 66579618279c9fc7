package xmlpatch

import (
	"slices"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

// A patch may edit each of an element's 100,000 attributes, so an element with
// more than this many gets an index. An attribute removed from it leaves a gap
// until gaps are half of them, or the patch ends.
const (
	maxScannedAttrs = 32
	gapName         = "\xff" // not UTF-8, so no attribute has it
)

// attr returns n's attribute with an expanded name, or nil.
func (t *target) attr(n *xmlfile.Node, name string) *xmlfile.Attr {
	if len(n.Attrs) <= maxScannedAttrs {
		return n.Attr(name)
	}
	if i, ok := t.attrIndex(n)[name]; ok {
		return &n.Attrs[i]
	}
	return nil
}

// chargedAttr is attr at the cost of the selectors' budget.
func (t *target) chargedAttr(n *xmlfile.Node, name string) *xmlfile.Attr {
	t.budget -= min(len(n.Attrs), maxScannedAttrs) / 8
	return t.attr(n, name)
}

// attrIndex returns the position of each attribute of an element that has many.
func (t *target) attrIndex(n *xmlfile.Node) map[string]int {
	index := t.attrs[n]
	if index == nil {
		index = make(map[string]int, len(n.Attrs))
		for i, a := range slices.Backward(n.Attrs) {
			index[a.Name] = i
		}
		t.attrs[n] = index
	}
	return index
}

func (t *target) addAttr(n *xmlfile.Node, a xmlfile.Attr) {
	if index := t.attrs[n]; index != nil {
		index[a.Name] = len(n.Attrs)
	}
	n.Attrs = append(n.Attrs, a)
	t.countUse(a.Prefix, 1)
}

func (t *target) removeAttr(n *xmlfile.Node, name string) {
	t.countUse(t.attr(n, name).Prefix, -1)
	if len(n.Attrs) <= maxScannedAttrs {
		n.Attrs = slices.DeleteFunc(n.Attrs, func(a xmlfile.Attr) bool { return a.Name == name })
	} else {
		*t.attr(n, name) = xmlfile.Attr{Name: gapName}
		delete(t.attrs[n], name)
		if len(n.Attrs) > 2*len(t.attrs[n]) {
			t.closeGapsOf(n)
		}
	}
	t.attrChanged(n, name)
}

// rename changes n's name, or that of one of its attributes.
func (t *target) rename(n *xmlfile.Node, name *string, to string) {
	if index := t.attrs[n]; index != nil && name != &n.Name {
		index[to] = index[*name]
		delete(index, *name)
	}
	*name = to
	t.noteValues(n)
	t.changed(n)
}

// closeGaps ends the editing of attributes.
func (t *target) closeGaps() {
	for n := range t.attrs {
		t.closeGapsOf(n)
	}
}

func (t *target) closeGapsOf(n *xmlfile.Node) {
	n.Attrs = slices.DeleteFunc(n.Attrs, func(a xmlfile.Attr) bool { return a.Name == gapName })
	delete(t.attrs, n)
}
