package main

import (
	"math/rand/v2"

	"github.com/lockstep-go/lockstep/bench/kernels"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/bench/plain"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/vec"
)

// suite returns the kernels after Rodinia, Parboil, SHOC, PolyBench and llm.c.
// Each takes about as much memory as a few fields of n by n, where n is a power
// of two from 256 up.
func suite(n int) []*workload {
	return []*workload{
		sparseProduct(n * n / 16), lennardJones(n * n / 64), // loops whose bounds and indexes come from data
		breadthFirst(n * n / 4), embeddingGradient(n * n / 128), // most threads leave, and a few walk a list
		hotspot(n), pathfinder(n * n / 16), // shared tiles with a halo, and barriers in a loop
		kMeans(n * n / 8), latticeBoltzmann(n, n/2), // local arrays in loops of constant length
		eulerFlux(n * n / 16), cutoffPotential(n / 4), // divergent code with structs, division and square root
		convolution(n), blockMatching(n / 4), // short nested loops with bounds from arguments
		columnSums(16*n, n/4), layerNorm(n * n / 512), adamW(n * n),
	}
}

// rowStarts declares where each of n rows starts, and the last ends. Their
// lengths vary from 0 to twice the mean, and add up to at most n times the mean.
func rowStarts(k *workload, n, mean int) array[int32] {
	return input[int32](k, n+1, each(func(i int, r *rand.Rand) int32 { return int32(min(i*mean+r.IntN(mean), n*mean)) }))
}

// near returns one of n indexes that is close to i, as in a mesh that has been put in order.
func near(i, n int, r *rand.Rand) int32 { return int32((i + n - 512 + r.IntN(1024)) % n) }

func sparseProduct(n int) *workload {
	const mean = 16
	k := &workload{name: "sparse product", size: power(n)}
	columns := input[int32](k, n*mean, each(func(j int, r *rand.Rand) int32 { return near(j/mean, n, r) }))
	return k.calls(kernels.SparseProduct, plain.SparseProduct, "sparse_product", peers.Line(n),
		output[float32](k, n), rowStarts(k, n, mean), columns, floats(k, n*mean, -1, 1), floats(k, n, -1, 1))
}

func lennardJones(n int) *workload {
	const most = 64
	k := &workload{name: "Lennard-Jones", size: power(n)}
	neighbours := input[int32](k, most*n, each(func(j int, r *rand.Rand) int32 { return near(j, n, r) }))
	return k.calls(kernels.LennardJones, plain.LennardJones, "lennard_jones", peers.Line(n),
		output[vec.Vec3[float32]](k, n), input[kernels.Body](k, n, between(0, 4)), integers(k, n, most/2, most+1), neighbours, n, float32(16))
}

// breadthFirst has one vertex in 16 on the frontier, and half of them unvisited.
func breadthFirst(n int) *workload {
	const degree, depth = 4, 5
	k := &workload{name: "breadth-first search", size: power(n)}
	return k.calls(kernels.ExpandFrontier, plain.ExpandFrontier, "expand_frontier", peers.Line(n),
		updated[uint32](k, n/32, zeros), integers(k, n, -8, 8), rowStarts(k, n, degree), integers(k, n*degree, 0, n), depth)
}

// embeddingGradient has one word in 16 occur, 8 times on average.
func embeddingGradient(words int) *workload {
	const channels = 256
	tokens := words / 2
	k := &workload{name: "embedding gradient", size: by(channels, words)}
	lists := func() (first, next []int32) {
		first, next = make([]int32, words), make([]int32, tokens)
		for word := range first {
			first[word] = -1
		}
		r := rand.New(rand.NewPCG(1, 1))
		used := r.Perm(words)[:words/16]
		for token := range next {
			word := used[r.IntN(len(used))]
			first[word], next[token] = int32(token), first[word]
		}
		return first, next
	}
	first := input[int32](k, words, whole(func() []int32 { first, _ := lists(); return first }))
	next := input[int32](k, tokens, whole(func() []int32 { _, next := lists(); return next }))
	return k.calls(kernels.EmbeddingGradient, plain.EmbeddingGradient, "embedding_gradient", peers.Shape{channels, words, channels / 4, 4},
		updated[float32](k, words*channels, between(-1, 1)), floats(k, tokens*channels, -1, 1), first, next, channels)
}

// withHalo returns how many threads cover n cells, in groups that give their outer threads to a halo.
func withHalo(n, group, halo int) int {
	inner := group - 2*halo
	return (n + inner - 1) / inner * group
}

func hotspot(n int) *workload {
	const steps = 2
	k := &workload{name: "hotspot", size: by(n, n)}
	threads := withHalo(n, kernels.Tile, steps)
	return k.calls(kernels.Hotspot, plain.Hotspot, "hotspot", peers.Shape{threads, threads, kernels.Tile, kernels.Tile},
		output[float32](k, n*n), floats(k, n*n, 320, 340), floats(k, n*n, 0, 1), n, steps, float32(0.1), float32(300))
}

func pathfinder(n int) *workload {
	const rows = 20
	k := &workload{name: "pathfinder", size: by(n, rows)}
	return k.calls(kernels.Pathfinder, plain.Pathfinder, "pathfinder", peers.Line(withHalo(n, kernels.Strip, rows)),
		output[int32](k, n), integers(k, n, 0, 100), integers(k, rows*n, 0, 10), n, rows)
}

func kMeans(n int) *workload {
	const clusters = 16
	k := &workload{name: "k-means", size: power(n)}
	return k.calls(kernels.NearestCentre, plain.NearestCentre, "nearest_centre", peers.Line(n),
		output[int32](k, n), floats(k, kernels.Features*n, 0, 1), floats(k, clusters*kernels.Features, 0, 1), n, clusters)
}

func latticeBoltzmann(w, h int) *workload {
	k := &workload{name: "lattice Boltzmann", size: by(w, h)}
	return k.calls(kernels.LatticeBoltzmann, plain.LatticeBoltzmann, "lattice_boltzmann", peers.Shape{w, h},
		output[float32](k, 9*w*h), floats(k, 9*w*h, 0.05, 0.15), w, h, float32(1.7))
}

// eulerFlux has one face in 16 on a wall, and one in 16 on an outlet.
func eulerFlux(n int) *workload {
	k := &workload{name: "Euler flux", size: power(n)}
	direction := func(r *rand.Rand) vec.Vec3[float32] { return vec.V3(r.Float32()-0.5, r.Float32()-0.5, r.Float32()-0.5) }
	cells := input[kernels.Gas](k, n, each(func(_ int, r *rand.Rand) kernels.Gas {
		return kernels.Gas{Density: 1 + r.Float32(), Momentum: direction(r), Energy: 2 + r.Float32()}
	}))
	faces := input[kernels.Face](k, 4*n, each(func(i int, r *rand.Rand) kernels.Face {
		behind := int32(r.IntN(16) + kernels.Outlet)
		if behind >= 0 {
			behind = near(i, n, r)
		}
		return kernels.Face{Normal: direction(r), Behind: behind}
	}))
	return k.calls(kernels.EulerFlux, plain.EulerFlux, "euler_flux", peers.Line(n), output[kernels.Gas](k, n), cells, faces, n)
}

func cutoffPotential(n int) *workload {
	const atoms, box = 256, 16
	k := &workload{name: "cutoff potential", size: by(n, n)}
	return k.calls(kernels.CutoffPotential, plain.CutoffPotential, "cutoff_potential", peers.Shape{n, n},
		output[float32](k, n*n), input[kernels.Body](k, atoms, between(0.1, box)), atoms, n, box/float32(n), float32(144))
}

func convolution(n int) *workload {
	const side = 5
	k := &workload{name: "convolution", size: by(n, n)}
	return k.calls(kernels.Convolve, plain.Convolve, "convolve", peers.Shape{n, n},
		output[float32](k, n*n), floats(k, (n+side-1)*(n+side-1), 0, 1), floats(k, side*side, -1, 1), n, side)
}

func blockMatching(n int) *workload {
	const side, reach = 8, 16
	blocks := n / side * n / side
	k := &workload{name: "block matching", size: by(n, n)}
	return k.calls(kernels.BlockDifferences, plain.BlockDifferences, "block_differences", peers.Shape{reach * reach, blocks, reach * reach, 1},
		output[int32](k, blocks*reach*reach), input[uint8](k, n*n, randomBits), input[uint8](k, (n+reach)*(n+reach), randomBits), n, side, reach)
}

func columnSums(w, h int) *workload {
	k := &workload{name: "column sums", size: by(w, h)}
	return k.calls(kernels.ColumnSums, plain.ColumnSums, "column_sums", peers.Line(w),
		output[float32](k, w), floats(k, w*h, -1, 1), floats(k, h, -1, 1), w, h)
}

func layerNorm(rows int) *workload {
	const channels = 768
	k := &workload{name: "layer norm", size: by(channels, rows)}
	return k.calls(kernels.LayerNorm, plain.LayerNorm, "layer_norm", peers.Shape{32, rows, 32, 4},
		output[float32](k, rows*channels), floats(k, rows*channels, -1, 3), floats(k, channels, 0.5, 2), floats(k, channels, -1, 1), channels)
}

func adamW(n int) *workload {
	k := &workload{name: "AdamW in float16", size: power(n)}
	return k.calls(kernels.AdamW, plain.AdamW, "adam_w", peers.Line(n),
		updated[kernel.Float16](k, n, halves), input[kernel.Float16](k, n, halves),
		updated[float32](k, n, between(-1, 1)), updated[float32](k, n, between(0.1, 1)), float32(0.01), float32(0.1))
}
