package xmlpath

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/xtxp/xtxp/internal/xml/xmlwrite"
)

// A navigator shows antchfx/xpath a tree of two levels. Under its root are "position",
// "last", and a slot for each node-set of the expression, which holds that set's nodes.
type navigator struct {
	*slots
	slot, node int
}

// Values of a navigator's slot and node that are no index.
const (
	atRoot, atPosition, atLast = -3, -2, -1
	atSlot                     = -1
)

// slots evaluates node-sets when they are first entered.
type slots struct {
	d     *document
	focus focus
	paths []*path
	sets  [][]Node
}

func slotName(i int) string { return "s" + strconv.Itoa(i) }

func (n *navigator) current() Node { return n.sets[n.slot][n.node] }

func (n *navigator) NodeType() xpath.NodeType {
	if n.slot == atRoot {
		return xpath.RootNode
	}
	return xpath.ElementNode
}

func (n *navigator) LocalName() string {
	switch {
	case n.node != atSlot:
		_, local := n.d.name(n.current())
		return string(local)
	case n.slot == atPosition:
		return "position"
	case n.slot == atLast:
		return "last"
	}
	return slotName(n.slot)
}

func (n *navigator) NamespaceURL() string {
	if n.node == atSlot {
		return ""
	}
	space, _ := n.d.name(n.current())
	return string(space)
}

func (n *navigator) Prefix() string {
	if n.node == atSlot {
		return ""
	}
	return xmlwrite.Prefix(n.d.t, n.NamespaceURL())
}

func (n *navigator) Value() string {
	switch n.slot {
	case atPosition:
		return strconv.Itoa(n.focus.position)
	case atLast:
		return strconv.Itoa(n.focus.size)
	}
	return n.d.text(n.current())
}

func (n *navigator) MoveToChild() bool {
	if n.slot == atRoot {
		n.slot = atPosition
		return true
	}
	if n.sets == nil {
		n.sets = make([][]Node, len(n.paths))
	}
	if n.sets[n.slot] == nil {
		n.sets[n.slot] = n.d.nodes(n.paths[n.slot], n.focus)
	}
	n.node = 0
	return len(n.sets[n.slot]) > 0
}

func (n *navigator) MoveToNext() bool {
	n.d.spend(1)
	if n.node != atSlot {
		n.node++
		return n.node < len(n.sets[n.slot])
	}
	n.slot++
	return n.slot < len(n.paths)
}

func (n *navigator) Copy() xpath.NodeNavigator { return new(*n) }
func (n *navigator) MoveToRoot()               { n.slot, n.node = atRoot, atSlot }

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool {
	*n = *other.(*navigator)
	return true
}

// The paths "/slot/*" need none of these.

func (*navigator) MoveToParent() bool        { return false }
func (*navigator) MoveToNextAttribute() bool { return false }
func (*navigator) MoveToFirst() bool         { return false }
func (*navigator) MoveToPrevious() bool      { return false }

// String is XPath's string() for a string, a number or a boolean.
func String(value any) string {
	f, isNumber := value.(float64)
	switch {
	case !isNumber:
		return fmt.Sprint(value)
	case math.IsInf(f, 0):
		return strings.TrimPrefix(fmt.Sprint(f), "+") + "inity"
	case f == 0:
		return "0"
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
