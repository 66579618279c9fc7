package features

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cucumber/godog"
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
		`no step "Ana dances"`:    feature(document, "Ana dances", "Ana undoes"),
		"has begun already":       feature(document, "the file `<a/>`"),
		`after "the document"`:    feature("Ana undoes"),
		"after an edit of Ben":    feature(document, "Ana removes [0]", "in the same edit Ben removes [0]"),
		"after an edit of Ana":    feature(document, "Ana removes [0]", "Ana undoes", "in the same edit Ana removes [0]"),
		"after a fork":            feature(document, "Ana undoes", "the fork sees `<a/>`"),
		"sees no #c":              feature(document, "Ana removes #c"),
		"three columns":           feature("the update:\n| 1:0 |"),
		`"x" is not a number`:     feature("the update:\n| 1:x | in 0:0 | text |"),
		`unknown place "under"`:   feature("the update:\n| 1:0 | under | text |"),
		`unknown content "dance"`: feature("the update:\n| 1:0 | in 0:0 | dance |"),
	} {
		scenarios, err := Compile(text)
		if err == nil {
			err = scenarios[0].Err
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want an error with %q", text, err, want)
		}
	}
}

// godog turns a panic into an error, which would tell a user nothing.
func checkNoPanic(t *testing.T, text []byte) {
	t.Helper()
	scenarios, _ := Compile(text)
	for _, s := range scenarios {
		if (s.Err == nil) == (s.Vector == nil) || s.Err != nil && strings.Contains(s.Err.Error(), ": runtime error: ") {
			t.Errorf("%s: got %v, %v", s.Name, s.Vector, s.Err)
		}
	}
}

func TestAStepOutOfPlaceDoesNotPanic(t *testing.T) {
	used := usedSteps(t)
	text := "Feature: F\n"
	new(world).define(func(_ group, pattern string, _ any) {
		step := regexp.MustCompile(pattern)
		for _, example := range used {
			if step.MatchString(example) {
				text += "Scenario: " + example + "\n* " + example + "\n"
				text += "Scenario: " + example + "\n* no document\n* " + example + "\n"
				break
			}
		}
	})
	checkNoPanic(t, []byte(text))
}

func TestStepsRunTheVector(t *testing.T) {
	for _, c := range []struct {
		text   []byte
		status int
	}{
		{feature(document, "Ana removes [0]", "in the end everyone sees `<a/>`"), 0},
		{feature(document, "Ana removes [0]", "in the end everyone sees `<b/>`"), 1},
		{feature(document, "Ana removes [0]"), 1},
		{feature("a step of the user"), 0},
		{regexp.MustCompile("(?s)```gherkin(.*?)```").FindSubmatch(readFile(t, "README.md"))[1], 0},
	} {
		var output strings.Builder
		suite := godog.TestSuite{
			ScenarioInitializer: func(sc *godog.ScenarioContext) {
				Steps(sc)
				sc.Step(`^a step of the user$`, func() {})
			},
			Options: &godog.Options{FeatureContents: []godog.Feature{{Name: "f", Contents: c.text}}, Format: "pretty", Strict: true, Output: &output},
		}
		if got := suite.Run(); got != c.status {
			t.Errorf("exit status %d, want %d\n%s", got, c.status, &output)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(feature(document, "Ana removes [0]", "in the same undo step Ana types `x` at 0 in the text of #b", "that fails with cycle"))
	f.Add(feature("the update:\n| 1:0 | after 0:0 as k | value [1] |", "every replica has nothing pending"))
	f.Add(feature("Olga hosts `<a/>`", "this grant is shown to main:\n| signer | Pat |", "the request is accepted"))
	f.Add([]byte("Feature: F\nScenario Outline: <n>\n* a manuscript `<x>`\nExamples:\n| n | x |\n| a | <a/> |\n"))
	f.Fuzz(checkNoPanic)
}
