package yrs

// An entryIndex tells where each key is among the entries of a large map.
// Most such keys are in only one, and then take no hashing.
type entryIndex struct {
	first  []entryPlace // by key
	others map[mapKey]uint32
}

type entryPlace struct {
	branch Branch // zero for none
	index  uint32
}

func (p *entryIndex) get(b Branch, k Key) (uint32, bool) {
	if int(k) >= len(p.first) {
		return 0, false
	}
	if first := p.first[k]; first.branch == b {
		return first.index, true
	}
	index, ok := p.others[mapKey{b, k}]
	return index, ok
}

func (p *entryIndex) set(b Branch, k Key, index uint32) {
	if missing := int(k) + 1 - len(p.first); missing > 0 {
		p.first = withRoom(p.first, missing)
		p.first = p.first[:cap(p.first)]
	}
	if p.first[k].branch == 0 {
		p.first[k] = entryPlace{b, index}
		return
	}
	if p.others == nil {
		p.others = map[mapKey]uint32{}
	}
	p.others[mapKey{b, k}] = index
}

func (p *entryIndex) drop(b Branch, k Key) {
	if int(k) < len(p.first) && p.first[k].branch == b {
		p.first[k] = entryPlace{}
	}
	delete(p.others, mapKey{b, k})
}
