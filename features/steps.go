// Package features lets godog run scenarios on xtxp, such as the feature files
// beside it. STEPS.md lists the steps.
//
// The steps of a scenario only build a conformance vector, which runs after the
// last of them. So a scenario and its vector cannot say different things.
package features

import (
	"context"

	"github.com/cucumber/godog"

	"github.com/xtxp/xtxp/harness"
	"github.com/xtxp/xtxp/internal/scenario"
)

// Steps defines every step for one scenario: use it as a suite's
// ScenarioInitializer, or call it from your own. After the last step it runs
// the vector that they have built, in many delivery orders. It leaves alone a
// scenario that uses none of them.
func Steps(sc *godog.ScenarioContext) {
	w := new(scenario.World)
	var file string
	for _, d := range w.Definitions() {
		sc.Step(d.Pattern, d.Func)
	}
	sc.Before(func(ctx context.Context, s *godog.Scenario) (context.Context, error) {
		file = s.Uri
		for _, tag := range s.Tags {
			w.Tag(tag.Name)
		}
		return ctx, nil
	})
	sc.StepContext().Before(func(ctx context.Context, step *godog.Step) (context.Context, error) {
		w.At(file, step) // godog does not tell a step's line
		return ctx, nil
	})
	sc.After(func(ctx context.Context, s *godog.Scenario, failed error) (context.Context, error) {
		if failed != nil || !w.Begun() {
			return ctx, nil //nolint:nilerr // godog has reported it
		}
		v, err := w.Vector(s.Name)
		if err != nil {
			return ctx, err
		}
		_, err = v.Run(harness.Options{})
		return ctx, w.Explain(err)
	})
}
