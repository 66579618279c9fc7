//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

const lexicalBlocks = `[
	{"type":"heading","tag":"h1","children":[{"type":"text","text":"Plans 🌍"}]},
	{"type":"paragraph","children":[{"type":"text","text":"We "},{"type":"text","text":"meet","format":1},{"type":"linebreak"},
		{"type":"link","url":"#room","children":[{"type":"text","text":"here"}]}]},
	{"type":"list","listType":"bullet","start":1,"children":[{"type":"listitem","value":1,"children":[{"type":"text","text":"maps"}]}]}]`

// A lexicalNode is a node of Lexical's JSON.
type lexicalNode struct {
	Type, Text, Tag, URL string
	Format               any // of a text, its bits: 1 is bold and 2 italic
	Children             []lexicalNode
}

// String writes a node as in heading:h1["plain"/0 "bold"/1].
func (n lexicalNode) String() string {
	switch n.Type {
	case "text":
		return fmt.Sprintf("%q/%v", n.Text, n.Format)
	case "linebreak":
		return n.Type
	}
	if detail := n.Tag + n.URL; detail != "" {
		return fmt.Sprint(n.Type, ":", detail, n.Children)
	}
	return fmt.Sprint(n.Type, n.Children)
}

// lexicalChildren reads an element, which is an XmlText. That embeds an XmlText for each child
// element, and a map for each line break and each text node, whose characters follow it.
func lexicalChildren(t *testing.T, v *tree.View, element tree.Text) (children []lexicalNode) {
	t.Helper()
	for _, op := range v.Delta(element) {
		switch insert := op.Insert.(type) {
		case string:
			children[len(children)-1].Text += insert
		case tree.Map:
			children = append(children, lexicalProperties(t, v, insert))
		case tree.Text:
			child := lexicalProperties(t, v, insert.Attributes())
			child.Children = lexicalChildren(t, v, insert)
			children = append(children, child)
		}
	}
	return children
}

func lexicalProperties(t *testing.T, v *tree.View, m tree.Map) lexicalNode {
	t.Helper()
	var p struct {
		Type   string `json:"__type"`
		Tag    string `json:"__tag"`
		URL    string `json:"__url"`
		Format any    `json:"__format"`
	}
	check(t, v.Decode(m, &p))
	return lexicalNode{Type: p.Type, Tag: p.Tag, URL: p.URL, Format: p.Format}
}

func wantLexical(editor *remote, d *doc.Doc, want string) {
	t := editor.t
	t.Helper()
	var shown struct{ Root lexicalNode }
	editor.call("read", args{}, &shown)
	if got := fmt.Sprint(shown.Root.Children); got != want {
		t.Fatalf("Lexical shows\n%s, want\n%s", got, want)
	}
	check(t, d.View(func(v *tree.View) error {
		root, err := v.TextAt("root")
		check(t, err)
		if got := fmt.Sprint(lexicalChildren(t, v, root)); got != want {
			t.Fatalf("Go shows\n%s, want\n%s", got, want)
		}
		return nil
	}))
}

// lexicalText returns what starts a text node.
func lexicalText(format int) doc.Shared {
	return doc.NewMap(map[string]any{"__type": "text", "__format": format, "__style": "", "__mode": 0, "__detail": 0})
}

func TestLexical(t *testing.T) {
	t.Parallel()
	editor := startApp(t, "lexical").open(t, 1, true)
	editor.call("append", args{"blocks": json.RawMessage(lexicalBlocks)}, nil)
	d, err := doc.Load(editor.state())
	check(t, err)
	wantLexical(editor, d, `[heading:h1["Plans 🌍"/0] paragraph["We "/0 "meet"/1 linebreak link:#room["here"/0]] list:ul[listitem["maps"/0]]]`)

	editFor(editor, d, func(tx *doc.Tx) error {
		heading, err := tx.TextAt("root", 0)
		check(t, err)
		check(t, tx.Set(heading.Attributes(), "__tag", "h2"))
		check(t, tx.InsertText(heading, 1, "Our ")) // after the map that starts the text node
		meet, err := tx.MapAt("root", 1, 4)
		check(t, err)
		check(t, tx.Set(meet, "__format", 3))

		root, err := tx.TextAt("root")
		check(t, err)
		last := tx.Len(root)
		check(t, tx.InsertEmbed(root, last, doc.NewXMLText(""), nil))
		paragraph, err := tx.TextAt(root, last)
		check(t, err)
		for key, value := range map[string]any{"__type": "paragraph", "__format": 0, "__indent": 0, "__dir": nil} {
			check(t, tx.Set(paragraph.Attributes(), key, value))
		}
		return tx.ApplyDelta(paragraph, tree.Delta{{Insert: lexicalText(2)}, {Insert: "From "}, {Insert: lexicalText(0)}, {Insert: "Go"}})
	})
	editor.call("type", args{"text": ", with 🚲"}, nil)
	pull(editor, d)
	wantLexical(editor, d, `[heading:h2["Our Plans 🌍"/0] paragraph["We "/0 "meet"/3 linebreak link:#room["here"/0]] list:ul[listitem["maps"/0]] `+
		`paragraph["From "/2 "Go, with 🚲"/0]]`)
}
