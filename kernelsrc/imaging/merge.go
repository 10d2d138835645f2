package imaging

import (
	"image"

	"github.com/lockstep-go/lockstep"
)

// CountInputs adds 1 to each word of pano that a solid pixel of src lands on.
// [ColorMap] finishes the view.
//
// It is one of five mergers, which all place src alike. Its top left pixel lands
// at the given point, which must not be negative. It wraps around the sides of
// pano, is cut off at the bottom, and must not be wider. A void pixel changes
// nothing. To make a view, zero a panorama and merge each input in turn.
func CountInputs(s *lockstep.Stream, pano, src Image[RGBA], at image.Point) error {
	return place(s.Within("imaging.CountInputs"), pano, src, at, launchCountInputs)
}

// StitchingError records the squared distance between the colours of the first
// two inputs at each pixel. [Amplitude] finishes the view. It places src as
// [CountInputs] does.
func StitchingError(s *lockstep.Stream, pano, src Image[RGBA], at image.Point) error {
	return place(s.Within("imaging.StitchingError"), pano, src, at, launchStitchingError)
}

// ExposureDiffRGB records each channel's absolute difference between the first
// two inputs at each pixel. [DisregardNoDiffArea] finishes the view. It places
// src as [CountInputs] does.
func ExposureDiffRGB(s *lockstep.Stream, pano, src Image[RGBA], at image.Point) error {
	return place(s.Within("imaging.ExposureDiffRGB"), pano, src, at, launchExposureDiffRGB)
}

// CheckerMerge shows overlapping inputs on alternate squares of the given side.
// A side of 0 or 1 shows the second input throughout. It places src as
// [CountInputs] does.
func CheckerMerge(s *lockstep.Stream, pano, src Image[RGBA], at image.Point, side int) error {
	if side < 0 {
		return invalid("the side of a square is %d", side)
	}
	return place(s.Within("imaging.CheckerMerge"), pano, src, at, func(s *lockstep.Stream, grid lockstep.Shape, pano, src *lockstep.Buffer[RGBA], at placement, _ ...lockstep.Definition) error {
		return launchCheckerMerge(s, grid, pano, src, at, side)
	})
}

// NoBlend shows the grey level of the first input at each pixel in red, and
// that of the second in green. Only overlaps become solid. It places src as
// [CountInputs] does.
func NoBlend(s *lockstep.Stream, pano, src Image[RGBA], at image.Point) error {
	return place(s.Within("imaging.NoBlend"), pano, src, at, launchNoBlend)
}

type merger func(s *lockstep.Stream, grid lockstep.Shape, pano, src *lockstep.Buffer[RGBA], at placement, defs ...lockstep.Definition) error

func place(s *lockstep.Stream, pano, src Image[RGBA], at image.Point, launch merger) error {
	if err := checkPair(pano, src); err != nil {
		return err
	}
	if at.X < 0 || at.Y < 0 {
		return invalid("the offset %v is negative", at)
	}
	if src.Width > pano.Width && src.Height > 0 {
		return invalid("the source is %d wide, and the panorama only %d", src.Width, pano.Width)
	}
	rows := max(0, min(src.Height, pano.Height-at.Y))
	return launch(s, lockstep.Grid(src.Width, rows), pano.Pix, src.Pix, placement{pano.Width, at.X % max(pano.Width, 1), at.Y})
}

// ColorMap turns the counts of [CountInputs] into colours: red for none, and a
// lighter blue for each further input.
func ColorMap(s *lockstep.Stream, pano Image[RGBA]) error {
	return finish(s.Within("imaging.ColorMap"), pano, launchColorMap)
}

// Amplitude turns the distances of [StitchingError] into colours, from green
// for none to red for the greatest. A pixel of one input keeps its colour.
func Amplitude(s *lockstep.Stream, pano Image[RGBA]) error {
	return finish(s.Within("imaging.Amplitude"), pano, launchAmplitude)
}

// DisregardNoDiffArea zeroes the pixels where [ExposureDiffRGB] met fewer than
// two inputs.
func DisregardNoDiffArea(s *lockstep.Stream, pano Image[RGBA]) error {
	return finish(s.Within("imaging.DisregardNoDiffArea"), pano, launchDisregardNoDiffArea)
}

type finisher func(s *lockstep.Stream, grid lockstep.Shape, pano *lockstep.Buffer[RGBA], defs ...lockstep.Definition) error

func finish(s *lockstep.Stream, pano Image[RGBA], launch finisher) error {
	if err := pano.check("panorama"); err != nil {
		return err
	}
	return launch(s, lockstep.Grid(pano.Pix.Len()), pano.Pix)
}
