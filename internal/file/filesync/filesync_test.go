package filesync

import (
	"compress/gzip"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/ops"
)

func TestMain(m *testing.M) {
	check(flag.Set("rapid.seed", "1"))
	check(flag.Set("rapid.checks", "20"))
	os.Exit(m.Run())
}

const seed = `<r><a id="a" f="0"/><b id="b"/><t>one two</t></r>`

type tester interface {
	Helper()
	Fatalf(string, ...any)
}

// A rig is a watched file, whose replica stands for the session.
type rig struct {
	t        tester
	doc      *doc.Doc
	file     *File
	path     string
	messages []string
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func load(xml string, opts ...doc.Option) *doc.Doc {
	return must(doc.Import(strings.NewReader(xml), opts...))
}

func canonical(d *doc.Doc) string {
	var b strings.Builder
	check(d.WriteCanonical(&b))
	return b.String()
}

func newRig(t *testing.T, xml string, opts ...doc.Option) *rig {
	r := &rig{t: t, doc: load(xml, opts...), path: filepath.Join(t.TempDir(), "drawing.svg")}
	r.open()
	return r
}

func (r *rig) open() {
	r.file = must(Open(r.doc, r.path, func(m string) { r.messages = append(r.messages, m) }))
}

func (r *rig) steps(n int) {
	for range n {
		check(r.file.Step())
	}
}

func (r *rig) read() string         { return string(must(os.ReadFile(r.path))) }
func (r *rig) write(content string) { check(os.WriteFile(r.path, []byte(content), 0o600)) }

// save writes an editor's buffer with one replacement, and returns the new buffer.
func (r *rig) save(buffer, old, updated string) string {
	r.t.Helper()
	if !strings.Contains(buffer, old) {
		r.t.Fatalf("%s is not in %s", old, buffer)
	}
	buffer = strings.Replace(buffer, old, updated, 1)
	r.write(buffer)
	r.steps(2)
	return buffer
}

// remote makes someone else's edit, which reaches the file.
func (r *rig) remote(list ...ops.Op) {
	other := must(doc.Load(r.doc.State()))
	check(r.doc.Apply(must(ops.Apply(other, list...))))
	r.steps(1)
}

func insert(xml string) ops.Op { return ops.Op{Kind: ops.Insert, XML: xml} }
func set(child int, name, value string) ops.Op {
	return ops.Op{Kind: ops.SetAttr, Path: []int{child}, Name: name, Value: value}
}

var marker = regexp.MustCompile(`<\?xtxp-version \w+\?>\n?`)

// expect checks the document, the file, and a part of each message since the last call.
func (r *rig) expect(want string, messages ...string) {
	r.t.Helper()
	want = canonical(load(want))
	if got := canonical(r.doc); got != want {
		r.t.Fatalf("the document is %s, want %s", got, want)
	}
	if got := canonical(load(marker.ReplaceAllString(r.read(), ""))); got != want {
		r.t.Fatalf("the file is %s, want %s", got, want)
	}
	r.said(messages...)
}

func (r *rig) said(messages ...string) {
	r.t.Helper()
	for i, m := range messages {
		if i >= len(r.messages) || !strings.Contains(r.messages[i], m) {
			r.t.Fatalf("the messages are %q, want %q", r.messages, messages)
		}
	}
	if len(r.messages) > len(messages) {
		r.t.Fatalf("the messages are %q, want %q", r.messages, messages)
	}
	r.messages = nil
}

// kept returns the one copy that was set aside.
func (r *rig) kept() string {
	r.t.Helper()
	names := must(filepath.Glob(filepath.Join(r.file.disk.dir, "kept-*.svg")))
	if len(names) != 1 {
		r.t.Fatalf("the copies are %q, want one", names)
	}
	return string(must(os.ReadFile(names[0])))
}

func TestASaveIsNotWrittenBack(t *testing.T) {
	r := newRig(t, seed)
	saved := r.save(r.read(), `f="0"`, "\n  f='1'")
	r.steps(3)
	r.expect(`<r><a id="a" f="1"/><b id="b"/><t>one two</t></r>`)
	if r.read() != saved {
		t.Errorf("the file was rewritten as %s", r.read())
	}
}

func TestAnEditorThatNeverReloads(t *testing.T) {
	for name, open := range map[string]func(*rig) string{
		"with the marker":    (*rig).read,
		"without the marker": func(r *rig) string { return marker.ReplaceAllString(r.read(), "") },
	} {
		for _, profile := range []doc.Profile{doc.Linked, doc.Plain} {
			t.Run(fmt.Sprint(name, profile), func(t *testing.T) {
				r := newRig(t, seed, doc.WithProfile(profile))
				buffer := open(r)
				r.remote(set(0, "f", "9"), ops.Op{Kind: ops.InsertText, Path: []int{2, 0}, Text: "zero "},
					ops.Op{Kind: ops.Move, Path: []int{0}, NewParent: []int{1}}, insert(`<x/>`))
				buffer = r.save(buffer, `two</t>`, `two three</t><n k="1"/>`)
				r.expect(`<r><x/><b id="b"><a id="a" f="9"/></b><t>zero one two three</t><n k="1"/></r>`)

				r.remote(set(3, "m", "1"))
				buffer = r.save(buffer, `k="1"`, `k="2"`)
				buffer = r.save(buffer, ` three`, ``)
				r.save(buffer, `<a `, `<a g="1" `)
				r.expect(`<r><x/><b id="b"><a id="a" f="9" g="1"/></b><t>zero one two</t><n k="2" m="1"/></r>`)
			})
		}
	}
}

// The two saves differ in nothing but the marker.
func TestOnlyAnEditorThatSawAShapeRemovesIt(t *testing.T) {
	r := newRig(t, seed)
	stale := r.read()
	r.remote(insert(`<x/>`))
	fresh := r.read()
	r.save(stale, "", "")
	r.expect(`<r><x/><a id="a" f="0"/><b id="b"/><t>one two</t></r>`)
	r.save(fresh, `<x/>`, ``)
	r.expect(seed)
}

func TestASaveWithoutAMarkerOfAReloadedFile(t *testing.T) {
	r := newRig(t, seed)
	r.remote(set(0, "f", "9"), insert(`<x/>`))
	r.save(marker.ReplaceAllString(r.read(), ""), `<b id="b"/>`, ``)
	r.expect(`<r><x/><a id="a" f="9"/><t>one two</t></r>`)
}

func TestConflictsKeepTheOthersWorkAndACopy(t *testing.T) {
	r := newRig(t, seed)
	buffer := r.read()
	r.remote(set(0, "f", "9"), set(1, "f", "9"))
	buffer = r.save(buffer, `f="0"/><b id="b"/>`, `f="1"/>`)
	r.expect(`<r><a id="a" f="9"/><b id="b" f="9"/><t>one two</t></r>`, `the session has "9", the save has "1"`, "the save removed it", "a copy is kept")
	if r.kept() != buffer {
		t.Errorf("the copy is %s", r.kept())
	}
	r.save(buffer, "one", "1")
	r.expect(`<r><a id="a" f="9"/><b id="b" f="9"/><t>1 two</t></r>`)
}

func TestInkscapesZoomIsNoConflict(t *testing.T) {
	const view = `<r xmlns:s="http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd" xmlns:i="http://www.inkscape.org/namespaces/inkscape"><s:namedview i:zoom="%d"/></r>`
	r := newRig(t, fmt.Sprintf(view, 1))
	buffer := r.read()
	r.remote(set(0, "inkscape:zoom", "2"))
	r.save(buffer, `zoom="1"`, `zoom="3"`)
	r.expect(fmt.Sprintf(view, 2))
}

func TestAFileCutOffAnywhereRemovesNothing(t *testing.T) {
	r := newRig(t, seed+"<!--end-->")
	whole, before := r.read(), r.doc.Snapshot()
	for n := range len(whole) {
		r.write(whole[:n])
		r.steps(3)
		if r.doc.Snapshot() != before {
			t.Fatalf("%q made the document %s", whole[:n], canonical(r.doc))
		}
	}
}

func TestAHalfWrittenFileIsLeftAlone(t *testing.T) {
	r := newRig(t, seed)
	buffer := r.read()
	r.write(buffer[:len(buffer)-5])
	r.remote(insert(`<x/>`))
	r.steps(2 * patience)
	if r.read() != buffer[:len(buffer)-5] {
		t.Fatalf("the file was overwritten with %s", r.read())
	}
	r.save(buffer, "one", "1")
	r.expect(`<r><x/><a id="a" f="0"/><b id="b"/><t>1 two</t></r>`, "waiting until it is saved again")
}

func TestASaveByRename(t *testing.T) {
	r := newRig(t, seed)
	buffer := r.read()
	check(os.Rename(r.path, r.path+"~"))
	r.remote(insert(`<x/>`))
	if _, err := os.Stat(r.path); err == nil {
		t.Fatal("the file was put back while the editor was replacing it")
	}
	check(os.WriteFile(r.path+".tmp", []byte(strings.Replace(buffer, "one", "1", 1)), 0o600))
	check(os.Rename(r.path+".tmp", r.path))
	r.steps(2)
	r.expect(`<r><x/><a id="a" f="0"/><b id="b"/><t>1 two</t></r>`)
}

func TestADeletedFileComesBack(t *testing.T) {
	r := newRig(t, seed)
	check(os.Remove(r.path))
	r.steps(patience + 1)
	r.expect(seed)
}

func TestASaveIntoTheReplacedFile(t *testing.T) {
	r := newRig(t, seed)
	buffer, editor := r.read(), must(os.OpenFile(r.path, os.O_WRONLY, 0))
	defer editor.Close()
	r.remote(insert(`<x/>`))
	check(editor.Truncate(0))
	r.steps(1)
	must(editor.WriteString(strings.Replace(buffer, "one", "1", 1)))
	r.steps(1)
	r.expect(`<r><x/><a id="a" f="0"/><b id="b"/><t>1 two</t></r>`)
}

func TestASaveDuringAWriteIsNotOverwritten(t *testing.T) {
	r := newRig(t, seed)
	saved := strings.Replace(r.read(), "one", "1", 1)
	must(ops.Apply(r.doc, insert(`<x/>`)))
	r.write(saved)
	check(r.file.publish())
	r.steps(2)
	r.expect(`<r><x/><a id="a" f="0"/><b id="b"/><t>1 two</t></r>`)
}

func TestARestartTakesWhatWasSavedMeanwhile(t *testing.T) {
	r := newRig(t, seed)
	buffer := r.save(r.read(), `<t>`, `<n k="1"/><t>`)
	r.write(strings.Replace(buffer, `k="1"`, `k="2"`, 1))
	r.doc = must(doc.Load(r.doc.State()))
	must(ops.Apply(r.doc, insert(`<x/>`)))
	r.open()
	r.expect(`<r><x/><a id="a" f="0"/><b id="b"/><n k="2"/><t>one two</t></r>`)
}

func TestAFileOfUnknownOriginIsKeptAndEditsNothing(t *testing.T) {
	for name, prepare := range map[string]func(*rig){
		"no marker":           func(r *rig) { r.write(`<r><t>one two</t></r>`) },
		"an unknown marker":   func(r *rig) { r.write(`<?xtxp-version ../x?><r><t>one two</t></r>`) },
		"edits that got lost": func(r *rig) { r.save(r.read(), `<b id="b"/>`, `<c/>`) },
		"another document": func(r *rig) {
			r.doc = load(strings.Replace(seed, `"0"`, `"1"`, 1))
			check(os.Remove(r.path))
			r.open()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, seed)
			prepare(r)
			buffer := r.read()
			r.doc = load(seed)
			r.open()
			r.expect(seed, "a copy is kept")
			if r.kept() != buffer {
				t.Errorf("the copy is %s", r.kept())
			}
			// An editor that still has it open can go on.
			r.save(buffer, "one", "1")
			r.expect(strings.Replace(seed, "one", "1", 1))
		})
	}
}

func TestASaveThatCannotBeAppliedIsKept(t *testing.T) {
	r := newRig(t, `<r/>`)
	r.save(r.read(), `<r/>`, `<s/>`)
	r.expect(`<r/>`, "top_level")
}

func TestOpenLeavesOtherFilesAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	check(os.WriteFile(path, []byte("notes"), 0o600))
	if _, err := Open(load(seed), path, nil); err == nil || len(must(os.ReadDir(filepath.Dir(path)))) != 1 {
		t.Errorf("got %v, want an error and no new file", err)
	}
}

func TestLinksAndPermissionsSurvive(t *testing.T) {
	r := newRig(t, seed)
	target := r.path
	r.path += ".link"
	check(os.Chmod(target, 0o640))
	check(os.Symlink(target, r.path))
	r.open()
	r.remote(insert(`<x/>`))
	if mode := must(os.Stat(target)).Mode(); mode != 0o640 || must(os.Readlink(r.path)) != target || !strings.Contains(r.read(), "<x/>") {
		t.Errorf("mode %v, content %s", mode, r.read())
	}
}

func TestAForgottenVersionEditsNothing(t *testing.T) {
	r := newRig(t, `<r/>`)
	buffer := r.read()
	r.remote(insert(`<x/>`))
	r.file.versions.prune(0, 0)
	r.save(buffer, `<r/>`, `<r k="1"/>`)
	r.expect(`<r><x/></r>`, "a copy is kept")
}

func TestRunTakesTheLastSave(t *testing.T) {
	r := newRig(t, seed)
	r.write(strings.Replace(r.read(), "one", "1", 1))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r.file.Run(ctx)
	r.expect(strings.Replace(seed, "one", "1", 1))
}

// Two editors add, change and delete shapes, save, and reload now and then. A
// shape is there in the end unless an editor that showed it deleted it.
func TestTwoEditors(t *testing.T) {
	shape := regexp.MustCompile(`<s id="(\w+)"[^>]*/>`)
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var rigs [2]*rig
		var buffers [2]string
		for i := range rigs {
			rigs[i] = &rig{t: t, doc: load(`<r><end/></r>`), path: filepath.Join(must(os.MkdirTemp(dir, "")), "a.svg")}
			rigs[i].open()
			buffers[i] = rigs[i].read()
		}
		exchange := func() {
			for i, r := range rigs {
				check(r.doc.Apply(rigs[1-i].doc.State()))
				r.steps(1)
			}
		}
		deleted := map[string]bool{}
		for n := range 10 {
			i := rapid.IntRange(0, 1).Draw(t, "editor")
			if rapid.Bool().Draw(t, "reload") {
				buffers[i] = rigs[i].read()
			}
			if shapes := shape.FindAllStringSubmatch(buffers[i], -1); len(shapes) > 0 && rapid.Bool().Draw(t, "delete") {
				s := rapid.SampledFrom(shapes).Draw(t, "shape")
				buffers[i], deleted[s[1]] = rigs[i].save(buffers[i], s[0], ""), true
			} else {
				id := fmt.Sprint("s", n)
				buffers[i], deleted[id] = rigs[i].save(buffers[i], "<end/>", "\n<s id=\""+id+"\"/><end/>"), false
			}
			if rapid.Bool().Draw(t, "exchange") {
				exchange()
			}
		}
		exchange()
		got := canonical(rigs[0].doc)
		rigs[0].expect(got)
		rigs[1].expect(got)
		for id, gone := range deleted {
			if n := strings.Count(got, `"`+id+`"`); n > 1 || gone != (n == 0) {
				t.Fatalf("%s has %s %d times; deleted: %t", got, id, n, gone)
			}
		}
	})
}

func TestALastCommentGoesOnceTheFileStaysWithoutIt(t *testing.T) {
	r := newRig(t, seed+"<!--end-->")
	r.save(r.read(), "<!--end-->", "")
	r.steps(patience)
	r.expect(seed)
}

func TestANewSVGZIsCompressed(t *testing.T) {
	r := &rig{t: t, doc: load(seed), path: filepath.Join(t.TempDir(), "drawing.svgz")}
	r.open()
	r.steps(1)
	if content := must(io.ReadAll(must(gzip.NewReader(strings.NewReader(r.read()))))); !strings.Contains(string(content), seed) {
		t.Errorf("got %s", content)
	}
}
