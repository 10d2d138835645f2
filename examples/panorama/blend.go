package main

import (
	"image"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/imaging"
)

// Multiband blending splits each picture into bands of detail, each half as
// fine as the one before. It joins the fine bands along a sharp seam and the
// coarse ones along a wide one, so edges stay crisp while exposure evens out.

// halvings returns how many times the pictures are halved.
func (sc *scene) halvings() int {
	n := 0
	for side := min(sc.size.X, sc.size.Y); side > 64 && n < 4; side = imaging.Half(side) {
		n++
	}
	return n
}

func blend(j *job, sc *scene, photos []photo) photo {
	bands := make([]band, sc.halvings()+1)
	w, h := sc.size.X, sc.size.Y
	for k := range bands {
		bands[k] = newImage[imaging.RGB210](j, w, h)
		w, h = imaging.Half(w), imaging.Half(h)
	}
	best := newImage[float32](j, sc.size.X, sc.size.Y)
	for i, src := range photos {
		j.scratch(func() { insertPhoto(j, sc, bands, best, src, sc.pictures[i].at) })
	}

	for k := len(bands) - 2; k >= 0; k-- {
		coarse := like[imaging.RGB210](j, bands[k])
		j.do(imaging.UpsampleRGB210(j.s, coarse, bands[k+1], sc.wrap))
		j.do(Add(j.s, line(coarse), bands[k].Pix, coarse.Pix))
	}
	pano := like[imaging.RGBA](j, bands[0])
	j.do(Clamp(j.s, line(pano), pano.Pix, bands[0].Pix))
	return pano
}

// insertPhoto splits src into bands and mixes each into the panorama's.
func insertPhoto(j *job, sc *scene, bands []band, best imaging.Image[float32], src photo, at image.Point) {
	srcAt := window{at.X, at.Y, src.Width, src.Height}
	layer := layerAround(srcAt, 1<<(len(bands)-1), sc.size.X)
	wrap := sc.wrap && layer.width == sc.size.X

	fine := newImage[imaging.RGBA](j, layer.width, layer.height)
	seam := like[uint8](j, fine)
	j.do(Cut(j.s, plane(fine), fine.View(), src.View(), seam.View(), best.View(), layer, srcAt))

	for k, pano := range bands {
		// The last band holds all that is left: nothing is taken from it.
		blurred := like[imaging.RGBA](j, fine)
		var nextFine photo
		var nextSeam mask
		if k < len(bands)-1 {
			nextFine = reduce(j, fine, wrap, Blur, imaging.SubsampleRGBA)
			nextSeam = reduce(j, seam, wrap, BoxBlur, imaging.Subsample)
			j.do(imaging.UpsampleRGBA(j.s, blurred, nextFine, wrap))
		}
		detail := like[imaging.RGB210](j, fine)
		j.do(Subtract(j.s, line(fine), detail.Pix, fine.Pix, blurred.Pix))
		j.do(Insert(j.s, plane(fine), pano.View(), detail.View(), seam.View(), layer.left>>k, layer.top>>k))
		fine, seam = nextFine, nextSeam
	}
}

// layerAround returns a window that holds src and whose pixels fall on the
// panorama's in every band: its corner is a multiple of step. If src wraps, the
// window spans the panorama, whose width need not be such a multiple.
func layerAround(src window, step, panoWidth int) window {
	padX, padY := src.left%step, src.top%step
	layer := window{src.left - padX, src.top - padY, src.width + padX, src.height + padY}
	if src.left+src.width > panoWidth {
		layer.left, layer.width = 0, panoWidth
	}
	return layer
}

// reduce blurs m along its rows and then its columns, and halves it.
func reduce[T any](j *job, m imaging.Image[T], wrap bool,
	blur func(s *lockstep.Stream, grid lockstep.Shape, dst, src lockstep.View2[T], dx, dy int, wrap bool, defs ...lockstep.Definition) error,
	halve func(s *lockstep.Stream, dst, src imaging.Image[T]) error,
) imaging.Image[T] {
	half := newImage[T](j, imaging.Half(m.Width), imaging.Half(m.Height))
	j.scratch(func() {
		rows, both := like[T](j, m), like[T](j, m)
		j.do(blur(j.s, plane(m), rows.View(), m.View(), 1, 0, wrap))
		j.do(blur(j.s, plane(m), both.View(), rows.View(), 0, 1, wrap))
		j.do(halve(j.s, half, both))
	})
	return half
}

// like returns a zeroed image of m's size.
func like[T, U any](j *job, m imaging.Image[U]) imaging.Image[T] {
	return newImage[T](j, m.Width, m.Height)
}

// plane and line are the grids with a thread for each element of m.
func plane[T any](m imaging.Image[T]) lockstep.Shape { return lockstep.Grid(m.Width, m.Height) }
func line[T any](m imaging.Image[T]) lockstep.Shape  { return lockstep.Grid(m.Width * m.Height) }
