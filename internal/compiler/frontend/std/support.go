//go:build ignore

// Package support holds the operators that are easier to state in Go than in IR.
package support

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

// divide returns (a+bi) / (c+di) by Smith's method, with the infinities and
// zeros of C99's annex G where that gives NaN in both parts.
func divide[F kernel.Float](a, b, c, d F) (re, im F) {
	if kernel.Abs(c) >= kernel.Abs(d) {
		r := d / c
		scale := c + r*d
		re, im = (a+b*r)/scale, (b-a*r)/scale
	} else {
		r := c / d
		scale := d + r*c
		re, im = (a*r+b)/scale, (b*r-a)/scale
	}
	if re == re || im == im {
		return re, im
	}
	inf := F(math.Float32frombits(0x7f800000))
	infinite := func(x F) bool { return kernel.Abs(x) == inf }
	finite := func(x F) bool { return kernel.Abs(x) < inf }
	direction := func(x F) F {
		if infinite(x) {
			return kernel.Copysign(1, x)
		}
		return kernel.Copysign(0, x)
	}
	var scale F
	switch {
	case c == 0 && d == 0:
		scale = kernel.Copysign(inf, c)
		return scale * a, scale * b
	case (infinite(a) || infinite(b)) && finite(c) && finite(d):
		scale, a, b = inf, direction(a), direction(b)
	case (infinite(c) || infinite(d)) && finite(a) && finite(b):
		c, d = direction(c), direction(d)
	default:
		return re, im
	}
	return scale * (a*c + b*d), scale * (b*c - a*d)
}
