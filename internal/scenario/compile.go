package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"regexp"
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
}

// Compile turns each scenario of a feature file into a vector, and runs none of
// them. It fails if the text is not Gherkin, or has no scenario.
func Compile(text []byte) ([]Scenario, error) {
	noID := func() string { return "" }
	document, err := gherkin.ParseGherkinDocument(bytes.NewReader(bytes.TrimPrefix(text, []byte("\uFEFF"))), noID)
	if err != nil {
		return nil, fmt.Errorf("this is not Gherkin: %w", err)
	}
	var scenarios []Scenario
	c := compiler{}
	for _, pickle := range gherkin.Pickles(*document, "", noID) {
		s := Scenario{Name: pickle.Name}
		for _, step := range pickle.Steps {
			s.Steps = append(s.Steps, step.Text)
		}
		s.Vector, s.Err = c.compile(pickle)
		scenarios = append(scenarios, s)
	}
	if scenarios == nil {
		return nil, errors.New("the file has no scenario")
	}
	return scenarios, nil
}

// A compiler keeps the expression of each pattern.
type compiler map[string]*regexp.Regexp

func (c compiler) compile(pickle *messages.Pickle) (*harness.Vector, error) {
	w := new(World)
	definitions := w.Definitions()
	for _, tag := range pickle.Tags {
		w.Tag(tag.Name)
	}
	for _, step := range pickle.Steps {
		if err := c.take(definitions, step); err != nil {
			return nil, fmt.Errorf("step %q: %w", step.Text, err)
		}
	}
	return w.Vector(pickle.Name)
}

func (c compiler) take(definitions []Definition, step *messages.PickleStep) error {
	for _, d := range definitions {
		if c[d.Pattern] == nil {
			c[d.Pattern] = regexp.MustCompile(d.Pattern)
		}
		match := c[d.Pattern].FindStringSubmatch(step.Text)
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
	case len(args) == fn.NumIn() && under == nil:
		return args, nil
	case len(args) == fn.NumIn():
		return nil, errors.New("it takes no table or doc string")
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
