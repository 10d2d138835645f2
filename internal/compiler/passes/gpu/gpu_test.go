package gpu

import (
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/passtest"
)

func TestPasses(t *testing.T) {
	passtest.Run(t, slices.Concat([]passes.Pass{DisjointBuffers}, Prepare, Widen, Narrow)...)
}
