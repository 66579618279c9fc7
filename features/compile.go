package features

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	gherkin "github.com/cucumber/gherkin/go/v42"
	"github.com/cucumber/godog"

	"github.com/xtxp/xtxp/harness"
)

// A Scenario is one scenario of a feature file, or one row of an outline.
type Scenario struct {
	Name   string
	Vector *harness.Vector // nil if Err is set
	Err    error           // names the step that is unknown or cannot be taken
}

// Compile turns each scenario of a feature file into a vector, and runs none of
// them. It fails if the text is not Gherkin, or has no scenario.
func Compile(text []byte) ([]Scenario, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	scenarios, err := listScenarios(text)
	if err != nil {
		return nil, err
	}
	next := 0
	suite := godog.TestSuite{
		ScenarioInitializer: func(sc *godog.ScenarioContext) {
			scenarios[next].collect(sc)
			next++
		},
		Options: &godog.Options{
			FeatureContents: []godog.Feature{{Name: "feature", Contents: text}},
			Format:          "progress",
			Strict:          true,
			Output:          io.Discard,
		},
	}
	suite.Run() // each scenario has its own result
	return scenarios, nil
}

// listScenarios returns the scenarios as they stand if no step is taken. It parses
// the text itself, since godog would print a syntax error and not return it.
func listScenarios(text []byte) ([]Scenario, error) {
	noID := func() string { return "" }
	document, err := gherkin.ParseGherkinDocument(bytes.NewReader(text), noID)
	if err != nil {
		return nil, fmt.Errorf("this is not Gherkin: %w", err)
	}
	var scenarios []Scenario
	for _, pickle := range gherkin.Pickles(*document, "", noID) {
		scenarios = append(scenarios, Scenario{Name: pickle.Name, Err: errors.New("the scenario has no steps")})
	}
	if scenarios == nil {
		return nil, errors.New("the file has no scenario")
	}
	return scenarios, nil
}

// collect makes s the result of the scenario that sc is about to run.
func (s *Scenario) collect(sc *godog.ScenarioContext) {
	w := newWorld(sc)
	var latest string
	sc.StepContext().Before(func(ctx context.Context, step *godog.Step) (context.Context, error) {
		latest = step.Text
		return ctx, nil
	})
	sc.After(func(ctx context.Context, _ *godog.Scenario, failed error) (context.Context, error) {
		switch {
		case errors.Is(failed, godog.ErrUndefined):
			s.Err = fmt.Errorf("there is no step %q: features/STEPS.md lists them", latest)
		case failed != nil:
			s.Err = fmt.Errorf("step %q: %w", latest, failed)
		default:
			s.Vector, s.Err = w.vector(s.Name)
		}
		return ctx, nil
	})
}
