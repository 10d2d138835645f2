package kmath_test

import (
	"fmt"

	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// A helper like this one compiles for every device, and gives the same bits
// when the host calls it.
func softplus(x float32) float32 { return kmath.Log1p(kmath.Exp(x)) }

func Example() {
	fmt.Println(softplus(-20), softplus(0), softplus(20))
	// Output: 2.0611537e-09 0.6931472 20
}

func ExampleExp() {
	fmt.Println(kmath.Exp(float32(1)), kmath.Exp(1.0))
	// Output: 2.7182817 2.718281828459045
}

func ExampleSincos() {
	fmt.Println(kmath.Sincos(1e22))
	// Output: -0.8522008497671888 0.523214785395139
}

func ExamplePow() {
	fmt.Println(kmath.Pow[float32](-2, 3), kmath.Pow[float32](-2, 0.5))
	// Output: -8 NaN
}

func ExampleMod() {
	fmt.Println(kmath.Mod(-0x1p1000, 7))
	// Output: -2
}
