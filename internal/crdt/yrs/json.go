package yrs

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// AppendJSON appends a value from [DecodeAny] as JavaScript's JSON.stringify
// writes it, but with an object's keys sorted as UTF-8: relays reorder them.
// A BigInt is written as a number, and bytes as an array.
func AppendJSON(dst []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return appendJSONString(dst, v)
	case bool:
		return strconv.AppendBool(dst, v)
	case int64:
		return strconv.AppendInt(dst, v, 10)
	case float64:
		if v == 0 {
			v = math.Abs(v)
		}
		if text, err := json.Marshal(v); err == nil { // NaN and the infinities are null
			return append(dst, text...)
		}
	case []byte:
		return appendJSONList(dst, "[]", v, func(dst []byte, c byte) []byte { return strconv.AppendUint(dst, uint64(c), 10) })
	case []any:
		return appendJSONList(dst, "[]", v, AppendJSON)
	case map[string]any:
		keys := slices.DeleteFunc(slices.Sorted(maps.Keys(v)), func(key string) bool { return v[key] == Undefined{} })
		return appendJSONList(dst, "{}", keys, func(dst []byte, key string) []byte {
			return AppendJSON(append(appendJSONString(dst, key), ':'), v[key])
		})
	}
	return append(dst, "null"...)
}

func appendJSONList[T any](dst []byte, brackets string, list []T, appendOne func([]byte, T) []byte) []byte {
	dst = append(dst, brackets[0])
	for i, v := range list {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendOne(dst, v)
	}
	return append(dst, brackets[1])
}

// appendJSONString differs from encoding/json in leaving U+2028 and U+2029 alone.
func appendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, c := range []byte(s) {
		if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else if c < ' ' {
			dst = fmt.Appendf(dst, `\u%04x`, c)
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
