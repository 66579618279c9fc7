package features

import (
	"context"

	"github.com/cucumber/godog"

	"github.com/xtxp/xtxp/harness"
)

// Steps defines every step for one scenario: use it as a suite's
// ScenarioInitializer, or call it from your own. After the last step it runs
// the vector that they have built, in many delivery orders. It leaves alone a
// scenario that uses none of them.
func Steps(sc *godog.ScenarioContext) {
	w := newWorld(sc)
	sc.After(func(ctx context.Context, s *godog.Scenario, failed error) (context.Context, error) {
		if failed != nil || w.body == nil {
			return ctx, nil //nolint:nilerr // godog has reported it
		}
		v, err := w.vector(s.Name)
		if err != nil {
			return ctx, err
		}
		_, err = v.Run(harness.Options{})
		return ctx, err
	})
}
