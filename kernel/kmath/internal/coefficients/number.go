package main

import "math/big"

// precision is the number of bits that the fits are worked out in.
const precision = 384

// A number is an immutable big float. A result has the precision of its more
// precise operand.
type number struct{ f *big.Float }

func num(x float64) number { return number{new(big.Float).SetPrec(precision).SetFloat64(x)} }

var one, two = num(1), num(2)

func (a number) add(b number) number { return number{new(big.Float).Add(a.f, b.f)} }
func (a number) sub(b number) number { return number{new(big.Float).Sub(a.f, b.f)} }
func (a number) mul(b number) number { return number{new(big.Float).Mul(a.f, b.f)} }
func (a number) quo(b number) number { return number{new(big.Float).Quo(a.f, b.f)} }
func (a number) neg() number         { return number{new(big.Float).Neg(a.f)} }
func (a number) sqrt() number        { return number{new(big.Float).Sqrt(a.f)} }
func (a number) square() number      { return a.mul(a) }

func (a number) withPrecision(bits uint) number {
	return number{new(big.Float).SetPrec(bits).Set(a.f)}
}

// rounded returns the nearest number with the given count of significant bits.
func (a number) rounded(bits uint) number { return a.withPrecision(bits).withPrecision(precision) }

func (a number) float() float64 {
	x, _ := a.f.Float64()
	return x
}

// series sums the terms that start with first, until they no longer count.
// Term n is the one before it times x and the fraction that ratio gives.
func series(first, x number, ratio func(n float64) (p, q float64)) number {
	sum, term := first, first
	for n := 1.0; ; n++ {
		p, q := ratio(n)
		term = term.mul(x).mul(num(p)).quo(num(q))
		next := sum.add(term)
		if next.f.Cmp(sum.f) == 0 {
			return sum
		}
		sum = next
	}
}

func exp(x number) number {
	return series(one, x, func(n float64) (p, q float64) { return 1, n })
}

func sin(x number) number {
	return series(x, x.square(), func(n float64) (p, q float64) { return -1, 2 * n * (2*n + 1) })
}

func cos(x number) number {
	return series(one, x.square(), func(n float64) (p, q float64) { return -1, 2 * n * (2*n - 1) })
}

func sinh(x number) number { return exp(x).sub(exp(x.neg())).quo(two) }

func tanh(x number) number { return one.sub(two.quo(exp(x.add(x)).add(one))) }

func atanh(x number) number {
	return series(x, x.square(), func(n float64) (p, q float64) { return 2*n - 1, 2*n + 1 })
}

func log(x number) number { return two.mul(atanh(x.sub(one).quo(x.add(one)))) }

func cbrt(x number) number { return exp(log(x).quo(num(3))) }

// atan uses Euler's series, which converges everywhere.
func atan(x number) number {
	d := one.add(x.square())
	return series(x.quo(d), x.square().quo(d), func(n float64) (p, q float64) { return 2 * n, 2*n + 1 })
}

func asin(x number) number { return atan(x.quo(one.sub(x.square()).sqrt())) }

var (
	pi   = atan(one).mul(num(4))
	ln2  = log(two)
	ln10 = log(num(10))
)

func erf(x number) number {
	sum := series(x, x.square(), func(n float64) (p, q float64) { return 2, 2*n + 1 })
	return two.mul(sum).quo(pi.sqrt().mul(exp(x.square())))
}

// erfcx returns exp(x²)·erfc(x) for positive x.
func erfcx(x number) number {
	if x.float() < 8 {
		return one.sub(erf(x)).mul(exp(x.square()))
	}
	// Laplace's continued fraction. From 8 on, this depth gives over 300 bits.
	d := x
	for n := 200.0; n > 0; n-- {
		d = x.add(num(n / 2).quo(d))
	}
	return one.quo(d.mul(pi.sqrt()))
}
