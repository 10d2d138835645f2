package backend_test

import (
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
)

func ExampleEmulation() {
	var e backend.Emulation
	if err := e.UnmarshalText([]byte("float64,subnormals")); err != nil {
		panic(err)
	}
	fmt.Println(e&backend.EmulateFloat64 != 0, e|backend.EmulateFMA)
	// Output: true subnormals,fma,float64
}
