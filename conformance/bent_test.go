package conformance

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/registry"
)

// A bend is a mistake that a real backend might make.
type bend struct {
	name     string
	rewrite  func(*ir.Copier, *ir.Value) bool // of kernels
	disorder bool                             // copies run late
	caughtBy []string                         // the cases that are meant to, among others
}

var bends = []bend{
	{name: "fusion", rewrite: fuse, caughtBy: []string{"floats/fusion/float32", "floats/fusion/float64", "floats/reportedFloats"}},
	{name: "approximate-division", rewrite: multiplyByReciprocal, caughtBy: []string{"floats/rounding/float32", "floats/selfDivision"}},
	{name: "subnormals-flushed", rewrite: flush, caughtBy: []string{"floats/floatPairs/float32", "floats/fmaEdges/float32"}},
	{name: "raw-NaNs", rewrite: keepNaNs, caughtBy: []string{"nan/moveNaNs", "nan/inspectNaNs"}},
	{name: "masked-shifts", rewrite: maskShifts, caughtBy: []string{"integers/integerPairs/uint32", "integers/mixedShifts"}},
	{name: "dropped-barrier", rewrite: dropBarriers, caughtBy: []string{"groups/throughBuffer", "groups/tiledProduct"}},
	{name: "out-of-order", disorder: true, caughtBy: []string{"streams/in-order"}},
}

func TestBentBackendsAreCaught(t *testing.T) {
	for _, b := range bends {
		t.Run(b.name, func(t *testing.T) {
			run := func(with bend) *Report {
				registry.RegisterBackend(with)
				filter := regexp.MustCompile("/(" + strings.Join(b.caughtBy, "|") + ")$")
				report, err := Run(t.Context(), Options{Filter: filter}, devicetest.Open(t, "bent:0"))
				if err != nil || len(report.Cases) != len(b.caughtBy) {
					t.Fatal(report, err)
				}
				return report
			}
			if straight := run(bend{}); straight.Err() != nil {
				t.Errorf("without the bend:\n%s", straight)
			}
			for _, c := range run(b).Cases {
				if r := c.Results[0]; r.Status != Failed || !strings.Contains(r.Reason, " differs in ") {
					t.Errorf("%s %s, want a mismatch: %s", c.Name, r.Status, r.Reason)
				}
			}
		})
	}
}

func fuse(c *ir.Copier, v *ir.Value) bool {
	if v.Op != ir.FAdd && v.Op != ir.FSub {
		return false
	}
	i := slices.IndexFunc(v.Args, func(a *ir.Value) bool { return a.Op == ir.FMul })
	if i < 0 {
		return false
	}
	terms := [2]*ir.Value{c.Get(v.Args[0]), c.Get(v.Args[1])}
	terms[i] = c.Get(v.Args[i].Args[0])
	if v.Op == ir.FSub {
		terms[1] = c.Op(ir.FNeg, terms[1])
	}
	c.Set(v, c.Op(ir.FMA, terms[i], c.Get(v.Args[i].Args[1]), terms[1-i]))
	return true
}

func multiplyByReciprocal(c *ir.Copier, v *ir.Value) bool {
	if v.Op != ir.FDiv || v.Type != ir.F32 {
		return false
	}
	c.Set(v, c.Op(ir.FMul, c.Get(v.Args[0]), c.Op(ir.FDiv, c.Float(ir.F32, 1), c.Get(v.Args[1]))))
	return true
}

func flush(c *ir.Copier, v *ir.Value) bool {
	if v.Type != ir.F32 || !slices.Contains([]ir.Op{ir.FAdd, ir.FSub, ir.FMul, ir.FDiv, ir.FMA}, v.Op) {
		return false
	}
	x := c.Op(v.Op, c.GetAll(v.Args)...)
	tiny := c.Op(ir.FLt, c.Op(ir.FAbs, x), c.Float(ir.F32, 0x1p-126))
	c.Set(v, c.Op(ir.Select, tiny, c.Op(ir.FMul, x, c.Zero(ir.F32)), x))
	return true
}

func keepNaNs(c *ir.Copier, v *ir.Value) bool {
	if v.Op == ir.Canonicalize {
		c.Set(v, c.Get(v.Args[0]))
	}
	return v.Op == ir.Canonicalize
}

// maskShifts drops the selection of zero for a wide count. The interpreter then masks it.
func maskShifts(c *ir.Copier, v *ir.Value) bool {
	guards := v.Op == ir.Select && (v.Args[1].Op == ir.Shl || v.Args[1].Op == ir.ShrU) && v.Args[0].Op == ir.LtU && v.Args[2].Is(0)
	if guards {
		c.Set(v, c.Get(v.Args[1]))
	}
	return guards
}

// dropBarriers drops those that the source asks for.
func dropBarriers(_ *ir.Copier, v *ir.Value) bool {
	return v.Op == ir.Barrier && v.Imm == ir.Fence|ir.FaultCheck
}

func (bend) Name() string { return "bent" }

func (bend) Devices() ([]backend.DeviceInfo, error) {
	cpu, _ := registry.Backend("cpu")
	infos, err := cpu.Devices()
	info := infos[reference]
	info.ID, info.Unlisted = "bent:0", true
	return []backend.DeviceInfo{info}, err
}

// reference is the index of cpu:reference.
const reference = 1

func (b bend) Open(_ int, opts backend.Options) (backend.Device, error) {
	cpu, _ := registry.Backend("cpu")
	dev, err := cpu.Open(reference, opts)
	if err != nil {
		return nil, err
	}
	return bentDevice{dev.(backend.HostDevice), b}, nil
}

type bentDevice struct {
	backend.HostDevice
	bend bend
}

func (d bentDevice) Build(ctx context.Context, src backend.Source) (backend.Program, error) {
	if m, ok := src.Module.(*compiler.Module); ok {
		bent := &compiler.Module{}
		for _, k := range m.Kernels {
			bent.Kernels = append(bent.Kernels, &compiler.Kernel{Plain: ir.Rewrite(k.Plain, d.bend.rewrite), Optimized: k.Optimized})
		}
		src.Module = bent
	}
	return d.HostDevice.Build(ctx, src)
}

func (d bentDevice) NewStream() (backend.Stream, error) {
	s, err := d.HostDevice.NewStream()
	if err != nil || !d.bend.disorder {
		return s, err
	}
	return &disorderlyStream{Stream: s}, nil
}

// A disorderlyStream lets the next launch overtake copies.
type disorderlyStream struct {
	backend.Stream
	late []func() error
}

func (s *disorderlyStream) Copy(dst, src backend.Region, width, rows int) error {
	s.late = append(s.late, func() error { return s.Stream.Copy(dst, src, width, rows) })
	return nil
}

func (s *disorderlyStream) Launch(k backend.Kernel, l *backend.Launch) error {
	return errors.Join(s.Stream.Launch(k, l), s.catchUp())
}

func (s *disorderlyStream) Record() (backend.Event, error) {
	if err := s.catchUp(); err != nil {
		return nil, err
	}
	return s.Stream.Record()
}

func (s *disorderlyStream) catchUp() (err error) {
	for _, run := range s.late {
		err = errors.Join(err, run())
	}
	s.late = nil
	return err
}
