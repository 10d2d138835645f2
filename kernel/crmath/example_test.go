package crmath_test

import (
	"fmt"
	"math"

	"github.com/lockstep-go/lockstep/kernel/crmath"
)

// Going through float64 rounds twice, and here that ends on the wrong float32.
func Example() {
	const x float32 = 9.472636
	fmt.Println(crmath.Log(x), float32(math.Log(float64(x))))
	// Output: 2.2484071 2.2484074
}
