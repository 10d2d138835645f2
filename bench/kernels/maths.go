package kernels

import (
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// A Function is a float32 function of kmath, and the range it is timed on.
type Function struct {
	Name     string
	Launch   func(s *lockstep.Stream, grid lockstep.Shape, y, x *lockstep.Buffer[float32], defs ...lockstep.Definition) error
	Call     func(float32) float32 // as ordinary Go
	Namesake func(float64) float64 // in package math
	From, To float32
}

// Functions lists those that are timed.
var Functions = []Function{
	{"exp", Exp, kmath.Exp[float32], math.Exp, -20, 20},
	{"log", Log, kmath.Log[float32], math.Log, 0.001, 1000},
	{"sin", Sin, kmath.Sin[float32], math.Sin, -100, 100},
}

// Argument maps u, from 0 to 1, into the function's range.
func (f Function) Argument(u float32) float32 { return f.From + u*(f.To-f.From) }
