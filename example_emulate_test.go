package lockstep_test

import (
	"fmt"
	"log"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
)

// An OpenCL device would now run kernels as a GPU without float64 does. The CPU has no emulations.
func ExampleEmulate() {
	dev, err := lockstep.Open("cpu", lockstep.Emulate(backend.EmulateFloat64))
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	fmt.Printf("%s emulates %q\n", dev.Info().ID, dev.Info().Emulated)
	// Output: cpu emulates ""
}
