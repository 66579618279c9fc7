package doc

import (
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/tree"
)

// These write drafts as the items that Yjs writes for them.

// keptScratch is how many bytes of scratch space outlive their use.
const keptScratch = 16 << 10

// encode returns the content of a draft's item, which is valid until the next call.
func (d *Doc) encode(draft any) (yrs.Kind, []byte) {
	kind, content := yrs.KindAny, d.scratch[:0]
	switch draft := draft.(type) {
	case *draftType:
		kind, content = yrs.KindType, yrs.AppendType(content, draft.typ, draft.name)
	case tree.Subdoc:
		kind, content = yrs.KindDoc, yrs.AppendAny(yrs.AppendPrefixed(content, draft.GUID), draft.Options)
	case []byte:
		kind, content = yrs.KindBinary, yrs.AppendPrefixed(content, draft)
	default:
		content = yrs.AppendAny(content, draft)
	}
	if cap(content) <= keptScratch {
		d.scratch = content
	}
	return kind, content
}

func (d *Doc) writeEntry(b yrs.Branch, key string, draft any) {
	kind, content := d.encode(draft)
	d.fill(d.store.BranchOf(d.store.Set(b, []byte(key), kind, content)), draft)
}

// writeValues inserts drafts into a list after the item left. Plain ones in a row share an item.
func (d *Doc) writeValues(b yrs.Branch, left yrs.Ref, drafts []any) {
	s := d.store
	if len(drafts) > 0 && s.Untyped(b) {
		s.Hold(b, yrs.HoldsValues)
	}
	for len(drafts) > 0 && s.Err() == nil {
		kind, content := d.encode(drafts[0])
		n := 1
		for ; kind == yrs.KindAny && n < len(drafts) && isAny(drafts[n]); n++ {
			content = yrs.AppendAny(content, drafts[n])
		}
		first := s.Insert(b, left, kind, content, n)
		left = first
		if n > 1 { // a long run is cut up
			left = s.Newest()
		}
		d.fill(s.BranchOf(first), drafts[0])
		drafts = drafts[n:]
	}
}

func isAny(draft any) bool {
	switch draft.(type) {
	case *draftType, tree.Subdoc, []byte:
		return false
	}
	return true
}

// fill gives a new type, if b is one, its content.
func (d *Doc) fill(b yrs.Branch, draft any) {
	if b == 0 {
		return
	}
	t := draft.(*draftType)
	for _, e := range t.entries {
		d.writeEntry(b, e.key, e.value)
	}
	d.writeValues(b, 0, t.values)
	if t.text != "" {
		d.store.InsertText(b, 0, t.text)
	}
}
