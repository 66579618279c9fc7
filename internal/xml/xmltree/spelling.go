package xmltree

import (
	"strconv"
	"strings"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// spellingKey returns the key in [MetaRoot] of an element's spelling.
func spellingKey(id yrs.ID) string {
	return "ns " + strconv.FormatUint(id.Client, 10) + " " + strconv.FormatUint(uint64(id.Clock), 10)
}

// Spellings yields the pairs of strings that record each element's namespace
// declarations and prefixes. Anything else that a peer stored there is left out.
func (t *Tree) Spellings(yield func(yrs.Branch, []string) bool) {
	for i, r := range t.store.Entries(t.meta) {
		key := string(t.store.KeyName(t.store.EntryKeys(t.meta)[i]))
		clientText, clockText, _ := strings.Cut(strings.TrimPrefix(key, "ns "), " ")
		client, _ := strconv.ParseUint(clientText, 10, 53)
		clock, _ := strconv.ParseUint(clockText, 10, 32)
		id := yrs.ID{Client: client, Clock: uint32(clock)}
		b := t.FindID(id)
		if t.Kind(b) == Element && key == spellingKey(id) && !t.store.Deleted(r) && !yield(b, pairsOf(t.store.Value(r))) {
			return
		}
	}
}

func pairsOf(value any) []string {
	values, _ := value.([]any)
	pairs := make([]string, len(values))
	for i, v := range values {
		s, ok := v.(string)
		if !ok || len(values)%2 != 0 {
			return nil
		}
		pairs[i] = s
	}
	return pairs
}
