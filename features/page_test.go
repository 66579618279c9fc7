package features_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/internal/scenario"
)

const pageHead = `# Steps

Generated from the step definitions by ` + "`go test ./features -update`" + `. [README.md](README.md) says how to read and run a
scenario. A scenario has one beginning; only "the update" and "KEY hosts" can be repeated.

` + "`[a]`" + ` is optional, and ` + "`(a|b)`" + ` is one of those. A step that ends in a colon takes a table or a doc string.

| In a step | Stands for |
| --- | --- |
`

// cell returns text as code in a table.
func cell(text string) string { return "`` " + strings.ReplaceAll(text, "|", `\|`) + " ``" }

// usedSteps returns the text of every step in the feature files.
func usedSteps(t *testing.T) (steps []string) {
	files := featureFiles(t)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		scenarios, err := scenario.Compile(name, files[name])
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range scenarios {
			steps = append(steps, s.Steps...)
		}
	}
	return steps
}

// TestStepsPage keeps STEPS.md equal to the definitions. Each step's example is its first use in the feature files.
func TestStepsPage(t *testing.T) {
	used := usedSteps(t)
	var titles []string
	sections := map[string]string{}
	for _, d := range new(scenario.World).Definitions() {
		if sections[d.Title] == "" {
			titles = append(titles, d.Title)
			sections[d.Title] = "\n## " + d.Title + "\n\n"
			if d.Need != "" {
				sections[d.Title] += "These come after " + d.Need + ".\n\n"
			}
			sections[d.Title] += "| Step | Example |\n| --- | --- |\n"
		}
		example, step := "", regexp.MustCompile(d.Pattern)
		if i := slices.IndexFunc(used, func(text string) bool { return len(text) < 100 && step.MatchString(text) }); i >= 0 {
			example = cell(used[i])
		}
		if strings.ContainsAny(d.String(), `\?*+`) {
			t.Errorf("%s needs a placeholder for a part of its pattern", d.String())
		}
		sections[d.Title] += fmt.Sprintf("| %s | %s |\n", cell(d.String()), example)
	}
	page := pageHead
	for _, p := range scenario.Placeholders {
		if p.Meaning != "" {
			page += fmt.Sprintf("| %s | %s |\n", cell(p.Name), p.Meaning)
		}
	}
	for _, title := range titles {
		page += sections[title]
	}
	syncFile(t, "STEPS.md", []byte(page))
}
