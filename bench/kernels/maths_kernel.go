package kernels

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// exp sets y to the exponential of x.
//
//lockstep:kernel
func exp(t kernel.Thread, y, x []float32) { y[t.X()] = kmath.Exp(x[t.X()]) }

// log sets y to the natural logarithm of x.
//
//lockstep:kernel
func log(t kernel.Thread, y, x []float32) { y[t.X()] = kmath.Log(x[t.X()]) }

// sin sets y to the sine of x.
//
//lockstep:kernel
func sin(t kernel.Thread, y, x []float32) { y[t.X()] = kmath.Sin(x[t.X()]) }
