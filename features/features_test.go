package features_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cucumber/godog"

	"github.com/xtxp/xtxp/harness"
)

var update = flag.Bool("update", false, "write the vectors and COVERAGE.md instead of comparing them")

const (
	vectorsDir = "../vectors"
	staleHint  = "run: go test ./features -update"
)

// A world is one scenario. Its steps only build the body of a vector, which is
// run after the last of them: so a scenario and its vector cannot say different things.
type world struct {
	body    harness.Body
	profile string // from a @plain or @linked tag
}

// stepSets holds the functions that define steps. Each is called afresh for each scenario.
var stepSets []func(*godog.ScenarioContext, *world)

// TestFeatures runs each feature file, and compares its folder of vectors with its scenarios.
func TestFeatures(t *testing.T) {
	files, err := filepath.Glob("*.feature")
	if err != nil || len(files) == 0 {
		t.Fatalf("no feature files: %v", err)
	}
	for _, file := range files {
		stem := strings.TrimSuffix(file, ".feature")
		t.Run(stem, func(t *testing.T) {
			t.Parallel()
			vectors := map[string][]byte{}
			var output bytes.Buffer
			suite := godog.TestSuite{
				ScenarioInitializer: func(sc *godog.ScenarioContext) { initScenario(sc, vectors) },
				Options:             &godog.Options{Format: "progress", Paths: []string{file}, Strict: true, NoColors: true, Output: &output},
			}
			if suite.Run() != 0 {
				t.Fatal(output.String())
			}
			syncFolder(t, filepath.Join(vectorsDir, stem), vectors)
		})
	}
}

func initScenario(sc *godog.ScenarioContext, vectors map[string][]byte) {
	w := new(world)
	var covers []string
	for _, define := range stepSets {
		define(sc, w)
	}
	sc.Before(func(ctx context.Context, s *godog.Scenario) (context.Context, error) {
		for _, tag := range s.Tags {
			if name := strings.TrimPrefix(tag.Name, "@"); name == "plain" || name == "linked" {
				w.profile = name
			} else {
				covers = append(covers, name)
			}
		}
		return ctx, nil
	})
	sc.After(func(ctx context.Context, s *godog.Scenario, failed error) (context.Context, error) {
		if failed != nil {
			return ctx, nil //nolint:nilerr // godog has reported it
		}
		name := slug(s.Name)
		if vectors[name+".json"] != nil {
			return ctx, fmt.Errorf("two scenarios are named %q", name)
		}
		data, err := run(&harness.Vector{Name: name, Description: s.Name, Covers: covers, Body: w.body})
		vectors[name+".json"] = data
		return ctx, err
	})
}

// run checks the vector as a runner would read it, and returns its file.
func run(v *harness.Vector) ([]byte, error) {
	if v.Body == nil {
		return nil, errors.New("the scenario builds no vector")
	}
	data, err := v.Bytes()
	if err != nil {
		return nil, err
	}
	v, err = harness.Read(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	// A few orders are enough here: the test at the repository's root tries many.
	_, err = v.Run(harness.Options{Orders: 8})
	return data, err
}

var notSlug = regexp.MustCompile(`[^a-z0-9]+`)

func slug(name string) string {
	return strings.Trim(notSlug.ReplaceAllString(strings.ReplaceAll(strings.ToLower(name), "'", ""), "-"), "-")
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
