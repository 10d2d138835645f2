package conformance

import (
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/conformance/internal/fft"
	"github.com/lockstep-go/lockstep/conformance/internal/host"
	"github.com/lockstep-go/lockstep/conformance/internal/imaging"
	"github.com/lockstep-go/lockstep/conformance/internal/language"
	"github.com/lockstep-go/lockstep/conformance/internal/linalg"
	"github.com/lockstep-go/lockstep/conformance/internal/maths"
	"github.com/lockstep-go/lockstep/conformance/internal/opengl"
	"github.com/lockstep-go/lockstep/conformance/internal/parallel"
	"github.com/lockstep-go/lockstep/conformance/internal/random"
	"github.com/lockstep-go/lockstep/conformance/internal/sparse"
)

// areas lists the cases of each package under internal.
var areas = []func() []check.Case{
	language.Cases,
	host.Cases,
	opengl.Cases,
	imaging.Cases,
	maths.Cases,
	random.Cases,
	parallel.Cases,
	parallel.ClusterCases,
	linalg.Cases,
	sparse.Cases,
	fft.Cases,
}

// Cases returns the names of all cases, in the order of a report.
func Cases() (names []string) {
	for _, c := range allCases() {
		names = append(names, c.Name)
	}
	return names
}

// allCases returns the cases, always in the same order.
func allCases() (cases []check.Case) {
	for _, area := range areas {
		cases = append(cases, area()...)
	}
	return cases
}
