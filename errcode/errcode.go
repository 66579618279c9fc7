// Package errcode lists the failures that xtxp reports.
//
// Every error that bad input causes wraps one [Code], so callers test for it
// with [errors.Is]. A code's text is stable and is what vectors, the wire and
// the command line carry; the message around it may change.
package errcode

import (
	"errors"
	"fmt"
)

// A Code names one kind of failure.
type Code string

// Error returns the code's stable text.
func (c Code) Error() string { return string(c) }

// Errorf returns an error that wraps c and reads "code: message".
// As in [fmt.Errorf], %w wraps a further cause.
func (c Code) Errorf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", c, fmt.Errorf(format, args...))
}

// Of returns the first code in err's chain, or "" if there is none.
func Of(err error) Code {
	var c Code
	errors.As(err, &c)
	return c
}
