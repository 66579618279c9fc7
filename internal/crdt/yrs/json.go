package yrs

import (
	"encoding/binary"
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
		return AppendJSONString(dst, v)
	case bool:
		return strconv.AppendBool(dst, v)
	case int64:
		return strconv.AppendInt(dst, v, 10)
	case float64:
		return AppendNumber(dst, v)
	case []byte:
		return appendJSONList(dst, "[]", v, func(dst []byte, c byte) []byte { return strconv.AppendUint(dst, uint64(c), 10) })
	case []any:
		return appendJSONList(dst, "[]", v, AppendJSON)
	case map[string]any:
		keys := slices.DeleteFunc(slices.Sorted(maps.Keys(v)), func(key string) bool { return v[key] == Undefined{} })
		return appendJSONList(dst, "{}", keys, func(dst []byte, key string) []byte {
			return AppendJSON(append(AppendJSONString(dst, key), ':'), v[key])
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

// AppendNumber appends a number as JSON.stringify does: NaN and the infinities are null.
func AppendNumber(dst []byte, n float64) []byte {
	switch size := math.Abs(n); {
	case size < 1e15 && n == math.Trunc(n):
		return strconv.AppendInt(dst, int64(n), 10)
	case size < 1e9 && math.Round(n*1e6)/1e6 == n:
		return appendMillionths(dst, int64(math.Round(n*1e6)))
	case size >= 1e-6 && size < 1e21:
		return strconv.AppendFloat(dst, n, 'f', -1, 64)
	}
	text, err := json.Marshal(n)
	if err != nil {
		return append(dst, "null"...)
	}
	return append(dst, text...)
}

// appendMillionths appends a number that is not whole. No two numbers of up to 15
// digits are the same float, so these digits are the fewest that read back as it.
func appendMillionths(dst []byte, n int64) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	dst = append(strconv.AppendInt(dst, n/1e6, 10), '.')
	for rest := uint32(n % 1e6); rest != 0; rest = rest % 1e5 * 10 {
		dst = append(dst, '0'+byte(rest/1e5))
	}
	return dst
}

// AppendJSONString differs from encoding/json in leaving U+2028 and U+2029 alone.
func AppendJSONString[T string | []byte](dst []byte, s T) []byte {
	return append(AppendJSONChars(append(dst, '"'), s), '"')
}

// AppendJSONChars is [AppendJSONString] without the quotes.
func AppendJSONChars[T string | []byte](dst []byte, s T) []byte {
	for {
		n := plainPrefix(s)
		dst = append(dst, s[:n]...)
		if n == len(s) {
			return dst
		}
		c := s[n]
		s = s[n+1:]
		if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else {
			dst = fmt.Appendf(dst, `\u%04x`, c)
		}
	}
}

// lowBits and highBits have one bit of each byte of a word.
const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

// plainPrefix returns how many bytes at the start of s need no escape.
func plainPrefix[T string | []byte](s T) (n int) {
	for ; len(s)-n >= 8; n += 8 {
		word := binary.LittleEndian.Uint64([]byte(s[n : n+8]))
		// Each subtraction borrows from the high bit of a control character, a quote or a backslash.
		borrows := (word - ' '*lowBits) | ((word ^ '"'*lowBits) - lowBits) | ((word ^ '\\'*lowBits) - lowBits)
		if borrows&^word&highBits != 0 {
			break
		}
	}
	for n < len(s) && s[n] >= ' ' && s[n] != '"' && s[n] != '\\' {
		n++
	}
	return n
}
