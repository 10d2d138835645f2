package kernels

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernelsrc/imaging"
)

// A total is a weighted sum of the solid pixels among some.
type total struct{ r, g, b, weight int32 }

func (s *total) addRGBA(p imaging.RGBA) {
	if r, g, b, a := p.Unpack(); a != 0 {
		*s = total{s.r + r, s.g + g, s.b + b, s.weight + 1}
	}
}

func (s *total) addRGB210(p imaging.RGB210, weight int32) {
	if r, g, b, a := p.Unpack(); a != 0 {
		*s = total{s.r + weight*r, s.g + weight*g, s.b + weight*b, s.weight + weight}
	}
}

// halve sets each pixel of dst to the mean of the solid ones among four of src.
// The grid is dst's size, and src is w pixels wide.
//
//lockstep:kernel
func halve(t kernel.Thread, dst, src []imaging.RGBA, w int) {
	x, y := t.X(), t.Y()
	i := 2*y*w + 2*x
	var s total
	s.addRGBA(src[i])
	s.addRGBA(src[i+1])
	s.addRGBA(src[i+w])
	s.addRGBA(src[i+w+1])
	var mean imaging.RGBA
	if s.weight > 0 {
		mean = imaging.PackRGBA(s.r/s.weight, s.g/s.weight, s.b/s.weight, 255)
	}
	dst[y*t.SizeX()+x] = mean
}

// double interpolates between the solid pixels of src, which is w by h. The grid
// and dst are twice that each way.
//
//lockstep:kernel
func double(t kernel.Thread, dst, src []imaging.RGB210, w, h int) {
	x, y := t.X()/2, t.Y()/2
	x2 := min(max(x-1+2*(t.X()%2), 0), w-1)
	y2 := min(max(y-1+2*(t.Y()%2), 0), h-1)
	var s total
	s.addRGB210(src[y*w+x], 9)
	s.addRGB210(src[y*w+x2], 3)
	s.addRGB210(src[y2*w+x], 3)
	s.addRGB210(src[y2*w+x2], 1)
	var mean imaging.RGB210
	if s.weight > 0 {
		mean = imaging.PackRGB210(s.r/s.weight, s.g/s.weight, s.b/s.weight, 255)
	}
	dst[t.Y()*2*w+t.X()] = mean
}

// merge lays the solid pixels of src on a panorama that is w pixels round,
// taking the mean where that is solid too. The grid is src's size.
//
//lockstep:kernel
func merge(t kernel.Thread, pano, src []imaging.RGBA, w, left, top int) {
	p := src[t.Y()*t.SizeX()+t.X()]
	if !p.Solid() {
		return
	}
	i := (top+t.Y())*w + (left+t.X())%w
	if under := pano[i]; under.Solid() {
		r, g, b, _ := p.Unpack()
		r2, g2, b2, _ := under.Unpack()
		p = imaging.PackRGBA((r+r2)/2, (g+g2)/2, (b+b2)/2, 255)
	}
	pano[i] = p
}
