// Package errs makes the errors that the runtime's packages share. Package
// lockstep exports and documents the sentinels.
//
// Of this module, it imports only backend.
package errs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/go-multierror"

	"github.com/lockstep-go/lockstep/backend"
)

// The sentinels that no backend returns.
var (
	ErrArgument = errors.New("invalid argument")
	ErrClosed   = errors.New("closed")
	ErrAborted  = errors.New("aborted")
)

// Invalid returns an [ErrArgument].
func Invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrArgument, fmt.Sprintf(format, args...))
}

// Unsupported returns a [backend.ErrUnsupported].
func Unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", backend.ErrUnsupported, fmt.Sprintf(format, args...))
}

// Nil returns the error for an object that is nil, or that no constructor made.
func Nil(what string) error { return Invalid("the %s is nil", what) }

// Closed returns an [ErrClosed].
func Closed(what string) error { return fmt.Errorf("the %s is %w", what, ErrClosed) }

// OtherDevice returns the error for an object of one device that is used on another.
func OtherDevice(what, owner, user string) error {
	if owner == user {
		return Invalid("the %s belongs to another device: %s was opened twice", what, user)
	}
	return Invalid("the %s belongs to another device: %s, not %s", what, owner, user)
}

// Argument blames err on a launch's argument, counted from 1. The name may be empty.
func Argument(n int, name string, err error) error {
	if name == "" {
		return fmt.Errorf("argument %d: %w", n, err)
	}
	return fmt.Errorf("argument %d (%s): %w", n, name, err)
}

// Join returns those of errs that are not nil as one error, with a line for each.
func Join(errs ...error) error {
	all := multierror.Append(nil, errs...)
	if len(all.Errors) == 1 {
		return all.Errors[0]
	}
	all.ErrorFormat = func(errs []error) string {
		lines := make([]string, len(errs))
		for i, err := range errs {
			lines[i] = err.Error()
		}
		return strings.Join(lines, "\n")
	}
	return all.ErrorOrNil()
}
