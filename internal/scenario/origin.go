package scenario

import (
	"errors"
	"slices"
	"strings"

	messages "github.com/cucumber/messages/go/v34"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/harness"
)

// The parts of a vector that are not steps. A step is known by its index.
const (
	theBeginning = -1 - iota
	theEnd       // what is expected of the vector as a whole
)

// At notes the step that is about to be taken, and its place, such as file:line.
func (w *World) At(place string, step *messages.PickleStep) {
	w.current = place + ": " + step.Text
	w.hasArgument = step.Argument != nil
}

// shapes notes that the current step has a share in a part of the vector.
func (w *World) shapes(part int) {
	if w.origins == nil {
		w.origins = map[int][]string{}
	}
	w.origins[part] = append(w.origins[part], w.current)
}

// Explain restates a failure of the scenario's vector, with the steps that
// shaped the failing part in place of its number. Any other error stays as it is.
func (w *World) Explain(err error) error {
	if err == nil || errors.Is(err, errcode.AdaptorFailed) {
		return err
	}
	part, text := theEnd, err.Error()
	_, isViolation := errors.AsType[*harness.Violation](err)
	switch step, isStep := errors.AsType[*harness.StepError](err); {
	case isStep:
		part, text = step.Index, strings.Replace(text, step.Error(), step.Err.Error(), 1)
	case errors.Is(err, harness.ErrSeed):
		part = theBeginning
	case isViolation:
		return err
	}
	return &explained{strings.Join(append(slices.Clone(w.origins[part]), text), "\n")}
}

// An explained error names its steps already.
type explained struct{ text string }

func (e *explained) Error() string { return e.text }
