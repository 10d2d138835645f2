package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/kernelsrc/linalg"
)

// int8Shapes are those of a and b. cuBLAS is fastest where b is a transposed view.
var int8Shapes = [][2]form{
	{{4096, 4096, false}, {4096, 4096, true}},
	{{4096, 4096, false}, {4096, 4096, false}},
	{{1024, 1024, false}, {1024, 1024, true}},
	{{16, 4096, false}, {4096, 4096, true}},
	{{64, 131072, false}, {131072, 64, true}},
}

func viewOf[T any](data *lockstep.Buffer[T], f form) (lockstep.View2[T], error) {
	if f.transposed {
		v, err := lockstep.NewView2(data, f.cols, f.rows)
		return v.T(), err
	}
	return lockstep.NewView2(data, f.rows, f.cols)
}

func int8Product(fa, fb form) *routine {
	r := newRoutine[int8]("Mul", fmt.Sprintf("%dx%dx%d%s%s", fa.rows, fa.cols, fb.cols, fa.mark("a"), fb.mark("b")), tolerance{})
	w := &r.workload
	c, a, b := output[int32](w, fa.rows*fb.cols), input[int8](w, fa.rows*fa.cols, randomBits), input[int8](w, fb.rows*fb.cols, randomBits)
	r.ours = func(d *dataset) error {
		dst, errC := lockstep.NewView2(c.on(d), fa.rows, fb.cols)
		x, errA := viewOf(a.on(d), fa)
		y, errB := viewOf(b.on(d), fb)
		return errors.Join(errC, errA, errB, linalg.MulInt8(d.stream, dst, x, y))
	}
	r.blas = func(d *dataset, blas *peers.BLAS) error {
		return blas.MulInt8(c.address(d), fa.at(a.address(d)), fb.at(b.address(d)))
	}
	return r
}

func (b *bench) gpuInt8(ctx context.Context) {
	dev, err := b.open("cuda")
	if b.missing("CUDA", err) {
		return
	}
	b.paragraph("%s.", describe(dev))
	p := sweepPeers{stream: dev.Stream()}
	p.blas, err = peers.LoadCuBLAS(p.stream)
	b.missing("cuBLAS", err)
	b.int8Table(ctx, b.gpuHarness(), func(r *routine, _, _ form) []side { return p.sides(r)[:2] })
}

// cpuInt8 has Lockstep's own product of float32s for a peer, since OpenBLAS has none of int8s.
func (b *bench) cpuInt8(ctx context.Context) {
	b.paragraph("%s.", describe(b.cpu.Device()))
	h := harness{hostClock(b.now, 20*time.Millisecond), 20 * time.Millisecond, b.rounds}
	b.int8Table(ctx, h, func(r *routine, fa, fb form) []side {
		fill, _ := factors[float32](fa.cols)
		c, x, y := newMatrix[float32](r, form{rows: fa.rows, cols: fb.cols}, nil), newMatrix[float32](r, fa, fill), newMatrix[float32](r, fb, fill)
		floats := withViews(func(d *dataset, m []linalg.Matrix[float32]) error { return linalg.Mul(d.stream, m[0], m[1], m[2]) }, c, x, y)
		return []side{ourSide(&r.workload, b.cpu), {name: "Mul/float32", stream: b.cpu, run: floats, unverified: true}}
	})
}

func (b *bench) int8Table(ctx context.Context, h harness, sidesOf func(r *routine, fa, fb form) []side) {
	b.table(fmt.Sprintf("%-42s", "Routine"), "Lockstep", "Peer", "Its time", "Ratio")
	var rows summary
	for _, shapes := range int8Shapes {
		if r := int8Product(shapes[0], shapes[1]); b.wants(r.name) {
			sides := sidesOf(r, shapes[0], shapes[1])
			if t, err := h.measure(ctx, &r.workload, sides...); !b.failed(r.name, err) {
				b.row(r.name, t[0].duration(), sides[1].name, t[1].duration(), rows.add(r.name, t[1].over(t[0]))[0])
			}
		}
	}
	b.sumUp("int8", rows)
}
