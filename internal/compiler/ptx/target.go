package ptx

import (
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/legalize"
)

// An architecture is a compute capability, and the version of PTX that a module for it
// declares. A module names the oldest that it can, since a driver refuses a version that
// is newer than itself.
type architecture struct {
	capability int
	version    string
}

// PTX 6.0, which came with CUDA 9, is the first to have shfl.sync and vote.sync.
var (
	maxwell = architecture{50, "6.0"}
	pascal  = architecture{61, "6.0"} // has dp4a
	// volta is the first that schedules a warp's threads independently. Code for an
	// older target would run there in a compatibility mode.
	volta  = architecture{70, "6.0"}
	turing = architecture{75, "6.5"}
	ampere = architecture{80, "7.0"}
	hopper = architecture{90, "7.8"}
)

// Describe returns what [Emit] needs of kernels for a target. They keep their MMAs for
// those of the given matrix units that it has.
func Describe(target backend.PTXTarget, units backend.Features) legalize.Target {
	t := legalize.Target{
		Has:             backend.Float64 | backend.Atomic64,
		Defects:         backend.LostNegation | backend.MergedRetries,
		Barriers:        legalize.Independent,
		Warps:           true,
		ChecksPerBranch: 4, // a thread has seven predicates
		SlowDivision64:  true,
		SkipFlatAxes:    true,
		DotProducts:     target.Capability >= pascal.capability,
		AsyncCopies:     target.Capability >= ampere.capability,
		RowLoads:        target.Capability >= turing.capability,
	}
	for typ, in := range products {
		if target.Capability >= in.quarter.since.capability {
			t.Has |= units & ir.MatrixUnit(typ)
		}
	}
	// Up to sm_6x every barrier is aligned: the threads of a warp that have not
	// exited must reach it together, which one on its way to report a fault does not.
	if target.Capability < volta.capability {
		t.Barriers = legalize.Convergent
	}
	return t
}

// baseline returns the architecture of a module that has only the usual instructions.
func baseline(target backend.PTXTarget) (architecture, error) {
	switch c, oldest := target.Capability, maxwell.capability; {
	case c < oldest:
		return architecture{}, fmt.Errorf("compute capability %d.%d, below %d.%d: %w", c/10, c%10, oldest/10, oldest%10, backend.ErrUnsupported)
	case target.DependentLaunch && c < hopper.capability:
		return architecture{}, fmt.Errorf("dependent launch on compute capability %d.%d: %w", c/10, c%10, backend.ErrUnsupported)
	case target.DependentLaunch:
		return hopper, nil
	case c < volta.capability:
		return maxwell, nil
	default:
		return volta, nil
	}
}
