package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/lockstep-go/lockstep/bench/kernels"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/bench/plain"
)

// heldOut returns kernels like those of the suite, on which the compiler is not tuned.
func heldOut(n int) []*workload {
	return []*workload{treeSearch(n * n / 8), shortestPaths(n * n / 4), diffusion(n/4, n/64), fourier(n * n / 16), dilation(n)}
}

// treeSearch numbers the nodes level by level. Each shares its range of keys evenly among its slots.
func treeSearch(queries int) *workload {
	const order, height, span = 16, 4, 1 << 30
	const nodes = 1 + order + order*order + order*order*order
	k := &workload{name: "B+ tree search", size: power(queries)}
	keys := input[int32](k, nodes*order, each(func(i int, _ *rand.Rand) int32 {
		slots := order
		for ; i >= slots; slots *= order {
			i -= slots
		}
		return int32(i * (span / slots))
	}))
	children := input[int32](k, nodes*order, each(func(i int, _ *rand.Rand) int32 { return int32(i + 1) }))
	return k.calls(kernels.TreeSearch, plain.TreeSearch, "tree_search", peers.Line(queries),
		output[int32](k, queries), integers(k, queries, 0, span), integers(k, nodes, 3*order/4, order+1), keys, children, order, height)
}

// shortestPaths has one vertex in 20 active, and lists of 4 edges on average.
func shortestPaths(n int) *workload {
	k := &workload{name: "shortest paths", size: power(n)}
	active := input[uint8](k, n, each(func(_ int, r *rand.Rand) uint8 { return uint8(r.IntN(20) / 19) }))
	edges := input[kernels.Edge](k, n, each(func(i int, r *rand.Rand) kernels.Edge {
		edge := kernels.Edge{To: int32(r.IntN(n)), Cost: int32(1 + r.IntN(100)), Next: -1}
		if r.IntN(4) > 0 {
			edge.Next = int32(max(i-1-r.IntN(64), -1))
		}
		return edge
	}))
	offers := updated[int32](k, n, each(func(int, *rand.Rand) int32 { return 1000 }))
	return k.calls(kernels.RelaxEdges, plain.RelaxEdges, "relax_edges", peers.Line(n),
		offers, integers(k, n, 0, 1000), integers(k, n, 0, n), active, edges)
}

func diffusion(n, depth int) *workload {
	k := &workload{name: "7-point stencil", size: fmt.Sprint(by(n, n), "×", depth)}
	return k.calls(kernels.Diffuse, plain.Diffuse, "diffuse", peers.Shape{n, n, kernels.SlabWidth, kernels.SlabHeight},
		output[float32](k, n*n*depth), floats(k, n*n*depth, 0, 1), n, depth, float32(0.5), float32(0.25))
}

func fourier(n int) *workload {
	k := &workload{name: "16-point FFT", size: power(n)}
	return k.calls(kernels.Fourier, plain.Fourier, "fourier", peers.Line(n),
		output[float32](k, 2*kernels.Points*n), floats(k, 2*kernels.Points*n, -1, 1), n)
}

func dilation(n int) *workload {
	const radius, side = 3, 7
	k := &workload{name: "dilation", size: by(n, n)}
	disc := input[int32](k, side*side, each(func(i int, _ *rand.Rand) int32 {
		if x, y := i%side-radius, i/side-radius; x*x+y*y <= radius*radius {
			return 1
		}
		return 0
	}))
	return k.calls(kernels.Dilate, plain.Dilate, "dilate", peers.Shape{n, n}, output[float32](k, n*n), floats(k, n*n, 0, 1), disc, n, radius)
}
