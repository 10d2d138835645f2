package peers

import (
	"context"
	"unsafe"

	"github.com/lockstep-go/lockstep"
)

// CUB holds the routines of cub.cu, which calls NVIDIA's library of that name.
type CUB struct{ library *library }

// CUB builds and loads the routines.
func (t Toolkit) CUB(ctx context.Context) (*CUB, error) {
	l, err := t.load(ctx, cubBuild)
	if err != nil {
		return nil, err
	}
	return &CUB{l}, nil
}

// Call queues a routine. Its arguments are addresses and lengths.
func (c *CUB) Call(s *lockstep.Stream, name string, args ...uintptr) error {
	return c.library.callCUDA(name, append([]uintptr{s.Handle()}, args...)...)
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
	launchBump   func(stream, x uintptr, n, times int32) int32
	replayBump   func(stream, x uintptr, n, launches, times int32) int32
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
	bind(l, &d.launchBump, "launch_bump")
	bind(l, &d.replayBump, "replay_bump")
	bind(l, &d.copy, "copy_bytes")
	return d, l.err
}

// LaunchEmpty launches an empty kernel so many times.
func (d *Driver) LaunchEmpty(s *lockstep.Stream, times int) error {
	return status("cuLaunchKernel", d.launchEmpty(s.Handle(), int32(times)))
}

// Bump launches so many times a kernel that adds 1 to each element of x, in one block.
func (d *Driver) Bump(s *lockstep.Stream, x *lockstep.Buffer[uint32], times int) error {
	return status("cuLaunchKernel", d.launchBump(s.Handle(), Address(x), int32(x.Len()), int32(times)))
}

// Replay runs a graph of such launches so many times. All calls must have the same x and launches.
func (d *Driver) Replay(s *lockstep.Stream, x *lockstep.Buffer[uint32], launches, times int) error {
	return status("cuGraphLaunch", d.replayBump(s.Handle(), Address(x), int32(x.Len()), int32(launches), int32(times)))
}

// Write queues a copy from pinned memory.
func (d *Driver) Write(s *lockstep.Stream, dst *lockstep.Buffer[uint32], src *lockstep.HostBuffer[uint32]) error {
	return status("cuMemcpyAsync", d.copy(s.Handle(), Address(dst), pinned(src), int32(4*dst.Len())))
}

// Read queues a copy to pinned memory.
func (d *Driver) Read(s *lockstep.Stream, dst *lockstep.HostBuffer[uint32], src *lockstep.Buffer[uint32]) error {
	return status("cuMemcpyAsync", d.copy(s.Handle(), pinned(dst), Address(src), int32(4*src.Len())))
}

func pinned(b *lockstep.HostBuffer[uint32]) uintptr { return uintptr(unsafe.Pointer(&b.Data()[0])) }
