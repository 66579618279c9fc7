package treemerge

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xtxp/xtxp/internal/file/linemerge"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A marker is a comment, or an instruction, before the node that a conflict is
// about. It holds both sides' versions between git's markers:
//
//	<!--xtxp-conflict attribute fill: the element below has ours. Correct that, and delete this note.
//	<<<<<<< ours
//	fill="red"
//	=======
//	fill="blue"
//	>>>>>>> theirs
//	-->
const markerName = "xtxp-conflict"

// markerText returns what follows the name of a marker, if n is one.
func markerText(n *xmlfile.Node) (text string, ok bool) {
	if n.Kind == tree.KindComment {
		return strings.CutPrefix(n.Text, markerName+" ")
	}
	return n.Text, n.Kind == tree.KindPI && n.Name == markerName
}

func isMarker(n *xmlfile.Node) bool {
	_, ok := markerText(n)
	return ok
}

// HasMarkers reports whether a document holds the marker of a conflict.
func HasMarkers(top *xmlfile.Node) bool {
	for n := range top.All() {
		if isMarker(n) {
			return true
		}
	}
	return false
}

// Mark puts a marker for each conflict into the tree. markerSize is the length
// of git's markers, and canHold says which characters the file's encoding has.
func (r *Result) Mark(markerSize int, canHold func(rune) bool) {
	known := map[rune]bool{}
	plain := func(r rune) bool {
		if r < utf8.RuneSelf {
			return r == '\n' || r == '\t' || !unicode.IsControl(r)
		}
		if _, ok := known[r]; !ok {
			known[r] = !unicode.IsControl(r) && r != '\u2028' && canHold(r)
		}
		return known[r]
	}
	for _, c := range r.Conflicts {
		if c.Kind == Unresolved && isMarker(c.Node) {
			continue
		}
		n := c.Node
		switch n.Kind {
		case tree.KindText, tree.KindCDATA:
			n = n.Parent
		case tree.KindTop:
			n = n.Child(tree.KindElement)
		case tree.KindDecl:
			n = n.Next
		}
		marker := c.marker(markerSize, plain)
		n.Parent.InsertAfter(n.Prev, marker)
		if indent, ok := indentOf(marker); n.Parent.Kind == tree.KindTop {
			marker.Lead, marker.LaidOut = n.Lead, n.LaidOut
			n.Lead, n.LaidOut = "\n", true
		} else if ok {
			n.Parent.InsertAfter(marker, &xmlfile.Node{Kind: tree.KindText, Text: "\n" + indent})
		}
	}
}

// marker returns a comment, or an instruction if a comment cannot hold the versions.
func (c Conflict) marker(size int, plain func(rune) bool) *xmlfile.Node {
	subject := string(c.Kind)
	if c.Kind == Attribute {
		subject += " " + c.Path[strings.LastIndex(c.Path, "/@")+2:]
	}
	text := subject + ": " + c.outcome() + " Correct that, and delete this note.\n" + linemerge.Marked(c.quoted, size, "\n")
	text = withReferences(xmlfile.Readable(text), plain)
	if !strings.Contains(text, "--") {
		return &xmlfile.Node{Kind: tree.KindComment, Text: markerName + " " + text}
	}
	return &xmlfile.Node{Kind: tree.KindPI, Name: markerName, Text: strings.ReplaceAll(text, "?>", "?&gt;")}
}

// withReferences spells each character that is not plain as a reference.
func withReferences(text string, plain func(rune) bool) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !plain(r) }) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if !plain(r) {
			fmt.Fprintf(&b, "&#x%X;", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// outcome says what the result has.
func (c Conflict) outcome() string {
	switch {
	case c.Removed[0]:
		return "ours removed it; what follows is their version."
	case c.Removed[1]:
		return "theirs removed it; what follows is our version."
	case c.Kind == Replacement, c.Kind == Duplicate, c.Kind == DuplicateID, c.Kind == Creation:
		return "the file has both versions."
	case c.Kind == Identity, c.Kind == Table:
		return "what follows has the changes of both, which may not belong together."
	case c.Kind == Unresolved:
		return "the two sides settled an earlier conflict in different ways."
	}
	return "what follows is our version."
}

// A dispute is a marker in the base that both sides have deleted. Git makes
// such a base when it merges two ancestors, so the base does not know the value.
type dispute struct {
	subject string // the marker's kind, and attribute
	node    *xmlfile.Node
}

// takeSettled takes each marker of the base that a side has deleted out of all three trees.
func takeSettled(base, first, second *xmlfile.Node) (disputes []dispute) {
	markers := func(top *xmlfile.Node) map[string][]*xmlfile.Node {
		byText := map[string][]*xmlfile.Node{}
		for n := range top.All() {
			if isMarker(n) {
				byText[n.Text] = append(byText[n.Text], n)
			}
		}
		return byText
	}
	inBase := markers(base)
	if len(inBase) == 0 {
		return nil
	}
	inFirst, inSecond := markers(first), markers(second)
	for key, list := range inBase {
		if inFirst[key] != nil && inSecond[key] != nil {
			continue
		}
		for _, marker := range list {
			n := marker
			for n != nil && (n.Blank() || isMarker(n)) {
				n = n.Next
			}
			text, _ := markerText(marker)
			subject, _, _ := strings.Cut(text, ": ")
			if n == nil || n.Kind == tree.KindText || inFirst[key] != nil || inSecond[key] != nil {
				continue
			}
			disputes = append(disputes, dispute{subject, n})
			if marker.Prev.Is(tree.KindDecl) && Kind(subject) == Text { // nothing can precede that
				disputes = append(disputes, dispute{subject, marker.Prev})
			}
		}
		for _, in := range [...][]*xmlfile.Node{list, inFirst[key], inSecond[key]} {
			for _, marker := range in {
				removeMarker(marker)
			}
		}
	}
	return disputes
}

// removeMarker undoes what [Result.Mark] did for one marker.
func removeMarker(marker *xmlfile.Node) {
	before, after := marker.Prev, marker.Next
	marker.Remove()
	switch {
	case after == nil:
	case after.Parent.Kind == tree.KindTop:
		after.Lead, after.LaidOut = marker.Lead, marker.LaidOut
	case before.Blank() && after.Blank():
		after.Remove()
	case before.Is(tree.KindText) && after.Is(tree.KindText):
		before.Text, before.Source = before.Text+after.Text, xmlfile.Source{}
		after.Remove()
	}
}

// findUnresolved reports the markers that are in the result, and the disputes that the sides settled differently.
func (m *merger) findUnresolved(disputes []dispute) {
	for _, e := range m.all {
		if e.out != nil && isMarker(e.out) {
			m.conflict(e, Conflict{Kind: Unresolved, firm: true})
		}
	}
	reported := map[*entity]bool{}
	for _, d := range disputes {
		e := m.entities.Get(d.node)
		if !reported[e] && !m.agreeOn(e, d.subject) {
			reported[e] = true
			m.conflict(e, Conflict{Kind: Unresolved, nodes: e.side, Removed: [2]bool{e.side[0] == nil, e.side[1] == nil}, firm: true})
		}
	}
}

// agreeOn reports whether the sides have the same for what a marker before e was about.
func (m *merger) agreeOn(e *entity, subject string) bool {
	kind, attr, _ := strings.Cut(subject, " ")
	var has [2]uint64
	for s, n := range e.side {
		switch {
		case n == nil:
		case Kind(kind) == Attribute:
			has[s] = 1
			for _, a := range n.Attrs {
				if xmlfile.Qualified(a.Name, a.Prefix) == attr {
					has[s] = hashStrings(0, a.Value)
				}
			}
		case Kind(kind) == Name:
			has[s] = hashStrings(0, n.Name)
		case Kind(kind) == Move:
			before := cmp.Or(m.entities.Get(neighbour(n, false)), m.parentIn(e, s))
			has[s] = join(uint64(m.parentIn(e, s).number), uint64(before.number))
		case Kind(kind) == Text:
			has[s] = join(treeHash(n), spaceHash(n))
		default:
			has[s] = treeHash(n)
		}
	}
	if has[0] != has[1] {
		return false
	}
	if k := Kind(kind); k != Replacement && k != Duplicate {
		return true
	}
	// The base has the other version too, nearby.
	const nearby = 4096
	for _, forward := range [...]bool{true, false} {
		for n, seen := neighbour(e.base, forward), 0; n != nil && seen < nearby; n, seen = neighbour(n, forward), seen+1 {
			if _, byOne := m.entities.Get(n).removedBy(); byOne && (seen == 0 || m.sameThing(n, e.base)) {
				return false
			}
		}
	}
	return true
}

// sameThing reports whether two siblings have one id or identity.
func (m *merger) sameThing(a, b *xmlfile.Node) bool {
	return a.Name == b.Name && (m.nameOf(a) == m.nameOf(b) || m.nameOf(a) == 0)
}
