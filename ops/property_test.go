package ops_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/test/sharedtest"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

// The properties are seeded unless -rapid.seed says otherwise.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// corpus returns the names and contents of the public files up to a size.
func corpus(t testing.TB, maxBytes int) (names []string, files map[string]string) {
	paths, err := filepath.Glob(filepath.Join(sharedtest.Path(t, "corpus"), "*", "*"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("the corpus is empty: %v", err)
	}
	files = map[string]string{}
	for _, path := range paths {
		if data := must(os.ReadFile(path)); len(data) <= maxBytes {
			names, files[filepath.Base(path)] = append(names, filepath.Base(path)), string(data)
		}
	}
	return names, files
}

// An editor makes random edits through the library, which shares no code with
// diff or merge. With claims, it leaves alone the nodes that another has edited.
type editor struct {
	t      *rapid.T
	name   string
	claims map[claim]string
	count  int
}

// A claim is on a node's content, its place, or its list of children.
type claim struct {
	node tree.Node
	what string
}

func (e *editor) claim(claims ...claim) bool {
	if e.claims == nil {
		return true
	}
	for _, c := range claims {
		if owner := e.claims[c]; owner != "" && (owner != e.name || c.what == "content") {
			return false
		}
	}
	for _, c := range claims {
		e.claims[c] = e.name
	}
	return true
}

func (e *editor) edit(d *doc.Doc, edits int) []byte {
	return must(d.Update(func(tx *doc.Tx) error {
		for range edits {
			if err := e.editOnce(tx); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (e *editor) editOnce(tx *doc.Tx) error {
	e.count++
	word := fmt.Sprint(e.name, e.count)
	nodes := append(slices.Collect(tx.Descendants(tx.Root())), tx.Root().Node)
	pick := func(label string) tree.Node { return nodes[rapid.IntRange(0, len(nodes)-1).Draw(e.t, label)] }
	element := func(n tree.Node) tree.Element {
		for n.Kind() != tree.KindElement {
			n = tx.Parent(n)
		}
		return tree.Element{Node: n}
	}
	// Text that an insertion or removal would join or split is edited by it.
	around := func(parent tree.Node) []claim {
		claims := append(passage(tx, parent, false), claim{parent, "children"})
		for c := range tx.Children(parent) {
			if c.Kind() == tree.KindText {
				claims = append(claims, claim{c, "place"})
			}
		}
		return claims
	}
	n := pick("node")
	el := element(n)
	var attrs []string
	for name := range tx.Attrs(el) {
		if name.Local != "id" || e.claims == nil {
			attrs = append(attrs, name.String())
		}
	}
	switch action := rapid.SampledFrom([]string{"set", "add", "unset", "type", "insert", "remove", "move"}).Draw(e.t, "action"); {
	case action == "add" && e.claim(claim{el.Node, "content"}):
		return tx.SetAttr(el, rapid.SampledFrom([]string{"mark", "xlink:title", "{urn:new}mark"}).Draw(e.t, "name"), word+" <&\"\n'")
	case action == "set" && len(attrs) > 0 && e.claim(claim{el.Node, "content"}):
		return tx.SetAttr(el, rapid.SampledFrom(attrs).Draw(e.t, "name"), word)
	case action == "unset" && len(attrs) > 0 && e.claim(claim{el.Node, "content"}):
		return tx.RemoveAttr(el, rapid.SampledFrom(attrs).Draw(e.t, "name"))
	case action == "type" && n.Kind() == tree.KindText && e.claim(append(passage(tx, el.Node, true), claim{n, "content"}, claim{n, "place"}, claim{el.Node, "content"})...):
		text, _ := n.Text()
		offset := rapid.IntRange(0, tx.Len(text)).Draw(e.t, "offset")
		if err := tx.DeleteText(text, offset, min(2, tx.Len(text)-offset)); err != nil {
			return err
		}
		return tx.InsertText(text, offset, word+"😀")
	case action == "insert":
		shapes := []string{`<new n="%s"/>`, `<!--%s-->`, `<g><x:y xmlns:x="urn:x">%s</x:y></g>`, `<?pi %s?>`, `<![CDATA[%s]]>`, `%s`}
		xml := fmt.Sprintf(rapid.SampledFrom(shapes).Draw(e.t, "xml"), word)
		if !e.claim(append(around(el.Node), passage(tx, el.Node, xml == word)...)...) {
			return nil
		}
		_, err := tx.InsertXML(el, rapid.IntRange(0, tx.NumChildren(el)).Draw(e.t, "index"), xml)
		return err
	case action == "remove" && el != tx.Root():
		claims := around(tx.Parent(el))
		for _, c := range append(slices.Collect(tx.Descendants(el)), el.Node) {
			claims = append(claims, claim{c, "content"}, claim{c, "place"}, claim{c, "children"})
		}
		if e.claim(claims...) {
			return tx.Remove(el)
		}
	case action == "move" && el != tx.Root():
		to := element(pick("to"))
		claims := append(append(around(tx.Parent(el)), around(to.Node)...), claim{el.Node, "place"})
		for p := to.Node; p.Kind() == tree.KindElement; p = tx.Parent(p) {
			claims = append(claims, claim{p, "place"})
			if p == el.Node {
				return nil
			}
		}
		if e.claim(claims...) {
			_, err := tx.Move(el, to, rapid.IntRange(0, tx.NumChildren(to)).Draw(e.t, "index"))
			return err
		}
	}
	return nil
}

// passage returns the claims of an edit among an element's children, which may
// add words there. A sentence runs through markup, so the edit is to all of the
// outermost element around it that has words.
func passage(tx *doc.Tx, el tree.Node, addsWords bool) (claims []claim) {
	hasWords := func(n tree.Node) bool { return n.Kind() == tree.KindText && strings.TrimSpace(tx.Text(n)) != "" }
	for p := el; p.Kind() == tree.KindElement; p = tx.Parent(p) {
		if p == el && addsWords || slices.ContainsFunc(slices.Collect(tx.Children(p)), hasWords) {
			claims = append(claims, claim{p, "children"})
			for c := range tx.Descendants(p) {
				claims = append(claims, claim{c, "children"})
			}
		}
	}
	return claims
}

func editedFile(t *rapid.T, file, name string) string {
	d := load(file)
	(&editor{t: t, name: name}).edit(d, rapid.IntRange(0, 12).Draw(t, "edits"))
	return export(d)
}

func TestPatchOfDiffGivesTheNewFile(t *testing.T) {
	names, files := corpus(t, 40_000)
	rapid.Check(t, func(t *rapid.T) {
		a := files[rapid.SampledFrom(names).Draw(t, "file")]
		b := editedFile(t, a, "b")
		for _, pair := range [][2]string{{a, b}, {b, a}} {
			p := diff(pair[0], pair[1])
			sameXML(t, must(patch(pair[0], p)), pair[1])

			d := load(pair[0])
			must(ops.ApplyPatch(d, strings.NewReader(p)))
			sameXML(t, export(d), pair[1])
		}
	})
}

func TestPatchOfDiffOfUnrelatedFiles(t *testing.T) {
	names, files := corpus(t, 40_000)
	for i, name := range names {
		a, b := files[name], files[names[(i+1)%len(names)]]
		sameXML(t, must(patch(a, diff(a, b))), b)
	}
}

func TestApplyFileGivesTheFile(t *testing.T) {
	names, files := corpus(t, 40_000)
	rapid.Check(t, func(t *rapid.T) {
		d := load(files[rapid.SampledFrom(names).Draw(t, "file")], doc.WithProfile(rapid.SampledFrom(profiles).Draw(t, "profile")))
		// A replica that has been edited has adjacent and empty text nodes.
		(&editor{t: t, name: "a"}).edit(d, rapid.IntRange(0, 8).Draw(t, "before"))
		if update := must(ops.ApplyFile(d, strings.NewReader(export(d)))); update != nil {
			t.Fatalf("a replica's own export made an update of %d bytes", len(update))
		}
		want := editedFile(t, export(d), "b")
		must(ops.ApplyFile(d, strings.NewReader(want)))
		sameXML(t, export(d), want)
	})
}

var (
	space     = regexp.MustCompile(`\s+`)
	emptyPair = regexp.MustCompile(`></[^>]*>`)
)

// withIDs gives every element an id of its own.
func withIDs(xml string) string {
	d := load(xml)
	must(d.Update(func(tx *doc.Tx) error {
		for n := range tx.Descendants(tx.Top()) {
			if e, ok := n.Element(); ok {
				check(tx.SetAttr(e, "id", fmt.Sprint("e", n.ID().Clock)))
			}
		}
		return nil
	}))
	return export(d)
}

// The expected result is what the two sets of edits give as concurrent updates.
// An element with no id that was both moved and changed may be taken for a new
// one. That is a conflict, never a wrong result, and must be rare.
func TestMergeKeepsEditsToDifferentNodes(t *testing.T) {
	names, files := corpus(t, 40_000)
	runs, unrecognised := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		base := files[rapid.SampledFrom(names).Draw(t, "file")]
		ids := rapid.Bool().Draw(t, "ids")
		if ids {
			base = withIDs(base)
		} else {
			runs++
		}
		both, claims := load(base), map[claim]string{}
		var sides [2]string
		for i, name := range []string{"ours", "theirs"} {
			d := load(base)
			if update := (&editor{t: t, name: name, claims: claims}).edit(d, rapid.IntRange(1, 6).Draw(t, "edits")); update != nil {
				check(both.Apply(update))
			}
			sides[i] = export(d)
		}
		got, conflicts := merge(base, sides[0], sides[1])
		if len(conflicts) > 0 {
			unrecognised++
			if ids {
				t.Fatalf("conflicts: %q", conflicts)
			}
			return
		}
		bare := func(xml string) string {
			return emptyPair.ReplaceAllString(space.ReplaceAllString(canon(xml), ""), "/>")
		}
		sameText(t, bare(got), bare(export(both)))
	})
	t.Logf("%d of %d merges without added ids had conflicts", unrecognised, runs)
	if unrecognised > 1+runs/100 {
		t.Error("that is more than 1%")
	}
}

// Whatever the edits, the result is well-formed, and each word that a side
// wrote is in it or in a conflict.
func TestMergeDropsNothingSilently(t *testing.T) {
	names, files := corpus(t, 4_000)
	written := regexp.MustCompile(`(ours|theirs)\d+`)
	rapid.Check(t, func(t *rapid.T) {
		base := files[rapid.SampledFrom(names).Draw(t, "file")]
		ours, theirs := editedFile(t, base, "ours"), editedFile(t, base, "theirs")
		got, conflicts := merge(base, ours, theirs)
		all := canon(got) + strings.Join(conflicts, "\n")
		for _, word := range written.FindAllString(ours+theirs, -1) {
			if !strings.Contains(all, word) {
				t.Fatalf("%s is lost from\n%s\nand\n%s\nin\n%s", word, ours, theirs, all)
			}
		}
		for _, inputs := range [][2]string{{ours, base}, {base, ours}, {ours, ours}} {
			got, conflicts := merge(base, inputs[0], inputs[1])
			sameXML(t, got, ours)
			if len(conflicts) > 0 {
				t.Fatalf("one set of edits has conflicts: %q", conflicts)
			}
		}
	})
}

func TestUntouchedFilesComeBackByteForByte(t *testing.T) {
	// The exceptions: mixed line ends, and entities that hold markup.
	rewritten := regexp.MustCompile(`(?s)\r.*[^\r\x00]\x00?\n|[^\r\x00]\x00?\n.*\r|<!ENTITY \w+ ["']\s*<`)
	names, files := corpus(t, 300_000)
	for _, name := range names {
		file := files[name]
		got, _ := merge(file, file, file)
		sameXML(t, got, file)
		if got != file && !rewritten.MatchString(file) {
			t.Errorf("%s changed: %s", name, firstDifference(got, file))
		}
	}
}
