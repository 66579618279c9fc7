// Package treemerge merges two trees that descend from one base.
//
// The first of the two has the last word where both changed one value or moved
// one node. Where one removed what the other changed, the content stays.
package treemerge

import (
	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A Side is one changed tree, and the matching from the base to it.
type Side struct {
	Tree     *xmlfile.Node
	Matching *treediff.Matching
}

// A Result is a merged tree. Its nodes have the IDs that they had in the first side.
// They share attributes with the sides' nodes, so neither's may be edited in place.
type Result struct {
	Tree      *xmlfile.Node
	Conflicts []Conflict
	entities  xmlfile.Table[*entity]
}

// Node returns what became of a node of any input, or nil if it is gone.
func (r *Result) Node(input *xmlfile.Node) *xmlfile.Node { return r.entities.Get(input).out }

// An entity is one node in all its versions. Any of them may be absent.
type entity struct {
	base *xmlfile.Node
	side [2]*xmlfile.Node
	out  *xmlfile.Node

	parent    *entity
	placedBy  int     // the side that says where it goes, or unmoved
	reordered [2]bool // the side moved it within its parent
	alive     bool
	walk      int // the last walk up the tree that passed it
}

const unmoved = -1

type merger struct {
	Result
	base      *xmlfile.Node
	sides     [2]Side
	all       []*entity // parents before children, in one input or another
	found     map[*entity][]Conflict
	positions xmlfile.Positions
	mentions  []*mentions  // of the base and each side; nil until needed
	slab      xmlfile.Slab // for the result
}

// Merge merges first and second. It changes none of its inputs.
func Merge(base *xmlfile.Node, first, second Side) *Result {
	m := merger{base: base, sides: [2]Side{first, second}, found: map[*entity][]Conflict{}}
	m.identify()
	m.findReordered()
	m.place()
	m.breakCycles()
	m.decideRemovals()
	m.build()
	m.findDuplicates()
	m.report()
	return &m.Result
}

func (m *merger) add(e *entity) {
	m.all = append(m.all, e)
	for _, n := range [...]*xmlfile.Node{e.base, e.side[0], e.side[1]} {
		if n != nil {
			m.entities.Set(n, e)
		}
	}
}

// identify makes the entities. What both sides added alike is one entity.
func (m *merger) identify() {
	m.all = make([]*entity, 0, len(m.sides[0].Matching.New))
	for n := range m.base.All() {
		m.add(&entity{base: n, side: [2]*xmlfile.Node{m.sides[0].Matching.New[n], m.sides[1].Matching.New[n]}})
	}
	var added [2][]*xmlfile.Node
	for s, side := range m.sides {
		for n := range side.Tree.All() {
			if m.entities.Get(n) == nil {
				added[s] = append(added[s], n)
			}
		}
	}
	for _, n := range added[0] {
		m.add(&entity{side: [2]*xmlfile.Node{n, nil}})
	}
	if len(added[0]) > 0 && len(added[1]) > 0 {
		m.unify(added)
		return
	}
	for _, n := range added[1] {
		m.add(&entity{side: [2]*xmlfile.Node{nil, n}})
	}
}

// An addition is what two added nodes must share to be one.
type addition struct {
	parent, after *entity
	kind          tree.Kind
	hash          uint64
}

func (m *merger) unify(added [2][]*xmlfile.Node) {
	hashes := [2]xmlfile.Table[uint64]{treediff.Hashes(m.sides[0].Tree), treediff.Hashes(m.sides[1].Tree)}
	after := map[*xmlfile.Node]*entity{} // the nearest earlier sibling that all three trees have
	key := func(s int, n *xmlfile.Node) addition {
		var landmark *entity
		for p := n.Prev; p != nil && landmark == nil; p = p.Prev {
			if e, known := after[p]; known {
				landmark = e
				break
			}
			if e := m.entities.Get(p); e.side[0] != nil && e.side[1] != nil && !p.Blank() {
				landmark = e
			}
		}
		after[n] = landmark
		k := addition{parent: m.entities.Get(n.Parent), kind: n.Kind}
		switch {
		case n.Kind == tree.KindDecl, n.Kind == tree.KindDoctype: // there can be only one
		case n.Textual() && n.Prev == nil && n.Next == nil: // an empty element was given a value
		case n.IDAttr() != "":
			k.hash = hashes[s].Get(n)
		default:
			k.hash = hashes[s].Get(n)
			k.after = landmark
		}
		return k
	}
	waiting := map[addition][]*entity{}
	for _, n := range added[0] {
		k := key(0, n)
		if !n.Blank() {
			waiting[k] = append(waiting[k], m.entities.Get(n))
		}
	}
	join := func(e *entity, n *xmlfile.Node) {
		e.side[1] = n
		m.entities.Set(n, e)
	}
	for _, n := range added[1] {
		if k := key(1, n); !n.Blank() && len(waiting[k]) > 0 {
			join(waiting[k][0], n)
			waiting[k] = waiting[k][1:]
		} else {
			m.add(&entity{side: [2]*xmlfile.Node{nil, n}})
		}
	}
	// White space goes with the node after it, or with the end of its parent.
	for _, n := range added[1] {
		var twin *xmlfile.Node
		if n.Next == nil {
			if parent := m.entities.Get(n.Parent).side[0]; parent != nil {
				twin = parent.Last
			}
		} else if next := m.entities.Get(n.Next).side[0]; next != nil {
			twin = next.Prev
		}
		if e := m.entities.Get(twin); n.Blank() && twin.Blank() && e.base == nil && e.side[1] == nil {
			m.entities.Get(n).side[1] = nil
			join(e, n)
		}
	}
}

// present returns a side that has e, the first if both do.
func (e *entity) present() (side int, ok bool) {
	if e.side[0] != nil {
		return 0, true
	}
	return 1, e.side[1] != nil
}

// blank reports whether e is white space in every version. It never conflicts.
func (e *entity) blank() bool {
	for _, n := range [...]*xmlfile.Node{e.base, e.side[0], e.side[1]} {
		if n != nil && !n.Blank() {
			return false
		}
	}
	return true
}
