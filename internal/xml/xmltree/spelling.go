package xmltree

import (
	"strconv"
	"strings"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// spellingKey returns the key in [MetaRoot] of an element's spelling.
func spellingKey(id yrs.ID) string {
	return "ns " + strconv.FormatUint(id.Client, 10) + " " + strconv.FormatUint(uint64(id.Clock), 10)
}

// Spellings yields the pairs of strings that record each element's namespace
// declarations and prefixes. Anything else that a peer stored there is left out.
func (t *Tree) Spellings(yield func(yrs.Branch, []string) bool) {
	for _, r := range t.store.Entries(t.meta) {
		if b := t.spelled(r); b != 0 && !yield(b, pairsOf(t.store.Value(r))) {
			return
		}
	}
}

// spelled returns the element whose spelling an item of [MetaRoot] is, or zero.
func (t *Tree) spelled(r yrs.Ref) yrs.Branch {
	k, isEntry := t.store.Key(r)
	if !isEntry || t.store.Deleted(r) {
		return 0
	}
	key := string(t.store.KeyName(k))
	clientText, clockText, _ := strings.Cut(strings.TrimPrefix(key, "ns "), " ")
	client, _ := strconv.ParseUint(clientText, 10, 53)
	clock, _ := strconv.ParseUint(clockText, 10, 32)
	id := yrs.ID{Client: client, Clock: uint32(clock)}
	if b := t.FindID(id); t.Kind(b) == Element && key == spellingKey(id) {
		return b
	}
	return 0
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

// Declaration reads one pair of a spelling, if it is a legal declaration.
func Declaration(key, uri string) (xmlname.Binding, bool) {
	prefix, ok := strings.CutPrefix(key, "xmlns:")
	if key == "xmlns" {
		prefix = ""
	} else if !ok || prefix == "" {
		return xmlname.Binding{}, false
	}
	return xmlname.Binding{Prefix: prefix, URI: uri}, xmlname.CanBind(prefix, uri) && xmlname.IndexInvalid(uri) < 0
}

// Declarations returns the legal declarations of a spelling.
func Declarations(spelling []string) (list []xmlname.Binding) {
	for ; len(spelling) >= 2; spelling = spelling[2:] {
		if b, ok := Declaration(spelling[0], spelling[1]); ok {
			list = append(list, b)
		}
	}
	return list
}
