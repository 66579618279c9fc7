package scenario

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	messages "github.com/cucumber/messages/go/v34"

	"github.com/xtxp/xtxp/harness"
)

// This file writes update format v1 from a table. It shares no code with the
// engine, so a scenario can give exact bytes in a form that people can read.

// An encoder keeps its first error.
type encoder struct {
	bytes []byte
	err   error
}

func (e *encoder) fail(format string, args ...any) {
	e.err = cmp.Or(e.err, fmt.Errorf(format, args...))
}

func (e *encoder) raw(b ...byte) { e.bytes = append(e.bytes, b...) }

func (e *encoder) join(other encoder) {
	e.raw(other.bytes...)
	e.err = cmp.Or(e.err, other.err)
}

func (e *encoder) number(n uint64) { e.bytes = binary.AppendUvarint(e.bytes, n) }

func (e *encoder) text(s string) {
	e.number(uint64(len(s)))
	e.raw([]byte(s)...)
}

// numbers writes each decimal in s: "7:3" is an ID.
func (e *encoder) numbers(s string) {
	for part := range strings.SplitSeq(s, ":") {
		n, err := strconv.ParseUint(part, 10, 64)
		if err != nil {
			e.fail("%q is not a number", part)
		}
		e.number(n)
	}
}

// A section is consecutive rows of one client.
type section struct {
	client, clock string
	count         uint64
	body          encoder
}

// encodeUpdate reads rows of "ID | place | content", as README.md describes them.
func encodeUpdate(rows *messages.PickleTable) (harness.Hex, error) {
	var structs, deletes []*section
	extend := func(list *[]*section, id string) *encoder {
		client, clock, _ := strings.Cut(id, ":")
		if n := len(*list); n == 0 || (*list)[n-1].client != client {
			*list = append(*list, &section{client: client, clock: clock})
		}
		last := (*list)[len(*list)-1]
		last.count++
		return &last.body
	}
	for _, row := range rows.Rows {
		if len(row.Cells) != 3 {
			return nil, errors.New("an update's table has three columns: ID, place and content")
		}
		id, place, content := row.Cells[0].Value, row.Cells[1].Value, visible(row.Cells[2].Value)
		if kind, length, _ := strings.Cut(content, " "); kind == "delete" {
			_, clock, _ := strings.Cut(id, ":")
			extend(&deletes, id).numbers(clock + ":" + length)
		} else {
			extend(&structs, id).item(place, content)
		}
	}
	var e encoder
	for i, list := range [][]*section{structs, deletes} {
		e.number(uint64(len(list)))
		for _, s := range list {
			if i == 0 {
				e.numbers(fmt.Sprint(s.count, ":", s.client, ":", s.clock))
			} else {
				e.numbers(fmt.Sprint(s.client, ":", s.count))
			}
			e.join(s.body)
		}
	}
	return e.bytes, e.err
}

var placePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:in (\d+:\d+)|in root (\S+)|after (\d+:\d+))? ?(?:before (\d+:\d+))?(?: as (.+))?$`)
})

func (e *encoder) item(place, content string) {
	info, payload := encodeContent(content)
	m := placePattern().FindStringSubmatch(place)
	if m == nil {
		e.fail("unknown place %q", place)
		return
	}
	parent, root, after, before, key := m[1], m[2], m[3], m[4], m[5]
	for i, part := range []string{key, before, after} {
		if part != "" {
			info |= 0x20 << i
		}
	}
	e.raw(info)
	for _, id := range []string{after, before} {
		if id != "" {
			e.numbers(id)
		}
	}
	if parent != "" {
		e.numbers("0:" + parent)
	}
	if root != "" {
		e.number(1)
		e.text(root)
	}
	if key != "" && parent+root != "" {
		e.text(key)
	}
	e.join(payload)
}

func encodeContent(content string) (ref byte, e encoder) {
	switch kind, arg, _ := strings.Cut(content, " "); kind {
	case "collected", "deleted", "skip":
		e.numbers(arg)
		return map[string]byte{"collected": 0, "deleted": 1, "skip": 10}[kind], e
	case "string":
		e.text(arg)
		return 4, e
	case "json":
		e.number(1)
		e.text(arg)
		return 2, e
	case "embed":
		e.text(arg)
		return 5, e
	case "format":
		key, value, _ := strings.Cut(arg, " ")
		e.text(key)
		e.text(value)
		return 6, e
	case "array", "map", "ytext", "text":
		e.raw(map[string]byte{"array": 0, "map": 1, "ytext": 2, "text": 6}[kind])
		return 7, e
	case "values":
		var values []any
		if err := json.Unmarshal([]byte(arg), &values); err != nil {
			e.fail("%q is no JSON array", arg)
		}
		e.number(uint64(len(values)))
		for _, v := range values {
			e.value(v)
		}
		return 8, e
	case "element":
		e.number(3)
		e.text(arg)
		return 7, e
	case "undefined":
		return 8, encoder{bytes: []byte{1, 127}}
	case "value":
		var v any
		if err := json.Unmarshal([]byte(arg), &v); err != nil {
			e.fail("%q is not JSON", arg)
		}
		e.number(1)
		e.value(v)
		return 8, e
	}
	e.fail("unknown content %q", content)
	return 0, e
}

// value writes lib0's Any.
func (e *encoder) value(v any) {
	switch v := v.(type) {
	case nil:
		e.raw(126)
	case bool:
		e.raw(map[bool]byte{true: 120, false: 121}[v])
	case float64:
		if v >= 0 && v < 64 && v == math.Trunc(v) {
			e.raw(125, byte(v))
		} else {
			e.raw(123)
			e.bytes = binary.BigEndian.AppendUint64(e.bytes, math.Float64bits(v))
		}
	case string:
		e.raw(119)
		e.text(v)
	case []any:
		e.raw(117)
		e.number(uint64(len(v)))
		for _, item := range v {
			e.value(item)
		}
	default:
		e.fail("a value cannot be an object: use json")
	}
}
