package clang_test

import (
	"regexp"
	"testing"

	_ "example.com/clang"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance"
)

func TestConformance(t *testing.T) {
	dev, err := lockstep.Open("clang")
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	var opts conformance.Options
	if testing.Short() {
		opts.Filter = regexp.MustCompile(`^host/|^language/(atomics|faults|groups|grids|print|reports)/`)
	}
	report, err := conformance.Run(t.Context(), opts, dev)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(report)
	if err := report.Err(); err != nil {
		t.Error(err)
	}
}
