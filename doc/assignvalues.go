package doc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/history"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// assignValues makes an array hold some values. As many as can stay where they are, and a shared type that cannot is copied.
func (tx *Tx) assignValues(b yrs.Branch, want []any) {
	d, s := tx.d, tx.d.store
	var stored []any
	for r := range s.Marked(s.Whole(b)) {
		stored = slices.AppendSeq(stored, s.Values(r))
	}
	sources := d.findAgain(stored, want)
	stays := inOrder(sources)
	kept := make([]bool, len(stored))
	// Each new value goes after the one before it, and nothing is deleted until all are written.
	var added []uint32 // for each, how many stored values are before it
	passed := uint32(0)
	for j, draft := range want {
		var old any
		if sources[j] >= 0 {
			old = stored[sources[j]]
		} else if len(stored) > 0 {
			draft = d.shapedLike(stored[0], draft)
		}
		nested, isType := old.(yrs.Branch)
		done := false
		switch {
		case s.Err() != nil:
			return
		case stays[j]:
			draft, done = tx.assignInside(old, draft)
			passed, kept[sources[j]] = uint32(sources[j])+1, done
			if done {
				continue
			}
		case isType:
			copied := history.Copy(s, nested, b, s.Gap(b, passed+uint32(len(added))))
			draft, done = tx.assignInside(copied, draft)
			if !done {
				s.Delete(s.ItemOf(copied))
			}
		case sources[j] >= 0:
			draft, _ = keepForms(old, draft)
		}
		if !done {
			d.writeValues(b, s.Gap(b, passed+uint32(len(added))), []any{draft})
		}
		added = append(added, passed)
	}
	for i := len(stored) - 1; i >= 0 && s.Err() == nil; i-- {
		for len(added) > 0 && added[len(added)-1] > uint32(i) {
			added = added[:len(added)-1]
		}
		if at := uint32(i + len(added)); !kept[i] {
			s.DeleteRange(b, at, at+1)
		}
	}
}

// findAgain returns for each wanted value the index of the stored one that it is, or -1.
func (d *Doc) findAgain(stored, want []any) (sources []int) {
	var texts [2][]string
	var records [2][]map[string]json.RawMessage
	for side, list := range [...][]any{stored, want} {
		for _, value := range list {
			var record map[string]json.RawMessage
			text := d.asDecoded(value)
			_ = json.Unmarshal([]byte(text), &record) // it stays nil for what is no object
			texts[side], records[side] = append(texts[side], text), append(records[side], record)
		}
	}
	sources = slices.Repeat([]int{-1}, len(want))
	taken := make([]bool, len(stored))
	pairBy := func(key func(side, i int) string) {
		waiting := map[string][]int{}
		for i := range stored {
			if k := key(0, i); !taken[i] && k != "" {
				waiting[k] = append(waiting[k], i)
			}
		}
		for j := range want {
			if k := key(1, j); sources[j] < 0 && len(waiting[k]) > 0 {
				sources[j], waiting[k] = waiting[k][0], waiting[k][1:]
				taken[sources[j]] = true
			}
		}
	}
	idOf := func(side, i int) string {
		return cmp.Or(string(records[side][i]["id"]), string(records[side][i]["key"]))
	}
	for k := 1; k <= min(len(stored), len(want)) && texts[0][len(stored)-k] == texts[1][len(want)-k]; k++ {
		sources[len(want)-k], taken[len(stored)-k] = len(stored)-k, true
	}
	pairBy(func(side, i int) string { return texts[side][i] })
	pairBy(idOf)
	// What is left is the same value only if it stands in the same place, and is much alike.
	for j := range want {
		i := 0
		if j > 0 {
			i = max(sources[j-1]+1, 0)
		}
		if sources[j] < 0 && (j == 0 || sources[j-1] >= 0) && i < len(stored) && !taken[i] && idOf(0, i)+idOf(1, j) == "" &&
			alike(records[0][i], records[1][j]) && (records[0][i] != nil || len(stored) == len(want)) {
			sources[j], taken[i] = i, true
		}
	}
	return sources
}

// alike reports whether two records have half their fields in common.
func alike(a, b map[string]json.RawMessage) bool {
	same := 0
	for key, value := range a {
		if bytes.Equal(value, b[key]) {
			same++
		}
	}
	return 2*same >= max(len(a), len(b))
}

// inOrder marks the longest increasing subsequence of the indexes that are not negative.
func inOrder(indexes []int) []bool {
	var ends []int // of the best subsequence of each length
	before := make([]int, len(indexes))
	for j, index := range indexes {
		if index < 0 {
			continue
		}
		n, _ := slices.BinarySearchFunc(ends, index, func(end, index int) int { return indexes[end] - index })
		before[j] = -1
		if n > 0 {
			before[j] = ends[n-1]
		}
		ends = slices.Replace(ends, n, min(n+1, len(ends)), j)
	}
	marked := make([]bool, len(indexes))
	if len(ends) > 0 {
		for j := ends[len(ends)-1]; j >= 0; j = before[j] {
			marked[j] = true
		}
	}
	return marked
}
