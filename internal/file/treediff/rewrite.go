package treediff

import (
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// Rewrites is [Words] for a text that others may be editing at the same time,
// where all that anyone inserts will stand side by side.
//
// A word comes, goes and is replaced together with the space before it, so two
// replacements of one word stay two words. In a script without spaces, a
// replacement takes along the character on either side.
func Rewrites(old, updated string) []Hunk {
	if old == updated {
		return nil
	}
	a, b := solidTokens(old), solidTokens(updated)
	var hunks []Hunk
	from, to := 0, 0
	gap := func(oldEnd, newEnd int) {
		if old[from:oldEnd] != updated[to:newEnd] {
			hunks = append(hunks, narrow(old, Hunk{from, oldEnd, updated[to:newEnd]}))
		}
	}
	pairs := common(a.text, b.text)
	// replacedBefore reports whether tokens gave way to others just before a pair, or the end.
	replacedBefore := func(k int) bool {
		prev, next := pairing{old: -1, new: -1}, pairing{old: len(a.text), new: len(b.text)}
		if k > 0 {
			prev = pairs[k-1]
		}
		if k < len(pairs) {
			next = pairs[k]
		}
		return next.old > prev.old+1 && next.new > prev.new+1
	}
	for k, p := range pairs {
		token := a.text[p.old]
		if isUnspaced(token) && (replacedBefore(k) && isUnspaced(a.text[p.old-1]) || replacedBefore(k+1) && isUnspaced(a.text[p.old+1])) {
			continue
		}
		gap(a.start[p.old], b.start[p.new])
		from, to = a.start[p.old]+len(token), b.start[p.new]+len(token)
	}
	gap(len(old), len(updated))
	return hunks
}

// solid holds the tokens of a text that are not white space.
type solid struct {
	text  []string
	start []int
}

func solidTokens(s string) (list solid) {
	likely := strings.Count(s, " ") + strings.Count(s, "\n") + 1
	list = solid{make([]string, 0, likely), make([]int, 0, likely)}
	for at := 0; at < len(s); {
		n := tokenLen(s[at:])
		if !xmlname.IsSpace(s[at]) || n > 1 {
			list.text, list.start = append(list.text, s[at:at+n]), append(list.start, at)
		}
		at += n
	}
	return list
}

// narrow takes off a hunk the white space that stays.
func narrow(old string, h Hunk) Hunk {
	for h.Start < h.End && xmlname.IsSpace(old[h.End-1]) && strings.HasSuffix(h.Text, old[h.End-1:h.End]) {
		h.End, h.Text = h.End-1, h.Text[:len(h.Text)-1]
	}
	same := 0
	for h.Start+same < h.End && same < len(h.Text) && xmlname.IsSpace(h.Text[same]) && old[h.Start+same] == h.Text[same] {
		same++
	}
	// A text that is cut short gets its last space anew, after what others put in the lost part.
	if same > 0 && h.Start+same < h.End && (same < len(h.Text) || h.End == len(old)) {
		same--
	}
	return Hunk{h.Start + same, h.End, h.Text[same:]}
}
