package language

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kerneltest"
)

// A trial is a running case, and the file that holds its kernels.
type trial struct {
	*check.T
	file string
}

func (t trial) source() lockstep.Source {
	return lockstep.SourceFS(sources, t.file, "common_kernel.go")
}

func (t trial) kernel(name string) *lockstep.Kernel {
	return t.Kernel(t.Program("language/"+t.file, t.source()), name)
}

// A shape is a launch's shape, on a device and natively.
type shape struct {
	device lockstep.Shape
	native kerneltest.Shape
}

func grid(sides ...int) shape { return shape{lockstep.Grid(sides...), kerneltest.Grid(sides...)} }

func (s shape) group(sides ...int) shape {
	return shape{s.device.Group(sides...), s.native.Group(sides...)}
}

// fixed repeats the kernel's group= directive, which native Go cannot see.
func (s shape) fixed(sides ...int) shape { return shape{s.device, s.native.FixedGroup(sides...)} }

// A buffer is a slice argument: what it holds before a launch, and should hold after.
type buffer[E any] struct{ before, after []E }

// given returns a buffer that a launch leaves alone, unless the native run changes it.
func given[E any](data []E) buffer[E] { return buffer[E]{data, slices.Clone(data)} }

func zeros[E any](n int) buffer[E] { return given(make([]E, n)) }

// yields returns a buffer of zeros that a launch must turn into want.
func yields[E any](want ...E) buffer[E] { return buffer[E]{make([]E, len(want)), want} }

// anyBuffer is a buffer of any element type.
type anyBuffer interface {
	expected() reflect.Value
	// upload returns the argument for a launch, and a function that checks it afterwards.
	upload(t *check.T) (arg lockstep.AnyBuffer, verify func(what string))
}

func (b buffer[E]) expected() reflect.Value { return reflect.ValueOf(b.after) }

func (b buffer[E]) upload(t *check.T) (lockstep.AnyBuffer, func(string)) {
	dev := check.Upload(t, b.before)
	return dev, func(what string) {
		b.settle()
		check.Holds(t, what, dev, b.after)
	}
}

// settle applies to the expected elements that have changed what the promise
// adds to Go's stores: NaNs are canonical, and padding is zero.
func (b buffer[E]) settle() {
	parts := check.Parts(reflect.TypeFor[E]())
	for i := range b.after {
		before, after := check.Bytes(b.before[i:i+1]), check.Bytes(b.after[i:i+1])
		if bytes.Equal(before, after) {
			continue
		}
		for _, p := range parts {
			switch part := p.In(after); {
			case p.Kind == reflect.Invalid:
				clear(part)
			case p.Kind == reflect.Float32 && math.IsNaN(float64(math.Float32frombits(le.Uint32(part)))):
				le.PutUint32(part, nan32)
			case p.Kind == reflect.Float64 && math.IsNaN(math.Float64frombits(le.Uint64(part))):
				le.PutUint64(part, nan64)
			}
		}
	}
}

// native runs the kernel fn as compiled Go, on the buffers' expected contents.
func native(fn any, s shape, args ...any) error {
	values := make([]reflect.Value, 1+len(args))
	for i, arg := range args {
		values[1+i] = reflect.ValueOf(arg)
		if b, ok := arg.(anyBuffer); ok {
			values[1+i] = b.expected()
		}
	}
	return kerneltest.Run(s.native, func(t kernel.Thread) {
		values[0] = reflect.ValueOf(t)
		reflect.ValueOf(fn).Call(values)
	})
}

// start queues a launch of k. It returns a function that checks the buffers.
func (t trial) start(k *lockstep.Kernel, s shape, args ...any) (verify func()) {
	args = slices.Clone(args)
	checks := make([]func(string), len(args))
	for i, arg := range args {
		if b, ok := arg.(anyBuffer); ok {
			args[i], checks[i] = b.upload(t.T)
		}
	}
	t.Must(k.Launch(t.Stream, s.device, args...))
	return func() {
		for i, verify := range checks {
			if verify != nil {
				verify(fmt.Sprintf("%s over %v: %s", k.Name(), s.device, k.Signature().Params[i].Name))
			}
		}
	}
}

// launch runs a kernel on the device and checks its buffers.
func (t trial) launch(name string, s shape, args ...any) { t.start(t.kernel(name), s, args...)() }

// twin checks that a kernel does on the device what fn, the same one, does natively.
func (t trial) twin(name string, fn any, s shape, args ...any) {
	t.Must(native(fn, s, args...))
	t.launch(name, s, args...)
}

// varied returns the case for a kernel that calls vary.
func varied(name string, fn func(kernel.Thread, []int, []outcome)) entry {
	return entry{name, func(t trial) {
		t.twin(name, fn, grid(threads), given(small(threads)), zeros[outcome](threads))
	}}
}

// instance returns the name of a generic kernel with the predeclared type argument T.
func instance[T any](name string) string { return fmt.Sprintf("%s[%v]", name, reflect.TypeFor[T]()) }
