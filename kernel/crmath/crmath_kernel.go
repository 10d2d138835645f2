package crmath

import "github.com/lockstep-go/lockstep/kernel/kmath"

// Exp returns e^x, correctly rounded.
func Exp(x float32) float32 { return float32(kmath.Exp(float64(x))) }

// Exp2 returns 2^x, correctly rounded.
func Exp2(x float32) float32 { return float32(kmath.Exp2(float64(x))) }

// Log returns the natural logarithm of x, correctly rounded.
func Log(x float32) float32 { return float32(kmath.Log(float64(x))) }

// Log2 returns the binary logarithm of x, correctly rounded.
func Log2(x float32) float32 { return float32(kmath.Log2(float64(x))) }

// Sin returns the sine of x radians, correctly rounded.
func Sin(x float32) float32 { return float32(kmath.Sin(float64(x))) }

// Cos returns the cosine of x radians, correctly rounded.
func Cos(x float32) float32 { return float32(kmath.Cos(float64(x))) }

// Tanh returns the hyperbolic tangent of x, correctly rounded.
func Tanh(x float32) float32 { return float32(kmath.Tanh(float64(x))) }
