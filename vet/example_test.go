package vet_test

import (
	"golang.org/x/tools/go/analysis/passes/printf"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/lockstep-go/lockstep/vet"
)

// This is the main function of a tool for "go vet -vettool" that runs other analyzers too.
func Example() { //nolint:testableexamples // it ends the process
	unitchecker.Main(vet.Analyzer, printf.Analyzer)
}
