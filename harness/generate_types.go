package harness

import (
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

// changeType returns one valid operation on a map, an array or a text, or nil if it found none to edit.
func (g *generator) changeType(v *tree.View) []ops.Op {
	steps, h := g.someType(v)
	var op ops.Op
	switch h := h.(type) {
	case tree.Map:
		op = g.changeMap()
	case tree.Array:
		op = g.changeArray(v.Len(h))
	case tree.Text:
		op = g.changeText(v.Len(h))
	default:
		return nil
	}
	op.At.Steps = steps
	return []ops.Op{op}
}

// someType descends at random from one of three roots.
func (g *generator) someType(v *tree.View) (steps []any, h tree.Handle) {
	var err error
	steps = []any{pick(g.rng, "records", "records", "list", "note")}
	switch steps[0] {
	case "records":
		h, err = v.MapAt(steps[0])
	case "list":
		h, err = v.ArrayAt(steps[0])
	default:
		h, err = v.TextAt(steps[0])
	}
	if err != nil { // a hostile writer has changed its shape
		return nil, nil
	}
	for range g.rng.IntN(5) {
		if _, isXML := v.Typed(h).(tree.Element); isXML { // likewise, and indexes now count children
			break
		}
		var step any = g.key()
		if _, isMap := h.(tree.Map); !isMap {
			step = g.rng.IntN(max(v.Len(h), 1))
		}
		value, _ := v.ValueAt(h, step) // there may be none
		if inner, isType := value.(tree.Handle); isType {
			steps, h = append(slices.Clip(steps), step), inner
		}
	}
	return steps, h
}

func (g *generator) key() string { return pick(g.rng, "a", "a", "b", "é") }

// value returns JSON, and what to write it as. Equal values are frequent, so that undo meets ones that were changed back.
func (g *generator) value() (text string, as any) {
	switch g.rng.IntN(9) {
	case 0, 1:
		return pick(g.rng, `{}`, `{"a":1,"b":[2]}`), "map"
	case 2:
		return pick(g.rng, `[]`, `[1,"1"]`), "array"
	case 3:
		return pick(g.rng, `""`, `"text"`), "text"
	case 4:
		return pick(g.rng, `{"a":{"b":[]}}`, `[[1],{}]`), "shared"
	}
	return pick(g.rng, `1`, `1`, `"1"`, `null`, `true`, `0.5`, `[1]`, `{"a":null}`), nil
}

func (g *generator) changeMap() ops.Op {
	text, as := g.value()
	switch n := g.rng.IntN(10); {
	case n < 2:
		return ops.Op{Kind: ops.Delete, Key: g.key()}
	case n < 3 && !slices.Contains(g.without, string(ops.Assign)):
		return ops.Op{Kind: ops.Assign, JSON: fmt.Sprintf(`{%q:%s}`, g.key(), text)}
	}
	return ops.Op{Kind: ops.Set, Key: g.key(), JSON: text, As: as}
}

func (g *generator) changeArray(length int) ops.Op {
	text, as := g.value()
	values := pick(g.rng, "["+text+"]", "["+text+","+text+"]")
	index := pick(g.rng, 0, g.rng.IntN(length+1))
	switch n := g.rng.IntN(10); {
	case n < 3 && index < length:
		return ops.Op{Kind: ops.DeleteValues, Index: index, Len: 1 + g.rng.IntN(min(length-index, 3))}
	case n < 5:
		return ops.Op{Kind: ops.Append, JSON: values, As: as}
	}
	return ops.Op{Kind: ops.InsertValues, Index: index, JSON: values, As: as}
}

func (g *generator) changeText(length int) ops.Op {
	offset := g.rng.IntN(length + 1)
	count := min(length-offset, 1+g.rng.IntN(4))
	marks := pick(g.rng, `{"bold":true}`, `{"bold":null}`, `{"link":"x"}`, `{"bold":true,"link":"y"}`)
	var step string
	switch n := g.rng.IntN(10); {
	case n < 2:
		return ops.Op{Kind: ops.InsertText, Offset: offset, Text: pick(g.rng, "a", "bcd", "é\n")}
	case n < 3 && count > 0:
		return ops.Op{Kind: ops.DeleteText, Offset: offset, Len: count}
	case n < 4 && count > 0:
		step = fmt.Sprintf(`{"delete":%d}`, count)
	case n < 7 && count > 0:
		step = fmt.Sprintf(`{"retain":%d,"attributes":%s}`, count, marks)
	case n < 8 && length > 0: // a root that has held only a map would be an array
		step = fmt.Sprintf(`{"insert":{"a":1},"as":"map","attributes":%s}`, marks)
	default:
		step = fmt.Sprintf(`{"insert":%s,"attributes":%s}`, pick(g.rng, `"word"`, `"xy"`, `{"image":1}`), marks)
	}
	if offset > 0 {
		step = fmt.Sprintf(`{"retain":%d},%s`, offset, step)
	}
	return ops.Op{Kind: ops.ApplyDelta, JSON: "[" + step + "]"}
}
