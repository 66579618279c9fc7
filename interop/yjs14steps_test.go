//go:build interop

package interop

import (
	"encoding/json"
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// This file makes random edits of a document of Yjs 14, and returns each as the step that apps/yjs14.js takes.

// fragments14 are pieces of XML, each with the content that Yjs 14 inserts for it.
var fragments14 = [][2]string{
	{`<break/>`, `[{"$node":"break"}]`},
	{`<paragraph align="right">New é🌍</paragraph>`, `[{"$node":"paragraph","keys":{"align":"right"},"list":["New é🌍"]}]`},
	{`<quote>a<em>b</em>c</quote><rule/>`, `[{"$node":"quote","list":["a",[{"$node":"em","list":["b"]}],"c"]},{"$node":"rule"}]`},
	{`loose`, `"loose"`},
}

// width is how many indexes of its parent's list a node takes.
func (e editor) width(n tree.Node) int {
	if n.Kind() == tree.KindText {
		return e.Len(n)
	}
	return 1
}

// offsetOf returns the index in a parent's list of one of its children.
func (e editor) offsetOf(parent tree.Node, child int) (offset int) {
	for i := range child {
		offset += e.width(e.Child(parent, i))
	}
	return offset
}

// pathOf returns the path to where a node starts.
func (e editor) pathOf(n tree.Node) []any {
	if n == e.Top().Node {
		return []any{"prose"}
	}
	return append(e.pathOf(e.Parent(n)), e.offsetOf(e.Parent(n), e.Index(n)))
}

// stepAt returns a step on the list that holds a node, at an offset from where that starts.
func (e editor) stepAt(n tree.Node, offset int, step args) args {
	step["path"], step["index"] = e.pathOf(e.Parent(n)), e.offsetOf(e.Parent(n), e.Index(n))+offset
	return step
}

func (e editor) step14() args {
	nodes := slices.Collect(e.Descendants(e.Root()))
	elements := append(slices.DeleteFunc(slices.Clone(nodes), func(n tree.Node) bool { return n.Kind() != tree.KindElement }), e.Root().Node)
	parent := tree.Element{Node: pick(e.random, elements)}
	index := e.random.IntN(e.NumChildren(parent) + 1)
	switch n := e.random.IntN(12); {
	case n < 3:
		return e.editData14()
	case n == 3:
		return e.editKeys14(parent.Attributes(), e.pathOf(parent.Node))
	case n > 5 && len(nodes) > 0:
		return e.editNode14(pick(e.random, nodes), parent, index)
	}
	fragment := pick(e.random, fragments14)
	step := args{"do": "insert", "path": e.pathOf(parent.Node), "index": e.offsetOf(parent.Node, index), "content": json.RawMessage(fragment[1])}
	_, err := e.InsertXML(parent, index, fragment[0])
	check(e.t, err)
	return step
}

// editNode14 edits a text, removes a node, or moves an element to an index of parent.
func (e editor) editNode14(n tree.Node, parent tree.Element, index int) args {
	text, isText := n.Text()
	if isText && e.random.IntN(8) > 0 {
		start := e.stepAt(n, 0, args{})
		step := e.editText14(text)
		step["path"], step["index"] = start["path"], start["index"].(int)+step["index"].(int)
		return step
	}
	if isText || n == parent.Node || slices.Contains(slices.Collect(e.Descendants(n)), parent.Node) || e.random.IntN(3) == 0 {
		step := e.stepAt(n, 0, args{"do": "delete", "length": e.width(n)})
		check(e.t, e.Remove(n))
		return step
	}
	step := e.stepAt(n, 0, args{"do": "move", "to": e.pathOf(parent.Node), "offset": e.offsetOf(parent.Node, index)})
	_, err := e.Move(n, parent, index)
	check(e.t, err)
	return step
}

func (e editor) editText14(text tree.Text) args {
	index := e.stride(text, 0)
	length, words, marks := e.stride(text, index), pick(e.random, twinTexts), randomMarks(e.random)
	switch e.random.IntN(7) {
	case 0:
		check(e.t, e.DeleteText(text, index, length))
		return args{"do": "delete", "index": index, "length": length}
	case 1, 2:
		check(e.t, e.InsertText(text, index, words))
		return args{"do": "type", "index": index, "text": words}
	case 3:
		check(e.t, e.InsertMarked(text, index, words, marks))
		return args{"do": "insert", "index": index, "content": words, "marks": marks}
	case 4:
		embed := e.parsed(embeds)
		check(e.t, e.InsertEmbed(text, index, embed, marks))
		return args{"do": "insert", "index": index, "content": []any{embed}, "marks": marks}
	}
	check(e.t, e.Format(text, index, length, marks))
	return args{"do": "format", "index": index, "length": length, "marks": marks}
}

// value14 returns a value and its spec.
func (e editor) value14() (value, spec any) {
	switch e.random.IntN(8) {
	case 0:
		return doc.NewMap(args{"k": true}), args{"$node": "", "keys": args{"k": true}}
	case 1:
		return doc.NewArray(1, "x"), args{"$node": "", "list": []any{[]any{1, "x"}}}
	case 2:
		return doc.NewText("é🌍"), args{"$node": "", "list": []any{"é🌍"}}
	}
	value = e.parsed(typedValues[2:]) // -0 does not survive the way back
	return value, value
}

func (e editor) editKeys14(m tree.Map, path []any) args {
	key := pick(e.random, []string{"a", "b", "align"})
	if e.random.IntN(4) == 0 {
		check(e.t, e.Delete(m, key))
		return args{"do": "unset", "path": path, "key": key}
	}
	value, spec := e.value14()
	check(e.t, e.Set(m, key, value))
	return args{"do": "set", "path": path, "key": key, "value": spec}
}

// editData14 edits one of the nameless nodes.
func (e editor) editData14() (step args) {
	key := pick(e.random, []string{"map", "array", "text"})
	found, err := e.ValueAt("data", key)
	check(e.t, err)
	switch found := found.(type) {
	case tree.Map:
		step = e.editKeys14(found, nil)
	case tree.Text:
		step = e.editText14(found)
	case tree.Array:
		step = e.editArray14(found)
	default:
		e.t.Fatalf("the %s reads as a %T", key, found)
	}
	step["path"] = []any{"data", key}
	return step
}

func (e editor) editArray14(a tree.Array) args {
	index := e.random.IntN(e.Len(a) + 1)
	if index < e.Len(a) && e.random.IntN(3) == 0 {
		check(e.t, e.DeleteValues(a, index, 1))
		return args{"do": "delete", "index": index, "length": 1}
	}
	value, spec := e.value14()
	check(e.t, e.Insert(a, index, value))
	return args{"do": "insert", "index": index, "content": []any{spec}}
}
