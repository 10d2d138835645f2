package conformance_test

import (
	"context"
	"fmt"
	"log"
	"regexp"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance"
)

func ExampleRun() {
	dev, err := lockstep.Open("cpu")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	report, err := conformance.Run(context.Background(), conformance.Options{Filter: regexp.MustCompile("/labels/")}, dev)
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, c := range report.Cases {
		fmt.Println(c.Name, c.Results[0].Status)
	}
	fmt.Println(report.Err())
	// Output:
	// language/labels/labelledLoops passed
	// language/labels/labelledSwitches passed
	// <nil>
}
