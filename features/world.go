package features

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/cucumber/godog"

	"github.com/xtxp/xtxp/harness"
)

// A world is one scenario, as far as its steps have built it.
type world struct {
	body    harness.Body
	profile string   // from a @plain or @linked tag
	covers  []string // its other tags
}

// newWorld defines the steps, and returns the world that they build.
func newWorld(sc *godog.ScenarioContext) *world {
	w := new(world)
	w.define(func(_ group, pattern string, fn any) { sc.Step(pattern, fn) })
	sc.Before(func(ctx context.Context, s *godog.Scenario) (context.Context, error) {
		for _, tag := range s.Tags {
			w.tag(strings.TrimPrefix(tag.Name, "@"))
		}
		return ctx, nil
	})
	return w
}

func (w *world) define(register func(g group, pattern string, fn any)) {
	all := group{register: register}
	documentSteps(all, w)
	richSteps(all, w)
	sessionSteps(all, w)
}

func (w *world) tag(name string) {
	if name == "plain" || name == "linked" {
		w.profile = name
	} else {
		w.covers = append(w.covers, name)
	}
}

// begin makes body the scenario's. A second one would drop what was expected of the first.
func (w *world) begin(body harness.Body) error {
	if w.body != nil && w.body != body {
		return errors.New("the scenario has begun already, with another document, file, update or manuscript")
	}
	w.body = body
	return nil
}

// vector returns the scenario's vector, as a runner would read it from its file.
func (w *world) vector(title string) (*harness.Vector, error) {
	if w.body == nil {
		return nil, errors.New("the scenario builds no vector")
	}
	v := harness.Vector{Name: slug(title), Description: title, Covers: w.covers, Body: w.body}
	data, err := v.Bytes()
	if err != nil {
		return nil, err
	}
	return harness.Read(bytes.NewReader(data))
}

var notSlug = regexp.MustCompile(`[^\pL\pN]+`)

// slug returns the name of a scenario's vector.
func slug(title string) string {
	words := strings.ReplaceAll(strings.ToLower(title), "'", "")
	name := strings.Trim(notSlug.ReplaceAllString(words, "-"), "-")
	if name == "" {
		return "unnamed"
	}
	return name
}
