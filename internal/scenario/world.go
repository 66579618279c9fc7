// Package scenario turns Gherkin scenarios into conformance vectors.
//
// It does not import godog, which runs the go command when it is loaded: that
// would slow every start of xtxp. Package features hands the same steps to godog.
package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/xtxp/xtxp/harness"
)

// A World is one scenario, as far as its steps have built it. The zero value is ready to use.
type World struct {
	body          harness.Body
	plain, linked bool     // whether it has those tags
	covers        []string // its other tags

	current     string           // the place and text of the step being taken
	hasArgument bool             // whether a table or a doc string stands under it
	origins     map[int][]string // the steps that shaped each part of the vector
}

// Definitions returns every step. Their functions build w, so call it once.
func (w *World) Definitions() (definitions []Definition) {
	all := group{world: w, definitions: &definitions}
	documentSteps(all, w)
	richSteps(all, w)
	sessionSteps(all, w)
	return definitions
}

// Tag notes a tag of the scenario, before its first step.
func (w *World) Tag(tag string) {
	switch name := strings.TrimPrefix(tag, "@"); name {
	case "plain":
		w.plain = true
	case "linked":
		w.linked = true
	default:
		w.covers = append(w.covers, name)
	}
}

// profile returns the one profile that the tags limit the scenario to, if they do.
func (w *World) profile() string {
	switch {
	case w.plain == w.linked:
		return ""
	case w.plain:
		return "plain"
	}
	return "linked"
}

// runsIn fails if the tags rule out the profile that a step is for.
func (w *World) runsIn(profile string) error {
	if only := w.profile(); profile != "" && only != "" && only != profile {
		return fmt.Errorf("this step is for the %s profile, so it never runs in a @%s scenario", profile, only)
	}
	return nil
}

// Begun reports whether any step has been taken.
func (w *World) Begun() bool { return w.body != nil }

var errBegun = errors.New("the scenario has begun already, with another document, file, update or manuscript")

// begin makes body the scenario's. A second one would drop what was expected of the first.
func (w *World) begin(body harness.Body) error {
	if w.body != nil && w.body != body {
		return errBegun
	}
	w.body = body
	w.shapes(theBeginning)
	return nil
}

// Vector returns the scenario's vector, as a runner would read it from its file.
func (w *World) Vector(title string) (*harness.Vector, error) {
	if w.body == nil {
		return nil, errors.New("the scenario has no steps")
	}
	if s, ok := w.body.(*harness.Script); ok && s.KnownGap != nil && s.KnownGap.IdealCanonical == "" {
		return nil, errors.New(`a known gap needs "the linked profile gives"`)
	}
	v := harness.Vector{Name: slug(title), Description: title, Covers: w.covers, Body: w.body}
	data, err := v.Bytes()
	if err != nil {
		return nil, err
	}
	return harness.Read(bytes.NewReader(data))
}

var notSlug = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\pL\pN]+`) })

// slug returns the name of a scenario's vector.
func slug(title string) string {
	words := strings.ReplaceAll(strings.ToLower(title), "'", "")
	name := strings.Trim(notSlug().ReplaceAllString(words, "-"), "-")
	if name == "" {
		return "unnamed"
	}
	return name
}
