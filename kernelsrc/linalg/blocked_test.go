package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernel"
)

func TestLongProductsAreAccurate(t *testing.T) {
	s, r := devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(1, 2))
	for name, term := range map[string]func(k int) float32{
		"ones":   func(int) float32 { return 1 },
		"tenths": func(int) float32 { return 0.1 },
		"random": func(int) float32 { return r.Float32() },
		// The worst case: a block's chain loses every term but its first.
		"absorbed": func(k int) float32 { return []float32{1, 0x1p-24}[min(k%blockTerms, 1)] },
	} {
		for _, k := range []int{maxChain + 1, 1<<20 + 12345} {
			terms, want := make([]float32, k), 0.0
			for i := range terms {
				terms[i] = term(i)
				want += float64(terms[i])
			}
			a, ones, y := upload(t, s, 1, k, terms), upload(t, s, k, 1, slices.Repeat([]float32{1}, k)), upload(t, s, 1, 2, []float32{0, 0})
			got := result(t, s, y, func(j *job.Job) {
				j.Note(Mul(s, y.block(0, 1, 0, 1), a, ones))
				j.Note(MulVec(s, job.Slice(j, y.data, 1, 2), a, ones.data))
			})
			if got[0] != got[1] || !(math.Abs(float64(got[0])-want) < 1e-5*want) {
				t.Errorf("%d %s: Mul and MulVec give %v, want %v", k, name, got, want)
			}
		}
	}
}

func TestPartsFitTheirRoom(t *testing.T) {
	for _, c := range [][5]int{{4096, 4096, 1 << 18, 512, 512}, {100, 100, 1 << 18, 100, 100}, {1, maxSide, 1000, 1, 512}, {3000, 5, 0, 1, 1}, {0, 7, 9, 1, 7}} {
		if rows, cols := partSize(layout{rows: c[0], cols: c[1]}, c[2]); rows != c[3] || cols != c[4] {
			t.Errorf("%d×%d with room for %d is made in parts of %d×%d, want %d×%d", c[0], c[1], c[2], rows, cols, c[3], c[4])
		}
	}
}

// The solvers change their order at 16385 rows, where a matrix takes a gigabyte.
// This test moves that point.
func TestSolversInBlocks(t *testing.T) {
	const n, chained = 256 + 64 + 32 + 5, 65
	s, r := devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(3, 4))
	a, b := make([]float64, n*n), make([]float64, n)
	for i := range a {
		a[i], b[i%n] = r.NormFloat64(), r.NormFloat64()
	}
	for i := range n {
		a[i*n+i] += n
	}
	l, x := upload(t, s, n, n, a), upload(t, s, n, 1, b)

	for i := range n {
		b[i] = eliminate(b[i], i, chained, func(k int) (_, _ float64) { return a[i*n+k], b[k] }) / a[i*n+i]
	}
	sameBits(t, "the solution", result(t, s, x, func(j *job.Job) { solveLower(j, x, l, storedDiagonal, chained) }), b)

	got := result(t, s, l, func(j *job.Job) {
		wide := scratch[float64](j, n, n+cornerShift).block(0, n, 0, n)
		keepTriangle(j, wide, l, Lower)
		factorColumns(j, wide, 0, n, chained)
		apply(j, opFactor, l, wide, wide.corners(), 0)
	})
	for i := range n {
		row := a[i*n:][:i+1]
		for col := range row {
			row[col] = eliminate(row[col], col, chained, func(k int) (_, _ float64) { return row[k], a[col*n+k] })
			if col < i {
				row[col] /= a[col*n+col]
			}
		}
		row[i] = kernel.Sqrt(row[i])
		sameBits(t, fmt.Sprint("row ", i, " of the factor"), got[i*n:], row)
	}
}

// A Toeplitz matrix, whose rows overlap, reaches the real point in little memory.
func TestSolveChangesOrderPastTheLongestChain(t *testing.T) {
	const n = maxChain + 70
	s, r := devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(5, 6))
	diagonals, b := make([]float32, 2*n), make([]float32, n)
	for i := range b {
		diagonals[n-i], b[i] = r.Float32()/n, r.Float32()
	}
	diagonals[n] = 1
	l, x := upload(t, s, 1, 2*n, diagonals), upload(t, s, n, 1, b)
	l.layout = layout{rows: n, cols: n, origin: n, rowStep: -1, colStep: 1}
	got := result(t, s, x, func(j *job.Job) { solve(j, x, l, Lower) })
	for i := maxChain - 10; i < n; i++ {
		b[i] = eliminate(b[i], i, 16385, func(k int) (_, _ float32) { return diagonals[l.at(i, k)], got[k] })
	}
	sameBits(t, "the last rows", got[maxChain-10:], b[maxChain-10:])
}

func BenchmarkLongProduct(b *testing.B) {
	dev, err := lockstep.Open("auto")
	if err != nil {
		b.Fatal(err)
	}
	defer dev.Close()
	for _, size := range [][3]int{{512, maxChain, 512}, {512, maxChain + blockTerms, 512}, {64, 1 << 17, 64}} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			m, k, n, s := size[0], size[1], size[2], dev.Stream()
			err := job.Run("benchmark", s, func(j *job.Job) {
				c, x, y := scratch[float32](j, m, n), scratch[float32](j, m, k), scratch[float32](j, k, n)
				set(j, x, 1, 1)
				set(j, y, 1, 1)
				j.Note(Mul(s, c, x, y)) // builds the kernels
				for j.Note(s.Sync(b.Context())) && b.Loop() {
					j.Note(Mul(s, c, x, y))
				}
			})
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
