package linalg

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/registry"
)

func TestLargeProductsGoToMatrixUnits(t *testing.T) {
	for _, c := range []struct {
		items, rows, terms, cols int
		want                     string
	}{
		{1, 256, 256, 256, "32 false"}, {1, 512, 512, 512, "32 true"}, {1, 1024, 1024, 1024, "64 true"}, {1, 4096, 4096, 4096, "128 true"},
		{1, 16, 4096, 4096, "16 true"}, {1, 64, 4096, 4096, "32 true"}, {1, 4096, 32, 4096, "64 true"}, {16384, 16, 16, 16, "32 true"}, {1024, 64, 64, 64, "64 true"},
	} {
		if got := tilingFor(tilingsWithUnits, 132, assign, layout{rows: c.rows, cols: c.cols}, c.terms, c.items); fmt.Sprint(got.rows, got.onUnits) != c.want {
			t.Errorf("%+v gets tiles of %d, on units: %t", c, got.rows, got.onUnits)
		}
	}
}

// The kernels run anywhere, with shuffles where there are no matrix units.
func TestUnitKernels(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		s, info := dev.Stream(), dev.Info()
		if info.ID == "cpu:reference" {
			unitsHaveNoRace(t, devicetest.Open(t, "cpu:check").Stream())
			return
		}
		if info.ID != "cpu" && info.Has&backend.MatrixFloat64 == 0 {
			t.Skip("the device is never given these kernels, and would take long to build them")
		}
		all := unitTilings
		if info.ID == "cpu" {
			// Each layout and mode is a build, and shuffles make those of large tiles slow.
			all = []tiling{unitTiling(groupShape{32, 16, 2, 1, 8, 4}, 1, 0, 0)}
		}
		for _, tiles := range all {
			atEdges(t, s, fmt.Sprint("units of ", tiles.rows), tiles.rows, tiles.cols, tiles.slab, func(p product[float64]) error {
				return multiplyByTiles(s, tiles, p)
			})
			inPairs(t, s, tiles)
		}
		inSegments(t, s, "units", all[0].rows, all[0].cols, func(terms int, sums, a, b Matrix[float64], segments int) error {
			return segmentsByTiles(s, all[0], terms, sums, a, b, segments)
		})
	})
}

// inPairs multiplies matrices that can be copied two elements at a time, and that end within a tile and a slab.
func inPairs(t *testing.T, s *lockstep.Stream, tiles tiling) {
	r := rand.New(rand.NewPCG(25, 26))
	random := func(rows, cols int, transposed bool) (Matrix[float64], []float64) {
		data := make([]float64, rows*cols)
		for i := range data {
			data[i] = r.NormFloat64()
		}
		if transposed {
			return upload(t, s, cols, rows, data).T(), data
		}
		return upload(t, s, rows, cols, data), data
	}
	for _, transposed := range []bool{false, true} {
		m, n, k := tiles.rows+2, tiles.cols+6, 4*tiles.slab+2
		c, want := random(m, n, false)
		a, as := random(m, k, transposed)
		b, bs := random(k, n, transposed)
		if defs := tiles.defsFor(scale, c.layout, a.layout, b.T().layout); !slices.Contains(defs, lockstep.Define("unitRun", 2)) {
			t.Errorf("got the constants %v", defs)
		}
		p := newProduct(assign, c, a, b).scaled(0.3, -0.7)
		got := result(t, s, c, func(j *job.Job) { j.Note(multiplyByTiles(s, tiles, p)) })
		p.expect(want, as, bs)
		sameBits(t, fmt.Sprint("pairs, in tiles of ", tiles.rows), got, want)
	}
}

// unitsHaveNoRace uses each buffer of shared memory twice.
func unitsHaveNoRace(t *testing.T, s *lockstep.Stream) {
	const terms = 3 * unitSlab
	x, c := make([]float64, terms), upload(t, s, 1, 1, []float64{0})
	for k := range x {
		x[k] = 2
	}
	a := upload(t, s, 1, terms, x)
	got := result(t, s, c, func(j *job.Job) { j.Note(multiplyByTiles(s, unitTilings[1], newProduct(assign, c, a, a.T()))) })
	sameBits(t, "a row times itself", got, []float64{4 * terms})
}

// A claimant is the interpreter, passed off as a GPU of one multiprocessor with matrix units.
type claimant struct {
	backend.Device
	refusal error // the result of building a test of the units
	tests   int
}

func (*claimant) Name() string { return "claimant" }

func (*claimant) reference() (backend.Backend, int, backend.DeviceInfo) {
	cpu, _ := registry.Backend("cpu")
	infos, _ := cpu.Devices()
	index := slices.IndexFunc(infos, func(info backend.DeviceInfo) bool { return info.ID == "cpu:reference" })
	return cpu, index, infos[index]
}

func (c *claimant) Devices() ([]backend.DeviceInfo, error) {
	_, _, info := c.reference()
	info.ID, info.Kind, info.Units, info.Unlisted = "claimant:0", backend.GPU, 1, true
	info.Has |= backend.MatrixUnits
	return []backend.DeviceInfo{info}, nil
}

func (c *claimant) Open(_ int, opts backend.Options) (_ backend.Device, err error) {
	cpu, index, _ := c.reference()
	c.Device, err = cpu.Open(index, opts)
	return c, err
}

func (c *claimant) Build(ctx context.Context, src backend.Source) (backend.Program, error) {
	if strings.HasPrefix(src.Name, "selftest") {
		if c.tests++; c.refusal != nil {
			return nil, c.refusal
		}
	}
	return c.Device.Build(ctx, src)
}

func TestOnlyUnitsThatPassTheirTestAreChosen(t *testing.T) {
	for _, refusal := range []error{nil, &backend.BuildError{Err: errors.New("no such instruction")}} {
		c := &claimant{refusal: refusal}
		registry.RegisterBackend(c)
		dev, err := lockstep.Open("claimant:0")
		if err != nil {
			t.Fatal(err)
		}
		err = job.Run("test", dev.Stream(), func(j *job.Job) {
			onUnits := func(side int) bool {
				return tilingOn[float64](j, false, func(all []tiling) tiling {
					return tilingFor(all, 1, assign, layout{rows: side, cols: side}, side, 1)
				}).onUnits
			}
			j.Require(!onUnits(32) && c.tests == 0, "a small product waited for the units")
			for range 2 {
				j.Require(onUnits(1024) == (refusal == nil), "a product of float64s got the wrong kernel")
				inTiles := wordKernelFor(j, layout{rows: 1024, cols: 1024}).step != wordsInPatches.step
				j.Require(inTiles == (refusal == nil), "a product of int8s got the wrong kernel")
			}
			j.Require(c.tests == 2, "there were %d tests of two kinds of unit", c.tests)
		})
		if err := errors.Join(err, dev.Close()); err != nil {
			t.Errorf("with the refusal %v: %v", refusal, err)
		}
	}
}
