package kerneltest

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/internal/native"
	"github.com/lockstep-go/lockstep/kernel"
)

// ErrDiverged is wrapped by the fault of a thread that misses a barrier, a
// subgroup operation or a call of kernel.Shared that another of its group
// reaches. Lockstep's compiler refuses such a kernel.
var ErrDiverged = errors.New("group diverged")

// A FaultError says that a thread panicked, or did not keep up with its group.
type FaultError struct {
	Thread [3]int // its position in the grid
	File   string // of the panic, or of the call that it missed
	Line   int
	Err    error // a [runtime.Error] for a bad index, divisor or shift
}

// Error returns the place, the thread and the cause.
func (f *FaultError) Error() string {
	return fmt.Sprintf("%s:%d: thread %v: %v", f.File, f.Line, f.Thread, f.Err)
}

// Unwrap returns f.Err.
func (f *FaultError) Unwrap() error { return f.Err }

func panicError(v any) error {
	if err, ok := v.(error); ok {
		return err
	}
	return fmt.Errorf("panic: %v", v)
}

// A stack identifies a place in a kernel together with the calls that led to it.
type stack []uintptr

// here returns the stack of its caller's caller.
func here() stack {
	var pcs [64]uintptr
	return slices.Clone(pcs[:runtime.Callers(3, pcs[:])])
}

// machinery lists the packages whose frames stand between a fault and the kernel.
var machinery = []string{
	"runtime",
	"math/bits",
	reflect.TypeFor[FaultError]().PkgPath(),
	reflect.TypeFor[kernel.Thread]().PkgPath(),
	reflect.TypeFor[native.Thread]().PkgPath(),
}

// position returns the innermost place that is in the user's code.
func (s stack) position() (file string, line int) {
	frames := runtime.CallersFrames(s)
	for {
		f, more := frames.Next()
		ours := slices.ContainsFunc(machinery, func(pkg string) bool { return strings.HasPrefix(f.Function, pkg+".") })
		if !ours || !more {
			return f.File, f.Line
		}
	}
}
