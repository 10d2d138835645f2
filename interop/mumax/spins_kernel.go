package main

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/vec"
)

//go:generate go tool lockstep gen

// relax turns each spin of a ring towards the field of its neighbours, by one
// Euler step of the Landau-Lifshitz equation. As in mumax, a field of vectors is
// all its x components, then the y, then the z.
//
//lockstep:kernel
func relax(t kernel.Thread, next, m []float32, dt, damping float32) {
	i, n := t.X(), t.SizeX()
	spin := func(i int) vec.Vec3[float32] { return vec.V3(m[i], m[n+i], m[2*n+i]) }
	s := spin(i)
	precession := s.Cross(spin((i + 1) % n).Add(spin((i + n - 1) % n)))
	s = vec.Normalize3D(s.Sub(precession.Add(s.Cross(precession).Scale(damping)).Scale(dt)))
	next[i], next[n+i], next[2*n+i] = s.X, s.Y, s.Z
}
