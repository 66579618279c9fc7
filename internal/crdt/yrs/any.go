package yrs

import (
	"encoding/binary"
	"encoding/json"
	"math"
)

// The tags of lib0's Any encoding.
const (
	anyBytes = 116 + iota
	anyArray
	anyObject
	anyString
	anyTrue
	anyFalse
	anyBigInt
	anyFloat64
	anyFloat32
	anyInt
	anyNull
	anyUndefined
)

// MaxAnyDepth is how deeply arrays and objects may nest in one value.
const MaxAnyDepth = 1000

// Undefined is JavaScript's undefined.
type Undefined struct{}

// skipAny validates one value.
func (r *reader) skipAny(depth int) {
	switch tag := r.byte(); tag {
	case anyString:
		r.string()
	case anyUndefined, anyNull, anyTrue, anyFalse:
	case anyInt:
		r.int()
	case anyFloat32:
		r.take(4)
	case anyFloat64, anyBigInt:
		r.take(8)
	case anyBytes:
		r.bytes()
	case anyArray, anyObject:
		if depth == MaxAnyDepth {
			r.fail("a value nests deeper than %d", MaxAnyDepth)
		}
		for n := r.count(1); n > 0 && r.err == nil; n-- {
			if tag == anyObject {
				r.string()
			}
			r.skipAny(depth + 1)
		}
	default:
		r.fail("unknown value tag %d", tag)
	}
}

// signed reads a number and its sign, which zero has too.
func (r *reader) signed() (n uint64, negative bool) {
	first := r.byte()
	n = uint64(first & 0x3f)
	if first >= 0x80 {
		n |= r.uint() << 6
	}
	return n, first&0x40 != 0
}

// int reads a signed number. It is a float so that -0 survives.
func (r *reader) int() float64 {
	n, negative := r.signed()
	if negative {
		return -float64(n)
	}
	return float64(n)
}

// number reads what follows the tag of an integer or a float.
func (r *reader) number(tag byte) float64 {
	switch tag {
	case anyFloat32:
		return float64(math.Float32frombits(binary.BigEndian.Uint32(r.take(4))))
	case anyFloat64:
		return math.Float64frombits(binary.BigEndian.Uint64(r.take(8)))
	}
	return r.int()
}

// any decodes one value that skipAny has accepted.
func (r *reader) any() any {
	switch tag := r.byte(); tag {
	case anyString:
		return string(r.bytes())
	case anyNull:
		return nil
	case anyTrue, anyFalse:
		return tag == anyTrue
	case anyInt, anyFloat32, anyFloat64:
		return r.number(tag)
	case anyBigInt:
		return int64(binary.BigEndian.Uint64(r.take(8)))
	case anyBytes:
		return append([]byte{}, r.bytes()...)
	case anyArray:
		array := make([]any, r.count(1))
		for i := range array {
			array[i] = r.any()
		}
		return array
	case anyObject:
		object := map[string]any{}
		for range r.count(1) {
			key := string(r.bytes())
			object[key] = r.any()
		}
		return object
	}
	return Undefined{}
}

// DecodeAny returns the first value of valid Any content as nil, [Undefined],
// bool, float64, int64 (a BigInt), string, []byte, []any or map[string]any.
func DecodeAny(content []byte) any {
	r := reader{buf: content}
	return r.any()
}

// decodeJSON is DecodeAny for a JSON text that the decoder has accepted.
func decodeJSON(text []byte) any {
	if string(text) == "undefined" {
		return Undefined{}
	}
	var v any
	_ = json.Unmarshal(text, &v) // only a number can be out of range, and becomes null as in JSON.stringify
	return v
}

// AppendAnyString appends a string as an Any.
func AppendAnyString[T string | []byte](dst []byte, s T) []byte {
	return AppendPrefixed(append(dst, anyString), s)
}

// AppendAnyStrings appends an array of strings as an Any.
func AppendAnyStrings(dst []byte, strings []string) []byte {
	dst = binary.AppendUvarint(append(dst, anyArray), uint64(len(strings)))
	for _, s := range strings {
		dst = AppendAnyString(dst, s)
	}
	return dst
}

// LastContent returns the bytes of an item's last clock, which in a map entry is its value.
func (s *Store) LastContent(r Ref) []byte {
	it, content := s.item(r), s.Content(r)
	if it.length > 1 {
		i, _ := contentOffset(it.kind(), content, it.length, it.length-1)
		return content[i:]
	}
	return content
}

// Value returns the value of a map entry as [DecodeAny] does. Content other
// than Any and JSON is [Undefined].
func (s *Store) Value(r Ref) any {
	switch s.Kind(r) {
	case KindAny:
		return DecodeAny(s.LastContent(r))
	case KindJSON:
		text, _ := CutPrefixed(s.LastContent(r))
		return decodeJSON(text)
	}
	return Undefined{}
}

// StringValue returns the value of a map entry, without copying, if it is an Any string.
func (s *Store) StringValue(r Ref) ([]byte, bool) {
	if s.Kind(r) == KindAny {
		if content := s.LastContent(r); content[0] == anyString {
			value, _ := CutPrefixed(content[1:])
			return value, true
		}
	}
	return nil, false
}
