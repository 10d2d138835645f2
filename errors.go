package lockstep

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/go-multierror"

	"github.com/lockstep-go/lockstep/backend"
)

// Errors wrap one of these wherever it applies.
var (
	// ErrArgument marks a call that can never work as it is written.
	ErrArgument = errors.New("invalid argument")
	// ErrClosed marks the use of an object that is closed, or whose device is.
	ErrClosed = errors.New("closed")
	// ErrNoDevice marks a device that this machine or executable lacks.
	ErrNoDevice = errors.New("no such device")
	// ErrOutOfMemory marks a failed allocation. The device stays usable.
	ErrOutOfMemory = backend.ErrOutOfMemory
	// ErrDeviceLost means that the driver can do no more work.
	ErrDeviceLost = backend.ErrDeviceLost
	// ErrUnsupported marks what one device cannot do, though another might.
	ErrUnsupported = backend.ErrUnsupported
)

// A SourceError lists what is wrong with a program's Go source.
type SourceError = backend.SourceError

// A BuildError is a driver's refusal of a program, with its whole log.
type BuildError = backend.BuildError

// A FaultError reports a kernel's bad index, division by zero, negative shift
// or panic. What the launch wrote is unspecified; the device stays usable.
type FaultError struct {
	Kernel string
	backend.Position
	Cause  string // such as "index out of range"
	Thread [3]int // the position in the grid of the lowest thread that faulted
	// Err is nil from a device. From package kerneltest, which knows no Kernel
	// or Column, it is the error behind Cause, such as a [runtime.Error].
	Err error
}

// Error returns all the fields in one line.
func (e *FaultError) Error() string {
	where := "thread"
	if e.Kernel != "" {
		where = "kernel " + e.Kernel + ", thread"
	}
	return fmt.Sprintf("%s: %s in %s (%d, %d, %d)", e.Position, e.Cause, where, e.Thread[0], e.Thread[1], e.Thread[2])
}

// Unwrap returns e.Err.
func (e *FaultError) Unwrap() error { return e.Err }

// A RaceError comes from the device "cpu:check", where a [FaultError] would. It
// reports a launch whose result may differ between devices, or between runs.
type RaceError = backend.RaceError

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrArgument, fmt.Sprintf(format, args...))
}

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

func closed(what string) error { return fmt.Errorf("the %s is %w", what, ErrClosed) }

// together returns those of errs that are not nil as one error.
func together(errs ...error) error {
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
