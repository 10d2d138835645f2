package vec_test

import (
	"fmt"

	"github.com/lockstep-go/lockstep/kernel/vec"
)

func ExampleVec2() {
	v, w := vec.V2(7, -2), vec.V2(2, 5)
	fmt.Println(v.Add(w), v.Sub(w), v.Mul(w), v.Div(w), v.Dot(w))
	// Output: {9 3} {5 -7} {14 -10} {3 0} 4
}

func ExampleVec3_Cross() {
	fmt.Println(vec.V3(1, 2, 3).Cross(vec.V3(4, 5, 7)))
	// Output: {-1 5 -3}
}

func ExampleVec4() {
	colour := vec.V4[float32](-0.25, 0.25, 0.75, 0.5).Scale(2)
	fmt.Println(colour.Max(vec.Vec4[float32]{}).Min(vec.V4[float32](1, 1, 1, 1)))
	// Output: {0 0.5 1 1}
}

func ExampleNormalize2D() {
	v := vec.V2[float32](3, 4)
	fmt.Println(vec.Length2D(v), vec.Normalize2D(v))
	// Output: 5 {0.6 0.8}
}
