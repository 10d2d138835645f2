package kernels

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// normal is the standard normal distribution function, by formula 26.2.17 of
// Abramowitz and Stegun.
func normal(d float32) float32 {
	k := 1 / (1 + 0.2316419*kernel.Abs(d))
	series := k * (0.31938153 + k*(-0.356563782+k*(1.781477937+k*(-1.821255978+k*1.330274429))))
	tail := 0.39894228 * kmath.Exp(-0.5*d*d) * series
	if d > 0 {
		return 1 - tail
	}
	return tail
}

// blackScholes prices a European call and put for each spot price, strike and term.
//
//lockstep:kernel
func blackScholes(t kernel.Thread, call, put, spot, strike, years []float32, rate, volatility float32) {
	i := t.X()
	s, x, term := spot[i], strike[i], years[i]
	spread := volatility * kernel.Sqrt(term)
	d1 := (kmath.Log(s/x) + (rate+0.5*volatility*volatility)*term) / spread
	n1, n2 := normal(d1), normal(d1-spread)
	discounted := x * kmath.Exp(-rate*term)
	call[i] = s*n1 - discounted*n2
	put[i] = discounted*(1-n2) - s*(1-n1)
}
