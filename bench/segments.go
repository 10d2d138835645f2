package main

import (
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/bench/plain"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// segmentRoutines returns the sweep's rows for the functions of package parallel that take segments.
func segmentRoutines[F float]() []*routine {
	byOffsets, byKeys := uneven(1<<18, 1<<24, false), uneven(1<<18, 1<<24, true)
	return []*routine{
		sumEach[F](even(1<<20, 16), false), sumEach[F](even(1<<16, 256), false), sumEach[F](even(16411, 1001), false),
		sumEach[F](even(2048, 8192), false), sumEach[F](even(128, 1<<17), false), sumEach[F](byOffsets, false), sumEach[F](byKeys, false),
		sumEach[F](even(1<<16, 256), true), sumEach[F](even(2048, 8192), true), sumEach[F](byOffsets, true),
		sumColumns[F](4, 1<<22, false), sumColumns[F](1000, 16411, false), sumColumns[F](1<<18, 64, false),
		sumColumns[F](2, 1<<23, true), sumColumns[F](16, 1<<20, true), sumColumns[F](1000, 16411, true), sumColumns[F](1<<18, 64, true),
		dotEach[F](even(1<<16, 256)), dotEach[F](even(2048, 8192)),
		maxEach[F](even(1<<16, 256)), maxEach[F](even(512, 32000)),
		scanEach[F](even(1<<16, 256), false), scanEach[F](even(512, 32000), false), scanEach[F](byKeys, false), scanEach[F](even(512, 32000), true),
		sortEach[F](even(1<<17, 32)), sortEach[F](even(4096, 1001)), sortEach[F](even(128, 32000)), sortEach[F](uneven(1<<16, 1<<22, false)),
		topK[F](even(1, 128256), 40), topK[F](even(1, 1<<24), 1000), topK[F](even(128, 32000), 50), topK[F](even(1<<16, 64), 8),
		argSort[F](1 << 20),
		scatterAddRows[F](1<<14, 768, 32000), scatterAddRows[F](1<<18, 64, 1000),
	}
}

// A cutting is n elements in count segments, none of them empty.
type cutting struct {
	name     string
	count, n int
	rows     bool // they are equally long
	byKeys   bool // both sides must find them, as runs of keys
	offsets  func() []int32
}

func even(rows, cols int) cutting {
	return cutting{name: fmt.Sprintf("%dx%d", rows, cols), count: rows, n: rows * cols, rows: true, offsets: func() []int32 {
		offsets := make([]int32, rows+1)
		for i := range offsets {
			offsets[i] = int32(i * cols)
		}
		return offsets
	}}
}

// uneven has lengths that follow a power law.
func uneven(count, n int, byKeys bool) cutting {
	kind := "segments"
	if byKeys {
		kind = "runs"
	}
	return cutting{name: fmt.Sprint(power(n), " in ", power(count), " ", kind), count: count, n: n, byKeys: byKeys, offsets: sync.OnceValue(func() []int32 {
		lengths, ends := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 2, 8, 1<<14), make([]uint64, count+1)
		for i := range count {
			ends[i+1] = ends[i] + lengths.Uint64()
		}
		offsets := make([]int32, count+1)
		for i, end := range ends {
			offsets[i] = int32(i) + int32(end*uint64(n-count)/ends[count])
		}
		return offsets
	})}
}

func (c cutting) keys() []int32 {
	keys, offsets := make([]int32, c.n), c.offsets()
	for i := range c.count {
		for k := offsets[i]; k < offsets[i+1]; k++ {
			keys[k] = int32(i)
		}
	}
	return keys
}

// A segmented is a routine on the segments of x.
type segmented[F float] struct {
	*routine
	cut           cutting
	x             array[F]
	offsets, keys array[int32]
}

func newSegmented[F float](name string, c cutting, allowed tolerance) segmented[F] {
	r := segmented[F]{routine: newRoutine[F](name, c.name, allowed), cut: c}
	r.x, r.offsets = input[F](&r.workload, c.n, terms[F]()), input[int32](&r.workload, c.count+1, whole(c.offsets))
	if r.keys = r.offsets; c.byKeys {
		r.keys = input[int32](&r.workload, c.n, whole(c.keys))
	}
	return r
}

func (r segmented[F]) by(d *dataset) parallel.Segments {
	switch c := r.cut; {
	case c.rows:
		return parallel.Rows(c.count, c.n/c.count, c.n/c.count)
	case c.byKeys:
		return parallel.Runs(r.keys.on(d))
	default:
		return parallel.Offsets(r.offsets.on(d))
	}
}

// starts returns the offsets for plain Go.
func (r segmented[F]) starts(d *dataset) []int32 {
	if r.cut.byKeys {
		return plain.RunOffsets(r.offsets.in(d)[:0], r.keys.in(d))
	}
	return r.offsets.in(d)
}

// peer returns a call of one of the routines of cub_segments.h.
func (r segmented[F]) peer(name string, dst array[F], other anyArray, k int) func(*dataset, *peers.CUB) error {
	return cubRoutine[F](name, dst, r.x, other, r.offsets, r.cut.count, r.cut.n, k)
}

// against makes that call the one to compare with.
func (r segmented[F]) against(name string, dst array[F], other anyArray, k int) *routine {
	r.cub = r.peer(name, dst, other, k)
	return r.routine
}

// summing returns the exact or the ordered function, with its name. The peers of both round.
func summing[F float](exact bool) (string, func(s *lockstep.Stream, dst, x *lockstep.Buffer[F], by parallel.Segments) error) {
	if exact {
		return "ExactSumEach", parallel.ExactSumEach[F]
	}
	return "SumEach", parallel.SumEach[F]
}

func sumEach[F float](c cutting, exact bool) *routine {
	name, each := summing[F](exact)
	r := newSegmented[F](name, c, longSums)
	dst := output[F](&r.workload, c.count)
	r.ours = func(d *dataset) error { return each(d.stream, dst.on(d), r.x.on(d), r.by(d)) }
	r.plain = func(d *dataset) { plain.SumEach(dst.in(d), r.x.in(d), r.starts(d)) }
	if c.byKeys {
		return r.against("sum_runs", dst, r.keys, 0)
	}
	return r.against("sum_each", dst, r.keys, 0)
}

// sumColumns has as its peer the product of the transpose with ones, since CUB has nothing for columns.
func sumColumns[F float](rows, cols int, exact bool) *routine {
	name, each := summing[F](exact)
	r := newRoutine[F](name, fmt.Sprintf("%dx%d columns", rows, cols), longSums)
	dst, x, ones := output[F](&r.workload, cols), newMatrix[F](r, form{rows: rows, cols: cols}.t(), terms[F]()), input[F](&r.workload, rows, spread[F](1, 1))
	r.ours = func(d *dataset) error { return each(d.stream, dst.on(d), x.on(d), parallel.Columns(rows, cols, cols)) }
	r.blas = func(d *dataset, blas *peers.BLAS) error {
		return blas.MulVec(peers.PrecisionOf[F](), dst.address(d), x.forPeer(d), ones.address(d))
	}
	return r
}

func dotEach[F float](c cutting) *routine {
	r := newSegmented[F]("DotEach", c, longSums)
	dst, y := output[F](&r.workload, c.count), input[F](&r.workload, c.n, terms[F]())
	r.ours = func(d *dataset) error { return parallel.DotEach(d.stream, dst.on(d), r.x.on(d), y.on(d), r.by(d)) }
	r.plain = func(d *dataset) { plain.DotEach(dst.in(d), r.x.in(d), y.in(d), r.starts(d)) }
	return r.against("dot_each", dst, y, 0)
}

func maxEach[F float](c cutting) *routine {
	r := newSegmented[F]("MaxEach", c, tolerance{})
	dst := output[F](&r.workload, c.count)
	r.ours = func(d *dataset) error { return parallel.MaxEach(d.stream, dst.on(d), r.x.on(d), r.by(d)) }
	r.plain = func(d *dataset) { plain.MaxEach(dst.in(d), r.x.in(d), r.starts(d)) }
	return r.against("max_each", dst, r.keys, 0)
}

func scanEach[F float](c cutting, exact bool) *routine {
	name, each := "ScanEach", parallel.InclusiveScanEach[F]
	if exact {
		name, each = "ExactScanEach", parallel.ExactScanEach[F]
	}
	r := newSegmented[F](name, c, longSums)
	dst := output[F](&r.workload, c.n)
	r.ours = func(d *dataset) error { return each(d.stream, dst.on(d), r.x.on(d), r.by(d)) }
	r.plain = func(d *dataset) { plain.ScanEach(dst.in(d), r.x.in(d), r.starts(d)) }
	if c.byKeys {
		return r.against("scan_runs", dst, r.keys, 0)
	}
	return r.against("scan_rows", dst, r.keys, 0)
}

func sortEach[F float](c cutting) *routine {
	r := newSegmented[F]("SortEach", c, tolerance{})
	keys, spare := output[F](&r.workload, c.n), input[F](&r.workload, c.n, zeros)
	r.reset = func(d *dataset) error { return keys.copy(d, r.x) }
	r.ours = func(d *dataset) error { return parallel.SortEach(d.stream, keys.on(d), r.by(d), parallel.Ascending) }
	r.plain = func(d *dataset) { plain.SortEach(keys.in(d), spare.in(d), r.starts(d)) }
	return r.against("sort_each", keys, r.keys, 0)
}

func topK[F float](c cutting, k int) *routine {
	c.name = fmt.Sprint(k, " of ", c.name)
	r := newSegmented[F]("TopK", c, tolerance{})
	dst, index := output[F](&r.workload, c.count*k), output[int32](&r.workload, c.count*k)
	r.ours = func(d *dataset) error {
		return parallel.TopKEach(d.stream, dst.on(d), index.on(d), r.x.on(d), k, r.by(d), parallel.Descending)
	}
	r.plain = func(d *dataset) { plain.TopK(dst.in(d), index.in(d), r.x.in(d), k, r.starts(d)) }
	return r.against("top_k", dst, index, k)
}

func argSort[F float](n int) *routine {
	c := even(1, n)
	c.name = power(n)
	r := newSegmented[F]("ArgSort", c, tolerance{})
	sorted, index := input[F](&r.workload, n, zeros), output[int32](&r.workload, n)
	r.ours = func(d *dataset) error { return parallel.ArgSort(d.stream, index.on(d), r.x.on(d), parallel.Descending) }
	r.plain = func(d *dataset) { plain.TopK(sorted.in(d), index.in(d), r.x.in(d), n, r.starts(d)) }
	return r.against("top_k", sorted, index, n)
}

// scatterAddRows adds some rows to random ones of m.
func scatterAddRows[F float](rows, cols, m int) *routine {
	c := even(rows, cols)
	c.name += " into " + power(m)
	r := newSegmented[F]("ScatterAddRows", c, longSums)
	dst, index := updated[F](&r.workload, m*cols, terms[F]()), integers(&r.workload, rows, 0, m)
	r.ours = func(d *dataset) error {
		return parallel.ScatterAddRows(d.stream, dst.on(d), index.on(d), r.x.on(d), cols)
	}
	r.plain = func(d *dataset) { plain.ScatterAddRows(dst.in(d), index.in(d), r.x.in(d), cols) }
	r.atomics = r.peer("scatter_rows_atomics", dst, index, m)
	return r.against("scatter_rows", dst, index, m)
}
