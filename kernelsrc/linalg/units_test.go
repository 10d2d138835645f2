package linalg

import (
	"fmt"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func TestLargeProductsGoToMatrixUnits(t *testing.T) {
	for side, want := range map[int]string{256: "32 false", 1024: "64 true", 4096: "128 true"} {
		if got := tilingFor(tilingsWithUnits, 132, assign, layout{rows: side, cols: side}, side, 1); fmt.Sprint(got.side, got.onUnits) != want {
			t.Errorf("a side of %d gets %+v, want %s", side, got, want)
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
		for _, tiles := range unitTilings {
			atEdges(t, s, fmt.Sprint("units of ", tiles.side), tiles.side, tiles.side, tiles.slab, func(p product[float64]) error {
				return multiplyByTiles(s, tiles, p)
			})
		}
		inSegments(t, s, "units", unitTile, unitTile, func(terms int, sums, a, b Matrix[float64], segments int) error {
			return segmentsByTiles(s, unitTilings[0], terms, sums, a, b, segments)
		})
	})
}

// unitsHaveNoRace uses each buffer of shared memory twice.
func unitsHaveNoRace(t *testing.T, s *lockstep.Stream) {
	const terms = 3 * unitSlab
	x, c := make([]float64, terms), upload(t, s, 1, 1, []float64{0})
	for k := range x {
		x[k] = 2
	}
	a := upload(t, s, 1, terms, x)
	got := result(t, s, c, func(j *job.Job) { j.Note(multiplyByTiles(s, unitTilings[0], newProduct(assign, c, a, a.T()))) })
	sameBits(t, "a row times itself", got, []float64{4 * terms})
}
