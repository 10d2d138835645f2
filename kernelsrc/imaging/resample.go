package imaging

import (
	"cmp"

	"github.com/lockstep-go/lockstep"
)

// Sample is the set of element types that are resampled as plain numbers.
type Sample interface {
	uint8 | uint32 | float32 | Float2
}

// Half returns the length of a side of n elements after subsampling: n/2,
// rounded up.
func Half(n int) int { return n - n/2 }

// Subsample sets each element of dst to the mean of two by two elements of src,
// or of fewer at an odd edge. Each side of dst must be [Half] that of src, and
// the two must not overlap. An integer mean is rounded down.
func Subsample[T Sample](s *lockstep.Stream, dst, src Image[T]) error {
	var launch any
	switch any(dst).(type) {
	case Image[uint8]:
		launch = subsampler[uint8](launchSubsampleInt[uint8, uint32])
	case Image[uint32]:
		launch = subsampler[uint32](launchSubsampleInt[uint32, uint64])
	case Image[float32]:
		launch = subsampler[float32](launchSubsampleFloat)
	case Image[Float2]:
		launch = subsampler[Float2](launchSubsampleFloat2)
	}
	return subsample(s.Within("imaging.Subsample"), dst, src, launch.(subsampler[T]))
}

// SubsampleRGBA is [Subsample] for colours. The mean is of the solid pixels and
// has alpha 255; it is the word 0 if there are none. Where both sides are odd,
// the last pixel is copied as it is.
func SubsampleRGBA(s *lockstep.Stream, dst, src Image[RGBA]) error {
	return subsample(s.Within("imaging.SubsampleRGBA"), dst, src, launchSubsampleRGBA)
}

// SubsampleMask is [Subsample] for masks. It gives 1 where any of the elements
// is exactly 1, and 0 elsewhere.
func SubsampleMask(s *lockstep.Stream, dst, src Image[uint8]) error {
	return subsample(s.Within("imaging.SubsampleMask"), dst, src, launchSubsampleMask)
}

// Upsample interpolates each element of dst from the four nearest of src, with
// weights of 9, 3, 3 and 1 sixteenths. Each side of src must be [Half] that of
// dst, and the two must not overlap. With wrap, the first and last columns of
// src are neighbours. An integer result is rounded down.
func Upsample[T Sample](s *lockstep.Stream, dst, src Image[T], wrap bool) error {
	var launch any
	switch any(dst).(type) {
	case Image[uint8]:
		launch = upsampler[uint8](launchUpsampleInt[uint8, uint32])
	case Image[uint32]:
		launch = upsampler[uint32](launchUpsampleInt[uint32, uint64])
	case Image[float32]:
		launch = upsampler[float32](launchUpsampleFloat)
	case Image[Float2]:
		launch = upsampler[Float2](launchUpsampleFloat2)
	}
	return upsample(s.Within("imaging.Upsample"), dst, src, wrap, launch.(upsampler[T]))
}

// UpsampleRGBA is [Upsample] for colours. The weighted mean is of the solid
// pixels and has alpha 255; it is the word 0 if there are none.
func UpsampleRGBA(s *lockstep.Stream, dst, src Image[RGBA], wrap bool) error {
	return upsample(s.Within("imaging.UpsampleRGBA"), dst, src, wrap, launchUpsampleRGBA)
}

// UpsampleRGB210 is [UpsampleRGBA] for signed channels, which it rounds toward
// zero.
func UpsampleRGB210(s *lockstep.Stream, dst, src Image[RGB210], wrap bool) error {
	return upsample(s.Within("imaging.UpsampleRGB210"), dst, src, wrap, launchUpsampleRGB210)
}

type (
	subsampler[T any] func(s *lockstep.Stream, grid lockstep.Shape, dst, src *lockstep.Buffer[T], w, h int, defs ...lockstep.Definition) error
	upsampler[T any]  func(s *lockstep.Stream, grid lockstep.Shape, dst, src *lockstep.Buffer[T], w, h int, wrap bool, defs ...lockstep.Definition) error
)

func subsample[T any](s *lockstep.Stream, dst, src Image[T], launch subsampler[T]) error {
	if err := cmp.Or(checkPair(dst, src), checkHalf(dst, src)); err != nil {
		return err
	}
	return launch(s, lockstep.Grid(dst.Width, dst.Height), dst.Pix, src.Pix, src.Width, src.Height)
}

func upsample[T any](s *lockstep.Stream, dst, src Image[T], wrap bool, launch upsampler[T]) error {
	if err := cmp.Or(checkPair(dst, src), checkHalf(src, dst)); err != nil {
		return err
	}
	return launch(s, lockstep.Grid(dst.Width, dst.Height), dst.Pix, src.Pix, src.Width, src.Height, wrap)
}

func checkHalf[T any](small, large Image[T]) error {
	if w, h := Half(large.Width), Half(large.Height); small.Width != w || small.Height != h {
		return invalid("half of %dx%d is %dx%d, not %dx%d", large.Width, large.Height, w, h, small.Width, small.Height)
	}
	return nil
}
