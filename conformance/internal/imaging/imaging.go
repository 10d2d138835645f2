// Package imaging holds the conformance cases for kernelsrc/imaging.
//
// Of this module, it imports only check and internal/testing/imagingtest.
package imaging

import (
	"image"

	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/internal/testing/imagingtest"
)

// Cases returns a case for each operation and element type. The sizes are odd
// and even along each axis, and the largest spans several groups.
func Cases() []check.Case {
	var cases []check.Case
	for _, op := range imagingtest.Operations {
		cases = append(cases, check.Case{Name: "imaging/" + op.Op + "-" + op.Type, Run: func(t *check.T) {
			for _, size := range []image.Point{{1, 1}, {2, 5}, {67, 9}, {300, 22}} {
				for seed := range uint64(2) {
					call := op.Call(size.X, size.Y, seed)
					got, err := call.Run(t.Ctx, t.Stream)
					t.Must(err)
					check.Equal(t, call.ID, got, call.Model())
				}
			}
		}})
	}
	return cases
}
