package peers

import (
	"context"
	_ "embed"
	"os"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
)

//go:embed twins.cl
var openCLTwins string

// Arithmetic says how a twin may compute.
type Arithmetic int

const (
	// Same is Lockstep's: no implicit fusion, and exact division and square root.
	Same Arithmetic = iota
	// Default is whatever the twin's compiler does without flags.
	Default
)

// Twins are the kernels of package kernels in a device's own language.
type Twins struct {
	program *lockstep.Program
	onCPU   bool
}

// CUDATwins builds the twins with nvcc.
func (t Toolkit) CUDATwins(ctx context.Context, dev *lockstep.Device, a Arithmetic) (*Twins, error) {
	path, err := t.make(ctx, twinBuilds[a])
	if err != nil {
		return nil, err
	}
	ptx, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return buildTwins(ctx, dev, lockstep.PTXSource("twins.ptx", string(ptx)))
}

// OpenCLTwins has an OpenCL device's driver build the twins.
func OpenCLTwins(ctx context.Context, dev *lockstep.Device, a Arithmetic) (*Twins, error) {
	position := "int"
	if dev.Info().Kind == backend.CPU {
		position = "size_t"
	}
	opts := []lockstep.BuildOption{lockstep.Define("position", position)}
	if a == Same {
		opts = append(opts, lockstep.Prelude("#pragma OPENCL FP_CONTRACT OFF"), lockstep.Flags("-cl-fp32-correctly-rounded-divide-sqrt"))
	}
	return buildTwins(ctx, dev, lockstep.OpenCLSource("twins.cl", openCLTwins), opts...)
}

func buildTwins(ctx context.Context, dev *lockstep.Device, source lockstep.Source, opts ...lockstep.BuildOption) (*Twins, error) {
	program, err := dev.Build(ctx, source, opts...)
	if err != nil {
		return nil, err
	}
	return &Twins{program, dev.Info().Kind == backend.CPU}, nil
}

// Line returns a grid of n threads, in the groups that are usual for it.
func (*Twins) Line(n int) lockstep.Shape { return lockstep.Grid(n).Group(256) }

// Plane returns a grid of w by h threads, in the groups that suit the device
// when threads work along rows.
func (t *Twins) Plane(w, h int) lockstep.Shape {
	if t.onCPU {
		return lockstep.Grid(w, h).Group(min(w, 256), 1)
	}
	return lockstep.Grid(w, h).Group(32, 8)
}

// Launch queues a twin. An int among its arguments is passed in 32 bits.
func (t *Twins) Launch(s *lockstep.Stream, name string, grid lockstep.Shape, args ...any) error {
	k, err := t.program.Kernel(name)
	if err != nil {
		return err
	}
	for i, arg := range args {
		if n, ok := arg.(int); ok {
			args[i] = int32(n)
		}
	}
	return k.Launch(s, grid, args...)
}
