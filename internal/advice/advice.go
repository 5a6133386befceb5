// Package advice attaches the user's next step to an error.
package advice

import (
	"errors"
	"fmt"
)

// Cause is the first half of an error: what went wrong.
type Cause struct{ err error }

// Errorf states a cause as fmt.Errorf does.
func Errorf(format string, args ...any) Cause { return Cause{fmt.Errorf(format, args...)} }

// On takes an existing error as the cause.
func On(err error) Cause { return Cause{err} }

// Next completes the error with what the user can do about it.
func (c Cause) Next(format string, args ...any) error {
	return &advised{c.err, fmt.Sprintf(format, args...)}
}

type advised struct {
	error
	next string
}

func (a *advised) Unwrap() error { return a.error }

// Of returns the outermost next step in err's chain, or "".
func Of(err error) string {
	if a, ok := errors.AsType[*advised](err); ok {
		return a.next
	}
	return ""
}
