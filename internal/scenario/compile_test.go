package scenario

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func feature(steps ...string) []byte {
	text := "Feature: F\nScenario: S\n"
	for _, step := range steps {
		text += "* " + step + "\n"
	}
	return []byte(text)
}

const document = "the document `<a><b/></a>`"

func TestBadFeaturesSayWhy(t *testing.T) {
	for want, text := range map[string][]byte{
		"not Gherkin":             []byte("dance"),
		"no scenario":             []byte("Feature: F\n"),
		"no steps":                feature(),
		"there is no such step":   feature(document, "Ana dances", "Ana undoes"),
		"has begun already":       feature(document, "the file `<a/>`"),
		`after "the document"`:    feature("Ana undoes"),
		"after an edit of Ben":    feature(document, "Ana removes [0]", "in the same edit Ben removes [0]"),
		"after an edit of Ana":    feature(document, "Ana removes [0]", "Ana undoes", "in the same edit Ana removes [0]"),
		"after a fork":            feature(document, "Ana undoes", "the fork sees `<a/>`"),
		"sees no #c":              feature(document, "Ana removes #c"),
		"is too large":            feature(document, "Ana is client 99999999999999999999"),
		"needs a table":           feature("the update:"),
		"needs a doc string":      feature("the file:\n| a |"),
		"takes no table":          feature("no document\n| a |"),
		"three columns":           feature("the update:\n| 1:0 |"),
		`"x" is not a number`:     feature("the update:\n| 1:x | in 0:0 | text |"),
		`unknown place "under"`:   feature("the update:\n| 1:0 | under | text |"),
		`unknown content "dance"`: feature("the update:\n| 1:0 | in 0:0 | dance |"),
	} {
		scenarios, err := Compile("f.feature", text)
		if err == nil {
			err = scenarios[0].Err
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want an error with %q", text, err, want)
		}
	}
}

func checkCompile(t *testing.T, text []byte) {
	t.Helper()
	scenarios, _ := Compile("f.feature", text)
	for _, s := range scenarios {
		if (s.Err == nil) == (s.Vector == nil) {
			t.Errorf("%s: got %v, %v", s.Name, s.Vector, s.Err)
		}
	}
}

func TestAStepOutOfPlaceDoesNotPanic(t *testing.T) {
	files, _ := filepath.Glob("../../features/*.feature")
	var used []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		scenarios, _ := Compile("f.feature", text)
		for _, s := range scenarios {
			used = append(used, s.Steps...)
		}
	}
	if used == nil {
		t.Fatal("found no steps")
	}
	text := "Feature: F\n"
	for _, d := range new(World).Definitions() {
		at := slices.IndexFunc(used, regexp.MustCompile(d.Pattern).MatchString)
		for _, before := range []string{"", "* no document\n", "* an empty manuscript\n", "* Olga hosts `<a/>`\n"} {
			if at >= 0 {
				text += "Scenario: S\n" + before + "* " + used[at] + "\n"
			}
		}
	}
	checkCompile(t, []byte(text))
}

func FuzzCompile(f *testing.F) {
	f.Add(feature(document, "Ana removes [0]", "in the same undo step Ana types `x` at 0 in the text of #b", "that fails with cycle"))
	f.Add(feature("the update:\n| 1:0 | after 0:0 as k | value [1] |", "every replica has nothing pending"))
	f.Add(feature("Olga hosts `<a/>`", "this grant is shown to main:\n| signer | Pat |", "the request is accepted"))
	f.Add([]byte("Feature: F\nScenario Outline: <n>\n* a manuscript `<x>`\nExamples:\n| n | x |\n| a | <a/> |\n"))
	f.Fuzz(checkCompile)
}
