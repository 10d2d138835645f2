package kernels

import "github.com/lockstep-go/lockstep/kernel"

// treeSearch finds the record of each query in a B+ tree whose root is node 0.
// A node has room for order keys, of which it uses sizes[node]. After Rodinia's B+tree.
//
//lockstep:kernel
func treeSearch(t kernel.Thread, records, queries, sizes, keys, children []int32, order, height int) {
	query, node := queries[t.X()], 0
	for range height {
		slot := 0
		for slot+1 < int(sizes[node]) && keys[node*order+slot+1] <= query {
			slot++
		}
		node = int(children[node*order+slot])
	}
	records[t.X()] = int32(node)
}

// An Edge is on the list of the vertex that it leaves, which ends at a Next of -1.
type Edge struct{ To, Cost, Next int32 }

// relaxEdges offers each neighbour of an active vertex the path through it. After Parboil's BFS.
//
//lockstep:kernel
func relaxEdges(t kernel.Thread, offers, distances, first []int32, active []uint8, edges []Edge) {
	v := t.X()
	if active[v] == 0 {
		return
	}
	for e := first[v]; e >= 0; e = edges[e].Next {
		edge := edges[e]
		if d := distances[v] + edge.Cost; d < distances[edge.To] {
			kernel.AtomicMin(&offers[edge.To], d)
		}
	}
}

// The sides of a group of [Diffuse].
const (
	SlabWidth  = 32
	SlabHeight = 8
)

// diffuse applies a 7-point stencil to a block of n by n by depth, with zeros
// around it. A group moves a tile and its halo through the planes. After Parboil's stencil.
//
//lockstep:kernel group=SlabWidth,SlabHeight
func diffuse(t kernel.Thread, dst, src []float32, n, depth int, c0, c1 float32) {
	tile := kernel.Shared[[SlabHeight + 2][SlabWidth + 2]float32](t)
	x, y, lx, ly := t.X(), t.Y(), t.LocalX()+1, t.LocalY()+1
	below, here := float32(0), src[y*n+x]
	for z := range depth {
		i := (z*n+y)*n + x
		var above float32
		if z+1 < depth {
			above = src[i+n*n]
		}
		tile[ly][lx] = here
		if lx == 1 && x > 0 {
			tile[ly][0] = src[i-1]
		}
		if lx == SlabWidth && x < n-1 {
			tile[ly][lx+1] = src[i+1]
		}
		if ly == 1 && y > 0 {
			tile[0][lx] = src[i-n]
		}
		if ly == SlabHeight && y < n-1 {
			tile[ly+1][lx] = src[i+n]
		}
		t.Barrier()
		dst[i] = c1*(tile[ly][lx-1]+tile[ly][lx+1]+tile[ly-1][lx]+tile[ly+1][lx]+below+above) - c0*here
		t.Barrier()
		below, here = here, above
	}
}

// Points is the length of a transform of [Fourier].
const Points = 16

// The first half of the 16th roots of unity, and the numbers below 16 with their bits reversed.
var (
	Cosines  = [Points / 2]float32{1, 0.9238795, 0.70710677, 0.38268343, 0, -0.38268343, -0.70710677, -0.9238795}
	Sines    = [Points / 2]float32{0, -0.38268343, -0.70710677, -0.9238795, -1, -0.9238795, -0.70710677, -0.38268343}
	Reversed = [Points]int{0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15}
)

// fourier transforms each of n columns, whose real parts lie above their imaginary parts. After SHOC's FFT.
//
//lockstep:kernel
func fourier(t kernel.Thread, dst, src []float32, n int) {
	column := t.X()
	var re, im [Points]float32
	for i := range Points {
		re[i], im[i] = src[Reversed[i]*n+column], src[(Points+Reversed[i])*n+column]
	}
	for stage := range 4 {
		half := 1 << stage
		for pair := range Points / 2 {
			k := pair % half
			a, root := 2*(pair-k)+k, k*(Points/2/half)
			b := a + half
			x, y := re[b]*Cosines[root]-im[b]*Sines[root], re[b]*Sines[root]+im[b]*Cosines[root]
			re[a], re[b] = re[a]+x, re[a]-x
			im[a], im[b] = im[a]+y, im[a]-y
		}
	}
	for i := range Points {
		dst[i*n+column], dst[(Points+i)*n+column] = re[i], im[i]
	}
}

// dilate sets each pixel of dst, n by n, to the largest of src under a square
// mask, or to 0 if that is more. After Rodinia's Leukocyte.
//
//lockstep:kernel
func dilate(t kernel.Thread, dst, src []float32, mask []int32, n, radius int) {
	x, y := t.X(), t.Y()
	var most float32
	for dy := -radius; dy <= radius; dy++ {
		if y+dy < 0 || y+dy >= n {
			continue
		}
		for dx := -radius; dx <= radius; dx++ {
			if x+dx >= 0 && x+dx < n && mask[(dy+radius)*(2*radius+1)+dx+radius] != 0 {
				if v := src[(y+dy)*n+x+dx]; v > most {
					most = v
				}
			}
		}
	}
	dst[y*n+x] = most
}
