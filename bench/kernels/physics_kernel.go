package kernels

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/vec"
)

// A Gas is what a cell of [EulerFlux] conserves.
type Gas struct {
	Density  float32
	Momentum vec.Vec3[float32]
	Energy   float32
}

// A Face of a cell has an outward normal as long as its area, and behind it a cell, a [Wall] or an [Outlet].
type Face struct {
	Normal vec.Vec3[float32]
	Behind int32
}

// What can be behind a [Face], besides a cell.
const (
	Wall   = -1
	Outlet = -2
)

func (g Gas) pressure() float32 {
	return 0.4 * (g.Energy - 0.5*g.Momentum.Dot(g.Momentum)/g.Density)
}

func (g Gas) plus(s float32, h Gas) Gas {
	return Gas{g.Density + s*h.Density, g.Momentum.Add(h.Momentum.Scale(s)), g.Energy + s*h.Energy}
}

// flux returns what flows through a face, and how fast the fastest wave crosses it.
func (g Gas) flux(normal vec.Vec3[float32]) (Gas, float32) {
	p, speed := g.pressure(), g.Momentum.Dot(normal)/g.Density
	sound := kernel.Sqrt(1.4 * p / g.Density * normal.Dot(normal))
	return Gas{g.Density * speed, g.Momentum.Scale(speed).Add(normal.Scale(p)), (g.Energy + p) * speed}, kernel.Abs(speed) + sound
}

// eulerFlux sums Rusanov's flux out of each of n tetrahedra, whose faces are a
// column of faces. After Rodinia's CFD.
//
//lockstep:kernel
func eulerFlux(t kernel.Thread, outflow, cells []Gas, faces []Face, n int) {
	i := t.X()
	me := cells[i]
	var sum Gas
	for j := range 4 {
		face := faces[j*n+i]
		switch face.Behind {
		case Wall:
			sum.Momentum = sum.Momentum.Add(face.Normal.Scale(me.pressure()))
		case Outlet:
			mine, _ := me.flux(face.Normal)
			sum = sum.plus(1, mine)
		default:
			other := cells[face.Behind]
			mine, a := me.flux(face.Normal)
			theirs, b := other.flux(face.Normal)
			if b > a {
				a = b
			}
			sum = sum.plus(0.5, mine.plus(1, theirs).plus(a, me.plus(-1, other)))
		}
	}
	outflow[i] = sum
}

// cutoffPotential sums the smoothed potentials of the n atoms within reach of
// each point of a plane, w wide. An atom's Mass is its charge. After Parboil's CUTCP.
//
//lockstep:kernel
func cutoffPotential(t kernel.Thread, potentials []float32, atoms []Body, n, w int, spacing, cutoff2 float32) {
	x, y := float32(t.X())*spacing, float32(t.Y())*spacing
	var sum float32
	for _, atom := range atoms[:n] {
		d := vec.V3(atom.X-x, atom.Y-y, atom.Z)
		r2 := d.Dot(d)
		if r2 >= cutoff2 {
			continue
		}
		s := 1 - r2/cutoff2
		sum += atom.Mass / kernel.Sqrt(r2) * s * s
	}
	potentials[t.Y()*w+t.X()] = sum
}
