package graph

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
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

// answersTo reports whether the user means s by a name, and may set its parameter.
func (s *step) answersTo(name, param string) bool {
	if o := &s.origin; o.Function != "" {
		return (name == o.Label || name == o.Function) && slices.Contains(o.Params, param)
	}
	generic, _, _ := strings.Cut(s.Name(), "[")
	return name == s.origin.Label || name == s.Name() || name == generic
}

// A setting is the steps that have a parameter, and the places of its values.
type setting struct {
	steps  []*step
	places [][]byte
}

type settingKey struct {
	name, param string
	typ         reflect.Type
}

// Set gives a parameter a value in the calls that have a name or a label.
func (g *Graph) Set(name, param string, v reflect.Value) error {
	if _, err := launch.Layout(v.Type()); err != nil {
		return err
	}
	if err := g.lock(context.Background()); err != nil {
		return err
	}
	defer g.mu.Unlock()
	found, err := g.setting(settingKey{name, param, v.Type()})
	if err != nil {
		return err
	}
	value := reflect.New(v.Type())
	value.Elem().Set(v)
	bytes := unsafe.Slice((*byte)(value.UnsafePointer()), v.Type().Size())
	for i, place := range found.places {
		if !slices.Equal(place, bytes) {
			copy(place, bytes)
			g.markStale(found.steps[i])
		}
	}
	return nil
}

// setting searches the steps once for each key, since the same comes before every replay.
func (g *Graph) setting(key settingKey) (setting, error) {
	found, ok := g.settings[key]
	if ok {
		return found, nil
	}
	for _, s := range g.steps {
		if key.name == "" || !s.answersTo(key.name, key.param) {
			continue
		}
		place, err := s.Value(key.param, key.typ)
		if err != nil {
			return setting{}, s.blame(err)
		}
		if place != nil {
			found = setting{append(found.steps, s), append(found.places, place)}
		}
	}
	if len(found.steps) == 0 {
		return found, errs.Invalid("no call in the graph that is named or labelled %q has a parameter %q that can be set", key.name, key.param)
	}
	g.settings[key] = found
	return found, nil
}
