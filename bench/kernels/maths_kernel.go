package kernels

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// PerThread is the number of elements that a thread of exp, log or sin takes.
//
//lockstep:const
const PerThread = 1

// each sets y to f of x. A thread's elements lie a grid apart, and it loads them
// all before it computes.
func each(t kernel.Thread, y, x []float32, f func(float32) float32) {
	var mine [PerThread]float32
	for j := range mine {
		mine[j] = x[t.X()+j*t.SizeX()]
	}
	for j, v := range mine {
		y[t.X()+j*t.SizeX()] = f(v)
	}
}

// exp sets y to the exponential of x.
//
//lockstep:kernel
func exp(t kernel.Thread, y, x []float32) { each(t, y, x, kmath.Exp[float32]) }

// log sets y to the natural logarithm of x.
//
//lockstep:kernel
func log(t kernel.Thread, y, x []float32) { each(t, y, x, kmath.Log[float32]) }

// sin sets y to the sine of x.
//
//lockstep:kernel
func sin(t kernel.Thread, y, x []float32) { each(t, y, x, kmath.Sin[float32]) }
