package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// plainShared is the most shared memory that a launch can have without opting in.
const plainShared = 48 << 10

// A kernel is a CUfunction.
type kernel struct {
	handle uintptr
	info   backend.KernelInfo
	shared int      // the dynamic shared memory that every launch needs
	kind   nodeKind // in a graph
}

func (p *program) Kernel(name string) (backend.Kernel, error) {
	d := p.d
	symbol, ok := p.symbols[name]
	if !ok {
		return nil, fmt.Errorf("the program has no kernel %q", name)
	}
	k := &kernel{kind: nativeKernelNode}
	if err := d.call(&d.cu.moduleGetFunction, uintptr(unsafe.Pointer(&k.handle)), p.handle, uintptr(unsafe.Pointer(ffi.CString(symbol)))); err != nil {
		return nil, err
	}
	var staticShared int
	err := cmp.Or(
		d.call(&d.cu.funcGetAttribute, uintptr(unsafe.Pointer(&k.info.MaxGroupSize)), funcMaxThreadsPerBlock, k.handle),
		d.call(&d.cu.funcGetAttribute, uintptr(unsafe.Pointer(&k.info.Registers)), funcNumRegisters, k.handle),
		d.call(&d.cu.funcGetAttribute, uintptr(unsafe.Pointer(&k.info.SpillBytes)), funcLocalSizeBytes, k.handle),
		d.call(&d.cu.funcGetAttribute, uintptr(unsafe.Pointer(&staticShared)), funcSharedSizeBytes, k.handle))
	if err != nil {
		return nil, err
	}

	if p.module == nil {
		k.info.ParamsKnown = true
		if k.info.Params, err = d.describeParams(k.handle); err != nil {
			return nil, err
		}
	} else {
		signatures := p.module.Signatures()
		sig := &signatures[slices.IndexFunc(signatures, func(s backend.Signature) bool { return s.Symbol == symbol })]
		if k.kind = goKernelNode; d.hasDependentLaunch() && !sig.ConstantLoads {
			k.kind = dependentKernelNode
		}
		k.shared = max(sig.SharedBytes-staticShared, 0)
		if sig.SharedBytes <= plainShared {
			return k, nil
		}
	}
	if err := d.call(&d.cu.funcSetAttribute, k.handle, funcMaxDynamicSharedBytes, uintptr(d.info.MaxSharedBytes-staticShared)); err != nil {
		return nil, err
	}
	return k, nil
}

func (k *kernel) Info() backend.KernelInfo { return k.info }

// describeParams queries parameters until the driver refuses an index, because
// it gives no count. Only their sizes are known.
func (d *device) describeParams(function uintptr) ([]backend.NativeParam, error) {
	var params []backend.NativeParam
	for {
		var offset, size int
		err := d.call(&d.cu.funcGetParamInfo, function, uintptr(len(params)), uintptr(unsafe.Pointer(&offset)), uintptr(unsafe.Pointer(&size)))
		if errors.Is(err, errInvalidValue) {
			return params, nil
		} else if err != nil {
			return nil, err
		}
		params = append(params, backend.NativeParam{Size: size})
	}
}

// scratch is a stream's memory for launches, so that they allocate nothing. It
// lies on the heap, where nothing moves, and the driver has copied what it needs
// from it when the launch returns.
type scratch struct {
	frame     frame
	words     [11]uintptr      // the arguments of cuLaunchKernel
	params    []unsafe.Pointer // to the value of each parameter
	addresses []uintptr        // the values of buffer parameters
}

// bind points sc.params at the arguments of l, and returns the group memory that they ask for.
func (sc *scratch) bind(l *backend.Launch) (shared int) {
	if len(sc.params) < len(l.Args) {
		sc.params, sc.addresses = make([]unsafe.Pointer, len(l.Args)), make([]uintptr, len(l.Args))
	}
	args, params, addresses := l.Args, sc.params, sc.addresses
	n := 0
	for i := range args {
		switch arg := &args[i]; {
		case arg.Value != nil:
			params[n] = unsafe.Pointer(&arg.Value[0])
		case arg.Local > 0:
			shared += arg.Local
			continue
		case arg.Buffer == nil:
			params[n], addresses[n] = unsafe.Pointer(&addresses[n]), 0
		default:
			params[n], addresses[n] = unsafe.Pointer(&addresses[n]), arg.Buffer.(*buffer).address+uintptr(arg.Offset) // without a dynamic call
		}
		n++
	}
	return shared
}

func (s *stream) Launch(function backend.Kernel, l *backend.Launch) error {
	k, sc := function.(*kernel), &s.scratch
	shared := sc.bind(l)
	w := &sc.words
	w[0] = k.handle
	w[1], w[2], w[3] = uintptr(l.Groups[0]), uintptr(l.Groups[1]), uintptr(l.Groups[2])
	w[4], w[5], w[6] = uintptr(l.Group[0]), uintptr(l.Group[1]), uintptr(l.Group[2])
	w[7], w[8], w[9] = uintptr(k.shared+shared), s.handle, uintptr(unsafe.Pointer(unsafe.SliceData(sc.params)))

	// Try without cuCtxGetCurrent, to save a call. The kernel and our own stream both
	// identify the context, so the driver either ignores the thread's current one or
	// rejects it before queueing anything.
	launch := &s.d.cu.launchKernel
	if !s.adopted {
		switch code := status(launch.Status(sc.words[:]...)); code {
		case 0:
			return nil
		case errInvalidContext, errInvalidHandle, errContextDestroyed:
		default:
			return launch.check(code)
		}
	}
	return s.d.callIn(&sc.frame, launch, sc.words[:])
}
