package analysis

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// AliasClass returns a key that is equal for objects that may overlap. It is nil
// for all buffers.
func AliasClass(o *ir.Object) *ir.Object {
	if o.Space == ir.Buffer {
		return nil
	}
	return o
}
