package main

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
	"github.com/lockstep-go/lockstep/kernel/krand"
)

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen

// An option pays what a share's average price over a year exceeds the strike by.
// No formula gives its value.
type option struct {
	price, strike    float32
	rate, volatility float32 // for a year
}

const months = 12

// payoffs simulates a year for each thread. A path's random numbers depend on its
// number alone, and not on who runs it.
//
//lockstep:kernel
func payoffs(t kernel.Thread, values, squares []float32, o option, seed uint64, firstPath int) {
	r := krand.New(seed, uint64(firstPath+t.X()))
	drift := (o.rate - o.volatility*o.volatility/2) / months
	spread := o.volatility / kernel.Sqrt[float32](months)
	price, sum := o.price, float32(0)
	for range months {
		z, _ := r.Normal32()
		price *= kmath.Exp(drift + spread*z)
		sum += price
	}
	value := max(sum/months-o.strike, 0) * kmath.Exp(-o.rate)
	values[t.X()], squares[t.X()] = value, value*value
}
