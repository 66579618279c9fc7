package harness

import (
	"errors"
	"fmt"
)

// ErrSeed marks the failure to import the XML with which a vector begins.
var ErrSeed = errors.New("seed")

// A StepError is the failure of one step of a vector.
type StepError struct {
	Index int // in the vector's steps, from 0
	Err   error

	what string
}

func (e *StepError) Error() string { return fmt.Sprintf("step %d (%s): %v", e.Index+1, e.what, e.Err) }

// Unwrap returns e.Err.
func (e *StepError) Unwrap() error { return e.Err }
