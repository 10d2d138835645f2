package gpu

import (
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/passes/passtest"
)

func TestPasses(t *testing.T) {
	passtest.Run(t, slices.Concat(Prepare, Widen, Narrow)...)
}
