// Package lower takes a kernel from the front end's form to the one that the
// interpreter runs and the optimiser starts from. All diagnostics after the front
// end's come from here, so what compiles does not depend on the optimiser.
//
// Of this module, it imports only ir, analysis and passes.
package lower

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// Passes lists the passes that every kernel needs.
var Passes = slices.Concat(exposePointers, []passes.Pass{
	// The pointers that are left choose among objects at run time.
	{Name: "pointers", Check: checkPointers, Transform: passes.NoContext(resolvePointers)},
	// Now that no reference escapes, the variables pointed to can go too.
	{Name: "mem2reg.2", Transform: passes.NoContext(passes.Mem2Reg)},
	// Only in SSA form can uniform values be told from varying ones.
	{Name: "groups", Check: checkCollectives, Transform: passes.NoContext(prepareGroups)},
	{Name: "plain", Check: checkLimits, Transform: passes.NoContext(passes.Finish)},
})

// CheckInitializer lists the passes that refuse an initializer's write to a table, and nothing else.
var CheckInitializer = slices.Concat(exposePointers, []passes.Pass{{Name: "tables", Check: checkInitializer}})

var exposePointers = []passes.Pass{
	// Pointers and slices held in variables become values, most of them constants.
	{Name: "mem2reg", Transform: passes.NoContext(passes.Mem2Reg)},
	// So do those beside an array that is indexed at run time.
	{Name: "sroa", Transform: passes.NoContext(splitObjects)},
}
