package yrs

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/xtxp/xtxp/errcode"
)

// Marks and embeds are JSON in format v1 and Anys in v2. These conversions keep
// the order of keys, so that an update survives a round trip byte for byte.

// A BytesWriter appends a byte array as JSON.
type BytesWriter func(dst, value []byte) []byte

// AppendUint8Array is the [BytesWriter] of JSON.stringify: an object with a member for each byte.
func AppendUint8Array(dst, value []byte) []byte {
	i := int64(-1)
	return appendJSONList(dst, "{}", value, func(dst []byte, c byte) []byte {
		i++
		return strconv.AppendUint(append(strconv.AppendInt(append(dst, '"'), i, 10), `":`...), uint64(c), 10)
	})
}

// AppendAnysAsJSON appends what JSON.stringify makes of each value in valid Any content, with commas between.
func AppendAnysAsJSON(dst, content []byte, appendBytes BytesWriter) []byte {
	r := reader{buf: content}
	dst = r.appendAnyAsJSON(dst, appendBytes)
	for r.pos < len(content) {
		dst = r.appendAnyAsJSON(append(dst, ','), appendBytes)
	}
	return dst
}

func (r *reader) appendAnyAsJSON(dst []byte, appendBytes BytesWriter) []byte {
	switch tag := r.byte(); tag {
	case anyString:
		return AppendJSONString(dst, r.bytes())
	case anyInt, anyFloat32, anyFloat64:
		return AppendNumber(dst, r.number(tag))
	case anyBytes:
		return appendBytes(dst, r.bytes())
	case anyArray:
		dst = append(dst, '[')
		for i := range r.count(1) {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = r.appendAnyAsJSON(dst, appendBytes)
		}
		return append(dst, ']')
	case anyObject:
		dst = append(dst, '{')
		start := len(dst)
		for range r.count(1) {
			key := r.bytes()
			if r.buf[r.pos] == anyUndefined {
				r.pos++
				continue
			}
			if len(dst) > start {
				dst = append(dst, ',')
			}
			dst = r.appendAnyAsJSON(append(AppendJSONString(dst, key), ':'), appendBytes)
		}
		return append(dst, '}')
	}
	r.pos--
	return AppendJSON(dst, r.any())
}

// jsonAsAny converts a valid JSON text.
func jsonAsAny(text []byte) ([]byte, error) {
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	return appendTokensAsAny(nil, tokens, 0)
}

func appendTokensAsAny(dst []byte, tokens *json.Decoder, depth int) ([]byte, error) {
	token, err := tokens.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Number:
		n, _ := token.Float64() // out of range is an infinity, as in JavaScript
		return appendAnyNumber(dst, n), nil
	case json.Delim:
		return appendListAsAny(dst, tokens, token == '{', depth)
	}
	return AppendAny(dst, token), nil
}

func appendListAsAny(dst []byte, tokens *json.Decoder, object bool, depth int) ([]byte, error) {
	if depth == MaxAnyDepth {
		return nil, errcode.LimitExceeded.Errorf("a mark or embed nests deeper than %d", MaxAnyDepth)
	}
	var body []byte
	tag, n := byte(anyArray), uint64(0)
	if object {
		tag = anyObject
	}
	for ; tokens.More(); n++ {
		var err error
		if object {
			token, _ := tokens.Token() // a fault shows again at the value
			key, _ := token.(string)
			body = AppendPrefixed(body, key)
		}
		body, err = appendTokensAsAny(body, tokens, depth+1)
		if err != nil {
			return nil, err
		}
	}
	_, err := tokens.Token()
	return append(appendUint(append(dst, tag), n), body...), err
}
