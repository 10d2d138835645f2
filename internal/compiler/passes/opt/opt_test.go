package opt

import (
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/passes/passtest"
)

func TestPasses(t *testing.T) {
	passtest.Run(t, append(slices.Concat(Passes, Prove), DisjointBuffers(nil))...)
}
