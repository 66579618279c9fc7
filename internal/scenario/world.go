// Package scenario turns Gherkin scenarios into conformance vectors.
//
// It does not import godog, which runs the go command when it is loaded: that
// would slow every start of xtxp. Package features hands the same steps to godog.
package scenario

import (
	"bytes"
	"errors"
	"regexp"
	"strings"

	"github.com/xtxp/xtxp/harness"
)

// A World is one scenario, as far as its steps have built it. The zero value is ready to use.
type World struct {
	body    harness.Body
	profile string   // from a @plain or @linked tag
	covers  []string // its other tags
}

// Definitions returns every step. Their functions build w, so call it once.
func (w *World) Definitions() (definitions []Definition) {
	all := group{definitions: &definitions}
	documentSteps(all, w)
	richSteps(all, w)
	sessionSteps(all, w)
	return definitions
}

// Tag notes a tag of the scenario, before its first step.
func (w *World) Tag(tag string) {
	name := strings.TrimPrefix(tag, "@")
	if name == "plain" || name == "linked" {
		w.profile = name
	} else {
		w.covers = append(w.covers, name)
	}
}

// Begun reports whether any step has been taken.
func (w *World) Begun() bool { return w.body != nil }

// begin makes body the scenario's. A second one would drop what was expected of the first.
func (w *World) begin(body harness.Body) error {
	if w.body != nil && w.body != body {
		return errors.New("the scenario has begun already, with another document, file, update or manuscript")
	}
	w.body = body
	return nil
}

// Vector returns the scenario's vector, as a runner would read it from its file.
func (w *World) Vector(title string) (*harness.Vector, error) {
	if w.body == nil {
		return nil, errors.New("the scenario has no steps")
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
