package main

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen

// The flow fills a square with sides of 2π that wraps around, and has n by n points.
// Kernels on points run on that grid, and those on modes on the half spectrum, n/2+1 by n.

// stir sets the vorticity to a sum of waves of about one length. Host arithmetic
// could differ between machines, so a kernel does this too.
//
//lockstep:kernel
func stir(t kernel.Thread, vorticity []float32, n int) {
	var sum float32
	for ky := 1; ky < 8; ky++ {
		for kx := -7; kx < 8; kx++ {
			if square := kx*kx + ky*ky; square >= 25 && square < 64 {
				turns := float32((kx*t.X()+ky*t.Y())%n) / float32(n)
				sum += kmath.Cos(2*math.Pi*turns + float32(kx*kx*kx+7*kx*ky*ky))
			}
		}
	}
	vorticity[t.Y()*n+t.X()] = 0.7 * sum
}

// A mode is a thread's element of the half spectrum.
type mode struct {
	index, count int
	kx, ky       float32
}

func modeOf(t kernel.Thread) mode {
	n, ky := t.SizeY(), t.Y()
	if 2*ky > n {
		ky -= n
	}
	return mode{t.Y()*t.SizeX() + t.X(), n * t.SizeX(), float32(t.X()), float32(ky)}
}

func (m mode) square() float32 { return m.kx*m.kx + m.ky*m.ky }

func scale(c float32, z complex64) complex64 { return complex(c*real(z), c*imag(z)) }

// differentiate writes the spectra of the velocities u and v, one after the other.
//
//lockstep:kernel
func differentiate(t kernel.Thread, velocities, vorticity []complex64) {
	m := modeOf(t)
	stream := scale(1/max(m.square(), 1), vorticity[m.index])
	turned := complex(-imag(stream), real(stream))
	velocities[m.index], velocities[m.count+m.index] = scale(m.ky, turned), scale(-m.kx, turned)
}

// multiply replaces u and v by v² - u² and uv, whose derivatives make up the advection.
//
//lockstep:kernel
func multiply(t kernel.Thread, fields []float32) {
	i, j := t.X(), t.SizeX()+t.X()
	u, v := fields[i], fields[j]
	fields[i], fields[j] = v*v-u*u, u*v
}

// advance takes an Euler step from now, and blends the result with the start of the whole step.
//
//lockstep:kernel
func advance(t kernel.Thread, next, now, start, products []complex64, keep float32) {
	m, n := modeOf(t), float32(t.SizeY())
	var w complex64
	// Products would alias the modes past two thirds of the way out. A hyperviscosity drains those just short of that.
	if reach := m.square() * (9 / (n * n)); reach < 1 {
		advection := scale(m.kx*m.ky, products[m.index]) + scale(m.kx*m.kx-m.ky*m.ky, products[m.count+m.index])
		timeStep, loss := 2/n, (reach*reach)*(reach*reach)/2
		w = scale(keep, start[m.index]) + scale(1-keep, scale(1-loss, now[m.index])+scale(timeStep, advection))
	}
	next[m.index] = w
}

// paint turns vorticity into indexes of the palette.
//
//lockstep:kernel
func paint(t kernel.Thread, pixels []uint8, vorticity []float32) {
	w := vorticity[t.X()] / 6
	pixels[t.X()] = uint8(128 + 127*w/kernel.Sqrt(1+w*w))
}
