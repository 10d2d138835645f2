package graph

import (
	"reflect"
	"slices"

	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/transfer"
)

// A Call is a user's call that queues work, without its buffers.
type Call interface {
	Name() string
	// Queue makes the call with some buffers.
	Queue(h queue.Handle, buffers []*memory.View) error
	// Value returns the place of the value for a parameter, or nil if there is no such
	// parameter. It refuses a type that the parameter does not take.
	Value(param string, t reflect.Type) ([]byte, error)
	// Values returns the parameters that take values.
	Values() []string
}

// Func returns a call that has no values.
func Func(name string, f func(queue.Handle, []*memory.View) error) Call { return funcCall{name, f} }

type funcCall struct {
	name  string
	queue func(queue.Handle, []*memory.View) error
}

func (c funcCall) Name() string                                 { return c.name }
func (c funcCall) Queue(h queue.Handle, v []*memory.View) error { return c.queue(h, v) }
func (funcCall) Value(string, reflect.Type) ([]byte, error)     { return nil, nil }
func (funcCall) Values() []string                               { return nil }

// The calls that take nothing but their buffers, the destination first.
var (
	Zero       = Func("Alloc", func(h queue.Handle, v []*memory.View) error { return transfer.Zero(h, v[0]) })
	Claim      = Func("AllocUninitialized", func(h queue.Handle, v []*memory.View) error { return transfer.Claim(h, v[0]) })
	WriteAsync = Func("WriteAsync", func(h queue.Handle, v []*memory.View) error { return transfer.WriteAsync(h, v[0], v[1], queue.Writes) })
	ReadAsync  = Func("ReadAsync", func(h queue.Handle, v []*memory.View) error { return transfer.ReadAsync(h, v[0], v[1]) })
)

// Fill is the call that sets all elements of a buffer.
type Fill struct {
	Type    reflect.Type
	Element []byte
}

// Name returns the call's name.
func (Fill) Name() string { return "Fill" }

// Queue fills the one buffer.
func (f Fill) Queue(h queue.Handle, v []*memory.View) error {
	return transfer.Fill(h, v[0], slices.Clone(f.Element), queue.Writes)
}

// Value knows the parameter "value".
func (f Fill) Value(param string, t reflect.Type) ([]byte, error) {
	if param != "value" {
		return nil, nil
	}
	return f.Element, launch.SameLayout(param, f.Type, t)
}

// Values returns the one parameter.
func (Fill) Values() []string { return []string{"value"} }

// An Origin says what a call is a part of.
type Origin struct {
	Label string // the user's name for it
	// Function is the library function that makes the call, if any. Of the call's
	// values, only Params are the function's own.
	Function string
	Params   []string
}

// Caller returns the origin as a profile shows it.
func (o *Origin) Caller() string {
	if o.Label != "" && o.Function != "" {
		return o.Label + "/" + o.Function
	}
	return o.Label + o.Function
}
