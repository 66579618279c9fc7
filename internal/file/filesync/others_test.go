package filesync

import (
	"strings"
	"testing"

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
