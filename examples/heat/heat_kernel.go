package main

import "github.com/lockstep-go/lockstep/kernel"

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen

// loss is the part of its heat that a cell radiates in a step.
const loss = 1.0 / 256

// background is the heat that a cell outside the ball gets in a step. With none, a front of subnormal
// numbers would cross the cube. Some processors are slow at those, and all ranks would wait for the ones that have them.
const background = 1.0 / 4096

// place puts a ball that gives heat, off the centre of a cube. The origin is that of the rank's part.
//
//lockstep:kernel name=launchPlace
func place(t kernel.Thread, source kernel.View3[float32], origin [3]int, n int) {
	z, y, x := origin[0]+t.Z()-n/3, origin[1]+t.Y()-n/2, origin[2]+t.X()-n/5
	var heat float32 = background
	if 36*(z*z+y*y+x*x) <= n*n {
		heat = 1
	}
	source.Set(t.Z(), t.Y(), t.X(), heat)
}

// relax is a step of Jacobi's method. Only u has its halo.
//
//lockstep:kernel name=launchRelax
func relax(t kernel.Thread, next, u, source kernel.View3[float32]) {
	z, y, x := t.Z(), t.Y(), t.X()
	around := u.At(z, y+1, x+1) + u.At(z+2, y+1, x+1) + u.At(z+1, y, x+1) + u.At(z+1, y+2, x+1) + u.At(z+1, y+1, x) + u.At(z+1, y+1, x+2)
	next.Set(z, y, x, around*((1-loss)/6)+source.At(z, y, x))
}

//lockstep:kernel name=launchSquareChanges
func squareChanges(t kernel.Thread, squares, u, last kernel.View3[float32]) {
	change := u.At(t.Z(), t.Y(), t.X()) - last.At(t.Z(), t.Y(), t.X())
	squares.Set(t.Z(), t.Y(), t.X(), change*change)
}
