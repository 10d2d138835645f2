package main

// A constant becomes a function that returns it as a pair.
type constant struct {
	name, formula string
	value         number
}

var constants = []constant{
	{"ln2", "log(2)", ln2},
	{"log2E", "1/log(2)", one.quo(ln2)},
	{"log10E", "1/log(10)", one.quo(ln10)},
	{"log10Of2", "log(2)/log(10)", ln2.quo(ln10)},
	{"third", "1/3", one.quo(num(3))},
	{"halfPi", "π/2", pi.quo(two)},
}

// A polynomial becomes a function that evaluates it by Horner's rule.
type polynomial struct {
	name, formula  string
	single, double shape
	target         target
}

var polynomials = []polynomial{
	{
		"expPoly", "(exp(x) - 1 - x) / x²",
		shape{-0.3467, 0.3467, 5}, shape{-0.3467, 0.3467, 10},
		func(x number) (value, weight number) {
			return exp(x).sub(one).sub(x).quo(x.square()), x.square().quo(exp(x))
		},
	},
	{
		"expm1Poly", "(exp(x) - 1 - x) / x², closely enough for exp(x) - 1",
		shape{-0.3467, 0.3467, 6}, shape{-0.3467, 0.3467, 11},
		func(x number) (value, weight number) {
			y := exp(x).sub(one)
			return y.sub(x).quo(x.square()), x.square().quo(y)
		},
	},
	{
		"exp2Poly", "(2^x - 1) / x",
		shape{-0.5, 0.5, 6}, shape{-0.5, 0.5, 11},
		func(x number) (value, weight number) {
			y := exp(x.mul(ln2))
			return y.sub(one).quo(x), x.quo(y)
		},
	},
	{
		"logPoly", "(log(1+x) - x) / x²",
		shape{-0.293, 0.4143, 9}, shape{-0.293, 0.4143, 21},
		func(x number) (value, weight number) {
			y := log(one.add(x))
			return y.sub(x).quo(x.square()), x.square().quo(y)
		},
	},
	{
		"atanhPoly", "(atanh(s) - s - s³/3) / s⁵, where x = s²",
		shape{0, 0.02944, 3}, shape{0, 0.02944, 8},
		func(x number) (value, weight number) {
			y := atanh(x.sqrt()).quo(x.sqrt())
			return y.sub(one).sub(x.quo(num(3))).quo(x.square()), x.square().quo(y)
		},
	},
	{"sinPoly", "(sin(s) - s) / s³, where x = s²", shape{0, 0.626, 3}, shape{0, 0.617, 6}, odd(sin)},
	{
		"cosPoly", "(cos(s) - 1) / s², where x = s²",
		shape{0, 0.626, 4}, shape{0, 0.617, 7},
		func(x number) (value, weight number) {
			y := cos(x.sqrt())
			return y.sub(one).quo(x), x.quo(y)
		},
	},
	{"asinPoly", "(asin(s) - s) / s³, where x = s²", shape{0, 0.25, 5}, shape{0, 0.25, 12}, odd(asin)},
	{"atanPoly", "(atan(s) - s) / s³, where x = s²", shape{0, 1, 9}, shape{0, 1, 20}, odd(atan)},
	{"sinhPoly", "(sinh(s) - s) / s³, where x = s²", shape{0, 1, 4}, shape{0, 1, 7}, odd(sinh)},
	{"tanhPoly", "(tanh(s) - s) / s³, where x = s²", shape{0, 0.390625, 5}, shape{0, 0.390625, 11}, odd(tanh)},
	{
		"erfPoly", "(erf(s) - s) / s, where x = s²",
		shape{0, 1, 7}, shape{0, 1, 13},
		func(x number) (value, weight number) {
			y := erf(x.sqrt()).quo(x.sqrt())
			return y.sub(one), one.quo(y)
		},
	},
	{
		"logErfcPoly", "log(erfc(1+x)), closely enough for erf",
		shape{0, 3, 7}, shape{0, 5, 17},
		func(x number) (value, weight number) {
			s := one.add(x)
			return log(erfcx(s)).sub(s.square()), one.quo(erf(s)).sub(one)
		},
	},
	{
		"erfcPoly", "(s + 1/2)·exp(s²)·erfc(s) - 5/8, where x = (s-3) / (s+3)",
		shape{-0.6, 0.55, 10}, shape{-0.6, 0.81, 22},
		func(x number) (value, weight number) {
			s := num(3).mul(one.add(x)).quo(one.sub(x))
			y := s.add(num(0.5)).mul(erfcx(s))
			return y.sub(num(0.625)), one.quo(y)
		},
	},
	{
		"cbrtPoly", "1/cbrt(1+x), to half the precision and a few bits",
		shape{-0.293, 0.4143, 6}, shape{-0.293, 0.4143, 12},
		func(x number) (value, weight number) {
			y := cbrt(one.add(x))
			return one.quo(y), y
		},
	},
}

// odd returns the target P of f(s) = s + s³·P(s²).
func odd(f func(number) number) target {
	return func(x number) (value, weight number) {
		y := f(x.sqrt()).quo(x.sqrt())
		return y.sub(one).quo(x), x.quo(y)
	}
}
