package peers

import (
	"context"
	_ "embed"
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
)

//go:embed baselines.cl
var openCLBaselines string

// Arithmetic says how a baseline may compute.
type Arithmetic int

const (
	// Same is Lockstep's: no implicit fusion, and exact division and square root.
	Same Arithmetic = iota
	// Default is whatever the baseline's compiler does without flags.
	Default
)

// A Shape is a grid's threads along x and y, and then a group's.
type Shape [4]int

// Baselines are the kernels of package kernels in a device's own language.
type Baselines struct {
	launch func(s *lockstep.Stream, name string, shape Shape, args []any) error
	onCPU  bool
}

// CUDABaselines builds the baselines with nvcc, as a whole program. Given to Lockstep as
// PTX they would be linked, which makes exact division and square root slower.
func (t Toolkit) CUDABaselines(ctx context.Context, dev *lockstep.Device, a Arithmetic) (*Baselines, error) {
	cubin, err := t.make(ctx, baselineBuilds[a])
	if err != nil {
		return nil, err
	}
	d, err := t.Driver(ctx)
	if err != nil {
		return nil, err
	}
	var module uintptr
	if err := status("cuModuleLoad", d.loadModule(dev.Stream().Handle(), &module, cubin)); err != nil {
		return nil, err
	}
	return &Baselines{launch: func(s *lockstep.Stream, name string, shape Shape, args []any) error {
		words := make([]uint64, len(args))
		for i, arg := range args {
			switch arg := arg.(type) {
			case int32:
				words[i] = uint64(arg)
			case float32:
				words[i] = uint64(math.Float32bits(arg))
			default:
				words[i] = uint64(address(arg.(cudaBuffer)))
			}
		}
		return status(name, d.launchKernel(s.Handle(), module, name, &shape[0], &words[0], int32(len(words))))
	}}, nil
}

// OpenCLBaselines has an OpenCL device's driver build the baselines.
func OpenCLBaselines(ctx context.Context, dev *lockstep.Device, a Arithmetic) (*Baselines, error) {
	position, onCPU := "int", dev.Info().Kind == backend.CPU
	if onCPU {
		position = "size_t"
	}
	opts := []lockstep.BuildOption{lockstep.Define("position", position)}
	if a == Same {
		opts = append(opts, lockstep.Prelude("#pragma OPENCL FP_CONTRACT OFF"), lockstep.Flags("-cl-fp32-correctly-rounded-divide-sqrt"))
	}
	program, err := dev.Build(ctx, lockstep.OpenCLSource("baselines.cl", openCLBaselines), opts...)
	if err != nil {
		return nil, err
	}
	return &Baselines{onCPU: onCPU, launch: func(s *lockstep.Stream, name string, shape Shape, args []any) error {
		k, err := program.Kernel(name)
		if err != nil {
			return err
		}
		return k.Launch(s, lockstep.Grid(shape[:2]...).Group(shape[2:]...), args...)
	}}, nil
}

// Line returns a grid of n threads, in the groups that are usual for it.
func Line(n int) Shape { return Shape{n, 1, 256, 1} }

// Plane returns a grid of w by h threads, in the groups that suit the device
// when threads work along rows.
func (t *Baselines) Plane(w, h int) Shape {
	if t.onCPU {
		return Shape{w, h, min(w, 256), 1}
	}
	return Shape{w, h, 32, 8}
}

// Launch queues a baseline. Its arguments are buffers, float32s, and ints, which it
// takes in 32 bits.
func (t *Baselines) Launch(s *lockstep.Stream, name string, shape Shape, args ...any) error {
	for i, arg := range args {
		if n, ok := arg.(int); ok {
			args[i] = int32(n)
		}
	}
	return t.launch(s, name, shape, args)
}
