package lockstep

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
)

// A Call collects the arguments of one launch for a [Launcher], without
// allocating. Only generated code needs it.
type Call struct {
	call  launch.Call
	types []reflect.Type
	defs  []recipe.Definition
}

// Local is an argument of a native kernel: so many bytes of group memory. In
// OpenCL C it goes to a __local pointer. In CUDA it takes no parameter, and adds
// to the launch's dynamic shared memory.
type Local int

var calls = sync.Pool{New: func() any { return new(Call) }}

// NewCall returns a call with no arguments, good for one launch.
func NewCall() *Call { return calls.Get().(*Call) }

func (c *Call) recycle() {
	c.call.Reset()
	c.types, c.defs = c.types[:0], c.defs[:0]
	calls.Put(c)
}

// TypeArg adds the next type argument of a generic kernel.
func TypeArg[T any](c *Call) {
	if c != nil {
		c.types = append(c.types, reflect.TypeFor[T]())
	}
}

// ValueArg adds the next argument, a value.
func ValueArg[T any](c *Call, value T) {
	if c != nil {
		copy(c.call.AddValue(reflect.TypeFor[T](), sizeOf[T]()), unsafe.Slice((*byte)(unsafe.Pointer(&value)), sizeOf[T]()))
	}
}

// BufferArg adds the next argument, a buffer.
func BufferArg[T any](c *Call, b *Buffer[T]) {
	if c != nil {
		c.call.AddBuffer(b.elem(), b.view())
	}
}

// ViewArg adds the next argument, a view.
func ViewArg[T any, A Axes](c *Call, v View[T, A]) {
	if c != nil {
		v.parts.addTo(&c.call)
	}
}

// add adds an argument of any type.
func (c *Call) add(arg any) error {
	switch arg := arg.(type) {
	case nil:
		return errs.Invalid("nil")
	case AnyBuffer:
		c.call.AddBuffer(arg.elem(), arg.view())
		return nil
	case Local:
		return c.call.AddLocal(int(arg))
	case anyView:
		arg.addTo(&c.call)
		return nil
	}
	v := reflect.ValueOf(arg)
	if _, err := launch.Layout(v.Type()); err == nil || v.Type().Size() == 0 || v.Kind() != reflect.Struct && v.Kind() != reflect.Array {
		return c.call.AddDynamic(v)
	}
	return c.addParts(v)
}

// addParts adds each field or element of v, as the compiler flattens a parameter
// that holds slices.
func (c *Call) addParts(v reflect.Value) error {
	whole := reflect.New(v.Type()).Elem()
	whole.Set(v)
	if v.Kind() == reflect.Array {
		for i := range whole.Len() {
			if err := c.add(whole.Index(i).Interface()); err != nil {
				return fmt.Errorf("element %d: %w", i, err)
			}
		}
		return nil
	}
	for field, part := range whole.Fields() {
		if field.Name == "_" {
			continue
		}
		readable := reflect.NewAt(field.Type, part.Addr().UnsafePointer()).Elem() // even if it is not exported
		if err := c.add(readable.Interface()); err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return nil
}
