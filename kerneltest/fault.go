package kerneltest

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/native"
	"github.com/lockstep-go/lockstep/kernel"
)

// ErrDiverged is wrapped by the fault of a thread that misses a barrier, a
// subgroup operation or a call of kernel.Shared that another of its group
// reaches. Lockstep's compiler refuses such a kernel.
var ErrDiverged = errors.New("group diverged")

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
	reflect.TypeFor[stack]().PkgPath(),
	reflect.TypeFor[kernel.Thread]().PkgPath(),
	reflect.TypeFor[native.Thread]().PkgPath(),
}

// position returns the innermost place that is in the user's code.
func (s stack) position() backend.Position {
	frames := runtime.CallersFrames(s)
	for {
		f, more := frames.Next()
		ours := slices.ContainsFunc(machinery, func(pkg string) bool { return strings.HasPrefix(f.Function, pkg+".") })
		if !ours || !more {
			return backend.Position{File: f.File, Line: f.Line}
		}
	}
}
