package fft

import "github.com/lockstep-go/lockstep/kernel"

// Float is the set of types that a real transform takes.
type Float interface{ float32 | float64 }

// maxRadix is the largest prime that makes a stage.
const maxRadix = 61

// A number is a complex number whose parts have a generic type.
type number[F Float] struct{ re, im F }

func numberAt[F Float](parts []F, i int) number[F]     { return number[F]{parts[2*i], parts[2*i+1]} }
func setNumber[F Float](parts []F, i int, a number[F]) { parts[2*i], parts[2*i+1] = a.re, a.im }

func (a number[F]) plus(b number[F]) number[F]  { return number[F]{a.re + b.re, a.im + b.im} }
func (a number[F]) minus(b number[F]) number[F] { return number[F]{a.re - b.re, a.im - b.im} }

// plusI returns a + ib, and minusI a - ib.
func (a number[F]) plusI(b number[F]) number[F]  { return number[F]{a.re - b.im, a.im + b.re} }
func (a number[F]) minusI(b number[F]) number[F] { return number[F]{a.re + b.im, a.im - b.re} }

// times rounds the products with the imaginary part of w, and fuses the others. So
// conjugating a and w conjugates the result exactly, and so does swapping parts.
func (a number[F]) times(w number[F]) number[F] {
	return number[F]{kernel.FMA(a.re, w.re, -(a.im * w.im)), kernel.FMA(a.im, w.re, a.re*w.im)}
}

// plusScaled returns a + cb.
func (a number[F]) plusScaled(c F, b number[F]) number[F] {
	return number[F]{kernel.FMA(c, b.re, a.re), kernel.FMA(c, b.im, a.im)}
}

// A direction is forward or inverse, with the factor for the results. The inverse
// transform is the forward one between two conjugations.
type direction[F Float] struct {
	sign  F // 1 or -1, for imaginary parts
	scale F
}

func (d direction[F]) enter(a number[F]) number[F] { return number[F]{a.re, d.sign * a.im} }

func (d direction[F]) leave(a number[F]) number[F] {
	return number[F]{scaled(a.re, d.scale), scaled(a.im, d.sign*d.scale)}
}

// scaled turns -0 into +0 as well. Nothing else can depend on the sign of a zero,
// so the places at which passes end and conjugate leave no trace.
func scaled[F Float](x, by F) F { return kernel.FMA(x, by, 0) }

// butterfly transforms r numbers, where r is 2, 4 or odd. It gets each input once,
// and all before it puts the first output. For an odd r it needs room for r numbers,
// and the powers of the rth root of unity.
func butterfly[F Float](r int, in func(q int) number[F], out func(p int, x number[F]), room []number[F], root func(e int) number[F]) {
	switch r {
	case 2:
		a, b := in(0), in(1)
		out(0, a.plus(b))
		out(1, a.minus(b))
	case 4:
		b, d := in(1), in(3)
		b, d = b.plus(d), b.minus(d)
		a, c := in(0), in(2)
		a, c = a.plus(c), a.minus(c)
		out(0, a.plus(b))
		out(2, a.minus(b))
		out(1, c.minusI(d))
		out(3, c.plusI(d))
	default:
		oddButterfly(r, in, out, room, root)
	}
}

// oddButterfly pairs each input and output with its mirror image, which halves the products.
func oddButterfly[F Float](r int, in func(q int) number[F], out func(p int, x number[F]), room []number[F], root func(e int) number[F]) {
	first := in(0)
	total := first
	for q := 1; 2*q < r; q++ {
		a, b := in(q), in(r-q)
		sum := a.plus(b)
		room[2*q-2], room[2*q-1], total = sum, a.minus(b), total.plus(sum)
	}
	out(0, total)
	for p := 1; 2*p < r; p++ {
		w, e := root(p), p
		even, odd := first.plusScaled(w.re, room[0]), number[F]{w.im * room[1].re, w.im * room[1].im}
		for q := 2; 2*q < r; q++ {
			e = int(min(uint(e+p), uint(e+p-r))) // pq modulo r
			w = root(e)
			even, odd = even.plusScaled(w.re, room[2*q-2]), odd.plusScaled(w.im, room[2*q-1])
		}
		out(p, even.plusI(odd))
		out(r-p, even.minusI(odd))
	}
}
