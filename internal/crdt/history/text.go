package history

import (
	"bytes"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// CopyText copies a stretch that starts and ends between items into an empty list, with its marks and embeds.
func CopyText(s *yrs.Store, from yrs.Stretch, into yrs.Branch) {
	for at := from.From; at < from.To; {
		r, _ := s.Seek(from.List, at)
		if s.Kind(r) != yrs.KindString { // a cursor puts one value at a time
			s.Gap(from.List, at+1)
		}
		at += s.Len(r)
	}
	c, cursor := copier{src: s, dst: s}, s.CursorAt(into, 0)
	for r, marks := range s.Marked(from) {
		if s.Err() != nil {
			return
		}
		cursor.Put(s.Kind(r), bytes.Clone(s.Content(r)), marks, func(made yrs.Branch) {
			c.stack = append(c.stack, copyFrame{src: s.BranchOf(r), dst: made})
			c.fill()
		})
	}
}
