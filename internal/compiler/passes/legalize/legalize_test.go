package legalize

import (
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/passtest"
)

func TestPasses(t *testing.T) {
	target := Target{Has: backend.Atomic64, Barriers: Unconditional, ChecksPerBranch: 2, SkipFlatAxes: true}
	target.Emulate = backend.EmulateSubnormals | backend.EmulateDivision | backend.EmulateFloat64
	var all []passes.Pass
	for _, s := range stages {
		own := target
		if s.name == "serialize-groups" {
			own.SerialStack = 1024
		}
		all = append(all, s.pass(own))
	}
	passtest.Run(t, all...)
}

func TestTargetsGetOnlyThePassesThatTheyAskFor(t *testing.T) {
	has := func(target Target, name string) bool {
		return slices.ContainsFunc(Passes(target), func(p passes.Pass) bool { return p.Name == name })
	}
	optional := map[string]Target{
		"hide-negations":   {Defects: backend.LostNegation},
		"hide-zeros":       {Defects: backend.LostZeroSign},
		"separate-retries": {Defects: backend.MergedRetries},
		"bypass-divisions": {SlowDivision64: true},
		"emulate-floats":   {Emulate: backend.EmulateFMA},
		"split-atomics":    {Emulate: backend.EmulateAtomic64},
		"count-arrivals":   {Barriers: Independent},
	}
	for wanted, target := range optional {
		for name := range optional {
			if got := has(target, name); got != (name == wanted) {
				t.Errorf("%+v has %s: %t", target, name, got)
			}
		}
	}
}
