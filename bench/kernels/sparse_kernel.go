package kernels

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/vec"
)

// sparseProduct sets y to a matrix in compressed sparse rows, times x. After SHOC's SpMV.
//
//lockstep:kernel
func sparseProduct(t kernel.Thread, y []float32, starts, columns []int32, values, x []float32) {
	row := t.X()
	var sum float32
	for j := int(starts[row]); j < int(starts[row+1]); j++ {
		sum += values[j] * x[columns[j]]
	}
	y[row] = sum
}

// lennardJones sums the forces on each of n atoms from those on its neighbour
// list. The lists are the columns of neighbours. After SHOC's MD.
//
//lockstep:kernel
func lennardJones(t kernel.Thread, forces []vec.Vec3[float32], atoms []Body, counts, neighbours []int32, n int, cutoff2 float32) {
	i := t.X()
	me := atoms[i]
	var force vec.Vec3[float32]
	for j := range int(counts[i]) {
		other := atoms[neighbours[j*n+i]]
		d := vec.V3(me.X-other.X, me.Y-other.Y, me.Z-other.Z)
		if r2 := d.Dot(d); r2 < cutoff2 {
			inverse2 := 1 / (r2 + Softening)
			inverse6 := inverse2 * inverse2 * inverse2
			force = force.Add(d.Scale(inverse2 * inverse6 * (1.5*inverse6 - 2)))
		}
	}
	forces[i] = force
}

// expandFrontier sets the bit in next of each unvisited neighbour of the
// vertices at the given depth. Unvisited vertices have a negative depth. After Rodinia's BFS.
//
//lockstep:kernel
func expandFrontier(t kernel.Thread, next []uint32, depths, starts, edges []int32, depth int) {
	v := t.X()
	if int(depths[v]) != depth {
		return
	}
	for _, w := range edges[starts[v]:starts[v+1]] {
		if depths[w] < 0 {
			kernel.AtomicOr(&next[w/32], 1<<(w%32))
		}
	}
}

// embeddingGradient adds to each word's row of table the gradients of the tokens
// that are that word. They form a list through first and next, which ends at
// -1. The grid is channels by words. After llm.c's encoder.
//
//lockstep:kernel
func embeddingGradient(t kernel.Thread, table, gradients []float32, first, next []int32, channels int) {
	c, word := t.X(), t.Y()
	token := int(first[word])
	if token < 0 {
		return
	}
	var sum float32
	for ; token >= 0; token = int(next[token]) {
		sum += gradients[token*channels+c]
	}
	table[word*channels+c] += sum
}
