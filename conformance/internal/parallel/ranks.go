package parallel

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/internal/linked"
)

// ClusterCases returns the cases for package cluster, whose sums are this package's.
func ClusterCases() []check.Case {
	return []check.Case{
		{Name: "cluster/sums", Run: sumsOverRanks},
		{Name: "cluster/allReduce", Run: allReduce},
		{Name: "cluster/halos", Run: halos},
	}
}

// onRanks returns what work gives on each of three ranks. The middle one is on the CPU.
func onRanks(t *check.T, work linked.OnRanks, x linked.Spread) [][]float32 {
	if work == nil {
		t.Skipf("not linked: build with -tags cuda or opencl")
	}
	cpu, err := lockstep.Open("cpu")
	t.Must(err)
	t.Cleanup(cpu.Close)
	results, err := work(t.Ctx, []*lockstep.Stream{t.Stream, cpu.Stream(), t.NewStream()}, x)
	t.Must(err)
	return results
}

// unevenTerms returns floats whose sum shows the order of its additions.
func unevenTerms(n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(math.Ldexp(float64(i*7919%10007-5003), i*31%23))
	}
	return x
}

func roundedSum(x []float32, first, step int) float32 {
	sum := new(big.Float).SetPrec(300)
	for i := first; i < len(x); i += step {
		sum.Add(sum, big.NewFloat(float64(x[i])))
	}
	rounded, _ := sum.Float32()
	return rounded
}

func sumsOverRanks(t *check.T) {
	x := unevenTerms(17001)
	squares := make([]float32, len(x))
	for i, v := range x {
		squares[i] = v * v
	}
	want := []float32{orderedSum(x), orderedSum(squares), roundedSum(x, 0, 1), slices.Min(x), slices.Max(x)}
	for _, cuts := range [][]int{{0, 8300, 8301, len(x)}, {0, 0, 100, len(x)}} {
		for _, got := range onRanks(t, linked.Sums, linked.Spread{Data: x, Width: 1, Cuts: cuts}) {
			check.Equal(t, fmt.Sprint("the sums and extremes for the cuts ", cuts), got, want)
		}
	}
}

func allReduce(t *check.T) {
	const width = 4099
	cuts, x, want := []int{0, 3, 3, 4}, unevenTerms(4*width), make([]float32, width)
	for i := range want {
		want[i] = roundedSum(x, i, width)
	}
	for _, got := range onRanks(t, linked.AllReduce, linked.Spread{Data: x, Width: width, Cuts: cuts}) {
		check.Equal(t, "the sums of the columns", got, want)
	}
}

// halos cuts the columns of a torus into 1, 0 and 4.
func halos(t *check.T) {
	const rows, cols, halo = 3, 5, linked.Halo
	cuts, x := []int{0, 1, 1, cols}, unevenTerms(rows*cols)
	for rank, got := range onRanks(t, linked.Halos, linked.Spread{Data: x, Width: cols, Cuts: cuts}) {
		lo, hi := cuts[rank], cuts[rank+1]
		var want []float32
		for i := -halo; i < rows+halo; i++ {
			for j := lo - halo; j < hi+halo; j++ {
				want = append(want, x[(i+rows)%rows*cols+(j+cols)%cols])
			}
		}
		if lo == hi {
			clear(want)
		}
		check.Equal(t, fmt.Sprint("the part of rank ", rank), got, want)
	}
}
