package treemerge

import (
	"strings"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// Content can pass from one node to another while both nodes stay. The other side's edit then misses it.

// findDisplacedSentences reports a sentence that one side took into another element, and the other deleted, changed
// or took elsewhere.
func (m *merger) findDisplacedSentences() {
	changed := func(e *entity, s int) bool { return e.base == nil || e.side[s] == nil || e.side[s].Text != e.base.Text }
	var contested []*entity
	for _, e := range m.all {
		if e.base.Is(tree.KindText) && changed(e, 0) && changed(e, 1) && strings.Count(e.base.Text, " ") > 1 {
			contested = append(contested, e)
		}
	}
	if contested == nil {
		return
	}
	holders := [2]map[string]*entity{{}, {}}
	for _, e := range m.all {
		for s, n := range e.side {
			if n.Is(tree.KindText) && changed(e, s) {
				for _, sentence := range units(n.Text) {
					holders[s][unwrap(sentence)] = e
				}
			}
		}
	}
	for _, e := range contested {
		for _, sentence := range units(e.base.Text) {
			sentence = unwrap(sentence)
			if isSentence(sentence) && strings.Contains(sentence, " ") {
				m.checkDisplaced(e, sentence, [2]*entity{holders[0][sentence], holders[1][sentence]})
			}
		}
	}
}

// checkDisplaced is given a sentence of the text e, and the changed text in which each side has it, if any.
func (m *merger) checkDisplaced(e *entity, sentence string, holders [2]*entity) {
	var taken [2]bool
	for s, holder := range holders {
		taken[s] = holder != nil && m.parentIn(holder, s) != m.entities.Get(e.base.Parent) &&
			(holder.base == nil || !strings.Contains(unwrap(holder.base.Text), sentence))
	}
	for s, holder := range holders {
		if !taken[s] || m.found[holder] != nil || m.found[m.parentIn(holder, s)] != nil {
			continue
		}
		switch other := holders[1-s]; {
		case other == nil:
			c := Conflict{Kind: Removal, firm: true}
			c.Values[s], c.Removed[1-s] = sentence, true
			m.conflict(m.parentIn(holder, s), c)
		case s == 0 && taken[1] && m.parentIn(other, 1) != m.parentIn(holder, 0) && m.found[m.parentIn(other, 1)] == nil:
			m.conflict(m.parentIn(holder, 0), Conflict{Kind: Duplicate, firm: true, nodes: [2]*xmlfile.Node{holder.side[0].Parent, other.side[1].Parent}})
		}
	}
}

// findRenumbered reports an element that one side edited, while the other gave its content another number.
func (m *merger) findRenumbered() {
	type list struct {
		parent *entity
		side   int
	}
	done := map[list]bool{}
	for _, e := range m.all[1:] {
		for s, n := range e.side {
			if (n == nil) == (e.base == nil) { // only a list that grew or shrank is renumbered
				continue
			}
			if n == nil {
				n = e.base
			}
			l := list{m.entities.Get(n.Parent), s}
			if isNumbered(n) && !done[l] && l.parent.base != nil && l.parent.side[s] != nil {
				done[l] = true
				m.checkNumbers(l.parent, s)
			}
		}
	}
}

func isNumbered(n *xmlfile.Node) bool {
	return n.First != nil && n.IDAttr() != "" && strings.Trim(n.IDAttr(), "0123456789") == ""
}

func (m *merger) checkNumbers(parent *entity, s int) {
	holders := map[uint64]*xmlfile.Node{}
	for c := range parent.side[s].Children() {
		if isNumbered(c) {
			holders[m.schema.Gist(c)] = c
		}
	}
	delete(holders, 0)
	for old := range parent.base.Children() {
		e := m.entities.Get(old)
		if !isNumbered(old) || e.side[s] == nil || e.side[1-s] == nil || xmlfile.Equal(old, e.side[1-s], xmlfile.SameContent) {
			continue
		}
		if gist := m.schema.Gist(old); holders[gist] != nil && m.schema.Gist(e.side[s]) != gist {
			c := Conflict{Kind: Replacement, firm: true}
			c.nodes[s], c.nodes[1-s] = e.side[s], e.side[1-s]
			m.conflict(e, c)
		}
	}
}
