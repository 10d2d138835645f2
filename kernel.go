package lockstep

import (
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
)

// A Signature describes a kernel and its parameters.
type Signature = backend.Signature

// A Kernel is an entry point of a [Program], ready to launch.
type Kernel launch.Kernel

// inner returns the kernel behind k. For nil that is one that cannot be launched.
func (k *Kernel) inner() *launch.Kernel {
	if k == nil {
		return new(launch.Kernel)
	}
	return (*launch.Kernel)(k)
}

// Name returns the kernel's name, with any type arguments.
func (k *Kernel) Name() string { return k.inner().Name() }

// Signature describes the kernel. For a native kernel it holds the name, and as
// much about the parameters as the driver tells.
func (k *Kernel) Signature() Signature { return k.inner().Signature() }

// Launch queues a run of the kernel, with an argument for each parameter after
// the thread: a *[Buffer] for a slice or pointer, a [View] for a view, otherwise a
// value. Types must have the same layout as the parameter's, whatever their names,
// and nothing is converted: pass float32(2), not 2, for a float32.
//
// A struct or array that holds buffers or views stands for its parts, in order.
// So pass one for a parameter that holds slices or views.
func (k *Kernel) Launch(s *Stream, shape Shape, args ...any) error {
	if k.Name() == "" {
		return errs.Nil("kernel")
	}
	c := NewCall()
	defer c.recycle()
	for i, arg := range args {
		if err := c.add(arg); err != nil {
			return launching(k.Name(), errs.Argument(i+1, "", err))
		}
	}
	err := s.valid()
	if err == nil {
		err = s.launch(k.inner(), &shape.shape, &c.call)
	}
	return launching(k.Name(), err)
}

// launch queues or records a launch on a valid stream.
func (s *Stream) launch(k *launch.Kernel, shape *launch.Shape, c *launch.Call) error {
	if s.recording == nil {
		return k.Launch(&s.handle, shape, c)
	}
	recorded, buffers := k.Record(shape, c)
	return s.do(recorded, buffers...)
}

// launching names the kernel in an error, which may be nil.
func launching(kernel string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("launching %s: %w", kernel, err)
}
