package features

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	gherkin "github.com/cucumber/gherkin/go/v42"
)

const pageHead = `# Steps

Generated from the step definitions by ` + "`go test ./features -update`" + `. [README.md](README.md) says how to read and run a
scenario. A scenario has one beginning; only "the update" and "KEY hosts" can be repeated.

` + "`[a]`" + ` is optional, and ` + "`(a|b)`" + ` is one of those. A step that ends in a colon takes a table or a doc string.

| In a step | Stands for |
| --- | --- |
`

// placeholders are the parts of patterns that the page shows by name, in the order in which they are replaced.
var placeholders = []struct{ pattern, name, meaning string }{
	{subjectPattern, "WHO", "a PEER, `everyone`, `in the end everyone`, `the import`, `the fork`, or after \"the update\" `every replica`"},
	{peerPattern, "PEER", "`Ana`, `Ben`, `Cy` or `Dee`: clients 1 to 4"},
	{nodePattern, "NODE", "`the root`, `#id`, `the text of #id`, or a PATH"},
	{pathPattern, "PATH", "indexes from the root element, as in `[0, 1]`"},
	{`(\[.*\])`, "PATH", ""},
	{`(Rae|Sam|each writer)`, "WRITER", "`Rae`, `Sam` or `each writer`: clients 1 and 2"},
	{keyPattern, "KEY", "`Olga`, `Pat`, `Quinn`, `Rita` or `anyone`"},
	{connectionPattern, "CONNECTION", "lowercase letters and a digit, as in `pat1`"},
	{sessionPattern, "SESSION", "a session's name in the first document, or a whole address"},
	{quoted, "`TEXT`", "any text between backticks"},
	{hexPattern, "HEX", "bytes in lowercase hex, with spaces anywhere"},
	{`(\{.*\})`, "JSON", "an object, as in [the vector's field](../vectors/README.md#expectations)"},
	{`(\d+)`, "N", "a number"},
	{`(-?\d+)`, "N", ""},
	{`(\w+)`, "WORD", "a name, a label, a hash or an [error code](../docs/spec.md#error-codes)"},
	{`(\S+)`, "WORD", ""},
	{`(.+)`, "WORDS", "the rest of the line"},
}

var (
	optionalGroup = regexp.MustCompile(`\(\?:((?:[^()]|\([^()]*\))*)\)\?`)
	optionalChar  = regexp.MustCompile(`(\w)\?`)
)

// readable writes a step's pattern in the page's notation.
func readable(pattern string) string {
	for _, p := range placeholders {
		pattern = strings.ReplaceAll(pattern, p.pattern, p.name)
	}
	pattern = optionalGroup.ReplaceAllString(pattern, "[$1]")
	pattern = strings.NewReplacer("(?:", "(", " ?", " ", "^", "", "$", "").Replace(pattern)
	return optionalChar.ReplaceAllString(pattern, "[$1]")
}

// cell returns text as code in a table.
func cell(text string) string { return "`` " + strings.ReplaceAll(text, "|", `\|`) + " ``" }

// usedSteps returns the text of every step in the feature files.
func usedSteps(t *testing.T) (steps []string) {
	files := featureFiles(t)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		noID := func() string { return "" }
		document, err := gherkin.ParseGherkinDocument(bytes.NewReader(files[name]), noID)
		if err != nil {
			t.Fatal(err)
		}
		for _, pickle := range gherkin.Pickles(*document, name, noID) {
			for _, step := range pickle.Steps {
				steps = append(steps, step.Text)
			}
		}
	}
	return steps
}

// TestStepsPage keeps STEPS.md equal to the definitions. Each step's example is its first use in the feature files.
func TestStepsPage(t *testing.T) {
	used := usedSteps(t)
	var titles []string
	sections := map[string]string{}
	new(world).define(func(g group, pattern string, _ any) {
		if sections[g.title] == "" {
			titles = append(titles, g.title)
			sections[g.title] = "\n## " + g.title + "\n\n"
			if g.need != "" {
				sections[g.title] += "These come after " + g.need + ".\n\n"
			}
			sections[g.title] += "| Step | Example |\n| --- | --- |\n"
		}
		example, step := "", regexp.MustCompile(pattern)
		if i := slices.IndexFunc(used, func(text string) bool { return len(text) < 100 && step.MatchString(text) }); i >= 0 {
			example = cell(used[i])
		}
		if strings.ContainsAny(readable(pattern), `\?*+`) {
			t.Errorf("%s needs a placeholder for a part of its pattern", readable(pattern))
		}
		sections[g.title] += fmt.Sprintf("| %s | %s |\n", cell(readable(pattern)), example)
	})
	page := pageHead
	for _, p := range placeholders {
		if p.meaning != "" {
			page += fmt.Sprintf("| %s | %s |\n", cell(p.name), p.meaning)
		}
	}
	for _, title := range titles {
		page += sections[title]
	}
	syncFile(t, "STEPS.md", []byte(page))
}
