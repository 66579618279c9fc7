package xmlfile

// pageSize is how many nodes with consecutive serial numbers share a page.
const pageSize = 256

// A Table is a map from nodes to values. Those of a [Slab]'s neighbouring nodes
// lie side by side, so a walk through a large tree reads it in order, where it
// would miss the cache at each look into a Go map. The zero Table is empty.
type Table[V any] struct {
	pages  []page[V] // open-addressed by number, and at most half full
	used   int
	others map[*Node]V // for nodes without a number
}

type page[V any] struct {
	number uint64
	values *[pageSize]V
}

// page returns the page with a number, or else the free place for it.
func (t *Table[V]) page(number uint64) *page[V] {
	for i := number * 0x9e3779b97f4a7c15 >> 32; ; i++ {
		if p := &t.pages[i&uint64(len(t.pages)-1)]; p.number == number || p.values == nil {
			return p
		}
	}
}

// Get returns n's value, or the zero value if it has none or is nil.
func (t *Table[V]) Get(n *Node) (value V) {
	if n == nil || n.serial == 0 || t.pages == nil {
		return t.others[n]
	}
	if p := t.page(n.serial / pageSize); p.values != nil {
		value = p.values[n.serial%pageSize]
	}
	return value
}

// Set gives n a value.
func (t *Table[V]) Set(n *Node, value V) {
	if t.pages == nil {
		t.pages, t.others = make([]page[V], 8), map[*Node]V{}
	}
	if n.serial == 0 {
		t.others[n] = value
		return
	}
	p := t.page(n.serial / pageSize)
	if p.values == nil {
		*p = page[V]{n.serial / pageSize, new([pageSize]V)}
		t.used++
	}
	p.values[n.serial%pageSize] = value
	if old := t.pages; 2*t.used > len(old) {
		t.pages = make([]page[V], 2*len(old))
		for _, p := range old {
			if p.values != nil {
				*t.page(p.number) = p
			}
		}
	}
}
