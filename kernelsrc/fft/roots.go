package fft

import (
	"math"
	"math/big"
	"math/bits"
)

// A circle gives the powers of exp(-2πi/n), with the same bits on every host.
//
// Each is the product of an entry from each of two tables of about √n, which math/big
// has computed. The product has 100 good bits when it is rounded to float64.
type circle struct {
	n            int
	shift        int
	coarse, fine []wideNumber
}

// A wide is the unrounded sum of a float and a much smaller one.
type wide struct{ hi, lo float64 }

type wideNumber struct{ re, im wide }

func newCircle(n int) *circle {
	c := &circle{n: n, shift: bits.Len(uint(n)) / 2}
	var stride bigNumber
	c.fine, stride = powers(primitiveRoot(n), 1<<c.shift)
	c.coarse, _ = powers(stride, n>>c.shift+1)
	return c
}

// root returns the eth power, for 0 ≤ e < n.
func root[F Float](c *circle, e int) number[F] {
	a, b := &c.coarse[e>>c.shift], &c.fine[e&(1<<c.shift-1)]
	return number[F]{F(dot(a.re, b.re, wide{-a.im.hi, -a.im.lo}, b.im)), F(dot(a.re, b.im, a.im, b.re))}
}

// dot returns ab + cd, a sine or a cosine. The conversions keep Go from fusing.
func dot(a, b, c, d wide) float64 {
	p, q := float64(a.hi*b.hi), float64(c.hi*d.hi)
	lostP := math.FMA(a.hi, b.lo, math.FMA(a.lo, b.hi, math.FMA(a.hi, b.hi, -p)))
	lostQ := math.FMA(c.hi, d.lo, math.FMA(c.lo, d.hi, math.FMA(c.hi, d.hi, -q)))
	sum := p + q
	part := sum - p
	sum += (p - (sum - part)) + (q - part) + (lostP + lostQ)
	if math.Abs(sum) < 0x1p-60 { // far below the sine of the least angle
		return 0
	}
	return sum
}

const (
	precision = 192
	pi        = "3.14159265358979323846264338327950288419716939937510582097494459"
)

type bigNumber struct{ re, im *big.Float }

func newBig() *big.Float { return new(big.Float).SetPrec(precision) }

func (a bigNumber) times(b bigNumber) bigNumber {
	re, im, t := newBig().Mul(a.re, b.re), newBig().Mul(a.re, b.im), newBig()
	re.Sub(re, t.Mul(a.im, b.im))
	im.Add(im, t.Mul(a.im, b.re))
	return bigNumber{re, im}
}

// primitiveRoot sums the Taylor series of exp(-2πi/n).
func primitiveRoot(n int) bigNumber {
	angle, _ := newBig().SetString(pi)
	angle.Quo(angle, big.NewFloat(float64(n)/-2))
	sum, term := bigNumber{newBig(), newBig()}, bigNumber{newBig().SetInt64(1), newBig()}
	for k := 1; newBig().Add(term.re, term.im).MantExp(nil) > -precision; k++ {
		sum.re.Add(sum.re, term.re)
		sum.im.Add(sum.im, term.im)
		term = term.times(bigNumber{newBig(), newBig().Quo(angle, big.NewFloat(float64(k)))})
	}
	return sum
}

// powers returns the first count powers of w, from the 0th, and the next.
func powers(w bigNumber, count int) (table []wideNumber, next bigNumber) {
	split := func(x *big.Float) (w wide) {
		w.hi, _ = x.Float64()
		w.lo, _ = newBig().Sub(x, big.NewFloat(w.hi)).Float64()
		return w
	}
	table, next = make([]wideNumber, count), bigNumber{newBig().SetInt64(1), newBig()}
	for e := range table {
		table[e], next = wideNumber{split(next.re), split(next.im)}, next.times(w)
	}
	return table, next
}
