package crosscheck

import (
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/fft"
)

// An exactDFT has the cosine and the sine of -2πe/n from math/big, each as a sum of two floats.
type exactDFT [][2][2]float64

func newExactDFT(n int) exactDFT {
	of := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(160) }
	angle, _ := of(0).SetString("-6.283185307179586476925286766559005768394338798750211642")
	angle.Quo(angle, of(float64(n)))
	step, term := [2]*big.Float{of(0), of(0)}, of(1)
	for k := range 80 {
		step[k%2].Add(step[k%2], term)
		term.Mul(term, angle).Quo(term, of(float64((k+1)*(1-k%2*2))))
	}
	d, w := make(exactDFT, n), [2]*big.Float{of(1), of(0)}
	for e := range d {
		for part, x := range w {
			d[e][part][0], _ = x.Float64()
			d[e][part][1], _ = of(0).Sub(x, of(d[e][part][0])).Float64()
		}
		re, im := of(0).Mul(w[0], step[0]), of(0).Mul(w[0], step[1])
		w = [2]*big.Float{re.Sub(re, of(0).Mul(w[1], step[1])), im.Add(im, of(0).Mul(w[1], step[0]))}
	}
	return d
}

// at returns element k of the transform of x, as a sum of two numbers that has about 100 good bits.
func (d exactDFT) at(x []complex128, k int) (hi, lo complex128) {
	var sum, lost [2]float64
	add := func(part int, a float64, w [2]float64) {
		p := float64(a * w[0])
		s := sum[part] + p
		t := s - sum[part]
		lost[part] += (sum[part] - (s - t)) + (p - t) + math.FMA(a, w[1], math.FMA(a, w[0], -p))
		sum[part] = s
	}
	for j, v := range x {
		w := d[j*k%len(d)]
		add(0, real(v), w[0])
		add(0, -imag(v), w[1])
		add(1, real(v), w[1])
		add(1, imag(v), w[0])
	}
	return complex(sum[0], sum[1]), complex(lost[0], lost[1])
}

// errors returns the root mean square of each result's error over that of the
// transform, from some hundreds of the kept elements of each row.
func (d exactDFT) errors(x []complex128, kept int, results ...[]complex128) []float64 {
	square := func(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }
	total, wrong := 0.0, make([]float64, len(results))
	for i := 0; i < len(results[0]); i += len(results[0])/300 | 1 {
		hi, lo := d.at(x[i/kept*len(d):][:len(d)], i%kept)
		total += square(hi)
		for r, y := range results {
			wrong[r] += square(y[i] - hi - lo)
		}
	}
	for r := range wrong {
		wrong[r] = math.Sqrt(wrong[r] / total)
	}
	return wrong
}

func convert[U, T fft.Complex](x []T) (y []U) {
	for _, v := range x {
		y = append(y, U(v))
	}
	return y
}

func transformed[C fft.Complex](t *testing.T, s *lockstep.Stream, n int, x []complex128) []complex128 {
	p, b := must(fft.NewPlan[C](t.Context(), s, n)), must(lockstep.Upload(s, convert[C](x)))
	must(0, p.Forward(s, b, b))
	return convert[complex128](must(lockstep.Download(t.Context(), s, b)))
}

var long = flag.Bool("long", false, "check the accuracy of transforms at many more lengths")

// With -v and -long it prints the errors that docs/fft.md has.
func TestFFTAccuracy(t *testing.T) {
	lengths := []int{2, 3, 5, 8, 16, 17, 49, 61, 67, 73, 134, 256, 257, 1001, 1024}
	if *long {
		lengths = []int{1000, 1001, 1009, 1024, 67 * 16, 2187, 4096, 44100, 1 << 16, 1 << 20}
		for n := 2; n <= 300; n++ {
			lengths = append(lengths, n)
		}
	}
	s, r := devicetest.Open(t, "cpu").Stream(), rand.New(rand.NewPCG(7, 8))
	for _, n := range lengths {
		// Parts of 24 bits would make the first sums exact in float64.
		x, reals := make([]complex128, (300/n+1)*n), []float64(nil)
		for i := range x {
			x[i] = complex(r.NormFloat64(), r.NormFloat64())
			reals = append(reals, real(x[i]))
		}
		var theirs, theirsReal, widened []complex128
		for i, c, h := 0, fourier.NewCmplxFFT(n), fourier.NewFFT(n); i < len(x); i += n {
			theirs, theirsReal = append(theirs, c.Coefficients(nil, x[i:i+n])...), append(theirsReal, h.Coefficients(nil, reals[i:i+n])...)
		}
		for _, v := range reals {
			widened = append(widened, complex(v, 0))
		}
		half := must(lockstep.Alloc[complex128](s, len(theirsReal)))
		must(0, must(fft.NewRealPlan[float64, complex128](t.Context(), s, n)).Forward(s, half, must(lockstep.Upload(s, reals))))

		d, rounded := newExactDFT(n), convert[complex128](convert[complex64](x))
		double := d.errors(x, n, transformed[complex128](t, s, n, x), theirs)
		ofReals := d.errors(widened, n/2+1, must(lockstep.Download(t.Context(), s, half)), theirsReal)
		single := d.errors(rounded, n, transformed[complex64](t, s, n, rounded))[0]
		report, bound := t.Logf, 0.7*math.Sqrt(math.Log2(float64(2*n))) // in epsilons
		if !(double[0] <= 2*double[1] && ofReals[0] <= 2*ofReals[1] && max(double[0], ofReals[0]) <= bound*0x1p-52 && single <= bound*0x1p-23) {
			report = t.Errorf
		}
		report("length %d: float32 %.1e; float64 %.1e, gonum %.1e; real %.1e, gonum %.1e", n, single, double[0], double[1], ofReals[0], ofReals[1])
	}
}
