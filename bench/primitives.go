package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/bench/plain"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// longSums covers another order of a very long sum.
var longSums = tolerance{epsilon: 1e-3}

// terms makes terms of both signs, whose sums still do not cancel.
func terms[F float]() filler { return spread[F](-1, 3) }

// cubRoutine returns a call of one of cub.cu's routines for T. Its arguments are arrays and ints.
func cubRoutine[T any](name string, args ...any) func(*dataset, *peers.CUB) error {
	name = fmt.Sprintf("%s_%T", name, *new(T))
	return func(d *dataset, cub *peers.CUB) error {
		words := make([]uintptr, len(args))
		for i, arg := range args {
			if a, ok := arg.(anyArray); ok {
				words[i] = a.address(d)
			} else {
				words[i] = uintptr(arg.(int))
			}
		}
		return cub.Call(d.stream, name, words...)
	}
}

func sum[F float](n int) *routine {
	r := newRoutine[F]("Sum", power(n), rounding)
	total, x := output[F](&r.workload, 1), input[F](&r.workload, n, terms[F]())
	r.ours = func(d *dataset) error { return parallel.SumInto(d.stream, total.on(d), x.on(d)) }
	r.cub = cubRoutine[F]("sum", total, x, n)
	r.plain = func(d *dataset) { total.in(d)[0] = plain.Sum(x.in(d)) }
	return r
}

// exactSum returns its result to the host, so CUB's rounded sum is fetched too.
func exactSum[F float](ctx context.Context, n int) *routine {
	r := newRoutine[F]("ExactSum", power(n), rounding)
	total, x := output[F](&r.workload, 1), input[F](&r.workload, n, terms[F]())
	stored := make(map[*dataset]bool)
	r.ours = func(d *dataset) error {
		value, err := parallel.ExactSum(ctx, d.stream, x.on(d))
		if err != nil || stored[d] {
			return err
		}
		stored[d] = true // only the first run is compared, and it is not timed
		return lockstep.Fill(d.stream, total.on(d), value)
	}
	queue := cubRoutine[F]("sum", total, x, n)
	r.cub = func(d *dataset, cub *peers.CUB) error {
		return errors.Join(queue(d, cub), lockstep.Read(ctx, d.stream, make([]F, 1), total.on(d)))
	}
	r.plain = func(d *dataset) { total.in(d)[0] = plain.Sum(x.in(d)) }
	return r
}

func scan[T plain.Number](n int, fill filler) *routine {
	r := newRoutine[T]("Scan", power(n), longSums)
	if _, exact := any(T(0)).(uint32); exact {
		r.allowed = tolerance{}
	}
	dst, x := output[T](&r.workload, n), input[T](&r.workload, n, fill)
	r.ours = func(d *dataset) error { return parallel.InclusiveScan(d.stream, dst.on(d), x.on(d)) }
	r.cub = cubRoutine[T]("scan", dst, x, n)
	r.plain = func(d *dataset) { plain.Scan(dst.in(d), x.in(d)) }
	return r
}

func sorting[T plain.Number](n int, fill filler) *routine {
	r := newRoutine[T]("Sort", power(n), tolerance{})
	keys, x := output[T](&r.workload, n), input[T](&r.workload, n, fill)
	spare := input[T](&r.workload, n, zeros)
	r.reset = func(d *dataset) error { return keys.copy(d, x) }
	r.ours = func(d *dataset) error { return parallel.Sort(d.stream, keys.on(d)) }
	r.cub = cubRoutine[T]("sort", keys, x, n)
	r.plain = func(d *dataset) { plain.Sort(keys.in(d), spare.in(d)) }
	return r
}

// scatterAdd adds n values to random ones of m elements.
func scatterAdd[F float](n, m int) *routine {
	r := newRoutine[F]("ScatterAdd", power(n)+" into "+power(m), longSums)
	dst, index, values := updated[F](&r.workload, m, terms[F]()), integers(&r.workload, n, 0, m), input[F](&r.workload, n, terms[F]())
	r.ours = func(d *dataset) error { return parallel.ScatterAdd(d.stream, dst.on(d), index.on(d), values.on(d)) }
	r.cub = cubRoutine[F]("scatter_add", dst, index, values, n, m)
	r.atomics = cubRoutine[F]("scatter_atomics", dst, index, values, n, m)
	r.plain = func(d *dataset) { plain.ScatterAdd(dst.in(d), index.in(d), values.in(d)) }
	return r
}
