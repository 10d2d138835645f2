package selftest_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/program"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
	"github.com/lockstep-go/lockstep/internal/runtime/selftest"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
	"github.com/lockstep-go/lockstep/registry"
)

// A gpu runs PTX on simulated warps.
type gpu struct {
	*rt.Driver
	t          *testing.T
	capability int
	units      units
	refuse     error  // if set, the result of building any mma
	tests      int    // how many it was asked to build
	last       string // the text of the last build
}

func (g *gpu) Lower(m backend.Module) (backend.Source, error) {
	text, err := m.PTX(backend.PTXTarget{Capability: g.capability})
	return backend.Source{Language: backend.PTX, Text: text, Module: m}, err
}

func (g *gpu) Build(_ context.Context, src backend.Source) (backend.Program, error) {
	if g.last = src.Text; strings.HasPrefix(src.Name, "selftest") {
		g.tests++
	}
	if g.refuse != nil && strings.Contains(src.Text, "mma.") {
		return nil, g.refuse
	}
	return simulation{run: func(l *backend.Launch) { rt.OK(g.t, simulate(src.Text, g.units, l)) }}, nil
}

type simulation struct {
	backend.Program
	run func(*backend.Launch)
}

func (s simulation) Kernel(string) (backend.Kernel, error) {
	return &rt.Kernel{About: backend.KernelInfo{MaxGroupSize: backend.MaxGroupSize}, Run: s.run}, nil
}

func (simulation) Close() error { return nil }

const userSource = `package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel group=32
func k(t kernel.Thread, x kernel.View2[float64], w kernel.View2[kernel.Int8x4], sums kernel.View2[int32]) {
	kernel.TileFMA(t, kernel.LoadTileA(t, x.At), kernel.LoadTileB(t, x.At), kernel.TileC[float64]{}).Store(t, x.Set)
	kernel.TileDot4(t, kernel.LoadTileA(t, w.At), kernel.LoadTileB(t, w.At), kernel.TileC[int32]{}).Store(t, sums.Set)
}`

// open returns a function that builds a user's program, and says which matrix units that got.
func (g *gpu) open(t *testing.T, claims backend.Features) func(source string) backend.Features {
	g.Driver, g.t = new(rt.Driver), t
	queues, info := rt.Open(t, g.Driver), rt.Info
	queues.Driver, info.Has, info.MaxArgBytes = g, backend.Float64|claims, 4096
	dev := program.NewDevice(&launch.Device{Info: info, Queues: queues, Log: queues.Timelines.Log}, recipe.Settings{}, "")
	t.Cleanup(func() { rt.OK(t, dev.Close()) })
	return func(source string) (used backend.Features) {
		rt.Must(dev.Build(t.Context(), []program.Candidate{{Recipe: recipe.Text(backend.Go, "k.go", source)}}, recipe.Settings{}))
		if strings.Contains(g.last, ".row.col.f64") {
			used |= backend.MatrixFloat64
		}
		if strings.Contains(g.last, ".row.col.s32") {
			used |= backend.MatrixInt8
		}
		return used
	}
}

// chain returns units that add each term with fma, and whose integers wrap.
func chain(fma func(a, b, c float64) float64) units {
	return units{ints: func(sum int64) int32 { return int32(sum) }, floats: func(a, b []float64, c float64) float64 {
		for k := range a {
			c = fma(a[k], b[k], c)
		}
		return c
	}}
}

// The compiler's fragments are those of the PTX ISA, for each instruction that it uses.
func TestExactUnitsAreUsed(t *testing.T) {
	for _, c := range []struct {
		capability int
		claims     backend.Features
		tests      int
	}{{90, backend.MatrixUnits, 2}, {80, backend.MatrixUnits, 2}, {86, backend.MatrixInt8, 1}, {75, backend.MatrixInt8, 1}, {90, 0, 0}} {
		g := &gpu{capability: c.capability, units: chain(math.FMA)}
		build := g.open(t, c.claims)
		head, _, _ := strings.Cut(userSource, "kernel.TileFMA")
		build(head + "}")
		rt.Equal(t, "tests for a kernel without tiles", g.tests, 0)
		for range 2 {
			rt.Equal(t, fmt.Sprint("units on sm_", c.capability), build(userSource), c.claims)
			rt.Equal(t, "tests", g.tests, c.tests)
		}
	}
}

func TestInexactUnitsAreNotUsed(t *testing.T) {
	flush := func(x float64) float64 {
		if math.Abs(x) < 0x1p-1022 {
			return math.Copysign(0, x)
		}
		return x
	}
	downward, saturating, misplaced := chain(math.FMA), chain(math.FMA), chain(math.FMA)
	downward.floats = func(a, b []float64, c float64) float64 {
		slices.Reverse(a)
		slices.Reverse(b)
		return chain(math.FMA).floats(a, b, c)
	}
	saturating.ints = func(sum int64) int32 { return int32(min(max(sum, math.MinInt32), math.MaxInt32)) }
	misplaced.misplace = func(s shape) shape {
		a := s.a
		s.a = func(g, q, i int) (int, int) { return a(g, q, i^1) }
		return s
	}
	for name, c := range map[string]struct {
		units units
		want  backend.Features
	}{
		"downward":     {downward, backend.MatrixInt8},
		"saturating":   {saturating, backend.MatrixFloat64},
		"misplaced":    {misplaced, 0},
		"unfused":      {chain(func(a, b, c float64) float64 { return float64(a*b) + c }), backend.MatrixInt8},
		"flushes a":    {chain(func(a, b, c float64) float64 { return math.FMA(flush(a), b, c) }), backend.MatrixInt8},
		"flushes b":    {chain(func(a, b, c float64) float64 { return math.FMA(a, flush(b), c) }), backend.MatrixInt8},
		"flushes sums": {chain(func(a, b, c float64) float64 { return flush(math.FMA(a, b, c)) }), backend.MatrixInt8},
		"loses -0":     {chain(func(a, b, c float64) float64 { return math.FMA(a, b, c) + 0 }), backend.MatrixInt8},
		"ties away":    {chain(tiesAway), backend.MatrixInt8},
	} {
		t.Run(name, func(t *testing.T) {
			g := &gpu{capability: 90, units: c.units}
			build := g.open(t, backend.MatrixUnits)
			rt.Equal(t, "units", build(userSource), c.want)
		})
	}
}

// tiesAway is FMA, except that large sums round away from zero at a tie.
func tiesAway(a, b, c float64) float64 {
	if x := math.FMA(a, b, c); !(math.Abs(x) > 0x1p50 && math.Abs(x) < 0x1p60) {
		return x
	}
	product := new(big.Float).SetPrec(106).Mul(big.NewFloat(a), big.NewFloat(b))
	x, _ := new(big.Float).SetPrec(53).SetMode(big.ToNearestAway).Add(product, big.NewFloat(c)).Float64()
	return x
}

func TestOnlyLastingFailuresAreRemembered(t *testing.T) {
	for refusal, want := range map[error]backend.Features{
		&backend.BuildError{Err: errors.New("the driver is too old")}: 0,
		backend.ErrUnsupported:      0,
		errors.New("out of memory"): backend.MatrixUnits,
	} {
		g := &gpu{capability: 90, units: chain(math.FMA), refuse: refusal}
		build := g.open(t, backend.MatrixUnits)
		rt.Equal(t, "units while the driver refuses", build(userSource), 0)
		g.refuse = nil
		rt.Equal(t, fmt.Sprint("units after ", refusal), build(userSource), want)
	}
}

// A device without matrix units does the trials with shuffles.
func TestDevicesPass(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		info := dev.Info()
		if info.Kind == backend.CPU && info.BinaryFormat != "" {
			t.Skip("OpenCL on a CPU is slow to build the trials, and is never given them")
		}
		name, _, _ := strings.Cut(info.ID, ":")
		b, _ := registry.Backend(name)
		index := slices.IndexFunc(rt.Must(b.Devices()), func(other backend.DeviceInfo) bool { return other.Name == info.Name })
		driver := drivertest.Open(t, b, index, backend.Options{}).Device
		want := info.Has & backend.MatrixUnits
		if want == 0 {
			want = backend.MatrixUnits
		}
		d := &selftest.Device{Driver: driver, Build: driver.Build, Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
		rt.Equal(t, "exact units", d.Exact(t.Context(), want), want)
	})
}
