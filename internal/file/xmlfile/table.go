package xmlfile

// pageSize is how many nodes with consecutive serial numbers share a page.
const pageSize = 256

// A Table is a map from nodes to values. Those of a [Slab]'s neighbouring nodes
// lie side by side, so a walk through a large tree reads it in order, where it
// would miss the cache at each look into a Go map. The zero Table is empty.
type Table[V any] struct {
	pages  map[uint64]*[pageSize]V
	others map[*Node]V // for nodes without a number
}

// Get returns n's value, or the zero value if it has none or is nil.
func (t *Table[V]) Get(n *Node) (value V) {
	if n == nil || n.serial == 0 {
		return t.others[n]
	}
	if page := t.pages[n.serial/pageSize]; page != nil {
		value = page[n.serial%pageSize]
	}
	return value
}

// Set gives n a value.
func (t *Table[V]) Set(n *Node, value V) {
	if t.pages == nil {
		t.pages, t.others = map[uint64]*[pageSize]V{}, map[*Node]V{}
	}
	if n.serial == 0 {
		t.others[n] = value
		return
	}
	page := t.pages[n.serial/pageSize]
	if page == nil {
		page = new([pageSize]V)
		t.pages[n.serial/pageSize] = page
	}
	page[n.serial%pageSize] = value
}
