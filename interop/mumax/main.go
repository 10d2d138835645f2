// Mumax runs a Lockstep kernel inside a program that drives CUDA through
// github.com/mumax/3/cuda/cu. The context, the stream and the memory are that
// program's own, and Lockstep copies nothing. The CPU then gives the same bits.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"runtime"
	"slices"
	"unsafe"

	"github.com/mumax/3/cuda/cu"

	"github.com/lockstep-go/lockstep"
	_ "github.com/lockstep-go/lockstep/backend/cuda"
	"github.com/lockstep-go/lockstep/kernel/krand"
)

const (
	spins = 1 << 16
	steps = 200 // even, so that the result ends where the input was
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	start := make([]float32, 3*spins)
	r := krand.New(1, 0)
	for i := range start {
		start[i] = r.Float32() - 0.5
	}
	gpu, err := onGPU(start)
	if err != nil {
		return err
	}
	cpu, err := onCPU(ctx, start)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(gpu, cpu, func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }) {
		return errors.New("the GPU and the CPU differ")
	}
	fmt.Printf("%d spins, %d steps: alignment from %.3f to %.3f, with the same bits as the CPU\n", spins, steps, alignment(start), alignment(gpu))
	return nil
}

// onGPU is the program that was there first. Package cu panics on errors, and
// needs its context to be current to the calling thread.
func onGPU(start []float32) (_ []float32, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cu.Init(0)
	own := cu.CtxCreate(cu.CTX_SCHED_YIELD, cu.Device(0))
	defer own.Destroy()
	stream := cu.StreamCreate()
	defer stream.Destroy()
	bytes := int64(4 * len(start))
	a, b := cu.MemAlloc(bytes), cu.MemAlloc(bytes)
	defer a.Free()
	defer b.Free()
	pinned := cu.MemAllocHost(bytes)
	defer cu.MemFreeHost(pinned)
	host := unsafe.Slice((*float32)(pinned), len(start))
	copy(host, start)

	// Lockstep borrows all three. It must be closed before they are freed.
	dev, err := lockstep.Open("cuda:0", lockstep.ForeignContext(uintptr(own)))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, dev.Close()) }() // which reports any fault
	s, err1 := dev.AdoptStream(uintptr(stream))
	m, err2 := lockstep.Adopt[float32](dev, uintptr(a), len(start))
	next, err3 := lockstep.Adopt[float32](dev, uintptr(b), len(start))
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}

	// The one stream orders cu's copies and Lockstep's kernels.
	cu.MemcpyHtoDAsync(a, pinned, bytes, stream)
	if err := simulate(s, m, next); err != nil {
		return nil, err
	}
	cu.MemcpyDtoHAsync(pinned, a, bytes, stream)
	stream.Synchronize()

	if cu.CtxGetCurrent() != own || dev.Memory().InUse >= int(bytes) {
		return nil, errors.New("the context has changed, or the spins were copied")
	}
	return slices.Clone(host), nil
}

func onCPU(ctx context.Context, start []float32) ([]float32, error) {
	dev, err := lockstep.Open("cpu")
	if err != nil {
		return nil, err
	}
	defer dev.Close()
	s := dev.Stream()
	m, err1 := lockstep.Upload(s, start)
	next, err2 := lockstep.Alloc[float32](s, len(start))
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	if err := simulate(s, m, next); err != nil {
		return nil, err
	}
	return lockstep.Download(ctx, s, m)
}

func simulate(s *lockstep.Stream, m, next *lockstep.Buffer[float32]) error {
	for range steps {
		if err := Relax(s, lockstep.Grid(spins), next, m, 0.05, 0.5); err != nil {
			return err
		}
		m, next = next, m
	}
	return nil
}

// alignment is the mean dot product of neighbouring spins.
func alignment(m []float32) (mean float64) {
	for i := range m {
		mean += float64(m[i]) * float64(m[i/spins*spins+(i+1)%spins]) / spins
	}
	return mean
}
