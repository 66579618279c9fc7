package ops_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

// A way makes a replica, which is at base, look like a file.
type way func(d *doc.Doc, base, file string) []byte

func byFile(d *doc.Doc, _, file string) []byte {
	return must(ops.ApplyFile(d, strings.NewReader(file)))
}
func byPatch(d *doc.Doc, base, file string) []byte {
	return must(ops.ApplyPatch(d, strings.NewReader(diff(base, file))))
}

// concurrently returns the merge of two files that replicas of base took at once.
func concurrently(t failer, apply way, profile doc.Profile, base string, files ...string) string {
	t.Helper()
	merged := loadAs(base, profile)
	for i, file := range files {
		d := load(base, doc.WithProfile(profile), doc.WithClient(uint64(i+1)))
		if update := apply(d, base, file); update != nil {
			check(merged.Apply(update))
		}
		sameXML(t, export(d), file)
	}
	return strings.TrimSpace(export(merged))
}

func TestConcurrentProse(t *testing.T) {
	tail := strings.Repeat(" And so on.", 30)
	for _, c := range []struct {
		name, base, a, b, want string
		needsMoves             bool
	}{
		{name: "an edit before a wrapped word", base: `Run the tests before you commit.`,
			a: `Run the <emphasis>tests</emphasis> before you commit.`, b: `Do not run the tests before you commit.`,
			want: `Do not run the <emphasis>tests</emphasis> before you commit.`},
		{name: "an edit after a wrapped first word", base: `Run the tests.`,
			a: `<b>Run</b> the tests.`, b: `Run the checks.`, want: `<b>Run</b> the checks.`},
		{name: "an edit in a much longer rest", base: `Run the tests now.` + tail,
			a: `Run the <b>tests</b> now.` + tail, b: `Run the tests today.` + tail, want: `Run the <b>tests</b> today.` + tail},
		{name: "an edit in a wrapped text", base: `Run the tests.`, needsMoves: true,
			a: `<b>Run the tests.</b>`, b: `Run all tests.`, want: `<b>Run all tests.</b>`},
		{name: "edits around an unwrapped word", base: `Run the <b>tests</b> now.`,
			a: `Run the tests now.`, b: `Skip the <b>tests</b> today.`, want: `Skip the tests today.`},
		{name: "an edit in an unwrapped word", base: `Run the <b>unit tests</b> now.`, needsMoves: true,
			a: `Run the unit tests now.`, b: `Run the <b>unit checks</b> now.`, want: `Run the unit checks now.`},
		{name: "an edit in a renamed element", base: `Run the <b>unit tests</b> now.`, needsMoves: true,
			a: `Run the <i>unit tests</i> now.`, b: `Run the <b>unit checks</b> now.`, want: `Run the <i>unit checks</i> now.`},
		{name: "emphasis passes to another word", base: `Run <b>all</b> the tests now.`,
			a: `Run all the <b>tests</b> now.`, b: `Run <b>all</b> my tests now.`, want: `Run all my <b>tests</b> now.`},
		{name: "a line break gives way to a space", base: `one two<br/>three four`,
			a: `one two three four`, b: `one two<br/>three five`, want: `one two three five`},
		{name: "neighbours", base: `one two three`, a: `1 two three`, b: `one 2 three`, want: `1 2 three`},
		{name: "a comma beside a changed word", base: `one two three`, a: `one, two, three`, b: `one 2 three`, want: `one, 2, three`},
		{name: "Chinese", base: `请运行测试然后提交。`, a: `请运行测试<b>然后</b>提交。`, b: `不要运行测试然后提交。`, want: `不要运行测试<b>然后</b>提交。`},
	} {
		for _, profile := range profiles {
			if c.needsMoves && profile == doc.Plain {
				continue
			}
			t.Run(fmt.Sprint(c.name, "/", profile), func(t *testing.T) {
				p := func(s string) string { return "<doc><para>" + s + "</para></doc>" }
				for _, apply := range []way{byFile, byPatch} {
					sameText(t, concurrently(t, apply, profile, p(c.base), p(c.a), p(c.b)), p(c.want))
					sameText(t, concurrently(t, apply, profile, p(c.base), p(c.b), p(c.a)), p(c.want))
				}
			})
		}
	}
}

func TestConcurrentEditsFollowTheirParagraph(t *testing.T) {
	const first, second = "Run the tests first.", "Then push it all."
	in := func(name string, texts ...string) string {
		return "<doc>\n <h>Title</h>\n <" + name + ">" + strings.Join(texts, "</"+name+">\n <"+name+">") + "</" + name + ">\n</doc>"
	}
	one, two := in("p", first+" "+second), in("p", first, second)
	for _, c := range [][3]string{
		{two, one, "tests"}, {two, one, "push"}, {two, in("li", first, second), "push"}, {one, in("li", first, second), "tests"},
	} {
		reword := strings.NewReplacer(c[2], "other").Replace
		sameText(t, concurrently(t, byFile, doc.Linked, c[0], c[1], reword(c[0])), reword(c[1]))
	}
}

func TestTwoChangesOfOneWordStayTwoWords(t *testing.T) {
	for _, c := range [][4]string{
		{"a cat sat", "a cot sat", "a cap sat", "a cot cap sat"},
		{"für Grüße.", "für Größe.", "für Grüßen.", "für Größe Grüßen."},
		{"это дом", "это дым", "это док", "это дым док"},
		{"at 10.5 cm", "at 11.5 cm", "at 10.7 cm", "at 11.5 10.7 cm"},
		{"at 5 °C", "at -5 °C", "at 6 °C", "at -5 6 °C"},
		{"on 2024-01-31.", "on 2024-02-31.", "on 2024-01-30.", "on 2024-02-31 2024-01-30."},
		{"M 10,20 z", "M 11,20 z", "M 10,-21 z", "M 11,20 10,-21 z"},
		{"I don't", "I won't", "I don'ts", "I won't don'ts"},
		{"a cafe\u0301", "a cafe\u0300", "a safe\u0301", "a cafe\u0300 safe\u0301"},
		{"go 🇩🇪", "go 🇩🇰", "go 🇧🇪", "go 🇩🇰 🇧🇪"},
		{"我去东京开会", "我去北京开会", "我去东方开会", "我去北京东方开会"},
	} {
		p := func(s string) string { return "<p>" + s + "</p>" }
		sameText(t, concurrently(t, byFile, doc.Linked, p(c[0]), p(c[1]), p(c[2])), p(c[3]))
	}
}

// Characters cannot pass to another node, so an edit to the part of a split text
// that was copied stays in the part that was not. It stays whole, and apart.
func TestAnEditToACopiedPartStandsBeforeTheCut(t *testing.T) {
	got := concurrently(t, byFile, doc.Linked, `<p>Run the tests before you commit.</p>`,
		`<p>Run the <b>tests</b> before you commit.</p>`, `<p>Run the tests before you push.</p>`)
	sameText(t, got, `<p>Run the push <b>tests</b> before you commit.</p>`)
}

// A slot is a word of a model paragraph, and what each author does to it.
type slot struct {
	word   string
	tag    string // around it in the base
	text   [2]*string
	newTag *string // what the first author has around it
}

// render writes the paragraph with the edits of some authors.
func render(slots []slot, authors ...int) string {
	var words []string
	for _, s := range slots {
		word, tag := s.word, s.tag
		for _, a := range authors {
			if s.text[a] != nil {
				word = *s.text[a]
			}
			if a == 0 && s.newTag != nil {
				tag = *s.newTag
			}
		}
		if tag != "" {
			word = "<" + tag + ">" + word + "</" + tag + ">"
		}
		if word != "" {
			words = append(words, word)
		}
	}
	return `<doc><title>Notes</title><p id="p">Well ` + strings.Join(words, " ") + ".</p></doc>"
}

// drawParagraph draws words and edits, of which no two are to one word. It returns
// the words that a wrap makes the replica copy: from there to the next element.
func drawParagraph(t *rapid.T) (slots []slot, copied []bool) {
	stems := []string{"test", "Größe", "слово", "1.5", "カタカナ", "한글", "it's"}
	count := 0
	word := func() string {
		count++
		stem := rapid.SampledFrom(stems).Draw(t, "stem")
		if stem == "カタカナ" {
			return stem + strings.Repeat("ン", count)
		}
		return fmt.Sprint(stem, count)
	}
	cut := false
	for range rapid.IntRange(1, 7).Draw(t, "words") {
		s := slot{word: word(), tag: rapid.SampledFrom([]string{"", "", "", "b"}).Draw(t, "tag")}
		if rapid.IntRange(0, 3).Draw(t, "markup") == 0 {
			s.newTag = new(rapid.SampledFrom([]string{"", "i"}).Draw(t, "new tag"))
		}
		author := rapid.IntRange(0, 1).Draw(t, "author")
		switch action := rapid.SampledFrom([]string{"keep", "replace", "extend", "delete"}).Draw(t, "action"); {
		case author == 0 && s.newTag != nil:
		case action == "replace":
			s.text[author] = new(word())
		case action == "extend":
			s.text[author] = new(s.word + " " + word())
		case action == "delete" && s.tag == "" && s.newTag == nil:
			s.text[author] = new("")
		}
		cut = s.tag == "" && (cut || s.newTag != nil && *s.newTag != "")
		// A word that no one edits keeps the edits apart, so each has one reading.
		slots, copied = append(slots, s, slot{word: word()}), append(copied, cut, cut)
	}
	return slots, copied
}

var markup = regexp.MustCompile(`\.</p>|<[^>]*>`)

func wordsOf(xml string) []string { return strings.Fields(markup.ReplaceAllString(xml, " ")) }

// The model applies both authors' edits to a list of words.
func TestConcurrentProseAgreesWithAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		slots, copied := drawParagraph(t)
		base, want := render(slots), render(slots, 0, 1)
		files := []string{render(slots, 0), render(slots, 1)}
		if rapid.Bool().Draw(t, "swap") {
			slices.Reverse(files)
		}
		got := concurrently(t, byFile, doc.Linked, base, files...)
		possible := true
		for i, s := range slots {
			possible = possible && (!copied[i] || s.text[1] == nil)
		}
		if possible {
			sameText(t, got, want)
			return
		}
		written := wordsOf(base + files[0] + files[1])
		for _, word := range wordsOf(got) {
			if !slices.Contains(written, word) {
				t.Fatalf("no one wrote %s in %s", word, got)
			}
		}
		for _, word := range wordsOf(want) {
			if !slices.Contains(wordsOf(got), word) {
				t.Fatalf("%s is not in %s", word, got)
			}
		}
	})
}

func TestAReplacedWordKeepsItsMarks(t *testing.T) {
	d := load(`<p>one two three</p>`)
	must(d.Update(func(tx *doc.Tx) error {
		return tx.Format(tree.Text{Node: tx.Child(tx.Root(), 0)}, 4, 3, tree.Marks{"b": true})
	}))
	for _, change := range [][2]string{{"two", "2"}, {"three", "3"}, {"one", "1"}} {
		want := strings.Replace(export(d), change[0], change[1], 1)
		must(ops.ApplyFile(d, strings.NewReader(want)))
		sameText(t, export(d), want)
	}
}

// The files are real ones, with no ids added, and the expected one is made by the two edits in turn.
func TestAWrappedWordAndAnEditBeforeItInRealFiles(t *testing.T) {
	names, files := corpus(t, 100_000)
	phrase := regexp.MustCompile(`>\s*([A-Z][a-z]+) [a-z]+ ([a-z]+)[ .,][^<>]{0,150}</?[a-z]`)
	tried := 0
	for _, name := range names {
		base := export(load(files[name]))
		if strings.Contains(base, "<![CDATA[") {
			continue
		}
		for _, at := range phrase.FindAllStringSubmatchIndex(base, 12) {
			if strings.Count(base[:at[0]], "<!--") > strings.Count(base[:at[0]], "-->") {
				continue
			}
			reword := func(xml string) string { return xml[:at[2]] + "Do not" + xml[at[3]:] }
			wrapped := base[:at[4]] + "<emphasis>" + base[at[4]:at[5]] + "</emphasis>" + base[at[5]:]
			sameXML(t, concurrently(t, byFile, doc.Linked, base, wrapped, reword(base)), reword(wrapped))
			tried++
		}
	}
	if tried < 30 {
		t.Errorf("the corpus has only %d such phrases", tried)
	}
}
