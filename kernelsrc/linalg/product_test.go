package linalg

// A device's kind and size choose one kernel and tiling, so conformance meets
// only some. These tests run each of them, whatever the device.

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernel"
)

func TestTilingFor(t *testing.T) {
	const units = 132
	for _, c := range []struct {
		how                     mode
		rows, cols, terms, side int
	}{
		{assign, 0, 0, 0, 32}, {assign, 256, 256, 256, 32}, {assign, 512, 512, 512, 32},
		{assign, 1024, 1024, 1024, 64}, {assign, 2048, 2048, 2048, 128}, {assign, 4096, 4096, 32, 128},
		{assign, 1536, 1536, 1536, 64}, // of the largest tiles, a few units would get two
		{subtractLower, 2048, 2048, 2048, 64},
		{assign, 16, 4096, 4096, 16},
	} {
		if got := tilingFor(tilings32, units, c.how, layout{rows: c.rows, cols: c.cols}, c.terms, 1); got.rows != c.side {
			t.Errorf("%+v gets tiles of %d", c, got.rows)
		}
	}
	for _, side := range []int{16, 32, 64, 128} {
		if got := tilingFor(tilings32, units, assign, layout{rows: side, cols: side}, 256, 10*units); got.rows != side {
			t.Errorf("many items of side %d get tiles of %d", side, got.rows)
		}
	}
}

func onEachDevice(t *testing.T, single, double func(*testing.T, *lockstep.Stream)) {
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		switch info := dev.Info(); {
		case info.ID == "cpu:reference":
			dev = devicetest.Open(t, "cpu:check") // the same, and it looks for races
		case info.Kind == backend.CPU && info.BinaryFormat != "":
			t.Skip("OpenCL on a CPU takes seconds to compile each of a GPU's kernels, and is never given one")
		}
		t.Run("float32", func(t *testing.T) { single(t, dev.Stream()) })
		t.Run("float64", func(t *testing.T) { double(t, dev.Stream()) })
	})
}

func TestProductKernels(t *testing.T) {
	onEachDevice(t, productKernels[float32], productKernels[float64])
}

func TestVectorKernels(t *testing.T) {
	onEachDevice(t, vectorKernels[float32], vectorKernels[float64])
}

func vectorKernels[F Float](t *testing.T, s *lockstep.Stream) {
	for name, launch := range map[string]vectorKernel[F]{
		"rows": multiplyVectorByRows[F], "pieces": multiplyVectorByPieces[F],
		"groups": multiplyVectorByGroups[F](deepStaging), "short groups": multiplyVectorByGroups[F](shortStaging),
	} {
		atEdges(t, s, name, stagedRows, 1, stagedTerms, func(p product[F]) (err error) {
			c, b := p.c, p.b
			for col := range c.cols {
				p.c, p.b = c.block(0, c.rows, col, col+1), b.block(0, b.rows, col, col+1)
				err = errors.Join(err, launch(s, p, oneChain(p.a.cols)))
			}
			return err
		})
		inSegments(t, s, name, stagedRows, 0, func(terms int, sums, a, b Matrix[F], _ int) error {
			return launch(s, newProduct(assign, sums, a, b), cut{terms, true})
		})
	}
}

func TestBandKernel(t *testing.T) {
	onEachDevice(t, bandKernel[float32], bandKernel[float64])
}

func bandKernel[F Float](t *testing.T, s *lockstep.Stream) {
	const lanes = kernel.SubgroupSize
	r := rand.New(rand.NewPCG(19, 20))
	for i, want := range []struct {
		how               mode
		rows, k, numCores int
	}{
		{assign, lanes, 0, 1}, {subtract, 4*lanes + 1, 2*bandTerms - 1, 3}, {scale, 5*lanes - 1, bandTerms, 2}, {subtract, bandShare * lanes, 1, 1},
	} {
		c, cs := randomMatrix[F](t, s, r, want.rows, 1, 1, i == 1, i == 2)
		a, as := randomMatrix[F](t, s, r, want.rows, want.k, 1, true, false)
		x, xs := randomMatrix[F](t, s, r, want.k, 1, 1, false, i == 1)
		p := product[F]{want.how, c, a, x, 0.3, -0.7, 1}
		got := result(t, s, c, func(j *job.Job) { j.Note(multiplyVectorByBands[F](want.numCores)(s, p, oneChain(want.k))) })
		if want.how == subtract {
			for row := range want.rows {
				cs[c.at(row, 0)] = eliminate(cs[c.at(row, 0)], want.k, want.k+1, func(k int) (F, F) { return as[a.at(row, k)], xs[x.at(k, 0)] })
			}
		} else {
			p.expect(cs, as, xs)
		}
		sameBits(t, fmt.Sprintf("%+v", want), got, cs)
	}
}

// inSegments compares a long product with plain loops. It leaves little room, so that c is
// made in parts. If cols is zero, c is one column.
func inSegments[F Float](t *testing.T, s *lockstep.Stream, name string, rows, cols int, launch func(terms int, sums, a, b Matrix[F], segments int) error) {
	r := rand.New(rand.NewPCG(9, 10))
	for i, p := range []struct {
		how                  mode
		m, n, k, terms, room int
		scale                F
	}{
		{assign, rows + 1, 2, blockTerms + 1, 2 * blockTerms, maxSegmentSums, 1},
		{subtract, 1, cols + 1, 32, blockTerms, maxSegmentSums, 1},
		{assign, 2, 1, (1<<levels+7)*blockTerms - 3, blockTerms << levels, maxSegmentSums, 1},
		{subtract, 3, 3, 2*blockTerms + 1, blockTerms, 3 * 4, 1},
		{subtractLower, 3, 2, blockTerms + 1, blockTerms, 2, 1},
		{assign, 3, 3, blockTerms + 1, blockTerms, maxSegmentSums, tiny[F]()},
		{scale, 3, 2, blockTerms + 1, blockTerms, 3 * 4, 1},
	} {
		if cols == 0 {
			p.n = 1
		}
		c, old := randomMatrix[F](t, s, r, p.m, p.n, 1, false, i%3 == 2)
		a, as := randomMatrix(t, s, r, p.m, p.k, p.scale, i&1 != 0, i%3 == 2)
		b, bs := randomMatrix(t, s, r, p.k, p.n, p.scale, i&2 != 0, i%3 == 1)
		got := result(t, s, c, func(j *job.Job) {
			sumSegments(j, product[F]{p.how, c, a, b, 0.3, -0.7, 1}, p.terms, p.room, func(sums, a, b Matrix[F], segments int) error {
				return launch(p.terms, sums, a, b, segments)
			})
		})
		for row := range p.m {
			for col := range p.n {
				at := c.at(row, col)
				sum := inBlocks(0, p.k, func(k int) (F, F) { return as[a.at(row, k)], bs[b.at(k, col)] })
				switch {
				case p.how == assign:
					old[at] = sum
				case p.how == scale:
					old[at] = kernel.FMA(0.3, sum, -0.7*old[at])
				case p.how == subtract || col <= row || got[at] != old[at]:
					old[at] -= sum
				}
			}
		}
		sameBits(t, fmt.Sprintf("%s, %+v", name, p), got, old)
	}
}

func productKernels[F Float](t *testing.T, s *lockstep.Stream) {
	atEdges(t, s, "columns", 2*strip, breadth, chunk, func(p product[F]) error { return multiplyByColumns(s, 2*strip, p) })
	all := tilings[F]()
	if s.Device().Info().ID == "cpu:check" {
		all = all[1:2] // it would take minutes over the larger tiles
	}
	for _, tiles := range all {
		atEdges(t, s, fmt.Sprint("tiles of ", tiles.rows), tiles.rows, tiles.cols, tiles.slab, func(p product[F]) error {
			return multiplyByTiles(s, tiles, p)
		})
	}
	inSegments(t, s, "columns", segmentBand, breadth, func(terms int, sums, a, b Matrix[F], segments int) error {
		return segmentsByColumns(s, terms, sums, a, b, segments)
	})
	for _, tiles := range all {
		inSegments(t, s, fmt.Sprint("tiles of ", tiles.rows), tiles.rows, tiles.cols, func(terms int, sums, a, b Matrix[F], segments int) error {
			return segmentsByTiles(s, tiles, terms, sums, a, b, segments)
		})
	}
}

// atEdges compares a product with plain loops, on and around the sizes that it cuts matrices into.
func atEdges[F Float](t *testing.T, s *lockstep.Stream, name string, rows, cols, depth int, launch func(product[F]) error) {
	r := rand.New(rand.NewPCG(7, 8))
	for i, p := range []struct {
		how     mode
		m, n, k int
		scale   F
	}{
		{assign, rows, cols, depth, 1},
		{assign, rows + 1, cols - 1, 3, 1},
		{subtract, rows - 1, cols + 1, 2, 1},
		{subtract, 2, 3, 2*depth + 1, 1},
		{assign, 1, 1, depth - 1, 1},
		{assign, 3, 2, 0, 1},
		{subtract, 3, 2, 0, 1},
		{assign, 3, 3, 1, tiny[F]()},
		{subtract, 3, 3, 1, tiny[F]()},
		{subtractLower, max(rows, cols) + 2, max(rows, cols) + 1, 1, 1},
		{assignLower, 3, cols + 1, 2, 1},
	} {
		c, want := randomMatrix(t, s, r, p.m, p.n, p.scale*p.scale, false, i%3 == 2)
		a, as := randomMatrix(t, s, r, p.m, p.k, p.scale, i&1 != 0, i%3 == 2)
		b, bs := randomMatrix(t, s, r, p.k, p.n, p.scale, i&2 != 0, i%3 == 1)
		got := result(t, s, c, func(j *job.Job) { j.Note(launch(newProduct(p.how, c, a, b))) })
		for row := range p.m {
			for col := range p.n {
				at := c.at(row, col)
				if p.how.lower() && col > row && got[at] == want[at] {
					continue
				} else if !p.how.subtracts() {
					want[at] = 0
				}
				for k := range p.k {
					want[at] = kernel.FMA(sign[F](p.how)*as[a.at(row, k)], bs[b.at(k, col)], want[at])
				}
			}
		}
		sameBits(t, fmt.Sprintf("%s, %+v", name, p), got, want)
	}
	inBatches(t, s, name, rows, cols, launch)
}
