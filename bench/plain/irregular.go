package plain

import (
	"sync/atomic"

	"github.com/lockstep-go/lockstep/bench/kernels"
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/vec"
)

// SparseProduct is kernels.SparseProduct.
func SparseProduct(y []float32, starts, columns []int32, values, x []float32) {
	parallelFor(len(y), func(lo, hi int) {
		for row := lo; row < hi; row++ {
			columns := columns[starts[row]:starts[row+1]]
			var sum float32
			for j, v := range values[starts[row]:][:len(columns)] {
				sum += float32(v * x[columns[j]])
			}
			y[row] = sum
		}
	})
}

// LennardJones is kernels.LennardJones. It takes the lists a row at a time, as they lie in memory.
func LennardJones(forces []vec.Vec3[float32], atoms []kernels.Body, counts, neighbours []int32, n int, cutoff2 float32) {
	parallelFor(n, func(lo, hi int) {
		forces, mine, counts := forces[lo:hi], atoms[lo:hi], counts[lo:hi]
		clear(forces)
		for j := range len(neighbours) / n {
			for i, neighbour := range neighbours[j*n+lo:][:len(forces)] {
				if j >= int(counts[i]) {
					continue
				}
				me, other := &mine[i], &atoms[neighbour]
				dx, dy, dz := me.X-other.X, me.Y-other.Y, me.Z-other.Z
				if r2 := float32(dx*dx) + float32(dy*dy) + float32(dz*dz); r2 < cutoff2 {
					inverse2 := 1 / (r2 + kernels.Softening)
					inverse6 := inverse2 * inverse2 * inverse2
					s := inverse2 * inverse6 * (float32(1.5*inverse6) - 2)
					f := &forces[i]
					f.X, f.Y, f.Z = f.X+float32(dx*s), f.Y+float32(dy*s), f.Z+float32(dz*s)
				}
			}
		}
	})
}

// ExpandFrontier is kernels.ExpandFrontier.
func ExpandFrontier(next []uint32, depths, starts, edges []int32, depth int) {
	parallelFor(len(depths), func(lo, hi int) {
		for i, d := range depths[lo:hi] {
			if int(d) != depth {
				continue
			}
			for _, w := range edges[starts[lo+i]:starts[lo+i+1]] {
				if depths[w] < 0 {
					atomic.OrUint32(&next[w>>5], 1<<(w&31))
				}
			}
		}
	})
}

// EmbeddingGradient is kernels.EmbeddingGradient. It walks each list once, for all channels.
func EmbeddingGradient(table, gradients []float32, first, next []int32, channels int) {
	parallelFor(len(first), func(lo, hi int) {
		sums := make([]float32, channels)
		for word := lo; word < hi; word++ {
			if first[word] < 0 {
				continue
			}
			for token := int(first[word]); token >= 0; token = int(next[token]) {
				addTo(sums, gradients[token*channels:])
			}
			addTo(table[word*channels:][:channels], sums)
			clear(sums)
		}
	})
}

func addTo(dst, src []float32) {
	for i, v := range src[:len(dst)] {
		dst[i] += v
	}
}

// A gas is a kernels.Gas as five numbers, which Go's compiler handles better than nested structs.
type gas struct{ density, x, y, z, energy float32 }

func gasOf(g *kernels.Gas) gas {
	return gas{g.Density, g.Momentum.X, g.Momentum.Y, g.Momentum.Z, g.Energy}
}

func (g *gas) pressure() float32 {
	return float32(0.4 * (g.energy - 0.5*(float32(g.x*g.x)+float32(g.y*g.y)+float32(g.z*g.z))/g.density))
}

func (g *gas) add(s float32, h *gas) {
	g.density += float32(s * h.density)
	g.x += float32(s * h.x)
	g.y += float32(s * h.y)
	g.z += float32(s * h.z)
	g.energy += float32(s * h.energy)
}

// setFlux makes g what flows through a face, and returns the speed of the fastest wave.
func (g *gas) setFlux(from *gas, p float32, n *vec.Vec3[float32]) float32 {
	speed := (float32(from.x*n.X) + float32(from.y*n.Y) + float32(from.z*n.Z)) / from.density
	g.density, g.energy = float32(from.density*speed), float32((from.energy+p)*speed)
	g.x, g.y, g.z = float32(from.x*speed)+float32(n.X*p), float32(from.y*speed)+float32(n.Y*p), float32(from.z*speed)+float32(n.Z*p)
	return abs(speed) + kernel.Sqrt(1.4*p/from.density*(float32(n.X*n.X)+float32(n.Y*n.Y)+float32(n.Z*n.Z)))
}

// EulerFlux is kernels.EulerFlux.
func EulerFlux(outflow, cells []kernels.Gas, faces []kernels.Face, n int) {
	parallelFor(n, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			me := gasOf(&cells[i])
			p := me.pressure()
			var sum, mine, theirs gas
			for j := range 4 {
				switch face := &faces[j*n+i]; face.Behind {
				case kernels.Wall:
					sum.x += float32(face.Normal.X * p)
					sum.y += float32(face.Normal.Y * p)
					sum.z += float32(face.Normal.Z * p)
				case kernels.Outlet:
					mine.setFlux(&me, p, &face.Normal)
					sum.add(1, &mine)
				default:
					other, jump := gasOf(&cells[face.Behind]), me
					fastest := max(mine.setFlux(&me, p, &face.Normal), theirs.setFlux(&other, other.pressure(), &face.Normal))
					jump.add(-1, &other)
					mine.add(1, &theirs)
					mine.add(fastest, &jump)
					sum.add(0.5, &mine)
				}
			}
			outflow[i] = kernels.Gas{Density: sum.density, Momentum: vec.V3(sum.x, sum.y, sum.z), Energy: sum.energy}
		}
	})
}

// CutoffPotential is kernels.CutoffPotential.
func CutoffPotential(potentials []float32, atoms []kernels.Body, n, w int, spacing, cutoff2 float32) {
	rows(potentials, w, func(line int, row []float32) {
		y := float32(float32(line) * spacing)
		for col := range row {
			x := float32(float32(col) * spacing)
			var sum float32
			for _, atom := range atoms[:n] {
				dx, dy := atom.X-x, atom.Y-y
				if r2 := float32(dx*dx) + float32(dy*dy) + float32(atom.Z*atom.Z); r2 < cutoff2 {
					s := 1 - r2/cutoff2
					sum += float32(atom.Mass / kernel.Sqrt(r2) * s * s)
				}
			}
			row[col] = sum
		}
	})
}
