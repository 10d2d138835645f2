package lockstep

import (
	"errors"
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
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
	Cause  string // such as "index out of range"
	Thread [3]int // the position in the grid of the lowest thread that faulted
	// Err is nil from a device. From package kerneltest, which knows no Kernel
	// or Column, it is the error behind Cause, such as a [runtime.Error].
	Err error
}

func newFault(f report.Fault) error {
	return &FaultError{Kernel: f.Kernel, Position: f.Site.Position, Cause: f.Site.Cause, Thread: f.Thread}
}

// Error returns all the fields in one line.
func (e *FaultError) Error() string {
	if e == nil {
		return "<nil>"
	}
	where := "thread"
	if e.Kernel != "" {
		where = "kernel " + e.Kernel + ", thread"
	}
	return fmt.Sprintf("%s: %s in %s (%d, %d, %d)", e.Position, e.Cause, where, e.Thread[0], e.Thread[1], e.Thread[2])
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
