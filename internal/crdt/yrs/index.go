package yrs

const (
	fanout = 32
	// shortWalk is how many links a lookup follows before it builds an index.
	shortWalk = 48
)

// An indexNode is a node of the counted B-tree over a long list. A leaf's kids
// are items, tombstones included; each weight is the shown length below a kid.
type indexNode struct {
	parent uint32
	slot   uint8 // the position among the parent's kids
	n      uint8
	leaf   bool
	summed uint8 // the parts of the node's summary that are up to date
	kids   [fanout]kid
}

type kid struct{ id, weight uint32 }

func (nd *indexNode) position(r Ref) (i int) {
	for nd.kids[i].id != uint32(r) {
		i++
	}
	return i
}

func (nd *indexNode) weightBefore(i int) (sum uint32) {
	for _, k := range nd.kids[:i] {
		sum += k.weight
	}
	return sum
}

// Seek returns the shown item at index i of a branch's list, and how far into
// the item that is. The index must be below [Store.Count].
func (s *Store) Seek(b Branch, i uint32) (r Ref, offset uint32) {
	br := s.branch(b)
	if last := s.item(br.last); (br.count-i == 1 || br.typ != TypeXMLElement) && br.count-i <= last.weight() {
		return br.last, last.length - (br.count - i)
	}
	if br.index == 0 {
		r, offset = br.first, i
		for range shortWalk {
			it := s.item(r)
			if offset < it.weight() {
				return r, offset
			}
			r, offset = it.right, offset-it.weight()
		}
		s.buildIndex(br)
	}
	for nd := s.nodes.At(br.index); ; {
		k := 0
		for ; i >= nd.kids[k].weight; k++ {
			i -= nd.kids[k].weight
		}
		if nd.leaf {
			return Ref(nd.kids[k].id), i
		}
		nd = s.nodes.At(nd.kids[k].id)
	}
}

// Rank returns the shown length before an item of a list.
func (s *Store) Rank(r Ref) (rank uint32) {
	it := s.item(r)
	br := s.branch(it.parent)
	if br.index == 0 {
		left := it.left
		for steps := 0; left != 0 && steps < shortWalk; steps++ {
			rank += s.item(left).weight()
			left = s.item(left).left
		}
		if left == 0 {
			return rank
		}
		s.buildIndex(br)
	}
	nd := s.nodes.At(it.aux)
	rank = nd.weightBefore(nd.position(r))
	for nd.parent != 0 {
		slot := int(nd.slot)
		nd = s.nodes.At(nd.parent)
		rank += nd.weightBefore(slot)
	}
	return rank
}

func (s *Store) buildIndex(br *branch) {
	br.index = s.newNode(true)
	for r := br.first; r != 0; r = s.item(r).right {
		s.indexInsert(br, r)
	}
}

func (s *Store) newNode(leaf bool) (i uint32) {
	if s.nodes.Len() == 0 {
		s.nodes.Add() // index 0 means none
	}
	if n := len(s.freeNodes); n > 0 {
		i, s.freeNodes = s.freeNodes[n-1], s.freeNodes[:n-1]
	} else {
		i, _ = s.nodes.Add()
	}
	*s.nodes.At(i) = indexNode{leaf: leaf}
	return i
}

// reweigh accounts for a change, modulo 2^32, in the weight of an item of a list.
func (s *Store) reweigh(r Ref, it *item, delta uint32) {
	br := s.branch(it.parent)
	br.count += delta
	if br.index != 0 && delta != 0 {
		nd := s.nodes.At(it.aux)
		s.addWeight(nd, nd.position(r), delta)
	}
}

func (s *Store) addWeight(nd *indexNode, i int, delta uint32) {
	for {
		nd.kids[i].weight += delta
		nd.summed = 0
		if nd.parent == 0 {
			return
		}
		nd, i = s.nodes.At(nd.parent), int(nd.slot)
	}
}

// indexInsert enters an item that is already linked into its list.
func (s *Store) indexInsert(br *branch, r Ref) {
	it := s.item(r)
	leaf, i := br.index, 0
	if it.left != 0 {
		leaf = s.item(it.left).aux
		i = s.nodes.At(leaf).position(it.left) + 1
	} else {
		for !s.nodes.At(leaf).leaf {
			leaf = s.nodes.At(leaf).kids[0].id
		}
	}
	nd, i := s.insertKid(br, leaf, i, uint32(r))
	s.addWeight(nd, i, it.weight())
}

// insertKid adds a kid of no weight at position i of a node, and returns where it ended up.
func (s *Store) insertKid(br *branch, node uint32, i int, id uint32) (*indexNode, int) {
	nd := s.nodes.At(node)
	if nd.n == fanout {
		keep := fanout / 2
		if i == fanout { // lists mostly grow at the end
			keep = fanout - 4
		}
		if upper := s.splitNode(br, node, keep); i > keep {
			node, nd, i = upper, s.nodes.At(upper), i-keep
		}
	}
	copy(nd.kids[i+1:], nd.kids[i:nd.n])
	nd.kids[i] = kid{id: id}
	nd.n++
	if nd.leaf {
		s.item(Ref(id)).aux = node
	} else {
		s.adopt(node, i)
	}
	return nd, i
}

// splitNode moves all but the first keep kids of a full node to a new one, which it returns.
func (s *Store) splitNode(br *branch, node uint32, keep int) uint32 {
	nd := s.nodes.At(node)
	total := nd.weightBefore(fanout)
	if nd.parent == 0 {
		br.index = s.newNode(false)
		root, _ := s.insertKid(br, br.index, 0, node)
		root.kids[0].weight = total
	}
	upper := s.newNode(nd.leaf)
	up := s.nodes.At(upper)
	up.n = uint8(copy(up.kids[:], nd.kids[keep:]))
	nd.n, nd.summed = uint8(keep), 0
	s.adopt(upper, 0)

	moved := total - nd.weightBefore(keep)
	s.addWeight(s.nodes.At(nd.parent), int(nd.slot), -moved)
	parent, i := s.insertKid(br, nd.parent, int(nd.slot)+1, upper)
	s.addWeight(parent, i, moved)
	return upper
}

// adopt points a node's kids, from position from on, back at it.
func (s *Store) adopt(node uint32, from int) {
	nd := s.nodes.At(node)
	for i := from; i < int(nd.n); i++ {
		if nd.leaf {
			s.item(Ref(nd.kids[i].id)).aux = node
		} else {
			below := s.nodes.At(nd.kids[i].id)
			below.parent, below.slot = node, uint8(i)
		}
	}
}

// indexRemove takes out an item of no weight, and frees the nodes that this empties.
func (s *Store) indexRemove(br *branch, r Ref) {
	node := s.item(r).aux
	i := s.nodes.At(node).position(r)
	s.addWeight(s.nodes.At(node), i, 0) // for the summaries
	for node != 0 {
		nd := s.nodes.At(node)
		copy(nd.kids[i:], nd.kids[i+1:nd.n])
		nd.n--
		if nd.n > 0 {
			s.adopt(node, i)
			return
		}
		s.freeNodes = append(s.freeNodes, node)
		node, i = nd.parent, int(nd.slot)
	}
	br.index = 0
}
