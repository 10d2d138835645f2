package main

import (
	"context"
	"image"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/imaging"
)

type (
	photo = imaging.Image[imaging.RGBA]
	band  = imaging.Image[imaging.RGB210]
	mask  = imaging.Image[uint8]
)

// A job queues work on a stream. It keeps the first error, so that a long
// sequence of launches needs one check.
type job struct {
	s   *lockstep.Stream
	err error
}

func (j *job) do(err error) {
	if j.err == nil {
		j.err = err
	}
}

// scratch calls f and frees the images that it made. The launches that use them
// need not have run yet.
func (j *job) scratch(f func()) {
	outer := j.s
	scoped, free := outer.Scope()
	defer free()
	j.s = scoped
	f()
	j.s = outer
}

// newImage returns the zero Image after an error, which every launch refuses.
func newImage[T any](j *job, width, height int) imaging.Image[T] {
	m, err := imaging.NewImage[T](j.s, width, height)
	j.do(err)
	return m
}

// A view shows how the pictures overlap.
type view struct {
	name   string
	merge  func(s *lockstep.Stream, pano, src photo, at image.Point) error
	finish func(s *lockstep.Stream, pano photo) error // or nil
}

var views = []view{
	{"coverage", imaging.CountInputs, imaging.ColorMap},
	{"alignment", imaging.StitchingError, imaging.Amplitude},
	{"exposure", imaging.ExposureDiffRGB, imaging.DisregardNoDiffArea},
	{"checkerboard", func(s *lockstep.Stream, pano, src photo, at image.Point) error {
		return imaging.CheckerMerge(s, pano, src, at, 16)
	}, nil},
	{"grey-pair", imaging.NoBlend, nil},
}

// outputNames returns the file name for each result of render.
func outputNames() []string {
	names := []string{"panorama.png"}
	for _, v := range views {
		names = append(names, v.name+".png")
	}
	return names
}

// render returns the panorama and then the views.
func render(ctx context.Context, s *lockstep.Stream, sc *scene) ([]*image.NRGBA, error) {
	s, free := s.Scope()
	defer free()
	j := &job{s: s}
	var outputs []*image.NRGBA
	fetch := func(m photo) {
		out, err := imaging.Download(ctx, s, m)
		j.do(err)
		outputs = append(outputs, out)
	}
	var photos []photo
	for _, p := range sc.pictures {
		m, err := imaging.Upload(s, p.Image)
		j.do(err)
		photos = append(photos, m)
	}
	j.scratch(func() { fetch(blend(j, sc, photos)) })
	for _, v := range views {
		j.scratch(func() { fetch(v.draw(j, sc, photos)) })
	}
	return outputs, j.err
}

func (v view) draw(j *job, sc *scene, photos []photo) photo {
	pano := newImage[imaging.RGBA](j, sc.size.X, sc.size.Y)
	for i, src := range photos {
		j.do(v.merge(j.s, pano, src, sc.pictures[i].at))
	}
	if v.finish != nil {
		j.do(v.finish(j.s, pano))
	}
	return pano
}
