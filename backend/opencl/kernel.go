package opencl

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

// A kernel is a cl_kernel.
type kernel struct {
	handle              uintptr
	info                backend.KernelInfo
	guaranteedGroupSize int         // the most threads that the driver guarantees to launch
	gate                *launchGate // nil unless the device is PoCL's CPU
	serial              bool        // a work-item does a whole group's work, as [backend.OpenCLTarget.SerialStack] says

	// The driver keeps arguments in the cl_kernel, so mu is held from the first
	// of them until the launch is queued. It also protects what follows, which
	// lives here so that a launch allocates nothing.
	mu                    sync.Mutex
	words                 [9]uintptr // the arguments of a call
	mem                   uintptr
	offset, global, local [3]int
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
	k.guaranteedGroupSize = q.number(kernelWorkGroupSize)
	k.info.MaxGroupSize = k.guaranteedGroupSize
	if d.nvidia {
		// The driver reports 256 for every kernel, and refuses a launch that is too large.
		k.info.MaxGroupSize = d.info.MaxGroupSize
	}
	if local := q.number(kernelLocalMemSize); local > d.info.MaxSharedBytes {
		return nil, fmt.Errorf("%w: it needs %d bytes of local memory, and the device has %d", backend.ErrUnsupported, local, d.info.MaxSharedBytes)
	}
	if d.info.Kind != backend.CPU { // where it is the same for every kernel
		k.info.SpillBytes = q.number(kernelPrivateMemSize)
	}
	group := q.shape(kernelCompileWorkGroupSize)
	if q.err != nil {
		return nil, q.err
	}
	if d.poclCPU() {
		k.gate = acquireGate(name)
	}
	if p.module == nil {
		k.info.Group, k.info.ParamsKnown = group, true
		k.info.Params, err = nativeParams(p.params[name])
		return k, err
	}
	if k.serial = d.poclCPU() && group == [3]int{1, 1, 1}; k.serial {
		k.info.MaxGroupSize = d.info.MaxGroupSize
	}
	if d.workerStack > 0 {
		// Half is left for the driver, and for values that its compiler adds.
		need := max(p.module.StackBytes(name), 1)
		if k.info.MaxGroupSize = min(k.info.MaxGroupSize, d.workerStack/2/need); k.info.MaxGroupSize == 0 {
			return nil, fmt.Errorf("%w: a thread may need %d bytes of stack, and the driver's threads have %d in all", backend.ErrUnsupported, need, d.workerStack)
		}
	}
	return k, nil
}

func (k *kernel) Info() backend.KernelInfo { return k.info }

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
		// The value came through an interface, so it is on the heap and cannot move.
		err = d.call(&d.cl.setKernelArg, append(k.words[:0], k.handle, uintptr(i), size, uintptr(value))...)
		runtime.KeepAlive(value)
		if err != nil {
			return fmt.Errorf("argument %d: %w", i+1, err)
		}
	}

	dims := l.Dims
	if k.local = l.Group; k.serial {
		dims, k.offset, k.local = 3, l.Group, [3]int{1, 1, 1}
	}
	for axis, groups := range l.Groups {
		k.global[axis] = groups * k.local[axis]
	}
	if k.gate != nil {
		k.gate.mu.Lock()
		defer k.gate.mu.Unlock()
		if err := k.gate.admit(s, k.global); err != nil {
			return err
		}
	}
	err = d.call(&d.cl.enqueueNDRangeKernel, append(k.words[:0], s.queue, k.handle, uintptr(dims),
		uintptr(unsafe.Pointer(&k.offset)), uintptr(unsafe.Pointer(&k.global)), uintptr(unsafe.Pointer(&k.local)), 0, 0, 0)...)
	if threads := l.Group[0] * l.Group[1] * l.Group[2]; threads > k.guaranteedGroupSize && errors.Is(err, errOutOfResources) {
		return fmt.Errorf("%w: the device lacks the registers for a group of %d threads, and has enough for %d: %w",
			backend.ErrUnsupported, threads, k.guaranteedGroupSize, err)
	}
	return err
}
