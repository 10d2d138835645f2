package peers

import (
	"context"
	"unsafe"

	"github.com/lockstep-go/lockstep"
)

// A Routine queues one of CUB's routines, from x to dst.
type Routine[T any] func(s *lockstep.Stream, dst, x *lockstep.Buffer[T]) error

// CUB holds routines of NVIDIA's library of that name. Its scans are inclusive.
type CUB struct {
	Sum, ScanFloats Routine[float32]
	ScanWords, Sort Routine[uint32]
}

// CUB builds and loads the routines.
func (t Toolkit) CUB(ctx context.Context) (CUB, error) {
	l, err := t.load(ctx, cubBuild)
	if err != nil {
		return CUB{}, err
	}
	cub := CUB{
		routine[float32](l, "sum_float32"), routine[float32](l, "scan_float32"),
		routine[uint32](l, "scan_uint32"), routine[uint32](l, "sort_uint32"),
	}
	return cub, l.err
}

func routine[T any](l *library, name string) Routine[T] {
	var call func(stream, dst, x uintptr, n int32) int32
	bind(l, &call, name)
	return func(s *lockstep.Stream, dst, x *lockstep.Buffer[T]) error {
		return status(name, call(s.Handle(), address(dst), address(x), int32(x.Len())))
	}
}

func (t Toolkit) load(ctx context.Context, b build) (*library, error) {
	path, err := t.make(ctx, b)
	if err != nil {
		return nil, err
	}
	return load(path)
}

// A Driver is the CUDA driver, called from C.
type Driver struct {
	loadModule   func(stream uintptr, module *uintptr, path string) int32
	launchKernel func(stream, module uintptr, name string, shape *int, args *uint64, count int32) int32
	launchEmpty  func(stream uintptr, times int32) int32
	copy         func(stream, dst, src uintptr, n int32) int32
}

// Driver builds and loads the C side.
func (t Toolkit) Driver(ctx context.Context) (*Driver, error) {
	l, err := t.load(ctx, driverBuild)
	if err != nil {
		return nil, err
	}
	d := new(Driver)
	bind(l, &d.loadModule, "load_module")
	bind(l, &d.launchKernel, "launch_kernel")
	bind(l, &d.launchEmpty, "launch_empty")
	bind(l, &d.copy, "copy_bytes")
	return d, l.err
}

// LaunchEmpty launches an empty kernel so many times.
func (d *Driver) LaunchEmpty(s *lockstep.Stream, times int) error {
	return status("cuLaunchKernel", d.launchEmpty(s.Handle(), int32(times)))
}

// Write queues a copy from pinned memory.
func (d *Driver) Write(s *lockstep.Stream, dst *lockstep.Buffer[uint32], src *lockstep.HostBuffer[uint32]) error {
	return status("cuMemcpyAsync", d.copy(s.Handle(), address(dst), pinned(src), int32(4*dst.Len())))
}

// Read queues a copy to pinned memory.
func (d *Driver) Read(s *lockstep.Stream, dst *lockstep.HostBuffer[uint32], src *lockstep.Buffer[uint32]) error {
	return status("cuMemcpyAsync", d.copy(s.Handle(), pinned(dst), address(src), int32(4*src.Len())))
}

func pinned(b *lockstep.HostBuffer[uint32]) uintptr { return uintptr(unsafe.Pointer(&b.Data()[0])) }
