package language

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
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
	native lockstep.Shape
}

func grid(sides ...int) shape { return shape{lockstep.Grid(sides...), lockstep.Grid(sides...)} }

func (s shape) group(sides ...int) shape {
	return shape{s.device.Group(sides...), s.native.Group(sides...)}
}

// fixed repeats the kernel's group= directive, which native Go cannot see.
func (s shape) fixed(sides ...int) shape { return shape{s.device, s.native.Group(sides...)} }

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
		params := k.Signature().Params
		for i, verify := range checks {
			if verify != nil {
				first := slices.IndexFunc(params, func(p backend.Param) bool { return p.Position == i+1 })
				name, _, _ := strings.Cut(params[first].Name, ".")
				verify(fmt.Sprintf("%s over %v: %s", k.Name(), s.device, name))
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

// generic returns a case for a generic kernel with the predeclared type
// argument T. It gives run the name of that instantiation.
func generic[T any](kernel string, run func(t trial, name string)) entry {
	typ := reflect.TypeFor[T]().Name()
	return entry{kernel + "/" + typ, func(t trial) { run(t, kernel+"["+typ+"]") }}
}
