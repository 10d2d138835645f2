package lockstep

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/report"
)

// Errors wrap one of these wherever it applies.
var (
	// ErrArgument marks a call that can never work as it is written.
	ErrArgument = errs.ErrArgument
	// ErrClosed marks the use of an object that is closed, or whose device is.
	ErrClosed = errs.ErrClosed
	// ErrAborted marks a launch that [Stream.Abort] dropped, and data that it would
	// have written.
	ErrAborted = errs.ErrAborted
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
// or panic. The device stays usable. What the launch wrote is unspecified, and
// reading it gives this error too: see [Read].
type FaultError struct {
	Kernel string
	backend.Position
	Caller  *backend.Call // the call that led to Position, or nil in the kernel's own code
	Thread  [3]int        // the position in the grid of the lowest thread that faulted
	Cause   string        // such as "index out of range" or "panic: 3"
	Message string        // such as "index 64 out of range for b, with length 64"

	// CalledBy is the launch's label from [Stream.WithLabel], the library function
	// that made the launch, or both, as in "pressure/linalg.SolveLU".
	CalledBy string

	// These three are set for a failed bounds check. Name spells what was indexed,
	// sliced or converted, as the caller wrote it if it is a helper's parameter.
	// Index is the index, the slice bound, or the length of the array to convert to.
	// Limit is the length, the capacity or the next bound that it is held to.
	Name         string
	Index, Limit int
	// Value is a negative shift count as an int, or the argument of panic if that is
	// a string, a bool or a number. From a device it has a predeclared type.
	Value any

	// Err is nil from a device. From package kerneltest, which knows no Kernel, Name,
	// Column or shift count, it is the error behind Cause, such as a [runtime.Error].
	Err error
}

func newFault(f report.Fault) error {
	site := f.Site
	e := &FaultError{Kernel: f.Kernel, CalledBy: f.CalledBy, Position: site.Position, Caller: site.Caller, Thread: f.Thread, Cause: site.Cause, Name: site.Name}
	fpmode.Do(func() {
		if e.Message = site.Message(f.Values); site.Name == "" {
			e.Value = site.Value(f.Values)
		} else {
			e.Index, e.Limit = int(f.Values[0]), int(f.Values[1])
		}
	})
	if e.Cause == "panic" {
		e.Cause = e.Message
	}
	return e
}

// Error returns the position, the message, the calls, the kernel, the thread and CalledBy, in one line.
func (e *FaultError) Error() string {
	if e == nil {
		return "<nil>"
	}
	what, where := cmp.Or(e.Message, e.Cause), "thread"
	if e.Caller != nil {
		what += " " + e.Caller.String()
	}
	if e.Kernel != "" {
		where = "kernel " + e.Kernel + ", thread"
	}
	text := fmt.Sprintf("%s: %s in %s (%d, %d, %d)", e.Position, what, where, e.Thread[0], e.Thread[1], e.Thread[2])
	if e.CalledBy != "" {
		text += ", called by " + e.CalledBy
	}
	return text
}

// Unwrap returns e.Err.
func (e *FaultError) Unwrap() error {
	if e == nil {
		return nil
	}
	return e.Err
}

// A RaceError comes from the device "cpu:check", where a [FaultError] would. It
// reports work whose result may differ between devices, or between runs.
type RaceError = backend.RaceError
