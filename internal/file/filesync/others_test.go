package filesync

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/ops"
)

// withoutMarker returns the file as an editor that drops the marker holds it.
func (r *rig) withoutMarker() string { return marker.ReplaceAllString(r.read(), "") }

// A tool rewrites the current file, and then an editor that has not reloaded saves.
func TestAStaleSaveWithoutAMarkerAfterAFreshOne(t *testing.T) {
	for _, restart := range []bool{false, true} {
		r := newRig(t, seed)
		stale := r.withoutMarker()
		r.remote(set(0, "f", "9"), set(1, "g", "1"), ops.Op{Kind: ops.InsertText, Path: []int{2, 0}, Text: "zero "}, insert(`<x/>`))
		r.save(r.withoutMarker(), "", "")
		if restart {
			r.open()
		}
		stale = r.save(stale, "<r>", `<r k="1">`)
		r.expect(`<r k="1"><x/><a id="a" f="9"/><b id="b" g="1"/><t>zero one two</t></r>`, "x[1]: removal", "@f", "@g", "text", "a copy is kept")
		r.save(stale, "two", "2")
		r.expect(`<r k="1"><x/><a id="a" f="9"/><b id="b" g="1"/><t>zero one 2</t></r>`)
	}
}

func TestASaveWithoutAMarkerLeavesWhatWasPutBack(t *testing.T) {
	r := newRig(t, seed)
	undo := r.doc.NewUndo()
	must(ops.Apply(r.doc, set(0, "f", "9"), ops.Op{Kind: ops.Remove, Path: []int{1}}))
	r.steps(1)
	buffer := r.withoutMarker()
	must(undo.Undo())
	r.steps(1)
	r.save(buffer, "one", "1")
	r.expect(strings.Replace(seed, "one", "1", 1), "@f", "removal", "a copy is kept")
}

func TestSavesWithoutAMarkerStillEditAndRemove(t *testing.T) {
	r := newRig(t, seed)
	r.remote(set(0, "f", "9"), insert(`<x k="1"/>`))
	buffer := r.save(r.withoutMarker(), `<t>`, `<mine/><t>`)
	for _, edit := range [][2]string{{`<mine/>`, ``}, {`<b id="b"/>`, ``}, {`k="1"`, `k="2"`}, {`f="9"`, `f="5"`}, {`f="5"`, `f="0"`}} {
		buffer = r.save(buffer, edit[0], edit[1])
		r.expect(buffer)
	}
}

func remove(path ...int) ops.Op { return ops.Op{Kind: ops.Remove, Path: path} }

// eachStaleSave runs a test in which others edit, an editor that drops the marker
// loads the file, others edit again, and the editor saves with one attribute added.
func eachStaleSave(t *testing.T, xml string, before, after []ops.Op, messages ...string) {
	for _, profile := range []doc.Profile{doc.Linked, doc.Plain} {
		for _, between := range []string{"nothing", "a restart", "a fresh save"} {
			t.Run(fmt.Sprint(profile, " ", between), func(t *testing.T) {
				r := newRig(t, xml, doc.WithProfile(profile))
				if before != nil {
					r.remote(before...)
				}
				buffer := r.withoutMarker()
				r.remote(after...)
				want := strings.Replace(r.withoutMarker(), "<r>", `<r k="1">`, 1)
				switch between {
				case "a restart":
					r.open()
				case "a fresh save":
					r.save(r.withoutMarker(), "", "")
				}
				buffer = r.save(buffer, "<r>", `<r k="1">`)
				if between == "a fresh save" && messages != nil {
					r.said(append(messages, "a copy is kept")...)
				}
				r.messages = nil
				r.expect(want)
				r.save(buffer, `k="1"`, `k="2"`)
				r.expect(strings.Replace(want, `k="1"`, `k="2"`, 1))
			})
		}
	}
}

func TestASaveWithoutAMarkerTakesNothingBack(t *testing.T) {
	const indented = "<r>\n <a id=\"a\" f=\"0\"/>\n <b id=\"b\"/>\n <t>one two three</t>\n</r>"
	list := func(list ...ops.Op) []ops.Op { return list }
	move := func(from, to []int, index int) []ops.Op {
		return list(ops.Op{Kind: ops.Move, Path: from, NewParent: to, Index: index})
	}
	for name, c := range map[string]struct {
		xml           string
		before, after []ops.Op
		message       string
	}{
		"a shape that came and went":       {seed, list(insert(`<c id="c"/>`)), list(remove(0)), "removed it"},
		"one without an id":                {seed, list(insert(`<g><c r="1"/>text</g>`)), list(remove(0)), "removed it"},
		"one with its line":                {indented, list(insert("\n <c r='1'/>")), list(remove(0), remove(0)), "removed it"},
		"a shape from the start":           {seed, nil, list(remove(1)), "removed it"},
		"a new shape that changed":         {seed, list(insert(`<c r="1"><d/></c>`)), list(set(0, "r", "2")), "@r"},
		"a new shape that got a neighbour": {seed, list(insert(`<c r="1"/>`)), move([]int{2}, nil, 0), "moved it"},
		"a shape that changed and went":    {`<r><g><c r="1"/></g><t/></r>`, list(ops.Op{Kind: ops.SetAttr, Path: []int{0, 0}, Name: "r", Value: "2"}), list(remove(0)), "removed it"},
		"a value that came and went":       {seed, list(set(1, "f", "1")), list(ops.Op{Kind: ops.RemoveAttr, Path: []int{1}, Name: "f"}), "@f"},
		"a move":                           {seed, nil, move([]int{0}, []int{1}, 0), "moved it"},
		"a move there and back":            {seed, move([]int{0}, []int{1}, 0), move([]int{0, 0}, nil, 0), "moved it"},
		"another order":                    {seed, nil, move([]int{0}, nil, 3), "moved it"},
		"an order there and back":          {seed, move([]int{0}, nil, 2), move([]int{1}, nil, 0), "moved it"},
		"another order among white space":  {indented, nil, move([]int{1}, nil, 6), "moved it"},
		"a deleted word":                   {indented, nil, list(ops.Op{Kind: ops.DeleteText, Path: []int{5, 0}, Offset: 3, Len: 4}), "text"},
	} {
		t.Run(name, func(t *testing.T) { eachStaleSave(t, c.xml, c.before, c.after, c.message) })
	}
}

func TestAfterARestartASaveWithoutAMarkerRemovesItsOwnWork(t *testing.T) {
	r := newRig(t, seed)
	buffer := r.save(r.withoutMarker(), `<t>`, `<mine/><t>`)
	r.open()
	r.save(buffer, `<mine/>`, ``)
	r.expect(seed)
}

func TestAMemoryForgetsTheOldestFacts(t *testing.T) {
	var m memory
	for i := range maxFacts + 1 {
		m.note(typed, "", strconv.Itoa(i))
	}
	if len(m.Facts) > maxFacts || m.has(typed, "", "0") || !m.has(typed, "", strconv.Itoa(maxFacts*3/4)) {
		t.Errorf("it has the wrong %d facts", len(m.Facts))
	}
}

func TestASaveWithoutAMarkerThatMayHaveChangedANewShapeIsAConflict(t *testing.T) {
	r := newRig(t, seed)
	r.remote(insert(`<c x="1" y="2" r="3" fill="red"/>`))
	r.save(r.withoutMarker(), "red", "blue")
	if !strings.Contains(strings.Join(r.messages, "\n"), "conflict") || !strings.Contains(r.kept(), "blue") || !strings.Contains(r.read(), "red") {
		t.Errorf("the file is %s, and the messages are %q", r.read(), r.messages)
	}
}
