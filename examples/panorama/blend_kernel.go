package main

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernelsrc/imaging"
)

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen

// A window is a rectangle on a panorama. It may wrap around the right edge.
type window struct {
	left, top, width, height int
}

// neighbour returns the element of m that lies dx and dy from the thread's. Past an
// edge it stays on the edge, or wraps around if that is a side and wrap is set.
func neighbour[T any](t kernel.Thread, m kernel.View2[T], dx, dy int, wrap bool) T {
	x, y := t.X()+dx, t.Y()+dy
	h, w := m.Dims()
	if wrap && x < 0 {
		x += w
	} else if wrap && x >= w {
		x -= w
	}
	return m.At(max(0, min(y, h-1)), max(0, min(x, w-1)))
}

// cut copies a picture into a zeroed layer, and draws its seam. The mask is 0
// where an earlier picture has the better claim, and 255 elsewhere. A claim
// grows with the distance from the picture's edges; best holds the greatest so
// far for each pixel of the panorama.
//
//lockstep:kernel
func cut(t kernel.Thread, layer, src kernel.View2[imaging.RGBA], mask kernel.View2[uint8], best kernel.View2[float32], layerAt, srcAt window) {
	x, y := layerAt.left+t.X(), layerAt.top+t.Y()
	i, j := x-srcAt.left, y-srcAt.top
	if i < 0 {
		i += best.Len(1)
	}
	var claim float32
	if i < srcAt.width && j >= 0 && src.At(j, i).Solid() {
		layer.Set(t.Y(), t.X(), src.At(j, i))
		claim = float32(min(i+1, srcAt.width-i) * min(j+1, srcAt.height-j))
	}
	if b := best.Ptr(y, x); claim >= *b {
		*b = claim
		mask.Set(t.Y(), t.X(), 255)
	}
}

// blur takes the mean of the solid pixels among five in the direction dx, dy,
// weighted 1, 4, 6, 4, 1. A void pixel stays void.
//
//lockstep:kernel
func blur(t kernel.Thread, dst, src kernel.View2[imaging.RGBA], dx, dy int, wrap bool) {
	var r, g, b, total int32
	tap := func(step int, weight int32) {
		if pr, pg, pb, a := neighbour(t, src, step*dx, step*dy, wrap).Unpack(); a != 0 {
			r, g, b, total = r+weight*pr, g+weight*pg, b+weight*pb, total+weight
		}
	}
	p := src.At(t.Y(), t.X())
	if _, _, _, a := p.Unpack(); a != 0 {
		tap(-2, 1)
		tap(-1, 4)
		tap(0, 6)
		tap(1, 4)
		tap(2, 1)
		p = imaging.PackRGBA(r/total, g/total, b/total, a)
	}
	dst.Set(t.Y(), t.X(), p)
}

// boxBlur takes the mean of seven elements in the direction dx, dy.
//
//lockstep:kernel
func boxBlur(t kernel.Thread, dst, src kernel.View2[uint8], dx, dy int, wrap bool) {
	const radius = 3
	var sum uint32
	for step := -radius; step <= radius; step++ {
		sum += uint32(neighbour(t, src, step*dx, step*dy, wrap))
	}
	dst.Set(t.Y(), t.X(), uint8(sum/(2*radius+1)))
}

// subtract finds the detail that fine has and coarse lacks.
//
//lockstep:kernel
func subtract(t kernel.Thread, band []imaging.RGB210, fine, coarse []imaging.RGBA) {
	i := t.X()
	r, g, b, a := fine[i].Unpack()
	cr, cg, cb, _ := coarse[i].Unpack()
	band[i] = imaging.PackRGB210(r-cr, g-cg, b-cb, a)
}

// insert mixes a layer's band into the panorama's, as much as the mask says.
//
//lockstep:kernel
func insert(t kernel.Thread, pano, band kernel.View2[imaging.RGB210], mask kernel.View2[uint8], left, top int) {
	p, m := band.At(t.Y(), t.X()), int32(mask.At(t.Y(), t.X()))
	if !p.Solid() || m == 0 {
		return
	}
	q := pano.Ptr(top+t.Y(), left+t.X())
	if qr, qg, qb, qa := q.Unpack(); qa != 0 {
		mix := func(p, q int32) int32 { return (m*p + (255-m)*q) / 255 }
		r, g, b, a := p.Unpack()
		p = imaging.PackRGB210(mix(r, qr), mix(g, qg), mix(b, qb), a)
	}
	*q = p
}

// add undoes subtract, in place. A void pixel of the band stays void.
//
//lockstep:kernel
func add(t kernel.Thread, band, coarse []imaging.RGB210) {
	i := t.X()
	if r, g, b, a := band[i].Unpack(); a != 0 {
		sum := func(p, q int32) int32 { return max(-512, min(p+q, 511)) }
		cr, cg, cb, _ := coarse[i].Unpack()
		band[i] = imaging.PackRGB210(sum(r, cr), sum(g, cg), sum(b, cb), a)
	}
}

// clamp brings each channel into the range of a byte.
//
//lockstep:kernel
func clamp(t kernel.Thread, dst []imaging.RGBA, src []imaging.RGB210) {
	toByte := func(c int32) int32 { return max(0, min(c, 255)) }
	r, g, b, a := src[t.X()].Unpack()
	dst[t.X()] = imaging.PackRGBA(toByte(r), toByte(g), toByte(b), a)
}
