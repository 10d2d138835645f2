package lower

import (
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// Limits that every target can meet.
const (
	MaxPrivateBytes = 64 << 10 // in a thread's arrays that are indexed at run time
	MaxNesting      = 200      // of loops and branches, after inlining
)

func checkLimits(k *ir.Kernel, c *passes.Context) (err error) {
	bytes, counted := 0, map[*ir.Object]bool{}
	var walk func(r ir.Region, depth int)
	walk = func(r ir.Region, depth int) {
		for _, v := range r {
			switch {
			case err != nil:
			case v.Construct != nil && depth == MaxNesting:
				err = c.Errorf(v.Pos, "loops and branches are nested more than %d deep once calls are inlined; flatten them", MaxNesting)
			case v.Construct != nil:
				walk(v.Body, depth+1)
				walk(v.Else, depth+1)
			case v.Op.IsAccess() && v.Obj.Space == ir.Private && !counted[v.Obj]:
				if counted[v.Obj], bytes = true, bytes+v.Obj.Size; bytes > c.MaxPrivateBytes {
					err = c.Errorf(v.Obj.Pos, "with this one, a thread's arrays take more than %d bytes; pass large arrays by pointer, or keep them in a buffer", c.MaxPrivateBytes)
				}
			}
		}
	}
	walk(k.Body, 0)
	return err
}
