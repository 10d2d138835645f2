package launch_test

import (
	"encoding/binary"
	"reflect"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

// A bench has one kernel, and keeps what the driver was last given.
type bench struct {
	queue.Handle
	kernel *launch.Kernel
	last   backend.Launch
}

// newBench makes a Go kernel of sig, or if that is nil a native one.
func newBench(t *testing.T, sig *backend.Signature, params ...backend.NativeParam) *bench {
	dev, b := rt.Open(t, new(rt.Driver)), new(bench)
	b.Handle, _ = rt.NewQueue(dev)
	about := backend.KernelInfo{MaxGroupSize: 512, Params: params, ParamsKnown: true}
	code := &launch.Code{Language: backend.OpenCLC, Program: &rt.Program{Only: &rt.Kernel{About: about, Run: func(l *backend.Launch) { b.last = *l }}}}
	kernels := &launch.Device{Info: rt.Info, Queues: dev}
	if sig == nil {
		b.kernel = rt.Must(kernels.NativeKernel(code, "k"))
	} else {
		sig.BlockSize += backend.BlockHeaderSize
		b.kernel = rt.Must(kernels.GoKernel(code, []compiler.Entry{{Signature: *sig}}))
	}
	return b
}

type local int

// run takes a view as a buffer of int32.
func (b *bench) run(shape launch.Shape, args ...any) error {
	var c launch.Call
	for _, arg := range args {
		var err error
		switch arg := arg.(type) {
		case *memory.View:
			c.AddBuffer(reflect.TypeFor[int32](), arg)
		case local:
			err = c.AddLocal(int(arg))
		default:
			err = c.AddDynamic(reflect.ValueOf(arg))
		}
		if err != nil {
			return err
		}
	}
	return b.kernel.Launch(&b.Handle, &shape, &c)
}

func TestGroups(t *testing.T) {
	free, grouped := backend.Signature{}, backend.Signature{UsesGroups: true}
	fixed, subgroups := backend.Signature{UsesGroups: true, Group: [3]int{8, 2, 1}}, backend.Signature{UsesGroups: true, UsesSubgroups: true}
	for _, c := range []struct {
		sig           *backend.Signature
		shape         launch.Shape
		groups, group [3]int
		refusal       string
	}{
		{sig: &free, shape: grid(1000), groups: [3]int{4, 1, 1}, group: [3]int{256, 1, 1}},
		{sig: &free, shape: grid(640, 480), groups: [3]int{20, 60, 1}, group: [3]int{32, 8, 1}},
		{sig: &free, shape: grid(100).Group(64), groups: [3]int{2, 1, 1}, group: [3]int{64, 1, 1}},
		{sig: &free, shape: grid(100).Group(1024), groups: [3]int{1, 1, 1}, group: [3]int{256, 1, 1}},
		{sig: &free, shape: grid(5, 0)},
		{sig: &grouped, shape: grid(8, 6).Group(4, 2), groups: [3]int{2, 3, 1}, group: [3]int{4, 2, 1}},
		{sig: &fixed, shape: grid(9, 3), groups: [3]int{2, 2, 1}, group: [3]int{8, 2, 1}},
		{shape: grid(1000), groups: [3]int{4, 1, 1}, group: [3]int{250, 1, 1}},

		{sig: &free, shape: grid(), refusal: "1 to 3 sizes"},
		{sig: &free, shape: grid(1, -1), refusal: "negative"},
		{sig: &free, shape: grid(1<<32, 1<<32), refusal: "more than"},
		{sig: &free, shape: grid(4).Group(0), refusal: "no threads"},
		{sig: &grouped, shape: grid(8), refusal: "needs their shape"},
		{sig: &grouped, shape: grid(8).Group(3), refusal: "do not divide"},
		{sig: &fixed, shape: grid(8).Group(8), refusal: "fixes groups of 8x2x1"},
		{sig: &subgroups, shape: grid(48).Group(48), refusal: "multiple of 32"},
	} {
		b := newBench(t, c.sig)
		if err := b.run(c.shape); c.refusal != "" {
			rt.Fails(t, err, errs.ErrArgument, c.refusal)
		} else {
			rt.OK(t, err)
		}
		rt.Equal(t, c.shape.String(), [2][3]int{b.last.Groups, b.last.Group}, [2][3]int{c.groups, c.group})
	}
	rt.Fails(t, newBench(t, &grouped).run(grid(1024).Group(1024)), backend.ErrUnsupported, "512")
	rt.Fails(t, newBench(t, nil).run(grid(1, 101).Group(1, 1)), backend.ErrUnsupported, "native")
}

func TestArgumentsOfAGoKernel(t *testing.T) {
	const header = backend.BlockHeaderSize
	b := newBench(t, &backend.Signature{BlockSize: 24, Params: []backend.Param{
		{Name: "out", Position: 1, Type: "[]int32", Layout: "int32", Size: 4, Offset: header, Buffer: true, Writes: true},
		{Name: "n", Position: 2, Type: "uint16", Layout: "uint16", Size: 2, Offset: header + 16},
	}})
	type named uint16
	out, one := rt.Buffer(b.Handle, make([]byte, 40)...).Part(8, 12), grid(1)
	rt.OK(t, b.run(grid(7, 5), out, named(300)))
	block := b.last.Args[2].Value
	for offset, want := range map[int]uint64{backend.BlockGrid: 7, backend.BlockGrid + 8: 5, backend.BlockGrid + 16: 1, header: 8, header + 8: 3, header + 16: 300} {
		rt.Equal(t, "a word of the block", binary.LittleEndian.Uint64(block[offset:]), want)
	}

	rt.Fails(t, b.run(one, out), errs.ErrArgument, "1 arguments", "out []int32, n uint16")
	rt.Fails(t, b.run(one, out, 300), errs.ErrArgument, "argument 2 (n)", "want uint16, got int")
	rt.Fails(t, b.run(one, int32(1), uint16(1)), errs.ErrArgument, "argument 1 (out)")
	rt.Fails(t, b.run(one, []int32{1}, uint16(1)), errs.ErrArgument, "upload it")
	rt.Fails(t, b.run(one, (*memory.View)(nil), uint16(1)), errs.ErrArgument, "nil")
	out.Protect()
	rt.Fails(t, b.run(grid(0), out, uint16(1)), errs.ErrArgument, "(out)", "read-only")
}

// TestUnusedStrides wants strides that meet the preconditions of the fastest variants.
func TestUnusedStrides(t *testing.T) {
	const header = backend.BlockHeaderSize
	b := newBench(t, &backend.Signature{BlockSize: backend.BufferSize + 2*backend.AxisSize, Params: []backend.Param{
		{Name: "x", Position: 1, Layout: "int32", Size: 4, Offset: header, Buffer: true, Reads: true, Rank: 2},
	}})
	x, shape := rt.Buffer(b.Handle, make([]byte, 400)...), grid(1)
	for _, c := range []struct{ dims, strides, want [2]int }{
		{dims: [2]int{2, 5}, strides: [2]int{7, 1}, want: [2]int{7, 1}},
		{dims: [2]int{1, 5}, strides: [2]int{7, 1}, want: [2]int{0, 1}},
		{dims: [2]int{1, 5}, strides: [2]int{3, 7}, want: [2]int{1, 7}},
		{dims: [2]int{5, 1}, strides: [2]int{7, 3}, want: [2]int{7, 1}},
		{dims: [2]int{1, 1}, strides: [2]int{7, 3}, want: [2]int{0, 1}},
	} {
		var call launch.Call
		call.AddView(reflect.TypeFor[int32](), x, []launch.Axis{{Len: c.dims[0], Stride: c.strides[0]}, {Len: c.dims[1], Stride: c.strides[1]}})
		rt.OK(t, b.kernel.Launch(&b.Handle, &shape, &call))
		axes := b.last.Args[2].Value[header+backend.BufferSize:]
		for i, want := range c.want {
			if got := binary.LittleEndian.Uint64(axes[i*backend.AxisSize+backend.AxisStride:]); got != uint64(want) {
				t.Errorf("%v with the strides %v: axis %d got the stride %d, want %d", c.dims, c.strides, i, got, want)
			}
		}
	}
}

func TestArgumentsOfANativeKernel(t *testing.T) {
	b := newBench(t, nil,
		backend.NativeParam{Name: "in", Kind: backend.BufferParam, Layout: "int32", ReadOnly: true},
		backend.NativeParam{Name: "tile", Kind: backend.LocalParam},
		backend.NativeParam{Name: "n", Kind: backend.ValueParam, Layout: "int64", Size: 8})
	in, one := rt.Buffer(b.Handle, make([]byte, 40)...).Part(8, 12), grid(1)
	in.Protect()
	rt.OK(t, b.run(one, in, local(64), 5))
	rt.Equal(t, "arguments", b.last.Args, []backend.Arg{{Buffer: in.Buffer(), Offset: 8, Size: 12}, {Local: 64}, {Value: []byte{5, 7: 0}}})
	rt.Fails(t, b.run(one, in, local(64), 5.0), errs.ErrArgument, "(n)", "want int64")
	rt.Fails(t, b.run(one, in, in, 5), errs.ErrArgument, "(tile)", "Local")
	rt.Fails(t, b.run(one, in, local(1025), 5), backend.ErrUnsupported, "1024")
}

func TestCallKeepsNothingOfItsLastLaunch(t *testing.T) {
	const header = backend.BlockHeaderSize
	native := newBench(t, nil, backend.NativeParam{Kind: backend.LocalParam}, backend.NativeParam{Kind: backend.BufferParam}, backend.NativeParam{Kind: backend.ValueParam})
	inGo := newBench(t, &backend.Signature{BlockSize: backend.BufferSize, Params: []backend.Param{
		{Name: "x", Position: 1, Layout: "int32", Size: 4, Offset: header, Buffer: true, Reads: true},
	}})
	var call launch.Call
	shape, x, y := grid(1), rt.Buffer(native.Handle, make([]byte, 16)...), rt.Buffer(inGo.Handle, make([]byte, 8)...)
	rt.OK(t, call.AddLocal(64))
	call.AddBuffer(reflect.TypeFor[int32](), x.Part(4, 8))
	rt.OK(t, call.AddDynamic(reflect.ValueOf(int32(7))), native.kernel.Launch(&native.Handle, &shape, &call), native.Sync())

	call.Reset()
	call.AddBuffer(reflect.TypeFor[int32](), y)
	rt.OK(t, inGo.kernel.Launch(&inGo.Handle, &shape, &call), inGo.Sync())
	args := inGo.last.Args
	rt.Equal(t, "arguments", args, []backend.Arg{{Buffer: y.Buffer()}, {Buffer: args[1].Buffer}, {Value: args[2].Value}})
	rt.Equal(t, "the block's size", len(args[2].Value), header+backend.BufferSize)
}

func TestLayout(t *testing.T) {
	type pixel struct {
		RGB [3]uint8
		Set bool
	}
	rt.Equal(t, "layout", rt.Must(launch.Layout(reflect.TypeFor[[2]pixel]())), "[2]struct{[3]uint8;bool}")
	for range 2 { // the second answer is remembered
		_, err := launch.Layout(reflect.TypeFor[struct{ Names [1]string }]())
		rt.Fails(t, err, errs.ErrArgument, "no string")
	}
}

func grid(sizes ...int) (s launch.Shape) {
	s.SetGrid(sizes)
	return s
}
