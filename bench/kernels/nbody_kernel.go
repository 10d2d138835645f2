package kernels

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/vec"
)

// A Body is a point mass.
type Body struct{ X, Y, Z, Mass float32 }

// Softening is added to the square of each distance, so that none is zero.
const Softening = 0.01

// nBody sums the pull of all bodies on each. Every thread reads them all,
// straight from the buffer.
//
//lockstep:kernel
func nBody(t kernel.Thread, pulls []vec.Vec3[float32], bodies []Body) {
	me := bodies[t.X()]
	var pull vec.Vec3[float32]
	for _, other := range bodies {
		dx, dy, dz := other.X-me.X, other.Y-me.Y, other.Z-me.Z
		inverse := 1 / kernel.Sqrt(dx*dx+dy*dy+dz*dz+Softening)
		s := other.Mass * inverse * inverse * inverse
		pull.X += s * dx
		pull.Y += s * dy
		pull.Z += s * dz
	}
	pulls[t.X()] = pull
}
