package imaging

import "github.com/lockstep-go/lockstep/kernel"

// A merger runs one thread for each source pixel that lands on the panorama,
// and a finisher one for each pixel of the panorama.

// A placement says where a source lies on a panorama.
type placement struct {
	width     int // of the panorama
	left, top int // left is below width
}

// of returns the place on the panorama of the thread's source pixel.
func (at placement) of(t kernel.Thread) (x, y int) {
	x = at.left + t.X()
	if x >= at.width {
		x -= at.width
	}
	return x, at.top + t.Y()
}

// merge replaces the word d under the thread's source pixel s with rule(d, s),
// unless s is void.
func merge(t kernel.Thread, pano, src []RGBA, at placement, rule func(d, s RGBA) RGBA) {
	if s := src[gridIndex(t)]; s.Solid() {
		x, y := at.of(t)
		i := y*at.width + x
		pano[i] = rule(pano[i], s)
	}
}

// tag keeps the colour of p and the marker's bits of its alpha.
func tag(p, marker RGBA) RGBA { return p & (marker<<24 | 0xffffff) }

func abs(x int32) int32 { return max(x, -x) }

//lockstep:kernel name=launchCountInputs
func countInputs(t kernel.Thread, pano, src []RGBA, at placement) {
	merge(t, pano, src, at, func(d, _ RGBA) RGBA { return d + 1 })
}

//lockstep:kernel name=launchStitchingError
func stitchingError(t kernel.Thread, pano, src []RGBA, at placement) {
	merge(t, pano, src, at, func(d, s RGBA) RGBA {
		dr, dg, db, da := d.Unpack()
		switch {
		case da >= 128:
			return d
		case da == 0:
			return tag(s, 64)
		}
		r, g, b, _ := s.Unpack()
		r, g, b = r-dr, g-dg, b-db
		return 3<<30 | RGBA(r*r+g*g+b*b)
	})
}

//lockstep:kernel name=launchExposureDiffRGB
func exposureDiffRGB(t kernel.Thread, pano, src []RGBA, at placement) {
	merge(t, pano, src, at, func(d, s RGBA) RGBA {
		dr, dg, db, da := d.Unpack()
		switch {
		case da&2 != 0:
			return d
		case da == 0:
			return tag(s, 1)
		}
		r, g, b, _ := s.Unpack()
		return PackRGBA(abs(r-dr), abs(g-dg), abs(b-db), 3)
	})
}

//lockstep:kernel name=launchCheckerMerge
func checkerMerge(t kernel.Thread, pano, src []RGBA, at placement, side int) {
	x, y := at.of(t)
	merge(t, pano, src, at, func(d, s RGBA) RGBA {
		switch {
		case d.alpha()&2 != 0:
			return d
		case d.alpha()&1 == 0:
			return tag(s, 1)
		case side <= 1 || (x/side+y/side)&1 != 0:
			return tag(s, 3)
		}
		return tag(d, 3)
	})
}

//lockstep:kernel name=launchNoBlend
func noBlend(t kernel.Thread, pano, src []RGBA, at placement) {
	merge(t, pano, src, at, func(d, s RGBA) RGBA {
		r, g, b, _ := s.Unpack()
		grey := (299*r + 587*g + 114*b) / 1000
		first, second, visits, a := d.Unpack()
		switch visits {
		case 0:
			return PackRGBA(grey, second, 1, a)
		case 1:
			return PackRGBA(first, grey, 2, 1)
		}
		return d
	})
}

//lockstep:kernel name=launchColorMap
func colorMap(t kernel.Thread, pano []RGBA) {
	i := t.X()
	if v := 255 * uint32(pano[i]); v == 0 {
		pano[i] = PackRGBA(255, 0, 0, 1)
	} else {
		pano[i] = PackRGBA(int32(min(v/32, 255)), int32(min(v/8, 255)), int32(min(v/4, 255)), 1)
	}
}

//lockstep:kernel name=launchAmplitude
func amplitude(t kernel.Thread, pano []RGBA) {
	const worst = 3 * 256 * 256
	i := t.X()
	if v := pano[i]; v >= 1<<31 {
		m := int32(255 * min(v%(1<<30), worst) / worst)
		pano[i] = PackRGBA(m, 255-m, 127, 1)
	}
}

//lockstep:kernel name=launchDisregardNoDiffArea
func disregardNoDiffArea(t kernel.Thread, pano []RGBA) {
	if i := t.X(); pano[i].alpha()&2 == 0 {
		pano[i] = 0
	}
}
