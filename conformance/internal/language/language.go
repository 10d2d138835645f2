// Package language has the conformance cases for the kernel language and its
// promise. Each feature has a file of kernels, built as one program together
// with common_kernel.go, and a file of cases.
//
// The Go compiler is the usual judge: the kernel runs natively and on the
// device, and every buffer must end the same. Where the promise is stricter
// than Go, a case computes the expected values by itself.
//
// Of this module, it imports the root package, backend, check, kerneltest, mismatch,
// the kernel packages and parallel.
package language

import (
	"embed"
	"slices"

	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

//go:embed *_kernel.go
var sources embed.FS

// Cases returns the cases of all features.
func Cases() []check.Case {
	return slices.Concat(
		integerCases, floatCases, nanCases, conversionCases, complexCases, mathCases, bitsCases, halfCases,
		controlCases, labelCases, rangeCases, variableCases, functionCases, closureCases, genericCases,
		structCases, arrayCases, pointerCases, sliceCases, viewCases, tableCases, importCases, vectorCases, memoryCases, wideCases,
		gridCases, groupCases, bigSharedCases, subgroupCases, raggedCases, tileCases, atomicCases,
		defineCases, printCases, faultCases, reportCases, uncheckedCases, refusalCases, foundCases, emulatedCases,
	)
}

// An entry is a case within a feature.
type entry struct {
	name string
	run  func(trial)
}

// feature returns the cases for the kernels in name_kernel.go.
func feature(name string, entries ...entry) []check.Case {
	cases := make([]check.Case, len(entries))
	for i, e := range entries {
		cases[i] = check.Case{
			Name: "language/" + name + "/" + e.name,
			Run:  func(t *check.T) { e.run(trial{t, name + "_kernel.go"}) },
		}
	}
	return cases
}
