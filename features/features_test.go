package features_test

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cucumber/godog"

	"github.com/xtxp/xtxp/features"
	"github.com/xtxp/xtxp/internal/scenario"
)

var update = flag.Bool("update", false, "write the vectors, COVERAGE.md and STEPS.md instead of comparing them")

const (
	vectorsDir = "../vectors"
	staleHint  = "run: go test ./features -update"
)

// TestFeatures runs each feature file, and compares its folder of vectors with its scenarios.
func TestFeatures(t *testing.T) {
	for file, text := range featureFiles(t) {
		stem := strings.TrimSuffix(file, ".feature")
		t.Run(stem, func(t *testing.T) {
			t.Parallel()
			if output, passed := runSuite(file, text, features.Steps); !passed {
				t.Fatal(output)
			}
			syncFolder(t, filepath.Join(vectorsDir, stem), vectorFiles(t, file, text))
		})
	}
}

func runSuite(name string, text []byte, steps func(*godog.ScenarioContext)) (output string, passed bool) {
	var out strings.Builder
	suite := godog.TestSuite{
		ScenarioInitializer: steps,
		Options:             &godog.Options{Format: "progress", FeatureContents: []godog.Feature{{Name: name, Contents: text}}, Strict: true, NoColors: true, Output: &out},
	}
	status := suite.Run()
	return out.String(), status == 0
}

func TestStepsRunTheVector(t *testing.T) {
	const removal = "Feature: F\nScenario: S\n* the document `<a><b/></a>`\n* Ana removes [0]\n"
	readme := regexp.MustCompile("(?s)```gherkin(.*?)```").FindSubmatch(readFile(t, "README.md"))[1]
	for text, want := range map[string]bool{
		removal + "* in the end everyone sees `<a/>`": true,
		removal + "* in the end everyone sees `<b/>`": false,
		removal: false,
		removal + "* Ana sees `<a/>`\n| ignored |":      false,
		"Feature: F\nScenario: S\n* a step of the user": true,
		string(readme): true,
	} {
		output, passed := runSuite("user.feature", []byte(text), func(sc *godog.ScenarioContext) {
			features.Steps(sc)
			sc.Step(`^a step of the user$`, func() {})
		})
		if passed != want {
			t.Errorf("%s\npassed: %t, want %t\n%s", text, passed, want, output)
		}
	}
}

func TestGodogNamesTheStepThatFails(t *testing.T) {
	const text = "Feature: F\nScenario: S\n* the document `<a/>`\n* Ana sees `<b/>`\n* everyone syncs"
	if output, _ := runSuite("user.feature", []byte(text), features.Steps); !strings.Contains(output, "user.feature: Ana sees `<b/>`\nplain profile: the canonical") {
		t.Error(output)
	}
}

// featureFiles returns the text of each feature file by its name.
func featureFiles(t testing.TB) map[string][]byte {
	t.Helper()
	names, err := filepath.Glob("*.feature")
	if err != nil || len(names) == 0 {
		t.Fatalf("no feature files: %v", err)
	}
	files := map[string][]byte{}
	for _, name := range names {
		files[name] = readFile(t, name)
	}
	return files
}

func readFile(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// vectorFiles returns the file of each scenario's vector by its name.
func vectorFiles(t *testing.T, file string, feature []byte) map[string][]byte {
	t.Helper()
	scenarios, err := scenario.Compile(file, feature)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{}
	for _, s := range scenarios {
		if s.Err != nil {
			t.Fatalf("%s: %v", s.Name, s.Err)
		}
		name := s.Vector.Name + ".json"
		if files[name] != nil {
			t.Fatalf("two scenarios are named %q", s.Vector.Name)
		}
		files[name], err = s.Vector.Bytes()
		if err != nil {
			t.Fatal(err)
		}
	}
	return files
}

// syncFolder checks that dir holds exactly these files, or with -update makes it so.
func syncFolder(t *testing.T, dir string, files map[string][]byte) {
	t.Helper()
	for name, want := range files {
		syncFile(t, filepath.Join(dir, name), want)
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		switch path := filepath.Join(dir, e.Name()); {
		case files[e.Name()] != nil:
		case !*update:
			t.Errorf("%s has no scenario; %s", path, staleHint)
		default:
			if err := os.Remove(path); err != nil {
				t.Error(err)
			}
		}
	}
}

func syncFile(t *testing.T, path string, want []byte) {
	t.Helper()
	got, _ := os.ReadFile(path)
	switch {
	case bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want):
	case !*update:
		t.Errorf("%s is missing or stale; %s", path, staleHint)
	default:
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, want, 0o666)); err != nil {
			t.Error(err)
		}
	}
}
