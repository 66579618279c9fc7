package treediff

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

var shapes = []string{"rect", "circle", "ellipse", "line", "path", "polygon", "polyline", "text", "use", "image"}

// measures give a shape's place and size.
var measures = []string{"x", "y", "cx", "cy", "r", "x1", "y1", "x2", "y2", "width", "height"}

// geometry is what a shape has one of.
var geometry = append([]string{"d", "points", "transform", "fill", "stroke", "style"}, measures...)

// isShape reports whether n is an SVG shape. Other formats have such tags too, so outside SVG's namespace it takes a geometry.
func isShape(n *xmlfile.Node) bool {
	uri, local := xmlname.Split(n.Name)
	placed := func(a xmlfile.Attr) bool { return slices.Contains(geometry, a.Name) }
	return slices.Contains(shapes, local) && (uri == xmlname.SVG || uri == "" && slices.ContainsFunc(n.Attrs[:min(len(n.Attrs), maxFields)], placed))
}

// IsDrawn reports whether n is a shape or a group of them.
func IsDrawn(n *xmlfile.Node) bool {
	uri, local := xmlname.Split(n.Name)
	_, leaf := leafText(n)
	return local == "g" && (uri == xmlname.SVG || uri == "" && !leaf) || isShape(n)
}

// redrawn reports whether n is better read as a new SVG shape than as an edit
// of old. A drawing tool gives each shape the same style, so likeness means
// little: a shape is another one if it has a new outline, or stands elsewhere
// and differs in some other value too. To a merge any change of outline is a
// new position.
func redrawn(from, to *item) bool {
	old, n := from.node, to.node
	if from.id != "" || !isShape(n) {
		return false
	}
	dragged, changed := false, localName(n.Name) == "text" && firstText(old) != firstText(n)
	outlined, inNew := false, n.AttrLookup()
	for _, a := range old.Attrs {
		b := inNew(a.Name)
		if b == nil || b.Value == a.Value || a.IsDeclaration() {
			continue
		}
		switch a.Name {
		case "x", "y", "cx", "cy", "x1", "y1", "x2", "y2", "transform":
			dragged = true
		case "d", "points":
			if alike(from.numbers(a.Value), to.numbers(b.Value)) < alikeInPlace {
				return true
			}
			outlined = true
		default:
			changed = true
		}
	}
	return dragged && (changed || outlined) || from.wary() && outlined && changed
}

// displaced reports whether a shape has both another parent and another measure than old. It may as well be new.
func displaced(old, n *item) bool {
	differs := func(name string) bool { return old.node.Value(name) != n.node.Value(name) }
	return old.parent.mate != n.parent && isShape(n.node) && slices.ContainsFunc(measures, differs)
}

// reshaped reports whether a shape has another outline.
func reshaped(old, n *xmlfile.Node) bool {
	return (old.Value("d") != n.Value("d") || old.Value("points") != n.Value("points")) && isShape(n)
}

// firstText returns the text with which an element, or its first child, begins.
func firstText(n *xmlfile.Node) string {
	for depth := 0; depth < 2 && n.First != nil; depth++ {
		n = n.First
	}
	return n.Text
}

// numbers sketches the numbers in a shape's outline, once.
func (it *item) numbers(outline string) sketch {
	s := it.sketched()
	if s.outline == nil {
		features, before := []uint32{}, uint64(0)
		for number := range strings.FieldsFuncSeq(outline, func(r rune) bool { return r != '.' && (r < '0' || r > '9') }) {
			h := xxhash.Sum64String(number)
			features = append(features, uint32(mix(before, h)))
			if it.wary() { // two outlines may share numbers by chance, but seldom pairs of them
				before = h
			}
		}
		s.outline = newSketch(features)
	}
	return s.outline
}
