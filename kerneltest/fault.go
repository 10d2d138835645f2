package kerneltest

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/bounds"
	"github.com/lockstep-go/lockstep/internal/native"
	"github.com/lockstep-go/lockstep/kernel"
)

// ErrDiverged is wrapped by the fault of a thread that misses a barrier or a call
// of kernel.Shared that another of its group reaches, or a subgroup operation that
// another of its subgroup does. Lockstep's compiler refuses such a kernel.
var ErrDiverged = errors.New("group diverged")

// newFault describes a thread's panic with the value v.
func newFault(thread point, at stack, v any) *lockstep.FaultError {
	f := &lockstep.FaultError{Thread: thread}
	f.Position, f.Caller = at.trace()
	if f.Err, _ = v.(error); f.Err == nil {
		f.Err, f.Value = fmt.Errorf("panic: %v", v), v
	}
	f.Cause, f.Message = f.Err.Error(), f.Err.Error()
	if err, ok := v.(runtime.Error); ok {
		f.Message = strings.TrimPrefix(f.Message, "runtime error: ")
		addBounds(f, err)
	}
	if err, ok := errors.AsType[*bounds.Error](f.Err); ok {
		f.Cause, f.Name, f.Index, f.Limit = err.Check.Cause(), err.Name, err.Index, err.Limit
	}
	return f
}

// addBounds adds the numbers of a failed bounds check to f. It reads them from the
// error's fields, since the text of a negative index leaves out the length.
func addBounds(f *lockstep.FaultError, err runtime.Error) {
	v := reflect.ValueOf(err)
	if v.Type().String() != "runtime.boundsError" {
		return
	}
	x, y, signed, code := v.FieldByName("x"), v.FieldByName("y"), v.FieldByName("signed"), v.FieldByName("code")
	if !x.CanInt() || !y.CanInt() || signed.Kind() != reflect.Bool || !code.CanUint() || code.Uint() >= uint64(bounds.NumChecks) {
		return // another release of Go
	}
	var index any = x.Int()
	if !signed.Bool() {
		index = uint64(x.Int())
	}
	f.Index, f.Limit = int(x.Int()), int(y.Int())
	f.Message = fmt.Sprintf(bounds.Check(code.Uint()).Format(""), index, f.Limit)
}

// A stack identifies a place in a kernel together with the calls that led to it.
type stack []uintptr

// here returns the stack of its caller's caller.
func here() stack {
	var pcs [256]uintptr
	return slices.Clone(pcs[:runtime.Callers(3, pcs[:])])
}

var thisPackage = reflect.TypeFor[stack]().PkgPath()

// machinery lists the packages whose frames stand between a fault and the kernel.
var machinery = []string{
	"runtime",
	"math/bits",
	"reflect",
	reflect.TypeFor[bounds.Check]().PkgPath(),
	thisPackage,
	reflect.TypeFor[kernel.Thread]().PkgPath(),
	reflect.TypeFor[native.Thread]().PkgPath(),
}

// trace returns the innermost place that is in the user's code, and the calls that
// lead there from the body of the run.
func (s stack) trace() (at backend.Position, chain *backend.Call) {
	in := func(f runtime.Frame, pkg string) bool { return strings.HasPrefix(f.Function, pkg+".") }
	callee, link := "", &chain
	for frames, more := runtime.CallersFrames(s), true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		switch here := (backend.Position{File: f.File, Line: f.Line}); {
		case callee != "" && in(f, thisPackage):
			return at, chain
		case slices.ContainsFunc(machinery, func(pkg string) bool { return in(f, pkg) }):
			continue
		case callee == "":
			at = here
		default:
			*link = &backend.Call{Function: callee, Position: here}
			link = &(*link).Caller
		}
		callee = shortName(f.Function)
	}
	return at, chain
}

var (
	literalSuffix = regexp.MustCompile(`\.func\d+(\.\d+)*$`)
	decorations   = strings.NewReplacer("[...]", "", "(*", "", ")", "")
)

// shortName turns the runtime's name for a function into that of [backend.Call].
func shortName(function string) string {
	if literalSuffix.MatchString(function) {
		return "a function literal"
	}
	_, name, _ := strings.Cut(path.Base(function), ".")
	return decorations.Replace(name)
}
