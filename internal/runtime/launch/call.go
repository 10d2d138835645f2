package launch

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/ordering"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/reuse"
)

// A Call holds the arguments of one launch, and the command that is prepared from
// them. One that is reused allocates nothing. The zero value has no arguments.
type Call struct {
	args   []argument
	values []byte // those of all arguments, each aligned to 8

	command queue.Command
	launch  queue.Launch
	block   []byte
}

// An argument is a value, a buffer or an amount of local memory.
type argument struct {
	argType
	from, to int          // the place in Call.values of a value, or of a view's axes
	view     *memory.View // nil for a nil buffer
	local    int
}

// set makes a a value or a plain buffer. It stores every field, as [reuse.Extend] needs.
func (a *argument) set(typ reflect.Type, buffer bool, view *memory.View, from, to int) {
	a.typ, a.buffer, a.rank = typ, buffer, 0
	a.from, a.to, a.view, a.local = from, to, view, 0
}

type argType struct {
	typ    reflect.Type // of the value or of the buffer's elements
	buffer bool
	rank   int // of a view
}

func (t argType) String() string {
	switch {
	case t.rank > 0:
		return fmt.Sprintf("a View%d of %s", t.rank, t.typ)
	case t.buffer:
		return "a buffer of " + t.typ.String()
	case t == localType:
		return "Local memory"
	}
	return t.typ.String()
}

type localBytes int

var localType = argType{typ: reflect.TypeFor[localBytes]()}

// Reset removes the arguments, and lets go of all buffers and code.
func (c *Call) Reset() {
	args, accesses, driverArgs := c.args, c.command.Accesses, c.launch.Args
	for i := range args {
		args[i].view = nil
	}
	for i := range accesses {
		accesses[i].View = nil
	}
	for i := range driverArgs {
		driverArgs[i].Buffer = nil
	}
	c.args, c.values = c.args[:0], c.values[:0]
	c.command.Accesses, c.launch.Args, c.launch.EntryPoint = c.command.Accesses[:0], c.launch.Args[:0], nil
}

// AddValue adds a value, and returns the place for its bytes.
func (c *Call) AddValue(t reflect.Type, size int) []byte {
	from, room := len(c.values), size&^7+8
	c.values = slices.Grow(c.values, room)[:from+room]
	reuse.Extend(&c.args).set(t, false, nil, from, from+size)
	return c.values[from : from+size]
}

// AddDynamic adds a value whose type is known only at run time.
func (c *Call) AddDynamic(v reflect.Value) error {
	t := v.Type()
	if t.Kind() == reflect.Slice {
		return errs.Invalid("a %s is host memory: upload it, and pass the buffer", t)
	}
	if _, err := Layout(t); err != nil {
		return err
	}
	reflect.NewAt(t, unsafe.Pointer(unsafe.SliceData(c.AddValue(t, int(t.Size()))))).Elem().Set(v)
	return nil
}

// AddBuffer adds a buffer, which may be nil.
func (c *Call) AddBuffer(elem reflect.Type, v *memory.View) {
	reuse.Extend(&c.args).set(elem, true, v, 0, 0)
}

// An Axis is a dimension of a view. Its stride counts elements.
type Axis struct{ Len, Stride int }

// AddView adds a view of a buffer, which may be nil. The axes must not lead outside it.
func (c *Call) AddView(elem reflect.Type, v *memory.View, axes []Axis) {
	from := len(c.values)
	last := len(axes) - 1
	for i, a := range axes {
		// An axis of one element never uses its stride, so it gets the one that runs the fastest code.
		switch {
		case a.Len > 1:
		case i < last && (axes[last].Len <= 1 || axes[last].Stride == 1):
			a.Stride = 0 // the rows are aligned for any wide access
		default:
			a.Stride = 1 // the view is contiguous, or its transpose is
		}
		c.values = binary.LittleEndian.AppendUint64(c.values, uint64(a.Len))
		c.values = binary.LittleEndian.AppendUint64(c.values, uint64(a.Stride))
	}
	c.args = append(c.args, argument{argType: argType{elem, true, len(axes)}, from: from, to: len(c.values), view: v})
}

// AddLocal adds so many bytes of a native kernel's group memory.
func (c *Call) AddLocal(size int) error {
	if size <= 0 {
		return errs.Invalid("local memory of %d bytes", size)
	}
	c.args = append(c.args, argument{argType: localType, local: size})
	return nil
}

// access has the command use a buffer. The position and the name are its parameter's, for errors.
func (c *Call) access(v *memory.View, position int, param string, mode queue.Mode) {
	a := reuse.Extend(&c.command.Accesses)
	a.View, a.Mode, a.Footprint, a.Arg, a.Param = v, mode, nil, position, param
}

// noBuffer returns the error for a buffer that is nil, or a view of a rank that has none.
func noBuffer(position int, param string, rank int) error {
	if rank > 0 {
		return errs.Argument(position, param, errs.Invalid("the view is the zero value: its buffer is nil, or did not fit its shape"))
	}
	return errs.Argument(position, param, errs.Nil("buffer"))
}

// addFootprints narrows the prepared command's use of each view to that view's elements.
func (c *Call) addFootprints() {
	accesses := c.command.Accesses // one for each buffer
	for _, a := range c.args {
		if a.rank > 0 {
			size, axes := int(a.typ.Size()), make([]ordering.Axis, a.rank)
			for i := range axes {
				words := c.values[a.from+16*i:]
				axes[i] = ordering.Axis{Len: int(binary.LittleEndian.Uint64(words)), Stride: size * int(binary.LittleEndian.Uint64(words[8:]))}
			}
			accesses[0].Footprint = new(ordering.Strided(size, axes...))
		}
		if a.buffer {
			accesses = accesses[1:]
		}
	}
}

func modeOf(p *backend.Param) (mode queue.Mode) {
	if p.Reads {
		mode |= queue.Reads
	}
	if p.Writes {
		mode |= queue.Writes
	}
	return mode
}

// Aligned tells a guard whether a buffer starts at a multiple of so many bytes.
func (c *Call) Aligned(param, bytes int) bool { return c.args[param].view.SurelyAligned(bytes) }

// Overlap tells a guard whether two buffers may share a byte.
func (c *Call) Overlap(p, q int) bool { return c.args[p].view.MayOverlap(c.args[q].view) }
