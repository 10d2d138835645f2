package backend

import (
	"errors"
	"fmt"
	"strings"
)

// A backend wraps one of these wherever it applies.
var (
	// ErrOutOfMemory comes from an allocation, or from the first work on a
	// buffer if the driver allocates late. The device stays usable.
	ErrOutOfMemory = errors.New("out of memory")
	// ErrDeviceLost comes from any method once the driver can do no more work.
	ErrDeviceLost = errors.New("device lost")
	// ErrUnsupported marks what the device or its driver cannot do.
	ErrUnsupported = errors.ErrUnsupported
)

// A BuildError is a driver's refusal of source or of a binary.
type BuildError struct {
	Name string // of the source
	Log  string // all that the driver's compiler wrote
	Err  error  // the driver's error code
}

// Error returns the cause, followed by the whole log.
func (e *BuildError) Error() string {
	if e == nil {
		return "<nil>"
	}
	return strings.TrimSpace(fmt.Sprintf("building %s: %v\n%s", e.Name, e.Err, e.Log))
}

// Unwrap returns e.Err.
func (e *BuildError) Unwrap() error {
	if e == nil {
		return nil
	}
	return e.Err
}
