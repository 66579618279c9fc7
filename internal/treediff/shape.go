package treediff

import (
	"regexp"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/xmlfile"
	"github.com/xtxp/xtxp/internal/xmlname"
)

// redrawn reports whether n is better read as a new SVG shape than as an edit
// of old. A drawing tool gives each shape the same style, so likeness means
// little: a shape is another one if it has a new outline, or stands elsewhere
// and differs in some other value too.
func redrawn(old, n *xmlfile.Node) bool {
	uri, local := xmlname.Split(n.Name)
	if uri != "" && uri != xmlname.SVG {
		return false
	}
	switch local {
	case "rect", "circle", "ellipse", "line", "path", "polygon", "polyline", "text", "use", "image":
	default:
		return false
	}
	dragged, changed := false, local == "text" && firstText(old) != firstText(n)
	inNew := n.AttrLookup()
	for _, a := range old.Attrs {
		b := inNew(a.Name)
		if b == nil || b.Value == a.Value || a.IsDeclaration() {
			continue
		}
		switch a.Name {
		case "x", "y", "cx", "cy", "x1", "y1", "x2", "y2", "transform":
			dragged = true
		case "d", "points":
			if alike(numbers(a.Value), numbers(b.Value)) < alikeInPlace {
				return true
			}
			changed = true
		default:
			changed = true
		}
	}
	return dragged && changed
}

// firstText returns the text with which an element, or its first child, begins.
func firstText(n *xmlfile.Node) string {
	for depth := 0; depth < 2 && n.First != nil; depth++ {
		n = n.First
	}
	return n.Text
}

var number = regexp.MustCompile(`\d*\.?\d+`)

// numbers sketches the start of an outline, which bounds the cost of a comparison.
func numbers(outline string) sketch {
	var features []uint32
	for _, s := range number.FindAllString(outline[:min(len(outline), 512)], sketchSize-1) {
		features = append(features, uint32(xxhash.Sum64String(s)))
	}
	return newSketch(features)
}
