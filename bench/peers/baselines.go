package peers

import (
	"context"
	"embed"
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
)

// A Source is a set of baselines: the files that make its text in each language.
type Source struct{ cuda, openCL []string }

// The sets of baselines.
var (
	Twelve  = Source{[]string{"baselines.cu"}, []string{"baselines.cl"}}
	Suite   = inDialect("suite.h")
	HeldOut = inDialect("heldout.h")
)

func inDialect(file string) Source {
	files := []string{"dialect.h", file}
	return Source{files, files}
}

//go:embed *.cu *.cl *.h
var sourceFiles embed.FS

// concatenate returns the text of the files, and the name of the last.
func concatenate(files []string) (name string, text []byte, err error) {
	for _, name = range files {
		part, err := sourceFiles.ReadFile(name)
		if err != nil {
			return "", nil, err
		}
		text = append(text, part...)
	}
	return name, text, nil
}

// Arithmetic says how a baseline may compute.
type Arithmetic int

const (
	// Same is Lockstep's: no implicit fusion, and exact division and square root.
	Same Arithmetic = iota
	// Default is whatever the baseline's compiler does without flags.
	Default
)

// A Shape is a grid's threads along x and y, and then a group's. Without
// those, it gets the groups that suit the device when threads work along rows.
type Shape [4]int

// Baselines are the kernels of package kernels in a device's own language.
type Baselines struct {
	launch func(s *lockstep.Stream, name string, shape Shape, args []any) error
	onCPU  bool
}

// CUDABaselines builds the baselines with nvcc, as a whole program. Given to Lockstep as
// PTX they would be linked, which makes exact division and square root slower.
func (t Toolkit) CUDABaselines(ctx context.Context, dev *lockstep.Device, src Source, a Arithmetic) (*Baselines, error) {
	cubin, err := t.make(ctx, baselineBuild(src, a))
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
				words[i] = uint64(Address(arg.(CUDABuffer)))
			}
		}
		return status(name, d.launchKernel(s.Handle(), module, name, &shape[0], &words[0], int32(len(words))))
	}}, nil
}

// OpenCLBaselines has an OpenCL device's driver build the baselines.
func OpenCLBaselines(ctx context.Context, dev *lockstep.Device, src Source, a Arithmetic) (*Baselines, error) {
	file, text, err := concatenate(src.openCL)
	if err != nil {
		return nil, err
	}
	position, onCPU := "int", dev.Info().Kind == backend.CPU
	if onCPU {
		position = "size_t"
	}
	opts := []lockstep.BuildOption{lockstep.Define("position", position)}
	if a == Same {
		opts = append(opts, lockstep.Prelude("#pragma OPENCL FP_CONTRACT OFF"), lockstep.Flags("-cl-fp32-correctly-rounded-divide-sqrt"))
	}
	program, err := dev.Build(ctx, lockstep.OpenCLSource(file, string(text)), opts...)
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

// Launch queues a baseline. Its arguments are buffers, float32s, and ints, which it
// takes in 32 bits.
func (t *Baselines) Launch(s *lockstep.Stream, name string, shape Shape, args ...any) error {
	switch {
	case shape[2] != 0:
	case t.onCPU:
		shape[2], shape[3] = min(shape[0], 256), 1
	default:
		shape[2], shape[3] = 32, 8
	}
	for i, arg := range args {
		if n, ok := arg.(int); ok {
			args[i] = int32(n)
		}
	}
	return t.launch(s, name, shape, args)
}
