package parallel

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	lib "github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// A bigSum adds with math/big.
type bigSum[F lib.Float] struct {
	finite  big.Float
	special F
}

func (s *bigSum[F]) add(v F) {
	if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
		s.special += v
	} else {
		s.finite.SetPrec(2200).Add(&s.finite, big.NewFloat(float64(v)))
	}
}

func (s *bigSum[F]) rounded() F {
	if s.special != 0 {
		return canonical(s.special)
	}
	if _, narrow := any(s.special).(float32); narrow {
		v, _ := s.finite.Float32()
		return F(v)
	}
	v, _ := s.finite.Float64()
	return F(v)
}

func trueSum[F lib.Float](x []F) F {
	var sum bigSum[F]
	for _, v := range x {
		sum.add(v)
	}
	return sum.rounded()
}

func trueScan[F lib.Float](x []F) []F {
	var sum bigSum[F]
	sums := make([]F, len(x))
	for i, v := range x {
		sum.add(v)
		sums[i] = sum.rounded()
	}
	return sums
}

// limits returns the least and greatest F, and the gap above 1.
func limits[F lib.Float]() (least, greatest, epsilon F) {
	l := [3]float64{math.SmallestNonzeroFloat64, math.MaxFloat64, 0x1p-52}
	if _, narrow := any(least).(float32); narrow {
		l = [3]float64{math.SmallestNonzeroFloat32, math.MaxFloat32, 0x1p-23}
	}
	return F(l[0]), F(l[1]), F(l[2])
}

// wild returns n finite numbers of every size, and the negatives of all the large
// ones, shuffled. So only the small ones make the sum.
func wild[F lib.Float](n int) []F {
	least, greatest, _ := limits[F]()
	r, low, high := rand.New(rand.NewPCG(uint64(n), 2)), math.Ilogb(float64(least)), math.Ilogb(float64(greatest))
	var x []F
	for cut := low + r.IntN(high-low); len(x) < n; {
		exp := low + r.IntN(high-low+1)
		v := F(math.Ldexp(float64(r.Int64()-1<<62), exp-62))
		if x = append(x, v); exp > cut {
			x = append(x, -v)
		}
	}
	r.Shuffle(len(x), func(i, j int) { x[i], x[j] = x[j], x[i] })
	return x
}

// edgeSums returns short lists of terms whose sums are zeros, ties, huge or not finite.
func edgeSums[F lib.Float]() [][]F {
	least, greatest, eps := limits[F]()
	inf, lastGap := F(math.Inf(1)), F(math.Ldexp(float64(eps), math.Ilogb(float64(greatest))))
	return [][]F{
		{}, {F(minusZero)}, {1, -1}, {least, least, least}, {least / eps, -least},
		{1, eps / 2}, {1 + eps, eps / 2}, {1, eps / 2, least}, {1 + eps, eps / 2, -least}, {1, -eps / 4, -least}, // ties and near ties
		{greatest, greatest, -greatest}, {greatest, lastGap / 2}, {greatest, lastGap / 2, -least}, {greatest, least, -greatest},
		{inf, -greatest}, {inf, -inf}, {F(nan), inf},
	}
}

func exactSums[F lib.Float](t *check.T) {
	_, greatest, eps := limits[F]()
	inf := F(math.Inf(1))
	inputs := append(edgeSums[F](), slices.Repeat([]F{greatest}, 70001), slices.Repeat([]F{(2 - eps) * 0x1p33}, 70001), numbers[F](70001))
	inputs = append(inputs, slices.Insert(numbers[F](4000), 1000, inf))
	for n := 1; n < 3000; n += 1 + n/3 {
		inputs = append(inputs, wild[F](n))
	}
	for i, x := range inputs {
		for range 2 {
			got, err := lib.ExactSum(t.Ctx, t.Stream, check.Upload(t, x))
			t.Must(err)
			check.Equal(t, fmt.Sprintf("input %d, %v", i, x[:min(len(x), 3)]), []F{got}, []F{trueSum(x)})
			for k := range x {
				x[k] = -x[k]
			}
		}
	}
}

// splitSums cuts the terms at several points, sums one part on the device and one
// on the host, and sends the first through its stored form.
func splitSums(t *check.T) {
	x := wild[float64](5003)
	var whole lib.Accumulator64
	t.Must(whole.AddBuffer(t.Ctx, t.Stream, check.Upload(t, x)))
	check.Equal(t, "the whole", []float64{whole.Value()}, []float64{trueSum(x)})
	for _, cut := range []int{0, 1, 1009, len(x)} {
		var onDevice, received, onHost lib.Accumulator64
		t.Must(onDevice.AddBuffer(t.Ctx, t.Stream, check.Upload(t, x[:cut])))
		data, err := onDevice.MarshalBinary()
		t.Must(err)
		t.Must(received.UnmarshalBinary(data))
		for _, v := range slices.Backward(x[cut:]) {
			onHost.Add(v)
		}
		onHost.Merge(&received)
		check.Equal(t, fmt.Sprintf("cut at %d", cut), []lib.Accumulator64{onHost}, []lib.Accumulator64{whole})
	}
}

func scatterAdds[F lib.Float](t *check.T) {
	const n = 101
	want, values := numbers[F](n), append(wild[F](500), numbers[F](5003)...)
	want[n-1] = F(minusZero) // is sent nothing
	dst, index, terms := check.Upload(t, want), make([]int32, len(values)), make([][]F, n-1)
	for i, v := range numbers[uint16](len(values)) {
		if index[i] = int32(v % (n - 1)); i < 500 {
			index[i] %= 3
		}
		terms[index[i]] = append(terms[index[i]], values[i])
	}
	for i := range terms {
		want[i] = trueSum(append(terms[i], want[i]))
	}
	t.Must(lib.ScatterAdd(t.Stream, dst, check.Upload(t, index), check.Upload(t, values)))
	check.Holds(t, "sums", dst, want)

	index[700], index[900] = n, -1
	t.Must(lib.ScatterAdd(t.Stream, dst, check.Upload(t, index), check.Upload(t, values)))
	check.Equal(t, "sums after a bad index", afterFault(t, [3]int{700}, dst), want)
}

// afterFault returns what b holds after a fault in the given thread, which has spoilt it.
func afterFault[F lib.Float](t *check.T, thread [3]int, b *lockstep.Buffer[F]) []F {
	host, err := lockstep.AllocHost[F](t.Device, b.Len())
	t.Must(err)
	defer host.Close()
	t.Must(lockstep.ReadAsync(t.Stream, host, b))
	if fault, ok := errors.AsType[*lockstep.FaultError](t.Stream.Sync(t.Ctx)); !ok || fault.Thread != thread {
		t.Errorf("a bad index at %d gave %v", thread, fault)
	}
	return host.Data()
}

// scatterRuns sends from no terms to many to each of some elements. With a short dst that
// is done in accumulators. With a long one the terms are sorted, by merging or by radix.
func scatterRuns[F lib.Float, I lib.Integer](t *check.T) {
	runs := append(edgeSums[F](), wild[F](9), wild[F](400))
	for _, n := range []int{63, 64, 65, 127, 128, 300} {
		runs = append(runs, numbers[F](n))
	}
	for _, c := range []struct{ elements, longest int }{{len(runs), 5000}, {10007, 1}, {70001, 5000}} {
		runs := append(slices.Clone(runs), numbers[F](c.longest))
		old := numbers[F](c.elements + 2)
		old[len(old)-1] = F(-nan) // is sent nothing
		want := slices.Clone(old)
		var index []I
		var values []F
		for r, terms := range runs {
			i := r * c.elements / (len(runs) - 1)
			if len(terms) > 1 {
				old[i] = terms[0]
				want[i] = trueSum(terms)
				index, values = append(index, slices.Repeat([]I{I(i)}, len(terms)-1)...), append(values, terms[1:]...)
			} else if len(terms) == 1 {
				want[i] = trueSum([]F{old[i], terms[0]})
				index, values = append(index, I(i)), append(values, terms[0])
			}
		}
		rand.New(rand.NewPCG(1, 3)).Shuffle(len(index), func(a, b int) {
			index[a], index[b], values[a], values[b] = index[b], index[a], values[b], values[a]
		})
		what := fmt.Sprintf("%d values into %d", len(values), len(old))
		dst := check.Upload(t, old)
		t.Must(lib.ScatterAdd(t.Stream, dst, check.Upload(t, index), check.Upload(t, values)))
		check.Holds(t, what, dst, want)

		index[70], index[90] = I(len(old)), ^I(0)
		t.Must(lib.ScatterAdd(t.Stream, dst, check.Upload(t, index), check.Upload(t, values)))
		check.Equal(t, what+" after a bad index", afterFault(t, [3]int{70}, dst), want)
	}
}

func accumulatorsInKernels(t *check.T) {
	const n = 7
	x := append(numbers[float32](10007), wild[float32](300)...)
	bins, all, values := check.Alloc[lib.Accumulator32](t, n), check.Alloc[lib.Accumulator32](t, 1), check.Alloc[float32](t, n)
	t.Must(launchDeposit(t.Stream, lockstep.Grid(len(x)), bins, check.Upload(t, x)))
	t.Must(launchCollect(t.Stream, lockstep.Grid(n), values, all, bins))
	terms, want := make([][]float32, n), make([]float32, n)
	for i, v := range x {
		terms[i%n] = append(terms[i%n], v)
	}
	for i := range want {
		want[i] = trueSum(terms[i])
	}
	check.Holds(t, "bins", values, want)
	check.Equal(t, "all bins", []float32{check.Download(t, all)[0].Value()}, []float32{trueSum(x)})
}
