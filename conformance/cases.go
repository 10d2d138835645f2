package conformance

import (
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/conformance/internal/host"
	"github.com/lockstep-go/lockstep/conformance/internal/imaging"
	"github.com/lockstep-go/lockstep/conformance/internal/language"
	"github.com/lockstep-go/lockstep/conformance/internal/linalg"
	"github.com/lockstep-go/lockstep/conformance/internal/maths"
	"github.com/lockstep-go/lockstep/conformance/internal/parallel"
	"github.com/lockstep-go/lockstep/conformance/internal/random"
)

// areas lists the cases of each package under internal.
var areas = []func() []check.Case{
	language.Cases,
	host.Cases,
	imaging.Cases,
	maths.Cases,
	random.Cases,
	parallel.Cases,
	linalg.Cases,
}

// Cases returns all cases, always in the same order.
func Cases() []Case {
	var cases []Case
	for _, area := range areas {
		for _, c := range area() {
			cases = append(cases, Case{c})
		}
	}
	return cases
}
