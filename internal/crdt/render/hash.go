package render

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"math"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// The tags of the full form, which the specification describes.
const (
	tagEnd = iota
	tagKey
	tagMarks
	tagText
	tagValue
	tagSubdoc
	tagType
)

const flushSize = 32 << 10

// A hasher writes types breadth first, so that no depth is too great.
type hasher struct {
	*yrs.Store
	sum     hash.Hash
	out     []byte
	queue   []yrs.Branch
	entries []yrs.Ref
	text    []byte
}

// Hash returns the SHA-256 of all that a store's roots hold, in lowercase hex.
func Hash(s *yrs.Store) string {
	h := hasher{Store: s, sum: sha256.New()}
	for _, name := range s.Roots() {
		b := s.FindRoot(name)
		if s.Private(b) || s.Count(b) == 0 && !slices.ContainsFunc(s.Entries(b), h.hasValue) {
			continue
		}
		h.out = yrs.AppendPrefixed(append(h.out, tagKey), name)
		h.queue = append(h.queue, b)
	}
	h.out = append(h.out, tagEnd)
	for i := 0; i < len(h.queue); i++ {
		h.keys(h.queue[i])
		h.list(h.queue[i])
		h.out = append(h.out, tagEnd)
	}
	h.sum.Write(h.out)
	return hex.EncodeToString(h.sum.Sum(nil))
}

func (h *hasher) hasValue(r yrs.Ref) bool { return !h.Deleted(r) && h.Defined(r) }

func (h *hasher) keyOf(r yrs.Ref) []byte {
	key, _ := h.Key(r)
	return h.KeyName(key)
}

func (h *hasher) keys(b yrs.Branch) {
	h.entries = h.entries[:0]
	for _, r := range h.Entries(b) {
		if h.hasValue(r) {
			h.entries = append(h.entries, r)
		}
	}
	slices.SortFunc(h.entries, func(x, y yrs.Ref) int { return bytes.Compare(h.keyOf(x), h.keyOf(y)) })
	for _, r := range h.entries {
		h.out = yrs.AppendPrefixed(append(h.out, tagKey), h.keyOf(r))
		if text, ok := h.StringValue(r); ok {
			h.out = yrs.AppendAnyString(append(h.out, tagValue), text)
			h.flush()
		} else {
			value, _ := h.EntryValue(r)
			h.value(value)
		}
	}
}

func (h *hasher) list(b yrs.Branch) {
	var open yrs.Marks
	for r, marks := range h.Marked(h.Whole(b)) {
		if len(marks)+len(open) > 0 && !marks.Equal(open) {
			h.endText()
			h.out = yrs.AppendAny(append(h.out, tagMarks), normal(marks.Values()))
			open = marks
		}
		if h.Kind(r) == yrs.KindString {
			h.text = append(h.text, h.Content(r)...)
			continue
		}
		h.endText()
		for value := range h.Values(r) {
			h.value(value)
		}
	}
	h.endText()
}

func (h *hasher) endText() {
	if len(h.text) > 0 {
		h.out = yrs.AppendPrefixed(append(h.out, tagText), h.text)
		h.text = h.text[:0]
		h.flush()
	}
}

func (h *hasher) value(v any) {
	switch v := v.(type) {
	case yrs.Branch:
		h.out = yrs.AppendType(append(h.out, tagType), h.Type(v), h.Name(v))
		h.queue = append(h.queue, v)
	case yrs.Subdoc:
		h.out = yrs.AppendPrefixed(append(h.out, tagSubdoc), v.GUID)
	default:
		h.out = yrs.AppendAny(append(h.out, tagValue), normal(v))
	}
	h.flush()
}

func (h *hasher) flush() {
	if len(h.out) >= flushSize {
		h.sum.Write(h.out)
		h.out = h.out[:0]
	}
}

// normal gives equal numbers one form, in place: a relay may write any.
func normal(v any) any {
	switch v := v.(type) {
	case float64:
		if math.IsNaN(v) {
			return math.Float64frombits(0x7ff8 << 48)
		}
		if v == 0 {
			return 0.0
		}
	case int64:
		if -yrs.MaxSafe <= v && v <= yrs.MaxSafe {
			return float64(v)
		}
	case []any:
		for i := range v {
			v[i] = normal(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = normal(v[key])
		}
	}
	return v
}
