package kernels

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

// Features is the number of coordinates of a point in [NearestCentre].
const Features = 16

// nearestCentre assigns each of n points to one of k clusters. The points are
// columns, and the centres are rows. After Rodinia's k-means.
//
//lockstep:kernel
func nearestCentre(t kernel.Thread, clusters []int32, points, centres []float32, n, k int) {
	i := t.X()
	var point [Features]float32
	for f := range point {
		point[f] = points[f*n+i]
	}
	best, least := 0, float32(math.MaxFloat32)
	for c := range k {
		var distance float32
		for f := range point {
			d := point[f] - centres[c*Features+f]
			distance += d * d
		}
		if distance < least {
			best, least = c, distance
		}
	}
	clusters[i] = int32(best)
}

// The nine velocities of [LatticeBoltzmann], and their weights.
var (
	VelocityX = [9]int{0, 1, 0, -1, 0, 1, -1, -1, 1}
	VelocityY = [9]int{0, 0, 1, 0, -1, 1, 1, -1, -1}
	Weights   = [9]float32{4.0 / 9, 1.0 / 9, 1.0 / 9, 1.0 / 9, 1.0 / 9, 1.0 / 36, 1.0 / 36, 1.0 / 36, 1.0 / 36}
)

// latticeBoltzmann streams and collides a fluid, w by h, between walls that
// repeat their cells. Each velocity has a plane. After Parboil's LBM, in two dimensions.
//
//lockstep:kernel
func latticeBoltzmann(t kernel.Thread, dst, src []float32, w, h int, omega float32) {
	x, y := t.X(), t.Y()
	var f [9]float32
	var density, ux, uy float32
	for q := range f {
		fromX, fromY := min(max(x-VelocityX[q], 0), w-1), min(max(y-VelocityY[q], 0), h-1)
		f[q] = src[(q*h+fromY)*w+fromX]
		density += f[q]
		ux += float32(VelocityX[q]) * f[q]
		uy += float32(VelocityY[q]) * f[q]
	}
	ux, uy = ux/density, uy/density
	rest := 1 - 1.5*(ux*ux+uy*uy)
	for q := range f {
		along := float32(VelocityX[q])*ux + float32(VelocityY[q])*uy
		equilibrium := Weights[q] * density * (rest + along*(3+4.5*along))
		dst[(q*h+y)*w+x] = f[q] + omega*(equilibrium-f[q])
	}
}
