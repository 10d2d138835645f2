package ptx

import (
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/legalize"
)

// Compute capabilities.
const (
	// oldest is the first with all that the code uses.
	oldest = 50
	// independent is the first that schedules a warp's threads independently.
	// Code for an older target would run there in a compatibility mode.
	independent = 70
)

// Describe returns what [Emit] needs of kernels for a target.
func Describe(target backend.PTXTarget) legalize.Target {
	t := legalize.Target{
		Has:             backend.Float64 | backend.Atomic64,
		Defects:         backend.LostNegation,
		Barriers:        legalize.Independent,
		Warps:           true,
		ChecksPerBranch: 4, // a thread has seven predicates
		SlowDivision64:  true,
		SkipFlatAxes:    true,
	}
	// Up to sm_6x every barrier is aligned: the threads of a warp that have not
	// exited must reach it together, which one on its way to report a fault does not.
	if target.Capability < independent {
		t.Barriers = legalize.Convergent
	}
	return t
}

// architecture returns the number in the .target directive.
func architecture(target backend.PTXTarget) (int, error) {
	switch c := target.Capability; {
	case c < oldest:
		return 0, fmt.Errorf("compute capability %d.%d, below %d.%d: %w", c/10, c%10, oldest/10, oldest%10, backend.ErrUnsupported)
	case c < independent:
		return oldest, nil
	default:
		return independent, nil
	}
}
