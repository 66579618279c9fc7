//go:build interop

package interop

import (
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// An editorText is a text, and the part of it that is selected.
type editorText struct{ Text, Selected string }

func TestCodeMirror(t *testing.T) {
	t.Parallel()
	view := startApp(t, "codemirror").open(t, 1, true)
	view.call("change", args{"changes": args{"from": 0, "insert": "// 🌍\nlet a = 1\nlog(a)\n"}}, nil)
	var selection struct{ Anchor, Head tree.Position }
	view.call("select", args{"anchor": 16, "head": 22}, &selection)
	d, err := doc.Load(view.state())
	check(t, err)

	bothShow := func(want editorText) {
		t.Helper()
		var ours, theirs editorText
		view.call("read", args{}, &theirs)
		check(t, d.View(func(v *tree.View) error {
			code, err := v.TextAt("codemirror")
			check(t, err)
			byteAt := func(p tree.Position) int {
				_, offset, _ := v.Locate(p)
				offset, err := v.Offset(code, offset, tree.UTF16, tree.Bytes)
				check(t, err)
				return offset
			}
			ours = editorText{v.Text(code), v.Text(code)[byteAt(selection.Anchor):byteAt(selection.Head)]}
			return nil
		}))
		if ours != want || theirs != want {
			t.Fatalf("Go shows %q and CodeMirror %q, want %q", ours, theirs, want)
		}
	}
	bothShow(editorText{"// 🌍\nlet a = 1\nlog(a)\n", "log(a)"})

	// Someone renames the variable with two cursors, while the Go program edits around it.
	view.call("change", args{"changes": []args{{"from": 10, "to": 11, "insert": "sum"}, {"from": 20, "to": 21, "insert": "sum"}}}, nil)
	editFor(view, d, func(tx *doc.Tx) error {
		code, err := tx.TextAt("codemirror")
		check(t, err)
		check(t, tx.ApplyDelta(code, tree.Delta{{Retain: 6}, {Delete: 3}, {Insert: "const"}, {Retain: 6}, {Insert: " + 2"}}))
		return tx.InsertText(code, 5, " é🚲")
	})
	pull(view, d)
	bothShow(editorText{"// 🌍 é🚲\nconst sum = 1 + 2\nlog(sum)\n", "log(sum)"})
}
