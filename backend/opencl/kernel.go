package opencl

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/backend/internal/ffi"
)

// groupStack returns how many bytes of private arrays a group may have on a CPU,
// where all of them can lie on the stack of one of the driver's threads.
var groupStack = sync.OnceValue(func() int { return ffi.ThreadStack() / 2 })

// A kernel is a cl_kernel.
type kernel struct {
	handle        uintptr
	info          backend.KernelInfo
	sureGroupSize int // the most threads that the driver vouches for

	// The driver keeps arguments in the cl_kernel, so mu is held from the first
	// of them until the launch is queued. It also guards what follows, which
	// lives here so that a launch allocates nothing.
	mu            sync.Mutex
	words         [9]uintptr // the arguments of a call
	mem           uintptr
	global, local [3]int
}

func (p *program) Kernel(name string) (backend.Kernel, error) {
	k, err := p.newKernel(name)
	if err != nil {
		return nil, p.d.judge(err)
	}
	return k, nil
}

func (p *program) newKernel(name string) (*kernel, error) {
	d := p.d
	handle, err := d.cl.createKernel.create(p.handle, uintptr(unsafe.Pointer(ffi.CString(name))))
	if err != nil {
		return nil, err
	}
	k := &kernel{handle: handle}
	p.mu.Lock()
	p.kernels = append(p.kernels, k)
	p.mu.Unlock()

	q := d.cl.getKernelWorkGroupInfo.query(handle, d.id)
	k.sureGroupSize = q.number(kernelWorkGroupSize)
	k.info.MaxGroupSize = k.sureGroupSize
	if d.nvidia {
		// It says 256 of any kernel, and refuses a launch that is truly too large.
		k.info.MaxGroupSize = d.info.MaxGroupSize
	}
	if local := q.number(kernelLocalMemSize); local > d.info.MaxSharedBytes {
		return nil, fmt.Errorf("%w: it needs %d bytes of local memory, and the device has %d", backend.ErrUnsupported, local, d.info.MaxSharedBytes)
	}
	if p.module != nil {
		signatures := p.module.Signatures()
		private := signatures[slices.IndexFunc(signatures, func(s backend.Signature) bool { return s.Symbol == name })].PrivateBytes
		if d.info.Kind == backend.CPU && private > 0 {
			k.info.MaxGroupSize = min(k.info.MaxGroupSize, groupStack()/private)
		}
		return k, q.err
	}
	if k.info.Group = q.shape(kernelCompileWorkGroupSize); q.err != nil {
		return nil, q.err
	}
	k.info.Params, err = d.describeParams(handle)
	k.info.ParamsKnown = true
	return k, err
}

func (k *kernel) Info() backend.KernelInfo { return k.info }

func (d *device) describeParams(kernel uintptr) ([]backend.NativeParam, error) {
	q := d.cl.getKernelInfo.query(kernel)
	params := make([]backend.NativeParam, q.number(kernelNumArgs))
	for i := range params {
		arg := d.cl.getKernelArgInfo.query(kernel, uintptr(i))
		param := backend.NativeParam{Name: arg.text(kernelArgName), Type: arg.text(kernelArgTypeName)}
		space, access := arg.number(kernelArgAddressQualifier), arg.number(kernelArgAccessQualifier)
		constant := arg.number(kernelArgTypeQualifier)&argTypeConst != 0
		switch {
		case errors.Is(arg.err, errKernelArgInfoNotAvailable):
			continue
		case arg.err != nil:
			return nil, arg.err
		case access != argAccessNone || param.Type == "sampler_t":
			return nil, fmt.Errorf("%w: parameter %s has type %s, and only buffers, values and local memory can be passed",
				backend.ErrUnsupported, param.Name, param.Type)
		}

		layout, size := numberType(strings.TrimRight(param.Type, "* "))
		param.Layout = layout
		switch space {
		case argAddressPrivate:
			param.Kind, param.Size = backend.ValueParam, size
		case argAddressLocal:
			param.Kind = backend.LocalParam
		default:
			param.Kind, param.ReadOnly = backend.BufferParam, constant || space == argAddressConstant
		}
		params[i] = param
	}
	return params, q.err
}

var scalars = map[string]struct {
	layout string
	size   int
}{
	"char": {"int8", 1}, "uchar": {"uint8", 1},
	"short": {"int16", 2}, "ushort": {"uint16", 2},
	"int": {"int32", 4}, "uint": {"uint32", 4},
	"long": {"int64", 8}, "ulong": {"uint64", 8},
	"half": {"", 2}, "float": {"float32", 4}, "double": {"float64", 8},
}

// numberType returns the Go name of a built-in scalar type, and the size of a
// scalar or vector type. It knows nothing of other types.
func numberType(name string) (layout string, size int) {
	element := strings.TrimRight(name, "0123456789")
	scalar := scalars[element]
	switch lanes, _ := strconv.Atoi(name[len(element):]); {
	case element == name:
		return scalar.layout, scalar.size
	case lanes == 3:
		return "", 4 * scalar.size
	case lanes == 2 || lanes == 4 || lanes == 8 || lanes == 16:
		return "", lanes * scalar.size
	default: // a name of the user's, such as int32
		return "", 0
	}
}

func (k *kernel) launch(s *stream, l *backend.Launch) (err error) {
	d := s.d
	k.mu.Lock()
	defer k.mu.Unlock()

	var parts []uintptr // sub-buffers, which the driver keeps while the launch needs them
	defer func() {
		for _, part := range parts {
			err = errors.Join(err, d.release(&d.cl.releaseMemObject, part))
		}
	}()
	for i := range l.Args {
		arg := &l.Args[i]
		size, value := unsafe.Sizeof(k.mem), unsafe.Pointer(&k.mem)
		switch {
		case arg.Value != nil:
			size, value = uintptr(len(arg.Value)), unsafe.Pointer(&arg.Value[0])
		case arg.Local > 0:
			size, value = uintptr(arg.Local), nil
		case arg.Buffer == nil:
			k.mem = 0
		case arg.Offset == 0:
			k.mem = arg.Buffer.Handle()
		default:
			if k.mem, err = d.subBuffer(arg.Buffer, arg.Offset, arg.Size); err != nil {
				return fmt.Errorf("argument %d: %w", i+1, err)
			}
			parts = append(parts, k.mem)
		}
		// The value is on the heap, for it came through an interface.
		err = d.call(&d.cl.setKernelArg, append(k.words[:0], k.handle, uintptr(i), size, uintptr(value))...)
		runtime.KeepAlive(value)
		if err != nil {
			return fmt.Errorf("argument %d: %w", i+1, err)
		}
	}

	k.local = l.Group
	for axis, groups := range l.Groups {
		k.global[axis] = groups * l.Group[axis]
	}
	err = d.call(&d.cl.enqueueNDRangeKernel, append(k.words[:0], s.queue, k.handle, uintptr(l.Dims),
		0, uintptr(unsafe.Pointer(&k.global)), uintptr(unsafe.Pointer(&k.local)), 0, 0, 0)...)
	if threads := l.Group[0] * l.Group[1] * l.Group[2]; threads > k.sureGroupSize && errors.Is(err, errOutOfResources) {
		return fmt.Errorf("%w: the device lacks the registers for a group of %d threads, and has enough for %d: %w",
			backend.ErrUnsupported, threads, k.sureGroupSize, err)
	}
	return err
}
