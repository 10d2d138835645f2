package main

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen

// A prior says how smooth a function is thought to be.
type prior struct {
	length float64 // over which its values are alike
	noise  float64 // the variance of an observation's error
}

// covariance relates each of the points down to each of those across.
//
//lockstep:kernel
func covariance(t kernel.Thread, k kernel.View2[float64], down, across []float64, length, onDiagonal float64) {
	d := (down[t.Y()] - across[t.X()]) / length
	v := kmath.Exp(-d * d / 2)
	if t.X() == t.Y() {
		v += onDiagonal
	}
	k.Set(t.Y(), t.X(), v)
}
