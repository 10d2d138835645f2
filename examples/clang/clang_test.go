package clang_test

import (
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
	report, err := conformance.Run(t.Context(), conformance.Options{}, dev)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(report)
	if err := report.Err(); err != nil {
		t.Error(err)
	}
}
