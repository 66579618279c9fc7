//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	netpeer "github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/tree"
)

// An editorNode is a node of ProseMirror's JSON.
type editorNode struct {
	Type, Text     string
	Attrs          map[string]any
	Marks, Content []editorNode
}

// String writes a node as in heading{level:2}["a" strong("b")], without the attributes that are null.
func (n editorNode) String() string {
	var attrs []string
	for _, name := range slices.Sorted(maps.Keys(n.Attrs)) {
		if value := n.Attrs[name]; value != nil {
			attrs = append(attrs, fmt.Sprintf("%s:%#v", name, value))
		}
	}
	text := n.Type
	if n.Text != "" {
		text = `"` + n.Text + `"`
	}
	if attrs != nil {
		text += "{" + strings.Join(attrs, " ") + "}"
	}
	for _, mark := range slices.SortedFunc(slices.Values(n.Marks), func(a, b editorNode) int { return strings.Compare(b.Type, a.Type) }) {
		text = mark.String() + "(" + text + ")"
	}
	if n.Content != nil {
		text += fmt.Sprint(n.Content)
	}
	return text
}

// editorContent reads a node's children as y-prosemirror does.
func editorContent(v *tree.View, parent tree.Element) (content []editorNode) {
	for child := range v.Children(parent) {
		if e, ok := child.Element(); ok {
			n := editorNode{Type: v.Name(e).Local, Attrs: map[string]any{}, Content: editorContent(v, e)}
			for name := range v.Attrs(e) {
				n.Attrs[name.Local], _ = v.AttrValue(e, name.Local)
			}
			content = append(content, n)
		}
		text, _ := child.Text()
		for _, run := range v.Runs(text) {
			n := editorNode{Text: run.Text}
			for name, value := range run.Marks {
				attrs, _ := value.(map[string]any)
				n.Marks = append(n.Marks, editorNode{Type: name, Attrs: attrs})
			}
			content = append(content, n)
		}
	}
	return content
}

// A writingPair is an editor and a Go program on one document of a host.
type writingPair struct {
	t       *testing.T
	editor  *remote
	program *netpeer.Peer
}

// await repeats read until it gives want.
func (w writingPair) await(who, want string, read func() string) {
	w.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); read() != want; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("%s shows\n%s, want\n%s", who, read(), want)
		}
	}
}

func (w writingPair) shown() (answer struct {
	Doc        editorNode
	Selections string
},
) {
	w.editor.call("readEditor", args{}, &answer)
	return answer
}

func outline(t *testing.T, d *doc.Doc) (text string) {
	t.Helper()
	check(t, d.View(func(v *tree.View) error {
		text = fmt.Sprint(editorContent(v, v.Top()))
		return nil
	}))
	return text
}

func (w writingPair) bothShow(want string) {
	w.t.Helper()
	w.await("the editor", want, func() string { return fmt.Sprint(w.shown().Doc.Content) })
	w.await("the Go program", want, func() string { return outline(w.t, w.program.Doc()) })
}

// edit has the Go program edit the first text of a top-level node.
func (w writingPair) edit(block int, fn func(*doc.Tx, tree.Text) error) {
	w.t.Helper()
	_, err := w.program.Doc().Update(func(tx *doc.Tx) error {
		text, _ := tx.Child(tx.Child(tx.Top(), block), 0).Text()
		return fn(tx, text)
	})
	check(w.t, err)
}

// editorSelection returns the text that the editor's awareness state says is selected.
func (w writingPair) editorSelection() (selected string) {
	var state struct {
		Cursor struct{ Anchor, Head tree.Position }
	}
	if raw := w.program.Presence()[editorClient]; raw != nil {
		check(w.t, json.Unmarshal(raw, &state))
	}
	check(w.t, w.program.Doc().View(func(v *tree.View) error {
		n, from, _ := v.Locate(state.Cursor.Anchor)
		_, to, _ := v.Locate(state.Cursor.Head)
		if text, ok := n.Text(); ok {
			from, _ = v.Offset(text, from, tree.UTF16, tree.Bytes)
			to, _ = v.Offset(text, to, tree.UTF16, tree.Bytes)
			selected = v.Text(text)[from:to]
		}
		return nil
	}))
	return selected
}

const editorClient = 4242

// newPair hosts an empty document, and opens an editor on it with a token of some level.
func newPair(t *testing.T, yjs *driver, level session.Level) (w writingPair, h *hosttest.Host, url string) {
	t.Helper()
	h = hosttest.Start(t, host.Options{})
	check(t, h.Create(t.Context(), "notes", session.Config{Owner: session.KeyOf(hosttest.Owner), Root: "prosemirror"}))
	tokenURL := func(level session.Level) string {
		return "ws://" + h.Name + "/notes@main?token=" + h.Token("notes@main", hosttest.Owner, level, time.Hour)
	}
	url = tokenURL(session.Write)
	w = writingPair{t, yjs.open(t, editorClient, true), h.Peer(url, netpeer.Options{})}
	w.editor.call("openEditor", args{"url": tokenURL(level), "root": "prosemirror"}, nil)
	t.Cleanup(func() { w.editor.call("closeEditor", args{}, nil) })
	return w, h, url
}

func TestProseMirror(t *testing.T) {
	yjs := startYjs(t)
	t.Run("edits with a Go program", func(t *testing.T) {
		w, h, url := newPair(t, yjs, session.Write)
		w.takeTurns()
		w.shareCursors()
		final := w.workApart()

		check(t, w.program.Sync(hosttest.Context(t)))
		h.Restart()
		late := h.Peer(url, netpeer.Options{})
		w.await("a new peer of the restarted host", final, func() string { return outline(t, late.Doc()) })
	})

	// Yjs deletes a redundant mark of its own accord, which a reader may not do.
	t.Run("keeps reading after its clean-up is refused", func(t *testing.T) {
		w, h, url := newPair(t, yjs, session.Read)
		w.edit(0, func(tx *doc.Tx, _ tree.Text) error {
			_, err := tx.InsertXML(tx.Top(), 0, `<paragraph>one two</paragraph>`)
			return err
		})
		w.bothShow(`[paragraph["one two"]]`)
		second := writingPair{t, w.editor, h.Peer(url, netpeer.Options{})}
		second.bothShow(`[paragraph["one two"]]`)
		second.program.SetOffline(true)
		for _, each := range []writingPair{second, w} {
			each.edit(0, func(tx *doc.Tx, text tree.Text) error {
				return tx.Format(text, 0, 3, tree.Marks{"em": map[string]any{}})
			})
		}
		second.program.SetOffline(false)
		w.await("the editor", "a deletion", func() string {
			if _, snapshot := w.editor.version(); snapshot[len(snapshot)-1] != 0 {
				return "a deletion"
			}
			return "none"
		})
		for i, want := range []string{`[paragraph[em("one") " two!"]]`, `[paragraph[em("one") " two!!"]]`} {
			w.edit(0, func(tx *doc.Tx, text tree.Text) error { return tx.InsertText(text, 7+i, "!") })
			w.bothShow(want)
		}
	})
}

func (w writingPair) takeTurns() {
	for _, action := range []args{
		{"action": "type", "text": "Plans🌍 We meet on Friday"},
		{"action": "split", "near": " We"},
		{"action": "type", "near": " We", "len": 1, "text": ""},
		{"action": "block", "near": "Plans", "type": "heading", "attrs": args{"level": 2}},
		{"action": "mark", "near": "Friday", "len": 6, "type": "strong"},
	} {
		w.editor.call("useEditor", action, nil)
	}
	w.bothShow(`[heading{level:2}["Plans🌍"] paragraph["We meet on " strong("Friday")]]`)

	w.edit(1, func(tx *doc.Tx, text tree.Text) error {
		check(w.t, tx.SetAttrValue(tx.Root(), "level", 3))
		check(w.t, tx.Format(text, 3, 4, tree.Marks{"link": map[string]any{"href": "#room"}}))
		check(w.t, tx.InsertMarked(text, 0, "🚲 ", tree.Marks{"em": map[string]any{}}))
		_, err := tx.InsertXML(tx.Top(), 2, `<paragraph>Bring maps<image src="map.png"/></paragraph>`)
		return err
	})
	w.bothShow(`[heading{level:3}["Plans🌍"] paragraph[em("🚲 ") "We " link{href:"#room"}("meet") " on " strong("Friday")] ` +
		`paragraph["Bring maps" image{src:"map.png"}]]`)
}

func (w writingPair) shareCursors() {
	w.editor.call("useEditor", args{"action": "select", "near": "meet", "len": 4}, nil)
	w.await("the editor's selection, in Go,", "meet", w.editorSelection)

	var anchor, head tree.Position
	w.edit(2, func(tx *doc.Tx, text tree.Text) (err error) {
		anchor, err = tx.Position(text, 6, tree.Right)
		check(w.t, err)
		head, err = tx.Position(text, 10, tree.Left)
		check(w.t, err)
		return tx.InsertText(text, 6, "old ")
	})
	check(w.t, w.program.SetPresence(args{"cursor": args{"anchor": anchor, "head": head}}))
	w.await("the Go program's selection, in the editor,", "maps", func() string { return w.shown().Selections })
}

// workApart has both edit and format the same words while the editor is offline.
func (w writingPair) workApart() string {
	w.editor.call("setOnline", args{"online": false}, nil)
	w.editor.call("useEditor", args{"action": "mark", "near": "Bring", "len": 9, "type": "strong"}, nil)
	w.editor.call("useEditor", args{"action": "unmark", "near": "Friday", "len": 6, "type": "strong"}, nil)
	w.editor.call("useEditor", args{"action": "type", "near": "🌍", "text": " for May"}, nil)
	w.edit(2, func(tx *doc.Tx, text tree.Text) error {
		return tx.Format(text, 6, 8, tree.Marks{"em": map[string]any{}})
	})
	w.edit(0, func(tx *doc.Tx, text tree.Text) error { return tx.InsertText(text, 0, "Our ") })
	check(w.t, w.program.Sync(hosttest.Context(w.t)))
	w.editor.call("setOnline", args{"online": true}, nil)

	const merged = `[heading{level:3}["Our Plans for May🌍"] paragraph[em("🚲 ") "We " link{href:"#room"}("meet") " on Friday"] ` +
		`paragraph[strong("Bring ") em(strong("old")) em(" maps") image{src:"map.png"}]]`
	w.bothShow(merged)
	return merged
}
