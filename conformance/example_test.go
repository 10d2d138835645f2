package conformance_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance"
)

func ExampleRunner() {
	dev, err := lockstep.Open("cpu")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	r := conformance.NewRunner(dev)
	defer r.Close()

	for _, c := range conformance.Cases() {
		if strings.HasPrefix(c.Name(), "language/labels/") {
			fmt.Println(c.Name(), r.Run(context.Background(), c).Status)
		}
	}
	// Output:
	// language/labels/labelledLoops passed
	// language/labels/labelledSwitches passed
}
