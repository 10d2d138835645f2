// Package mathtest lists the functions of kmath and crmath, and makes arguments
// and kernels for them. The conformance suite uses it, and its own tests measure
// every function against MPFR.
//
// Of this module, it imports only kernel and the packages under it.
package mathtest

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel/crmath"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// Float is the set of types that functions are listed for.
type Float interface{ float32 | float64 }

// A Function is a function with one result.
type Function[F Float] struct {
	Name   string  // as a kernel writes it: "kmath.Exp"
	Limit  float64 // on the error, in ulp
	Binary bool    // it takes two arguments

	// Call runs it as ordinary Go, and Namesake runs its model in package math.
	// Both ignore y unless Binary is set.
	Call     func(x, y F) F
	Namesake func(x, y float64) float64
}

// Functions lists the functions that take F.
func Functions[F Float]() []Function[F] {
	list := []Function[F]{
		unary("kmath.Exp", 1, kmath.Exp[F], math.Exp),
		unary("kmath.Exp2", 2, kmath.Exp2[F], math.Exp2),
		unary("kmath.Expm1", 2, kmath.Expm1[F], math.Expm1),
		unary("kmath.Log", 1, kmath.Log[F], math.Log),
		unary("kmath.Log2", 2, kmath.Log2[F], math.Log2),
		unary("kmath.Log10", 2, kmath.Log10[F], math.Log10),
		unary("kmath.Log1p", 2, kmath.Log1p[F], math.Log1p),
		unary("kmath.Sin", 1, kmath.Sin[F], math.Sin),
		unary("kmath.Cos", 1, kmath.Cos[F], math.Cos),
		unary("kmath.Tan", 2, kmath.Tan[F], math.Tan),
		unary("kmath.Asin", 2, kmath.Asin[F], math.Asin),
		unary("kmath.Acos", 2, kmath.Acos[F], math.Acos),
		unary("kmath.Atan", 2, kmath.Atan[F], math.Atan),
		unary("kmath.Sinh", 2, kmath.Sinh[F], math.Sinh),
		unary("kmath.Cosh", 2, kmath.Cosh[F], math.Cosh),
		unary("kmath.Tanh", 2, kmath.Tanh[F], math.Tanh),
		unary("kmath.Erf", 2, kmath.Erf[F], math.Erf),
		unary("kmath.Erfc", 2, kmath.Erfc[F], math.Erfc),
		unary("kmath.Cbrt", 2, kmath.Cbrt[F], math.Cbrt),
		{"kmath.Pow", 2, true, kmath.Pow[F], math.Pow},
		{"kmath.Atan2", 2, true, kmath.Atan2[F], math.Atan2},
		{"kmath.Hypot", 2, true, kmath.Hypot[F], math.Hypot},
		{"kmath.Mod", 0, true, kmath.Mod[F], math.Mod},
	}
	if more, ok := any(correctlyRounded).([]Function[F]); ok {
		return append(list, more...)
	}
	return list
}

var correctlyRounded = []Function[float32]{
	unary("crmath.Exp", 0.5, crmath.Exp, math.Exp),
	unary("crmath.Exp2", 0.5, crmath.Exp2, math.Exp2),
	unary("crmath.Log", 0.5, crmath.Log, math.Log),
	unary("crmath.Log2", 0.5, crmath.Log2, math.Log2),
	unary("crmath.Sin", 0.5, crmath.Sin, math.Sin),
	unary("crmath.Cos", 0.5, crmath.Cos, math.Cos),
	unary("crmath.Tanh", 0.5, crmath.Tanh, math.Tanh),
}

func unary[F Float](name string, limit float64, f func(F) F, namesake func(float64) float64) Function[F] {
	return Function[F]{
		Name:     name,
		Limit:    limit,
		Call:     func(x, _ F) F { return f(x) },
		Namesake: func(x, _ float64) float64 { return namesake(x) },
	}
}

// Apply returns the results that ordinary Go gives.
func (f Function[F]) Apply(x, y []F) []F {
	results := make([]F, len(x))
	for i := range results {
		results[i] = f.Call(x[i], y[i])
	}
	return results
}
