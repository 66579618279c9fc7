package xmlpath

import (
	"math"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// What other work costs, in visits of a node.
const (
	sortWork     = 16 // to sort one node
	evaluateWork = 16 // to evaluate a predicate, and again for every 16 bytes of it
)

// A focus is a context node, with its position among size nodes.
type focus struct {
	node           Node
	position, size int
}

// value returns a string, a float64, a bool or a []Node.
func (d *document) value(e *expr, f focus) any {
	d.spend(evaluateWork + len(e.source))
	if e.kind == nodeSet {
		return d.nodes(e.path, f)
	}
	return e.compiled.Evaluate(&navigator{slots: &slots{d: d, focus: f, paths: e.slots}, slot: atRoot, node: atSlot})
}

// holds evaluates a predicate.
func (d *document) holds(e *expr, f focus) bool {
	if e.only > 0 {
		return f.position == e.only
	}
	value := d.value(e, f)
	switch value := value.(type) {
	case []Node:
		return len(value) > 0
	case string:
		return value != ""
	case float64:
		return value == float64(f.position)
	}
	return value == true
}

// nodes returns a node-set in document order. It must not be modified.
func (d *document) nodes(p *path, f focus) []Node {
	if p.cache != nil {
		return p.cache
	}
	nodes := d.filter(d.start(p, f), p.filters)
	for i, s := range p.steps {
		nodes = d.step(s, nodes, p.tested && i == len(p.steps)-1)
	}
	if p.absolute {
		p.cache = append([]Node{}, nodes...)
	}
	return nodes
}

func (d *document) start(p *path, f focus) (nodes []Node) {
	switch {
	case p.absolute:
		return []Node{{Branch: d.root}}
	case len(p.union) == 1:
		return d.nodes(p.union[0], f)
	case p.union != nil:
		for _, part := range p.union {
			nodes = append(nodes, d.nodes(part, f)...)
		}
	case p.ids != nil:
		for _, id := range d.words(d.value(p.ids, f)) {
			if b := d.withID(id); b != 0 {
				nodes = append(nodes, Node{Branch: b})
			}
		}
	default:
		return []Node{f.node}
	}
	return d.sorted(nodes)
}

// words returns the ids that the argument of id() names.
func (d *document) words(value any) (words []string) {
	nodes, isNodes := value.([]Node)
	if !isNodes {
		return strings.FieldsFunc(String(value), func(r rune) bool { return strings.ContainsRune(xmlname.Space, r) })
	}
	for _, n := range nodes {
		words = append(words, d.words(d.text(n))...)
	}
	return words
}

func (d *document) filter(nodes []Node, predicates []*expr) []Node {
	for _, e := range predicates {
		var kept []Node
		for i, n := range nodes {
			d.spend(1)
			if d.holds(e, focus{n, i + 1, len(nodes)}) {
				kept = append(kept, n)
			}
		}
		nodes = kept
	}
	return nodes
}

// step takes one step from nodes in document order. With anyOne, it may stop at the first node that it finds.
func (d *document) step(s step, from []Node, anyOne bool) (found []Node) {
	// Predicates are tested during the walk, up to the first that needs to know positions.
	early, late, enough := s.predicates, []*expr(nil), math.MaxInt
	if i := slices.IndexFunc(s.predicates, counts); i >= 0 {
		early, late = s.predicates[:i], s.predicates[i:]
	}
	if late != nil && late[0].only > 0 {
		enough = late[0].only
	} else if late == nil && anyOne {
		enough = 1
	}
	// Where positions do not count, a walk that meets an earlier one has nothing more to find.
	var walked map[Node]bool
	if late == nil && len(from) > 1 && s.axis > child {
		walked = map[Node]bool{}
	}
	for i := range from {
		if s.axis == preceding { // the last node's axis holds all the others
			i = len(from) - 1 - i
		}
		start := len(found)
		for n := range d.along(s.axis, from[i]) {
			if walked[n] {
				break
			}
			if walked != nil {
				d.spend(sortWork / 4)
				walked[n] = true
			}
			if s.test(n) && !slices.ContainsFunc(early, func(e *expr) bool { return !d.holds(e, focus{node: n}) }) {
				found = append(found, n)
			}
			if len(found)-start == enough {
				break
			}
		}
		if late != nil {
			found = append(found[:start], d.filter(found[start:], late)...)
			d.spend(sortWork * (len(found) - start))
		}
		if anyOne && len(found) > 0 {
			return found
		}
	}
	if len(from) > 1 && s.axis > attribute {
		return d.sorted(found)
	}
	if s.axis >= parent {
		slices.Reverse(found)
	}
	return found
}
