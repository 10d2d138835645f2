package kernels

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// exp sets y to the exponential of x.
//
//lockstep:kernel
func exp(t kernel.Thread, y, x []float32) {
	i := t.X()
	y[i] = kmath.Exp(x[i])
}

// log sets y to the natural logarithm of x.
//
//lockstep:kernel
func log(t kernel.Thread, y, x []float32) {
	i := t.X()
	y[i] = kmath.Log(x[i])
}

// sin sets y to the sine of x.
//
//lockstep:kernel
func sin(t kernel.Thread, y, x []float32) {
	i := t.X()
	y[i] = kmath.Sin(x[i])
}
