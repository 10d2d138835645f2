package cluster_test

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster"
	"github.com/lockstep-go/lockstep/kernel/kmath"
	"github.com/lockstep-go/lockstep/kernel/krand"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// wild returns floats of many sizes, whose sum shows the order of its additions.
func wild[F float32 | float64](r *rank, n int) []F {
	x := make([]F, n)
	for i := range x {
		x[i] = F(math.Ldexp(r.random.Float64()-0.5, r.random.IntN(30)))
	}
	return x
}

func sums(r *rank) {
	for _, n := range []int{0, 1, 2, 300, 8191, 8192, 8193, 3 * 8192, 50021} {
		sumsOf[float32](r, n, r.cut(n, r.Size()))
	}
	sumsOf[float64](r, 20011, r.cut(20011, r.Size()))
	atBlocks := r.cut(4, r.Size())
	for i := range atBlocks {
		atBlocks[i] *= 8192
	}
	sumsOf[float32](r, 4*8192, atBlocks)
}

func sumsOf[F float32 | float64](r *rank, n int, cuts []int) {
	x, y := wild[F](r, n), wild[F](r, n)
	wholeX, wholeY, ourX, ourY := upload(r, x), upload(r, y), shareOf(r, x, cuts), shareOf(r, y, cuts)
	equal("the sum", must(cluster.Sum(r.ctx, r.Comm, r.s, ourX)), must(parallel.Sum(r.ctx, r.s, wholeX)))
	equal("the dot product", must(cluster.Dot(r.ctx, r.Comm, r.s, ourX, ourY)), must(parallel.Dot(r.ctx, r.s, wholeX, wholeY)))
	equal("the exact sum", must(cluster.ExactSum(r.ctx, r.Comm, r.s, ourX)), must(parallel.ExactSum(r.ctx, r.s, wholeX)))
}

func TestSumOfThreeLevels(t *testing.T) {
	if !*large {
		t.Skip("it needs -large")
	}
	const n = 8192*8192 + 8192*3 + 5
	if err := cluster.RunLocal(t.Context(), 3, play("cpu", func(r *rank) { sumsOf[float32](r, n, []int{0, 12345, n - 8192*4, n}) })); err != nil {
		t.Error(err)
	}
}

func extremes(r *rank) {
	minusZero := math.Copysign(0, -1)
	for _, x := range [][]float64{{3}, {0, minusZero, 0}, {minusZero, 0}, {1, math.NaN(), -1}, wild[float64](r, 1000)} {
		ours, whole := shareOf(r, x, r.cut(len(x), r.Size())), upload(r, x)
		equal("the least", math.Float64bits(must(cluster.Min(r.ctx, r.Comm, r.s, ours))), math.Float64bits(must(parallel.Min(r.ctx, r.s, whole))))
		equal("the greatest", math.Float64bits(must(cluster.Max(r.ctx, r.Comm, r.s, ours))), math.Float64bits(must(parallel.Max(r.ctx, r.s, whole))))
	}
}

func allReduce(r *rank) {
	for _, shape := range [][2]int{{0, 3}, {4, 0}, {1, 1}, {7, 33}, {5, 9001}} {
		height, width := shape[0], shape[1]
		x, want := wild[float32](r, height*width), make([]float32, width)
		for j := range want {
			sum := new(big.Float).SetPrec(300)
			for i := range height {
				sum.Add(sum, big.NewFloat(float64(x[i*width+j])))
			}
			want[j], _ = sum.Float32()
		}
		cuts := r.cut(height, r.Size())
		ours := x[cuts[r.Rank()]*width : cuts[r.Rank()+1]*width]
		dst := upload(r, slices.Repeat([]float32{-1}, width))
		check(cluster.AllReduce(r.ctx, r.Comm, r.s, dst, upload(r, ours)))
		holds(r, "the reduction", dst, want)

		sums := make([]parallel.Accumulator32, width)
		for i, v := range ours {
			sums[i%width].Add(v)
		}
		merged := upload(r, sums)
		check(cluster.AllMerge(r.ctx, r.Comm, r.s, merged))
		for j, sum := range must(lockstep.Download(r.ctx, r.s, merged)) {
			equal("a merged sum", sum.Value(), want[j])
		}
	}
	b := upload(r, []int32{1, math.MaxInt32})
	check(cluster.AllReduce(r.ctx, r.Comm, r.s, b, b))
	holds(r, "a reduction in place", b, []int32{int32(r.Size()), int32(r.Size() * math.MaxInt32)})
}

const training = `package p

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// gradients gives a row for each sample, of a network with one hidden layer.
//
//lockstep:kernel
func gradients(t kernel.Thread, rows [][8][3]float32, weights [][3]float32, samples [][2]float32) {
	x, miss := samples[t.X()][0], -samples[t.X()][1]
	var hidden [8]float32
	for i := range hidden {
		hidden[i] = kmath.Tanh(weights[i][0]*x + weights[i][1])
		miss += weights[i][2] * hidden[i]
	}
	for i, h := range hidden {
		back := miss * weights[i][2] * (1 - h*h)
		rows[t.X()][i] = [3]float32{back * x, back, miss * h}
	}
}

//lockstep:kernel
func descend(t kernel.Thread, weights, gradient []float32) { weights[t.X()] -= gradient[t.X()] / 256 }
`

// train fits a sine, with the batch shared among the ranks. It returns the weights and the squared error.
func train(r *rank) (weights []float32, loss float64) {
	const batch, size, steps = 23, 8 * 3, 150
	random, samples := krand.New(1, 0), make([][2]float32, batch)
	for range size {
		weights = append(weights, random.Float32()-0.5)
	}
	for i := range samples {
		x := float32(i-batch/2) / 8
		samples[i] = [2]float32{x, kmath.Sin(x)}
	}
	program := must(r.s.Device().Build(r.ctx, lockstep.GoSource("train.go", training)))
	gradients, descend := must(program.Kernel("gradients")), must(program.Kernel("descend"))
	ours, w, gradient := shareOf(r, samples, r.cut(batch, r.Size())), upload(r, weights), alloc[float32](r, size)
	rows := alloc[float32](r, ours.Len()*size)
	for range steps {
		check(gradients.Launch(r.s, lockstep.Grid(ours.Len()), must(lockstep.Reinterpret[[8][3]float32](rows)), must(lockstep.Reinterpret[[3]float32](w)), ours))
		check(cluster.AllReduce(r.ctx, r.Comm, r.s, gradient, rows))
		check(descend.Launch(r.s, lockstep.Grid(size), w, gradient))
	}
	weights = must(lockstep.Download(r.ctx, r.s, w))
	for _, sample := range samples {
		miss := float64(-sample[1])
		for unit := range slices.Chunk(weights, 3) {
			miss += float64(unit[2]) * math.Tanh(float64(unit[0]*sample[0]+unit[1]))
		}
		loss += miss * miss / batch
	}
	return weights, loss
}

func TestTrainingGivesTheSameWeights(t *testing.T) {
	var want []float32
	for ranks := 1; ranks <= 5; ranks++ {
		err := cluster.RunLocal(t.Context(), ranks, play("cpu,cpu:reference", func(r *rank) {
			weights, loss := train(r)
			if ranks == 1 {
				want = weights
			}
			equal("the weights", weights, want)
			equal("whether the model has learnt", loss < 0.01, true)
		}))
		if err != nil {
			t.Errorf("%d ranks: %v", ranks, err)
		}
	}
}
