package lockstep

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// A Call collects the arguments of one launch for a [Launcher], without
// allocating. Only generated code needs it.
type Call struct {
	types  []reflect.Type
	args   []argument
	values []byte // those of all arguments, each aligned to 8
}

// An argument is a value, a buffer or an amount of local memory.
type argument struct {
	argType
	from, to int   // a value's place in Call.values
	view     *view // nil for a nil buffer
	local    int
}

type argType struct {
	typ    reflect.Type // of the value or of the buffer's elements
	buffer bool
}

func (t argType) String() string {
	if t.buffer {
		return "a buffer of " + t.typ.String()
	}
	return t.typ.String()
}

// Local is an argument of a native kernel: so many bytes of group memory. In
// OpenCL C it goes to a __local pointer. In CUDA it takes no parameter, and adds
// to the launch's dynamic shared memory.
type Local int

var localType = argType{typ: reflect.TypeFor[Local]()}

var calls = sync.Pool{New: func() any { return &Call{values: make([]byte, 0, 256)} }}

// NewCall returns a call with no arguments, good for one launch.
func NewCall() *Call { return calls.Get().(*Call) }

func (c *Call) recycle() {
	clear(c.args)
	c.types, c.args, c.values = c.types[:0], c.args[:0], c.values[:0]
	calls.Put(c)
}

// TypeArg adds the next type argument of a generic kernel.
func TypeArg[T any](c *Call) { c.types = append(c.types, reflect.TypeFor[T]()) }

// ValueArg adds the next argument, a value.
func ValueArg[T any](c *Call, value T) {
	copy(c.addValue(reflect.TypeFor[T](), sizeOf[T]()), unsafe.Slice((*byte)(unsafe.Pointer(&value)), sizeOf[T]()))
}

// BufferArg adds the next argument, a buffer.
func BufferArg[T any](c *Call, b *Buffer[T]) {
	c.args = append(c.args, argument{argType: argType{b.elem(), true}, view: b.view()})
}

// addValue adds an argument and returns the place for its bytes.
func (c *Call) addValue(t reflect.Type, size int) []byte {
	from, room := len(c.values), size&^7+8
	c.values = slices.Grow(c.values, room)[:from+room]
	c.args = append(c.args, argument{argType: argType{typ: t}, from: from, to: from + size})
	return c.values[from : from+size]
}

// add adds an argument of any type.
func (c *Call) add(arg any) error {
	switch arg := arg.(type) {
	case nil:
		return invalid("nil")
	case AnyBuffer:
		c.args = append(c.args, argument{argType: argType{arg.elem(), true}, view: arg.view()})
	case Local:
		if arg <= 0 {
			return invalid("local memory of %d bytes", arg)
		}
		c.args = append(c.args, argument{argType: localType, local: int(arg)})
	default:
		t := reflect.TypeOf(arg)
		if t.Kind() == reflect.Slice {
			return invalid("a %s is host memory: upload it, and pass the buffer", t)
		}
		if _, err := layoutOf(t); err != nil {
			return err
		}
		place := unsafe.Pointer(unsafe.SliceData(c.addValue(t, int(t.Size()))))
		reflect.NewAt(t, place).Elem().Set(reflect.ValueOf(arg))
	}
	return nil
}
