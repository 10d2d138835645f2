package launch

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"strconv"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
)

// A Recorded is a launch that can be queued again, with other values and buffers.
type Recorded struct {
	kernel *Kernel
	shape  Shape
	args   *Call
}

// Record returns a launch of k with a copy of the arguments in c, and its buffers.
func (k *Kernel) Record(shape *Shape, c *Call) (*Recorded, []*memory.View) {
	var buffers []*memory.View
	for _, a := range c.args {
		if a.buffer {
			buffers = append(buffers, a.view)
		}
	}
	return &Recorded{k, *shape, c.clone()}, buffers
}

// clone returns a call with the same arguments.
func (c *Call) clone() *Call { return &Call{args: slices.Clone(c.args), values: bytes.Clone(c.values)} }

// Name returns the kernel's name.
func (r *Recorded) Name() string { return r.kernel.name }

// Kernel returns the kernel.
func (r *Recorded) Kernel() *Kernel { return r.kernel }

// Queue queues the launch with buffers in place of those that Record returned.
func (r *Recorded) Queue(h queue.Handle, buffers []*memory.View) error {
	c := r.args.clone()
	for i := range c.args {
		a := &c.args[i]
		if !a.buffer {
			continue
		}
		a.view, buffers = buffers[0], buffers[1:]
		if a.view != nil && a.view.Size() > 0 && !a.view.Aligned(a.typ.Align()) {
			return errs.Invalid("a view at byte %d is not aligned to the %d bytes that %s needs", a.view.Offset(), a.typ.Align(), a.typ)
		}
	}
	return r.kernel.Launch(&h, &r.shape, c)
}

// Value returns the place of the value for a parameter, or nil if there is no such
// parameter. It refuses a type that the parameter does not take. A parameter whose
// name the driver does not tell goes by its position, from "1".
func (r *Recorded) Value(param string, t reflect.Type) ([]byte, error) {
	i := slices.Index(r.names(), param)
	if i < 0 {
		return nil, nil
	}
	a := &r.args.args[i]
	if !a.isValue() {
		return nil, errs.Invalid("parameter %s takes %s, which is no value", param, a.argType)
	}
	return r.args.values[a.from:a.to], SameLayout(param, a.typ, t)
}

// SameLayout checks that a parameter which has taken one type can take another.
func SameLayout(param string, want, got reflect.Type) error {
	a, _ := Layout(want)
	if b, _ := Layout(got); a != b {
		return errs.Invalid("parameter %s takes %s, not %s", param, want, got)
	}
	return nil
}

// Values returns the parameters that take values.
func (r *Recorded) Values() (params []string) {
	for i, name := range r.names() {
		if r.args.args[i].isValue() {
			params = append(params, name)
		}
	}
	return params
}

func (a *argument) isValue() bool { return !a.buffer && a.argType != localType }

// names returns the name of each argument's parameter.
func (r *Recorded) names() []string {
	k, names, n := r.kernel, make([]string, len(r.args.args)), 0
	for i, a := range r.args.args {
		switch names[i] = strconv.Itoa(i + 1); {
		case k.sig != nil:
			names[i] = k.sig.Params[i].Name
		case k.info.ParamsKnown && k.takesParam(a.argType):
			names[i] = cmp.Or(k.info.Params[n].Name, names[i])
			n++
		}
	}
	return names
}
