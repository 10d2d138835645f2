package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/kernelsrc/fft"
)

// A transform is a row of the tables of transforms.
type transform struct {
	workload
	peers.Transform
	dst, src anyArray
	// plan returns Lockstep's side of the row, and what frees it.
	plan func(context.Context, *lockstep.Stream) (run func(*dataset) error, free func() error, err error)
}

// A transformGroup is rows with a summary.
type transformGroup struct {
	name string
	rows []*transform
}

// transformGroups returns the rows. Each has a batch of about the given number of elements, or one array.
func transformGroups(elements int) []transformGroup {
	var powers [][]int
	for n := 1 << 8; n <= 1<<24; n *= 2 {
		powers = append(powers, []int{n})
	}
	rows := func(isReal bool, shapes ...[]int) []*transform { return inBothTypes(elements, isReal, shapes...) }
	alone := slices.Concat(
		inBothTypes(1, false, []int{256}, []int{4096}, []int{1 << 14}, []int{1 << 16}, []int{1 << 20}, []int{512, 512}, []int{1000}, []int{31 * 31}, []int{61 * 16}, []int{1009}),
		inBothTypes(1, true, []int{4096}, []int{48000}, []int{512, 512}))
	for _, r := range alone {
		r.name += "/alone"
	}
	return []transformGroup{
		{"powers of two", rows(false, append(powers, []int{512, 512}, []int{4096, 4096}, []int{128, 128, 128})...)},
		{"other lengths", rows(false, []int{360}, []int{1000}, []int{1001}, []int{2187}, []int{44100}, []int{1000000}, []int{1080, 1920}, []int{1009}, []int{65537}, []int{1000003})},
		{"factors of 17 to 61", rows(false, []int{17 * 64}, []int{31 * 31}, []int{61 * 16}, []int{59 * 61}, []int{43}, []int{23 << 12})},
		{"real powers of two", rows(true, []int{256}, []int{1024}, []int{4096}, []int{1 << 14}, []int{1 << 15}, []int{1 << 16}, []int{1 << 20}, []int{1 << 24}, []int{512, 512}, []int{4096, 4096})},
		{"other real lengths", rows(true, []int{1000}, []int{1001}, []int{48000}, []int{1080, 1920})},
		{"one array", alone},
	}
}

func inBothTypes(elements int, isReal bool, shapes ...[]int) (all []*transform) {
	for _, shape := range shapes {
		all = append(all, newTransform[float32, complex64](shape, elements, isReal), newTransform[float64, complex128](shape, elements/2, isReal))
	}
	return all
}

func newTransform[F fft.Float, C fft.Complex](shape []int, elements int, isReal bool) *transform {
	n, sides := 1, make([]string, len(shape))
	for i, side := range shape {
		if n, sides[i] = n*side, fmt.Sprint(side); len(shape) == 1 {
			sides[i] = power(side)
		}
	}
	r := &transform{Transform: peers.Transform{Precision: peers.PrecisionOf[F](), Shape: shape, Batch: max(elements/n, 1), Real: isReal}}
	name, in, out := "FFT", 2*n, 2*n
	if last := shape[len(shape)-1]; isReal {
		name, in, out = "RealFFT", n, 2*n/last*(last/2+1)
	}
	r.name = fmt.Sprintf("%s/%T/%s", name, F(0), strings.Join(sides, "x"))
	most := 1 / math.Sqrt(float64(n)) // so that the results are about 1
	dst, src := output[F](&r.workload, r.Batch*out), input[F](&r.workload, r.Batch*in, spread[F](-most, most))
	r.dst, r.src = dst, src
	r.plan = func(ctx context.Context, s *lockstep.Stream) (func(*dataset) error, func() error, error) {
		if isReal {
			p, err := fft.NewRealPlan[F, C](ctx, s, shape...)
			return func(d *dataset) error {
				to, err := lockstep.Reinterpret[C](dst.on(d))
				return errors.Join(err, p.Forward(s, to, src.on(d)))
			}, p.Close, err
		}
		p, err := fft.NewPlan[C](ctx, s, shape...)
		return func(d *dataset) error {
			to, errDst := lockstep.Reinterpret[C](dst.on(d))
			from, errSrc := lockstep.Reinterpret[C](src.on(d))
			return errors.Join(errDst, errSrc, p.Forward(s, to, from))
		}, p.Close, err
	}
	return r
}

// measure times Lockstep and a peer, which is nil if it is missing. Neither's planning is on the clock.
func (r *transform) measure(ctx context.Context, h harness, s *lockstep.Stream, peer *peers.FFT, onCPU bool) ([]series, error) {
	ours, free, err := r.plan(ctx, s)
	if err != nil {
		return nil, err
	}
	theirs := side{stream: s, inGo: onCPU, tolerance: rounding}
	var run func() error
	release := func() {}
	if peer != nil {
		theirs.name, theirs.run = peer.Name, func(d *dataset) (err error) {
			if run == nil { // the first run is only for its result
				if run, release, err = r.planPeer(d, peer); err != nil {
					release = func() {}
					return err
				}
			}
			return run()
		}
	}
	times, err := h.measure(ctx, &r.workload, side{name: "Lockstep", stream: s, run: ours}, theirs)
	release()
	return times, errors.Join(err, free())
}

// planPeer keeps the input from FFTW's planner, which overwrites it.
func (r *transform) planPeer(d *dataset, peer *peers.FFT) (run func() error, free func(), err error) {
	if d.slices != nil {
		input := d.slices[len(d.slices)-1]
		defer copy(input, slices.Clone(input))
	}
	return peer.Plan(r.Transform, r.dst.address(d), r.src.address(d))
}

func (b *bench) gpuTransforms(ctx context.Context) {
	dev, err := b.open("cuda")
	if b.missing("CUDA", err) {
		return
	}
	b.paragraph("%s.", describe(dev))
	peer, err := peers.LoadCuFFT(dev.Stream())
	b.missing("cuFFT", err)
	b.transformTable(ctx, b.gpuHarness(), dev.Stream(), peer, 1<<25)
}

func (b *bench) cpuTransforms(ctx context.Context) {
	b.paragraph("%s.", describe(b.cpu.Device()))
	peer, err := peers.LoadFFTW(b.fftwFolder, b.fftwSeconds)
	b.missing("FFTW", err)
	h := harness{hostClock(b.now, 5*time.Millisecond), 10 * time.Millisecond, b.rounds}
	b.transformTable(ctx, h, b.cpu, peer, b.cpu.Device().Info().Units<<18)
}

func (b *bench) transformTable(ctx context.Context, h harness, s *lockstep.Stream, peer *peers.FFT, elements int) {
	b.table(fmt.Sprintf("%-30s", "Transform"), "Batch", "Lockstep", "Peer's time", "Ratio")
	for _, g := range transformGroups(elements) {
		var rows summary
		for _, r := range g.rows {
			if !b.wants(r.name) {
				continue
			}
			if t, err := r.measure(ctx, h, s, peer, s == b.cpu); !b.failed(r.name, err) {
				b.row(r.name, fmt.Sprint(r.Batch), t[0].duration(), t[1].duration(), rows.add(r.name, t[1].over(t[0]))[0])
			}
		}
		b.sumUp(g.name, rows)
	}
}
