package scenario

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/xtxp/xtxp/harness"
)

// A Scenario is one scenario of a feature file, or one row of an outline.
type Scenario struct {
	Name   string
	Steps  []string        // their text
	Vector *harness.Vector // nil if Err is set
	Err    error           // names the step that is unknown or cannot be taken
	// Explain is [World.Explain], for a failure of Vector.
	Explain func(error) error
}

// Compile turns each scenario of a feature file into a vector, and runs none of
// them. It fails if the text is not Gherkin, or has no scenario. Errors place a step in file.
func Compile(file string, text []byte) ([]Scenario, error) {
	newID := new(messages.Incrementing).NewId
	document, err := gherkin.ParseGherkinDocument(bytes.NewReader(bytes.TrimPrefix(text, []byte("\uFEFF"))), newID)
	if err != nil {
		return nil, fmt.Errorf("this is not Gherkin: %w", err)
	}
	var scenarios []Scenario
	c := compiler{file, stepLines(document.Feature), map[string]*regexp.Regexp{}}
	for _, pickle := range gherkin.Pickles(*document, "", newID) {
		w := new(World)
		s := Scenario{Name: pickle.Name, Explain: w.Explain}
		for _, step := range pickle.Steps {
			s.Steps = append(s.Steps, step.Text)
		}
		s.Vector, s.Err = c.compile(w, pickle)
		scenarios = append(scenarios, s)
	}
	if scenarios == nil {
		return nil, errors.New("the file has no scenario")
	}
	return scenarios, nil
}

// stepLines returns the line of each step by its ID.
func stepLines(feature *messages.Feature) map[string]int64 {
	lines := map[string]int64{}
	note := func(background *messages.Background, scenario *messages.Scenario) {
		steps := slices.Concat(cmp.Or(background, new(messages.Background)).Steps, cmp.Or(scenario, new(messages.Scenario)).Steps)
		for _, step := range steps {
			lines[step.Id] = step.Location.Line
		}
	}
	for _, child := range cmp.Or(feature, new(messages.Feature)).Children {
		note(child.Background, child.Scenario)
		for _, ruled := range cmp.Or(child.Rule, new(messages.Rule)).Children {
			note(ruled.Background, ruled.Scenario)
		}
	}
	return lines
}

type compiler struct {
	file        string
	lines       map[string]int64
	expressions map[string]*regexp.Regexp // by pattern
}

func (c compiler) compile(w *World, pickle *messages.Pickle) (*harness.Vector, error) {
	definitions := w.Definitions()
	for _, tag := range pickle.Tags {
		w.Tag(tag.Name)
	}
	for _, step := range pickle.Steps {
		w.At(fmt.Sprintf("%s:%d", c.file, c.lines[step.AstNodeIds[0]]), step)
		err := c.take(definitions, step)
		if _, earlier := errors.AsType[*explained](err); earlier {
			return nil, err
		}
		if err != nil {
			return nil, fmt.Errorf("%s\n%w", w.current, err)
		}
	}
	return w.Vector(pickle.Name)
}

func (c compiler) take(definitions []Definition, step *messages.PickleStep) error {
	for _, d := range definitions {
		if c.expressions[d.Pattern] == nil {
			c.expressions[d.Pattern] = regexp.MustCompile(d.Pattern)
		}
		match := c.expressions[d.Pattern].FindStringSubmatch(step.Text)
		if match == nil {
			continue
		}
		fn := reflect.ValueOf(d.Func)
		args, err := arguments(fn.Type(), match[1:], step.Argument)
		if err != nil {
			return err
		}
		return errorOf(fn.Call(args))
	}
	return errors.New("there is no such step: features/STEPS.md lists them")
}

// arguments converts what a pattern has captured, and what stands under the step, for a step's function.
func arguments(fn reflect.Type, captured []string, under *messages.PickleStepArgument) (args []reflect.Value, err error) {
	for i, text := range captured {
		arg := reflect.ValueOf(text)
		if want := fn.In(i); want.Kind() != reflect.String {
			n, err := strconv.ParseInt(text, 10, want.Bits())
			if err != nil {
				return nil, fmt.Errorf("%s is too large", text)
			}
			arg = reflect.ValueOf(n).Convert(want)
		}
		args = append(args, arg)
	}
	switch {
	case len(args) == fn.NumIn():
		return args, nil
	case fn.In(len(args)) == reflect.TypeFor[*messages.PickleTable]():
		if under == nil || under.DataTable == nil {
			return nil, errors.New("it needs a table")
		}
		return append(args, reflect.ValueOf(under.DataTable)), nil
	case under == nil || under.DocString == nil:
		return nil, errors.New("it needs a doc string")
	}
	return append(args, reflect.ValueOf(under.DocString)), nil
}
