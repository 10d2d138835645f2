package analysis

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// maxScalarized is the most private memory that a driver's compiler is assumed
// to turn into separate values, by unrolling the loops that index it.
const maxScalarized = 2 << 10

// StackBytes estimates, from above, the memory that a thread of k needs where the
// threads of a group take turns on one core.
//
// A compiler for such a device cuts the kernel at each barrier and runs each
// piece in a loop over the threads. A value that is used outside its piece gets
// an array with an element for each thread, and arrays are never shared. Cuts may
// also be added at any branch or loop, so those count too.
func StackBytes(k *ir.Kernel) int {
	const slot = 8 // holds any scalar
	bytes, barriers := k.PrivateBytes, 0
	piece := 1
	definedIn := make([]int, k.NumValues()) // zero for a value that needs no further slot
	var walk func(ir.Region)
	walk = func(r ir.Region) {
		for _, v := range r {
			for _, arg := range v.Args {
				if home := definedIn[arg.ID]; home != 0 && home != piece {
					bytes += max(slot, arg.Type.Bits()/8)
					definedIn[arg.ID] = 0
				}
			}
			switch {
			case v.Construct != nil:
				bytes += slot * (1 + len(v.Params) + len(v.Results)) // one for whether the thread is inside
				piece++
				walk(v.Body)
				piece++
				walk(v.Else)
				piece++
			case v.Op.IsCollective():
				barriers++
				piece++
			}
			definedIn[v.ID] = piece
		}
	}
	walk(k.Body)
	return bytes + barriers*(slot+min(k.PrivateBytes, maxScalarized))
}
