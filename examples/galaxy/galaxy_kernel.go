package main

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
	"github.com/lockstep-go/lockstep/kernel/krand"
	"github.com/lockstep-go/lockstep/kernel/vec"
)

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen

// A star is one body. The first two are the cores of the galaxies.
type star struct {
	at, velocity vec.Vec2[float32]
	mass         float32
}

const (
	coreMass  = 1
	discsMass = 0.3   // of all other stars together
	softening = 0.002 // added to squared distances, so that no pull is endless
	timeStep  = 0.01
)

// scatter puts the stars in circular orbits around two cores, which are set to
// pass each other closely. Host arithmetic could differ between machines, so a
// kernel does this too.
//
//lockstep:kernel
func scatter(t kernel.Thread, stars []star, seed uint64) {
	i := t.X()
	sign := float32(1 - i%2*2)
	s := star{vec.V2(1.5*sign, 0.55*sign), vec.V2(-0.42*sign, 0), coreMass}
	if i >= 2 {
		r := krand.New(seed, uint64(i))
		radius := 0.15 + 0.65*r.Float32()
		sin, cos := kmath.Sincos(2 * math.Pi * r.Float32())
		s.at = s.at.Add(vec.V2(cos, sin).Scale(radius))
		s.velocity = s.velocity.Add(vec.V2(-sin, cos).Scale(kernel.Sqrt(coreMass / radius)))
		s.mass = discsMass / float32(len(stars))
	}
	stars[i] = s
}

// advance moves each star one step on, under the pull of all.
//
//lockstep:kernel
func advance(t kernel.Thread, next, stars []star) {
	s := stars[t.X()]
	var pull vec.Vec2[float32]
	for _, other := range stars {
		d := other.at.Sub(s.at)
		square := d.Dot(d) + softening
		pull = pull.Add(d.Scale(other.mass / (square * kernel.Sqrt(square))))
	}
	s.velocity = s.velocity.Add(pull.Scale(timeStep))
	s.at = s.at.Add(s.velocity.Scale(timeStep))
	next[t.X()] = s
}

// The pictures are side pixels square, and show reach either way from the middle.
const (
	side  = 320
	reach = 3
)

// expose counts the stars of either galaxy in each pixel.
//
//lockstep:kernel
func expose(t kernel.Thread, counts [][2]uint32, stars []star) {
	p := stars[t.X()].at.Add(vec.V2[float32](reach, reach)).Scale(side / (2.0 * reach))
	if p.X >= 0 && p.X < side && p.Y >= 0 && p.Y < side {
		kernel.AtomicAdd(&counts[int(p.Y)*side+int(p.X)][t.X()%2], 1)
	}
}

// A vertex is a star as OpenGL draws it.
type vertex struct {
	at     vec.Vec2[float32] // from -1 to 1
	colour [4]uint8
}

// plot makes the vertices, amber for one galaxy and blue for the other.
//
//lockstep:kernel
func plot(t kernel.Thread, vertices []vertex, stars []star) {
	i := t.X()
	colour := [4]uint8{200, 140, 50, 255}
	if i%2 == 1 {
		colour = [4]uint8{60, 130, 220, 255}
	}
	at := stars[i].at.Scale(1.0 / reach)
	vertices[i] = vertex{vec.V2(at.X, -at.Y), colour}
}
