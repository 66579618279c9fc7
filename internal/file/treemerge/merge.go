// Package treemerge merges two trees that descend from one base.
//
// The first of the two has the last word where both changed one value or moved
// one node. Where one removed what the other changed, the content stays.
//
// [Merge] takes trees whose nodes the caller has matched, as a replica can.
// [Files] has only the files to go by, and is stricter.
package treemerge

import (
	"slices"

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

	number     int // in the list of all
	parent     *entity
	placedBy   int     // the side that says where it goes, or unmoved
	reordered  [2]bool // the side moved it within its parent
	reparented [2]bool // the side moved it to another
	searched   [2]bool // for successors to its children
	edited     [2]bool // the side alone changed it, or something in it
	alive      bool
	walk       int // the last walk up the tree that passed it
}

const unmoved = -1

type merger struct {
	Result
	base        *xmlfile.Node
	sides       [2]Side
	schema      *treediff.Schema // nil unless the trees are files
	all         []*entity        // parents before children, in one input or another
	spare       []entity
	built       []*entity // the result's top and elements, parents before children
	found       map[*entity][]Conflict
	successors  [2]xmlfile.Table[successor] // by the base's node
	rewrote     map[*entity]*entity         // by each sure successor among the other side's additions, the node that it replaced
	quotedBytes int
	landmark    map[*xmlfile.Node]*entity // of an added node, the nearest earlier sibling that all three trees have
	shares      bool                      // both sides added something alike
	positions   xmlfile.Positions
	mentions    []*mentions  // of the base and each side; nil until needed
	slab        xmlfile.Slab // for the result
	splicer     *xmlfile.Splicer
}

// Merge merges first and second. It changes none of its inputs.
func Merge(base *xmlfile.Node, first, second Side) *Result {
	m := merge(base, first, second, nil)
	m.findDuplicateIDs()
	m.report()
	return &m.Result
}

// merge builds the result, and finds the conflicts that bear on that.
func merge(base *xmlfile.Node, first, second Side, schema *treediff.Schema) *merger {
	m := &merger{base: base, sides: [2]Side{first, second}, schema: schema, found: map[*entity][]Conflict{}, rewrote: map[*entity]*entity{}}
	m.identify()
	m.findMoves()
	m.place()
	m.breakCycles()
	m.decideRemovals()
	m.build()
	m.findReplaced()
	return m
}

func (e *entity) versions() [3]*xmlfile.Node { return [3]*xmlfile.Node{e.base, e.side[0], e.side[1]} }

func (m *merger) add(versions entity) {
	e := &xmlfile.Take(&m.spare, 1, min(len(m.all), 256))[0]
	*e = versions
	e.number = len(m.all)
	m.all = append(m.all, e)
	for _, n := range e.versions() {
		if n != nil {
			m.entities.Set(n, e)
		}
	}
}

// identify makes the entities. What both sides added alike is one entity.
func (m *merger) identify() {
	m.all = make([]*entity, 0, len(m.sides[0].Matching.New))
	for n := range m.base.All() {
		m.add(entity{base: n, side: [2]*xmlfile.Node{m.sides[0].Matching.New[n], m.sides[1].Matching.New[n]}})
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
		m.add(entity{side: [2]*xmlfile.Node{n, nil}})
	}
	if len(added[0]) > 0 && len(added[1]) > 0 {
		m.unify(added)
		return
	}
	for _, n := range added[1] {
		m.add(entity{side: [2]*xmlfile.Node{nil, n}})
	}
}

// An addition is what two added nodes must share to be one.
type addition struct {
	parent, after *entity
	placed        bool // after counts
	kind          tree.Kind
	hash          uint64
}

// hashAdded hashes the added subtrees. A node that was moved into one counts as itself, whatever it holds.
func (m *merger) hashAdded(added [2][]*xmlfile.Node) (hashes xmlfile.Table[uint64]) {
	for _, list := range added {
		for _, n := range slices.Backward(list) {
			hash := shellHash(n)
			if n.Kind == tree.KindComment { // which may be indented anew
				hash = hashStrings(0, squeeze(n.Text))
			}
			for c := range n.Children() {
				if e := m.entities.Get(c); e != nil && e.base != nil && !c.Blank() {
					hash = join(hash, uint64(e.number))
				} else if !c.Blank() {
					hash = join(hash, hashes.Get(c))
				}
			}
			hashes.Set(n, hash)
		}
	}
	return hashes
}

func (m *merger) unify(added [2][]*xmlfile.Node) {
	hashes := m.hashAdded(added)
	inBoth := make(map[uint64]bool, len(added[0]))
	for _, n := range added[0] {
		inBoth[hashes.Get(n)] = false
	}
	for _, n := range added[1] {
		if _, ok := inBoth[hashes.Get(n)]; ok {
			inBoth[hashes.Get(n)] = true
		}
	}
	after := map[*xmlfile.Node]*entity{}
	m.landmark = after
	// Equal additions are one if they stand in one place, or are of a kind that a list has once.
	keys := func(n *xmlfile.Node) []addition {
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
		case n.Blank():
			return nil
		case n.Kind == tree.KindDecl, n.Kind == tree.KindDoctype, // there can be only one
			n.Textual() && n.Prev == nil && n.Next == nil: // an empty element was given a value
			return []addition{k}
		}
		if !inBoth[hashes.Get(n)] {
			return nil
		}
		k.hash = hashes.Get(n) + m.schema.Label(n)
		placed := k
		placed.after, placed.placed = landmark, true
		if !holdsMarkup(n) && (n.Kind != tree.KindElement || !m.isThing(n)) {
			return []addition{placed}
		}
		return []addition{placed, k}
	}
	waiting := map[addition][]*entity{}
	for _, n := range added[0] {
		for _, k := range keys(n) {
			waiting[k] = append(waiting[k], m.entities.Get(n))
		}
	}
	unite := func(e *entity, n *xmlfile.Node) {
		e.side[1], m.shares = n, true
		m.entities.Set(n, e)
	}
	for _, n := range added[1] {
		for _, k := range keys(n) {
			for ; len(waiting[k]) > 0 && m.entities.Get(n) == nil; waiting[k] = waiting[k][1:] {
				if e := waiting[k][0]; e.side[1] == nil {
					unite(e, n)
				}
			}
		}
		if m.entities.Get(n) == nil {
			m.add(entity{side: [2]*xmlfile.Node{nil, n}})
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
			unite(e, n)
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
	for _, n := range e.versions() {
		if n != nil && !n.Blank() {
			return false
		}
	}
	return true
}
