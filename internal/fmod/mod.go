package fmod

// Mod returns the remainder of x/y, exactly, for a finite x ≥ 0 and a y > 0. It
// needs a fused multiply-add and a truncation in F.
//
// It is long division, in digits so short that a rounded quotient is too great by
// one at most. Each remainder is a multiple of the divisor's last place and less
// than the divisor, so it is exact.
func Mod[F ~float32 | ~float64](x, y F, fma func(a, b, c F) F, trunc func(F) F) F {
	radix, perRadix := F(0x1p51), F(0x1p-51)
	if isFloat32 := F(1+0x1p-30) == 1; isFloat32 {
		radix, perRadix = 0x1p22, 0x1p-22
	}
	divisor := y
	for F(divisor*radix) < x {
		divisor = F(divisor * radix)
	}
	for ; x >= y; divisor = F(divisor * perRadix) {
		if x = fma(-trunc(F(x/divisor)), divisor, x); x < 0 {
			x += divisor
		}
	}
	return x
}
