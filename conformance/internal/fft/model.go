package fft

import (
	"math"
	"math/big"
	"slices"
	"sync"

	"github.com/lockstep-go/lockstep/kernel"
	lib "github.com/lockstep-go/lockstep/kernelsrc/fft"
)

// This file is docs/fft.md's order of operations, in plain loops. Conversions keep Go from fusing.

type z[F lib.Float] struct{ re, im F }

func (a z[F]) plus(b z[F]) z[F]  { return z[F]{a.re + b.re, a.im + b.im} }
func (a z[F]) minus(b z[F]) z[F] { return z[F]{a.re - b.re, a.im - b.im} }
func (a z[F]) timesI() z[F]      { return z[F]{-a.im, a.re} }
func (a z[F]) conjugate() z[F]   { return z[F]{a.re, -a.im} }

func (a z[F]) times(w z[F]) z[F] {
	return z[F]{kernel.FMA(a.re, w.re, -F(a.im*w.im)), kernel.FMA(a.im, w.re, F(a.re*w.im))}
}

func (a z[F]) scaled(by F) z[F] { return z[F]{kernel.FMA(a.re, by, 0), kernel.FMA(a.im, by, 0)} }

func each[T, U any](x []T, f func(i int, v T) U) []U {
	y := make([]U, len(x))
	for i, v := range x {
		y[i] = f(i, v)
	}
	return y
}

var circles sync.Map // of []complex128, by length

// roots returns the powers of exp(-2πi/n), each part rounded to float64 and then to F.
func roots[F lib.Float](n int) []z[F] {
	all, ok := circles.Load(n)
	if !ok {
		all, _ = circles.LoadOrStore(n, circle(n))
	}
	return each(all.([]complex128), func(_ int, w complex128) z[F] { return z[F]{F(real(w)), F(imag(w))} })
}

func of(x float64) *big.Float { return big.NewFloat(x).SetPrec(192) }

// circle solves wⁿ = 1 by Newton's method, which owes nothing to the library's series.
func circle(n int) []complex128 {
	type wide struct{ re, im *big.Float }
	times := func(a, b wide) wide {
		re, im := of(0).Mul(a.re, b.re), of(0).Mul(a.re, b.im)
		return wide{re.Sub(re, of(0).Mul(a.im, b.im)), im.Add(im, of(0).Mul(a.im, b.re))}
	}
	sin, cos := math.Sincos(-2 * math.Pi / float64(n))
	w := wide{of(cos), of(sin)}
	for range 4 {
		power := wide{of(1), of(0)}
		for e, square := n, w; e > 0; e, square = e/2, times(square, square) {
			if e%2 == 1 {
				power = times(power, square)
			}
		}
		re := of(0).Sub(of(float64(n+1)), power.re)
		w = times(w, wide{re.Quo(re, of(float64(n))), of(0).Quo(power.im, of(float64(-n)))})
	}
	round := func(x *big.Float) float64 {
		if f, _ := x.Float64(); math.Abs(f) > 1e-30 {
			return f
		}
		return 0
	}
	all, power := make([]complex128, n), wide{of(1), of(0)}
	for e := range all {
		all[e], power = complex(round(power.re), round(power.im)), times(power, w)
	}
	return all
}

// radices returns those of the stages, or nil if n has a prime factor above 61.
func radices(n int) (all []int) {
	twos := 0
	for ; n%2 == 0; n /= 2 {
		twos++
	}
	all = append(slices.Repeat([]int{2}, twos%2), slices.Repeat([]int{4}, twos/2)...)
	for r := 3; n > 1; r += 2 {
		if r > 61 {
			return nil
		}
		for ; n%r == 0; n /= r {
			all = append(all, r)
		}
	}
	return all
}

// butterfly takes w, which gives the powers of the root of unity of a's length.
func butterfly[F lib.Float](a []z[F], w func(e int) z[F]) []z[F] {
	r := len(a)
	switch r {
	case 2:
		return []z[F]{a[0].plus(a[1]), a[0].minus(a[1])}
	case 4:
		s, d, t, e := a[0].plus(a[2]), a[0].minus(a[2]), a[1].plus(a[3]), a[1].minus(a[3]).timesI()
		return []z[F]{s.plus(t), d.minus(e), s.minus(t), d.plus(e)}
	}
	y := make([]z[F], r)
	y[0] = a[0]
	for p := 1; p <= r/2; p++ {
		y[0] = y[0].plus(a[p].plus(a[r-p]))
		even, odd := a[0], z[F]{}
		for q := 1; q <= r/2; q++ {
			s, d, c := a[q].plus(a[r-q]), a[q].minus(a[r-q]), w(p*q%r)
			even = z[F]{kernel.FMA(c.re, s.re, even.re), kernel.FMA(c.re, s.im, even.im)}
			odd = z[F]{kernel.FMA(c.im, d.re, odd.re), kernel.FMA(c.im, d.im, odd.im)}
		}
		y[p], y[r-p] = even.plus(odd.timesI()), even.minus(odd.timesI())
	}
	return y
}

func stages[F lib.Float](x []z[F]) []z[F] {
	n, l := len(x), 1
	w := roots[F](n)
	for _, r := range radices(n) {
		y, a := make([]z[F], n), make([]z[F], r)
		for j := range n / (l * r) {
			for k := range l {
				for q := range a {
					if a[q] = x[j*l+k+q*n/r]; l > 1 && q > 0 {
						a[q] = a[q].times(w[q*k*(n/(l*r))])
					}
				}
				for p, v := range butterfly(a, func(e int) z[F] { return w[e*(n/r)] }) {
					y[j*l*r+k+p*l] = v
				}
			}
		}
		x, l = y, l*r
	}
	return x
}

func bluestein[F lib.Float](x []z[F]) []z[F] {
	n, m := len(x), math.MaxInt
	for _, size := range []int{4, 5, 6} {
		for size < 2*n-2 {
			size *= 2
		}
		m = min(m, size)
	}
	w, a, b := roots[F](2*n), make([]z[F], m), make([]z[F], m)
	chirp := func(k int) z[F] { return w[k*k%(2*n)] }
	for k := range n {
		a[k], b[k], b[(m-k)%m] = x[k].times(chirp(k)), chirp(k).conjugate(), chirp(k).conjugate()
	}
	b = transform(b, false, F(1/float64(m)))
	a = transform(each(stages(a), func(k int, v z[F]) z[F] { return v.times(b[k]) }), true, 1)
	return each(a[:n], func(k int, v z[F]) z[F] { return v.times(chirp(k)) })
}

func transform[F lib.Float](x []z[F], inverse bool, factor F) []z[F] {
	if len(x) == 1 {
		return x
	}
	turn := func(_ int, v z[F]) z[F] {
		if inverse {
			return v.conjugate()
		}
		return v
	}
	if x = each(x, turn); radices(len(x)) != nil {
		x = stages(x)
	} else {
		x = bluestein(x)
	}
	return each(x, func(k int, v z[F]) z[F] { return turn(k, v).scaled(factor) })
}

func factor[F lib.Float](norm lib.Norm, inverse bool, n int) F {
	switch {
	case norm == lib.NormOrtho:
		return F(1 / math.Sqrt(float64(n)))
	case norm == lib.NormBackward && inverse, norm == lib.NormForward && !inverse:
		return F(1 / float64(n))
	}
	return 1
}

// alongAxes transforms a batch along each axis, from the last, whose stride is given.
func alongAxes[F lib.Float](x []z[F], shape []int, stride int, norm lib.Norm, inverse bool) []z[F] {
	x = slices.Clone(x)
	for _, n := range slices.Backward(shape) {
		for start := range x {
			if start/stride%n == 0 {
				line := each(make([]z[F], n), func(k int, _ z[F]) z[F] { return x[start+k*stride] })
				for k, v := range transform(line, inverse, factor[F](norm, inverse, n)) {
					x[start+k*stride] = v
				}
			}
		}
		stride *= n
	}
	return x
}

func mix[F lib.Float](a, b, w z[F]) z[F] {
	return a.plus(b.conjugate()).minus(a.minus(b.conjugate()).times(w).timesI())
}

func realForward[F lib.Float](x []F, factor F) []z[F] {
	n, h := len(x), len(x)/2
	if n%2 == 1 {
		y := transform(each(x, func(_ int, v F) z[F] { return z[F]{re: v} }), false, factor)[:h+1]
		y[0].im = 0
		return y
	}
	pairs, w := transform(each(x[:h], func(k int, _ F) z[F] { return z[F]{x[2*k], x[2*k+1]} }), false, 1), roots[F](n)
	y := make([]z[F], h+1)
	y[0], y[h] = z[F]{re: pairs[0].re + pairs[0].im}.scaled(factor), z[F]{re: pairs[0].re - pairs[0].im}.scaled(factor)
	for k := 1; k < h; k++ {
		y[k] = mix(pairs[k], pairs[h-k], w[k]).scaled(factor / 2)
	}
	return y
}

func realInverse[F lib.Float](y []z[F], n int, factor F) (x []F) {
	h := n / 2
	if n%2 == 1 {
		whole := make([]z[F], n)
		whole[0].re = y[0].re
		for k := 1; k <= h; k++ {
			whole[k], whole[n-k] = y[k], y[k].conjugate()
		}
		return each(transform(whole, true, factor), func(_ int, v z[F]) F { return v.re })
	}
	pairs, w := make([]z[F], h), roots[F](n)
	pairs[0] = z[F]{y[0].re + y[h].re, y[0].re - y[h].re}.scaled(factor)
	for k := 1; k < h; k++ {
		pairs[k] = mix(y[k].conjugate(), y[h-k].conjugate(), w[k]).conjugate().scaled(factor)
	}
	for _, v := range transform(pairs, true, 1) {
		x = append(x, v.re, v.im)
	}
	return x
}
