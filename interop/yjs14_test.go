//go:build interop

package interop

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

var roots14 = []string{"prose", "data"}

// genesis14 has Yjs 14 write elements with text directly inside, and nameless nodes that serve as a map, an array and a text.
const genesis14 = `[
	{"do":"insert","path":["prose"],"index":0,"content":[{"$node":"article","list":[[
		{"$node":"paragraph","list":["Hello"]},
		{"$node":"paragraph","keys":{"align":"left"},"list":["A 🌍 and",[{"$node":"image","keys":{"src":"a.png"}}],"more"]}]]}]},
	{"do":"format","path":["prose",0,1],"index":5,"length":3,"marks":{"bold":true}},
	{"do":"set","path":["data"],"key":"map","value":{"$node":"","keys":{"n":1}}},
	{"do":"set","path":["data"],"key":"array","value":{"$node":"","list":[[1,"two",{"$node":"","keys":{"n":3}}]]}},
	{"do":"set","path":["data"],"key":"text","value":{"$node":"","list":["Some text"]}}]`

// A pair14 is a Go replica and one of Yjs 14, which pass each other all their updates at once.
type pair14 struct {
	*doc.Doc
	t   *testing.T
	yjs *remote
}

func newPair14(t *testing.T, yjs *driver, ours, theirs uint64) pair14 {
	t.Helper()
	return pair14{doc.New(doc.WithClient(ours), doc.WithRoot("prose")), t, yjs.open(t, theirs, true)}
}

// call has Yjs run a command, and applies what that emits.
func (p pair14) call(command string, request args) {
	var emitted changed
	p.yjs.call(command, request, &emitted)
	for _, update := range emitted.V1 {
		check(p.t, p.Apply(update))
	}
}

func (p pair14) read(command string, request args) map[string]any {
	var answer struct{ Roots map[string]any }
	request["roots"] = roots14
	p.yjs.call(command, request, &answer)
	return answer.Roots
}

var errRehearsed = errors.New("only a rehearsal")

// edit has one of the two take a random step. If that is Go, Yjs must read what its own step would have left.
func (p pair14) edit(random *rand.Rand) {
	var step args
	inGo := random.IntN(3) > 0
	update, err := p.Update(func(tx *doc.Tx) error {
		step = editor{tx, p.t, random}.step14()
		if inGo {
			return nil
		}
		return errRehearsed
	})
	p.t.Logf("client %d, in Go %t: %s", p.Client(), inGo, jsonOf(p.t, step))
	if errors.Is(err, errRehearsed) {
		p.call("edit", args{"steps": []args{step}})
		return
	}
	check(p.t, err)
	own := p.read("rehearse", args{"steps": []args{step}, "whole": true})
	if update != nil {
		p.call("apply", args{"update": hexBytes(update)})
	}
	sameByName(p.t, "the edit", p.read("read", args{"whole": true}), own)
}

func (p pair14) compare() {
	var ours map[string]any
	check(p.t, p.View(func(v *tree.View) error {
		data, err := v.MapAt("data")
		check(p.t, err)
		return json.Unmarshal(jsonOf(p.t, args{"prose": describe14(v, v.Top()), "data": describe14(v, data)}), &ours)
	}))
	sameByName(p.t, "the content", ours, p.read("read", args{}))
}

// describe14 writes a value as apps/yjs14.js does.
func describe14(v *tree.View, value any) any {
	handle, ok := value.(tree.Handle)
	if !ok {
		return value
	}
	n, keys, units := tree.NodeOf(handle), args{}, []any{}
	for key, member := range v.Entries(n.Attributes()) {
		keys[key] = describe14(v, member)
	}
	for _, op := range delta14(v, handle) {
		marks := withMarks(nil, op.Attributes)
		if text, ok := op.Insert.(string); ok {
			for _, char := range utf16.Encode([]rune(text)) {
				units = append(units, []any{char, marks})
			}
			continue
		}
		for _, member := range listOf(tree.Delta{op}) {
			units = append(units, []any{[]any{describe14(v, member)}, marks})
		}
	}
	name := ""
	if n.Kind() == tree.KindElement {
		name = v.Name(tree.Element{Node: n}).Local
	}
	return args{"$node": name, "keys": keys, "units": units}
}

// delta14 returns a list as Yjs 14 has it: an element's text nodes are part of its own.
func delta14(v *tree.View, handle tree.Handle) (delta tree.Delta) {
	p := place{handle: handle}
	p.read(v)
	if _, isElement := handle.(tree.Element); !isElement {
		return p.delta
	}
	for _, op := range p.delta {
		if text, ok := op.Insert.(tree.Text); ok {
			delta = append(delta, v.Delta(text)...)
		} else {
			delta = append(delta, op)
		}
	}
	return delta
}

func TestYjs14(t *testing.T) {
	t.Parallel()
	yjs := startApp(t, "yjs14")
	t.Run("export and edits", func(t *testing.T) {
		p := newPair14(t, yjs, 1, 2)
		p.call("edit", args{"steps": json.RawMessage(genesis14)})
		var xml strings.Builder
		check(t, p.Export(&xml))
		for _, want := range []string{`<paragraph>Hello</paragraph>`, `<paragraph align="left">A 🌍 <bold `, `>and</bold><image src="a.png"/>more</paragraph>`} {
			if !strings.Contains(xml.String(), want) {
				t.Errorf("the export lacks %s:\n%s", want, &xml)
			}
		}

		update, err := p.Update(func(tx *doc.Tx) error {
			first, _ := tx.Child(tx.Root(), 0).Element()
			hello, _ := tx.Child(first, 0).Text()
			check(t, tx.InsertText(hello, 5, ", "))
			_, err := tx.InsertXML(first, 1, `<link to="#w">world</link>!`)
			check(t, err)
			return tx.Remove(tx.Child(tx.Root(), 1))
		})
		check(t, err)
		p.call("apply", args{"update": hexBytes(update)})
		var shown struct{ Text string }
		p.yjs.call("string", args{"path": []string{"prose"}}, &shown)
		if want := `<article><paragraph>Hello, <link to="#w">world</link>!</paragraph></article>`; shown.Text != want {
			t.Errorf("Yjs 14 shows %s, want %s", shown.Text, want)
		}
	})

	eachHistory(t, func(t *testing.T, random *rand.Rand) {
		clients := clientIDs(random)
		pairs := []pair14{newPair14(t, yjs, clients[0], clients[1]), newPair14(t, yjs, clients[2], clients[3])}
		pairs[0].call("edit", args{"steps": json.RawMessage(genesis14)})
		pairs[1].call("apply", args{"update": hexBytes(pairs[0].State())})
		for range steps / 2 {
			p := pick(random, pairs)
			if random.IntN(4) == 0 {
				t.Logf("client %d receives an update", p.Client())
				update := pick(random, pairs).Diff(p.StateVector())
				check(t, p.Apply(update))
				p.call("apply", args{"update": hexBytes(update)})
			} else {
				p.edit(random)
			}
			p.compare()
		}
	})
}
