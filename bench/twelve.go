package main

import (
	"errors"
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/kernels"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/bench/plain"
	"github.com/lockstep-go/lockstep/kernel/vec"
	"github.com/lockstep-go/lockstep/kernelsrc/imaging"
)

// sizes says how much work there is. The baselines need whole groups of it.
type sizes struct {
	vector, bytes, bodies int
	width, height         int // of pictures and fields
	fractal               [2]int
	tiled                 int // the order of the tiled product's matrices
	field                 int // for the suite
	arguments             int // of the elementary functions
	long                  int // for bandwidth
}

var (
	gpuSizes = sizes{vector: 1 << 26, bytes: 1 << 28, bodies: 1 << 16, width: 8192, height: 8192,
		fractal: [2]int{4096, 3072}, tiled: 2048, field: 4096, arguments: 1 << 26, long: 1 << 28}
	cpuSizes = sizes{vector: 1 << 22, bytes: 1 << 24, bodies: 1 << 12, width: 4096, height: 2048,
		fractal: [2]int{1024, 768}, tiled: 512, field: 1024, arguments: 1 << 20}
)

// rounding covers what another order or fusion does to floats of about 1.
var rounding = tolerance{epsilon: 1e-4}

func twelve(z sizes) []*workload {
	return []*workload{
		saxpy(z.vector), mandelbrot(z.fractal[0], z.fractal[1]),
		halving(z.width, z.height), doubling(z.width/2, z.height/2), merge(z.width, z.height),
		stencil(z.width, z.height), blur(z.width, z.height), transpose(z.width, z.height),
		tiledProduct(z.tiled), nBody(z.bodies), blackScholes(z.vector), histogram(z.bytes),
	}
}

func saxpy(n int) *workload {
	const a = float32(1.1)
	k := &workload{name: "saxpy", size: power(n), defaultTolerance: rounding}
	x, y := input[float32](k, n, between(-1, 1)), updated[float32](k, n, between(-1, 1))
	k.ours = func(d *dataset) error { return kernels.Saxpy(d.stream, lockstep.Grid(n), a, x.on(d), y.on(d)) }
	k.baseline = func(d *dataset, t *peers.Baselines) error {
		return t.Launch(d.stream, "saxpy", peers.Line(n), a, x.on(d), y.on(d))
	}
	k.plain = func(d *dataset) { plain.Saxpy(a, x.in(d), y.in(d)) }
	return k
}

func mandelbrot(w, h int) *workload {
	const limit = 256
	// Near the set's edge, one rounding can change a count by any amount.
	k := &workload{name: "Mandelbrot", size: by(w, h), defaultTolerance: tolerance{outliers: 0.01}}
	steps := output[int32](k, w*h)
	k.ours = func(d *dataset) error { return kernels.Mandelbrot(d.stream, lockstep.Grid(w, h), steps.on(d), limit) }
	k.baseline = func(d *dataset, t *peers.Baselines) error {
		return t.Launch(d.stream, "mandelbrot", peers.Shape{w, h}, steps.on(d), w, h, limit)
	}
	k.plain = func(d *dataset) { plain.Mandelbrot(steps.in(d), w, h, limit) }
	return k
}

func halving(w, h int) *workload {
	k := &workload{name: "RGBA halving", size: by(w, h)}
	dst, src := output[imaging.RGBA](k, w*h/4), input[imaging.RGBA](k, w*h, randomBits)
	k.ours = func(d *dataset) error {
		return kernels.Halve(d.stream, lockstep.Grid(w/2, h/2), dst.on(d), src.on(d), w)
	}
	k.baseline = func(d *dataset, t *peers.Baselines) error {
		return t.Launch(d.stream, "halve", peers.Shape{w / 2, h / 2}, dst.on(d), src.on(d), w)
	}
	k.plain = func(d *dataset) { plain.Halve(dst.in(d), src.in(d), w) }
	return k
}

func doubling(w, h int) *workload {
	k := &workload{name: "RGB210 doubling", size: by(w, h)}
	dst, src := output[imaging.RGB210](k, 4*w*h), input[imaging.RGB210](k, w*h, mostlySolid)
	k.ours = func(d *dataset) error {
		return kernels.Double(d.stream, lockstep.Grid(2*w, 2*h), dst.on(d), src.on(d), w, h)
	}
	k.baseline = func(d *dataset, t *peers.Baselines) error {
		return t.Launch(d.stream, "twice", peers.Shape{2 * w, 2 * h}, dst.on(d), src.on(d), w, h)
	}
	k.plain = func(d *dataset) { plain.Double(dst.in(d), src.in(d), w, h) }
	return k
}

// mostlySolid makes RGB210 pixels of which 1 in 256 is void, as in random RGBA.
// With half of them void, plain Go would lose to its mispredicted branches.
var mostlySolid = shaped(func(s *lockstep.Stream, words *lockstep.Buffer[uint32]) error {
	return launchSolidify(s, lockstep.Grid(words.Len()), words)
})

// merge lays a picture across the seam of a panorama that is half as wide again.
func merge(w, h int) *workload {
	const top = 3
	round, left := w+w/2, w+5
	k := &workload{name: "wrapping merge", size: by(w, h)}
	pano, src := updated[imaging.RGBA](k, round*(h+2*top), randomBits), input[imaging.RGBA](k, w*h, randomBits)
	k.ours = func(d *dataset) error {
		return kernels.Merge(d.stream, lockstep.Grid(w, h), pano.on(d), src.on(d), round, left, top)
	}
	k.baseline = func(d *dataset, t *peers.Baselines) error {
		return t.Launch(d.stream, "merge", peers.Shape{w, h}, pano.on(d), src.on(d), w, round, left, top)
	}
	k.plain = func(d *dataset) { plain.Merge(pano.in(d), src.in(d), w, round, left, top) }
	return k
}

func stencil(w, h int) *workload {
	k := &workload{name: "5-point stencil", size: by(w, h)}
	dst, src := output[float32](k, w*h), input[float32](k, w*h, between(0, 1))
	k.ours = func(d *dataset) error {
		return kernels.Stencil(d.stream, lockstep.Grid(w, h), dst.on(d), src.on(d), w, h)
	}
	k.baseline = func(d *dataset, t *peers.Baselines) error {
		return t.Launch(d.stream, "stencil", peers.Shape{w, h}, dst.on(d), src.on(d), w, h)
	}
	k.plain = func(d *dataset) { plain.Stencil(dst.in(d), src.in(d), w, h) }
	return k
}

func blur(w, h int) *workload {
	const taps = 9
	k := &workload{name: "separable blur", size: by(w, h), defaultTolerance: rounding}
	dst, half := output[float32](k, w*h), output[float32](k, w*h)
	src, weights := input[float32](k, w*h, between(0, 1)), input[float32](k, taps, between(0, 2.0/taps))
	k.ours = func(d *dataset) error {
		return errors.Join(
			kernels.BlurRows(d.stream, lockstep.Grid(w, h), half.on(d), src.on(d), weights.on(d), w),
			kernels.BlurColumns(d.stream, lockstep.Grid(w, h), dst.on(d), half.on(d), weights.on(d), w, h))
	}
	k.baseline = func(d *dataset, t *peers.Baselines) error {
		return errors.Join(
			t.Launch(d.stream, "blur_rows", peers.Shape{w, h}, half.on(d), src.on(d), weights.on(d), taps, w),
			t.Launch(d.stream, "blur_columns", peers.Shape{w, h}, dst.on(d), half.on(d), weights.on(d), taps, w, h))
	}
	k.plain = func(d *dataset) {
		plain.BlurRows(half.in(d), src.in(d), weights.in(d), w)
		plain.BlurColumns(dst.in(d), half.in(d), weights.in(d), w, h)
	}
	return k
}

func transpose(w, h int) *workload {
	k := &workload{name: "transpose", size: by(w, h)}
	dst, src := output[float32](k, w*h), input[float32](k, w*h, between(0, 1))
	k.ours = func(d *dataset) error {
		return kernels.Transpose(d.stream, lockstep.Grid(w, h), dst.on(d), src.on(d), w, h)
	}
	k.baseline = func(d *dataset, t *peers.Baselines) error {
		return t.Launch(d.stream, "transpose", peers.Shape{w, h, 16, 16}, dst.on(d), src.on(d), w, h)
	}
	k.plain = func(d *dataset) { plain.Transpose(dst.in(d), src.in(d), w, h) }
	return k
}

func tiledProduct(n int) *workload {
	k := &workload{name: "tiled product", size: by(n, n), plainTolerance: rounding}
	c, a, b := output[float32](k, n*n), floats(k, n*n, -1, 1), floats(k, n*n, -1, 1)
	k.ours = func(d *dataset) error {
		return kernels.TiledProduct(d.stream, lockstep.Grid(n, n), c.on(d), a.on(d), b.on(d), n)
	}
	k.baseline = func(d *dataset, t *peers.Baselines) error {
		return t.Launch(d.stream, "tiled_product", peers.Shape{n, n, kernels.Tile, kernels.Tile}, c.on(d), a.on(d), b.on(d), n)
	}
	k.plain = func(d *dataset) { plain.TiledProduct(c.in(d), a.in(d), b.in(d), n) }
	return k
}

func nBody(n int) *workload {
	// A pull is a long sum of large terms that mostly cancel.
	k := &workload{name: "n-body", size: fmt.Sprint(n), defaultTolerance: tolerance{epsilon: 1e-3, outliers: 0.01}}
	pulls, bodies := output[vec.Vec3[float32]](k, n), input[kernels.Body](k, n, between(0, 10))
	k.ours = func(d *dataset) error { return kernels.NBody(d.stream, lockstep.Grid(n), pulls.on(d), bodies.on(d)) }
	k.baseline = func(d *dataset, t *peers.Baselines) error {
		return t.Launch(d.stream, "n_body", peers.Shape{n, 1, 128, 1}, pulls.on(d), bodies.on(d), n)
	}
	k.plain = func(d *dataset) { plain.NBody(pulls.in(d), bodies.in(d)) }
	return k
}

// blackScholes has each side use its own exponential and logarithm.
func blackScholes(n int) *workload {
	const rate, volatility = float32(0.02), float32(0.3)
	k := &workload{name: "Black-Scholes", size: power(n), baselineTolerance: rounding, defaultTolerance: rounding, plainTolerance: rounding}
	call, put := output[float32](k, n), output[float32](k, n)
	spot, strike := input[float32](k, n, between(5, 30)), input[float32](k, n, between(1, 100))
	years := input[float32](k, n, between(0.25, 10))
	k.ours = func(d *dataset) error {
		return kernels.BlackScholes(d.stream, lockstep.Grid(n), call.on(d), put.on(d), spot.on(d), strike.on(d), years.on(d), rate, volatility)
	}
	k.baseline = func(d *dataset, t *peers.Baselines) error {
		return t.Launch(d.stream, "black_scholes", peers.Line(n), call.on(d), put.on(d), spot.on(d), strike.on(d), years.on(d), rate, volatility)
	}
	k.plain = func(d *dataset) {
		plain.BlackScholes(call.in(d), put.in(d), spot.in(d), strike.in(d), years.in(d), rate, volatility)
	}
	return k
}

func histogram(n int) *workload {
	k := &workload{name: "histogram", size: power(n)}
	bins, data := updated[uint32](k, kernels.Bins, randomBits), input[uint8](k, n, randomBits)
	threads := n / kernels.BytesPerThread
	k.ours = func(d *dataset) error {
		return kernels.Histogram(d.stream, lockstep.Grid(threads), bins.on(d), data.on(d))
	}
	k.baseline = func(d *dataset, t *peers.Baselines) error {
		return t.Launch(d.stream, "histogram", peers.Shape{threads, 1, kernels.Bins, 1}, bins.on(d), data.on(d), n)
	}
	k.plain = func(d *dataset) { plain.Histogram(bins.in(d), data.in(d)) }
	return k
}
