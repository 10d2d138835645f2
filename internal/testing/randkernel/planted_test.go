package randkernel

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/grammar"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
	"github.com/lockstep-go/lockstep/registry"
)

// A plant changes one value of a compiled kernel as a faulty compiler might,
// and reports whether it did. None may let a kernel leave its memory.
type plant func(*ir.Value) bool

// swap replaces an operation, on the given types or else on any.
func swap(from, to ir.Op, on ...ir.Type) plant {
	return func(v *ir.Value) bool {
		if v.Op != from || len(on) > 0 && !slices.Contains(on, v.Args[0].Type) {
			return false
		}
		v.Op = to
		return true
	}
}

var plants = []struct {
	name string
	plant
}{
	{"products and sums fused", func(v *ir.Value) bool {
		if v.Op != ir.FAdd || v.Args[0].Op != ir.FMul {
			return false
		}
		v.Op, v.Args = ir.FMA, []*ir.Value{v.Args[0].Args[0], v.Args[0].Args[1], v.Args[1]}
		return true
	}},
	{"NaN bits kept", func(v *ir.Value) bool {
		if v.Op != ir.Canonicalize {
			return false
		}
		v.Op = ir.FloatConv
		return true
	}},
	{"float < as <=", swap(ir.FLt, ir.FLe)},
	{"float to uint as to int", swap(ir.FloatToU, ir.FloatToS)},
	{"uint64 to float as int64", swap(ir.UToFloat, ir.SToFloat, ir.I64)},
	{"floor as trunc", swap(ir.Floor, ir.Trunc)},
	{"int32 extended with zeros", swap(ir.SExt, ir.ZExt)},
	{"int8 wrapped as int16", swap(ir.SExt8, ir.SExt16)},
	{"int32 shifted as uint32", swap(ir.ShrS, ir.ShrU, ir.I32)},
	{"uint32 divided as int32", swap(ir.DivU, ir.DivS, ir.I32)},
	{"int16 loaded as uint16", func(v *ir.Value) bool {
		if v.Op != ir.Load || v.Mem != ir.MemS16 || v.Obj.Space != ir.Buffer {
			return false
		}
		v.Mem = ir.MemU16
		return true
	}},
	{"atomic or as xor", swap(ir.AtomicOr, ir.AtomicXor)},
	{"shuffle from the own lane", func(v *ir.Value) bool {
		if v.Op != ir.Shuffle {
			return false
		}
		v.Op, v.Args = ir.Or, []*ir.Value{v.Args[0], v.Args[0]}
		return true
	}},
	{"faults that show their limit as the index", func(v *ir.Value) bool {
		if v.Op != ir.Check || len(v.Args) < 3 {
			return false
		}
		v.Args = []*ir.Value{v.Args[0], v.Args[2], v.Args[2]}
		return true
	}},
	{"faults blamed on the first site", func(v *ir.Value) bool {
		if v.Op != ir.Check {
			return false
		}
		v.Imm = 0
		return true
	}},
}

// A saboteur is the reference interpreter with a plant in each kernel. Without
// a plant it has no device, so other tests do not meet it.
type saboteur struct {
	backend.Backend
	plant plant
	took  bool // in the last program
}

func (*saboteur) Name() string { return "saboteur" }

func (s *saboteur) Devices() ([]backend.DeviceInfo, error) {
	if s.plant == nil {
		return nil, errors.New("nothing to plant")
	}
	return s.Backend.Devices()
}

func (s *saboteur) Open(_ int, opts backend.Options) (backend.Device, error) {
	const reference = 1
	dev, err := s.Backend.Open(reference, opts)
	return sabotaged{dev, s}, err
}

type sabotaged struct {
	backend.Device
	by *saboteur
}

func (d sabotaged) Build(ctx context.Context, src backend.Source) (backend.Program, error) {
	d.by.took = false
	for _, k := range src.Module.(*compiler.Module).Kernels {
		k.Plain.Body.Walk(func(v *ir.Value) { d.by.took = d.by.plant(v) || d.by.took })
	}
	return d.Device.Build(ctx, src)
}

func sabotage(t *testing.T, p plant) (*saboteur, *lockstep.Device) {
	cpu, _ := registry.Backend("cpu")
	s := &saboteur{Backend: cpu, plant: p}
	registry.RegisterBackend(s)
	t.Cleanup(func() { s.plant = nil })
	return s, devicetest.Open(t, s.Name())
}

// The first kernel to catch a plant ends its test, unless -seeds is given.
func TestPlantedFaultsAreCaught(t *testing.T) {
	ref, wants := devicetest.Open(t, "cpu:reference"), map[uint64]trial.Outcome{}
	for _, p := range plants {
		t.Run(p.name, func(t *testing.T) {
			s, dev := sabotage(t, p.plant)
			var caught share
			for _, seed := range seeds(t, 500) {
				c := grammar.New(seed)
				ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second) // a plant may keep a loop from ending
				got := runOne(ctx, dev, c)
				cancel()
				if !s.took || symptomOf(got) != "" {
					continue
				}
				if wants[seed] == "" {
					wants[seed] = runOne(t.Context(), ref, c)
				}
				if caught.add(got != wants[seed]); caught.yes > 0 && *seedsFlag == "" {
					break
				}
			}
			caught.want(t, "kernels with the plant that catch it", 0.1, 100)
		})
	}
}

func TestReduceKeepsTheFaultAndLittleElse(t *testing.T) {
	_, dev := sabotage(t, swap(ir.Popcount, ir.Clz))
	ref := devicetest.Open(t, "cpu:reference")
	differs := func(c grammar.Case) bool { return runOne(t.Context(), dev, c) != runOne(t.Context(), ref, c) }
	cases := generate(seeds(t, 100))
	i := slices.IndexFunc(cases, func(c grammar.Case) bool { return strings.Contains(c.Source(), "OnesCount") && differs(c) })
	if i < 0 {
		t.Fatal("no kernel catches the plant")
	}
	small := Reduce(t.Context(), dev, ref, cases[i])
	lines := func(c grammar.Case) int { return strings.Count(c.Source(), "\n") }
	if !differs(small) || lines(small) > lines(cases[i])/2 {
		t.Errorf("reduced %d lines to:\n%s", lines(cases[i]), small.Source())
	}
}
