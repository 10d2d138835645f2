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

// Results that were observed elsewhere, such as in other processes, make a report too.
func ExampleNewReport() {
	report, err := conformance.NewReport(regexp.MustCompile("labelledLoops"), 2)
	if err != nil {
		log.Fatal(err)
	}
	report.Devices[0].ID, report.Devices[1].ID = "first", "second"
	report.Cases[0].Results[0] = conformance.Result{Status: conformance.Passed, Digest: "01"}
	report.Cases[0].Results[1] = conformance.Result{Status: conformance.Passed, Digest: "02"}
	report.CrossCheck()
	fmt.Println(report.Cases[0].Results[1].Reason)
	// Output: the bytes are not those of first
}
