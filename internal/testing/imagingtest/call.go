// Package imagingtest describes calls of the imaging operations as data, and
// answers them twice: on a device, and with a model in plain Go that shares no
// code with the kernels. Tests and the conformance suite compare the two.
//
// Of this module, it imports only the root package and kernelsrc/imaging.
package imagingtest

import (
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/imaging"
)

// A Call is one use of an operation, as a line of a vector file gives it. Each
// word of an image is a byte, a pixel, or the bits of a float.
type Call struct {
	ID            string
	Op, Type      string
	Width, Height int // of the panorama, or of the larger image
	Dst, Src      []uint32

	SrcWidth    int `json:"src_width"`
	SrcHeight   int `json:"src_height"`
	Left, Top   int
	CheckerSize int `json:"checker_size"`
	Wrap        bool
}

type rgba = imaging.Image[imaging.RGBA]

// Run returns the destination after the call.
func (c *Call) Run(ctx context.Context, s *lockstep.Stream) ([]uint32, error) {
	r := runner{ctx, s, c}
	switch c.Op + " " + c.Type {
	case "countInputs rgba":
		return r.merge(imaging.CountInputs)
	case "stitchingError rgba":
		return r.merge(imaging.StitchingError)
	case "exposureDiffRGB rgba":
		return r.merge(imaging.ExposureDiffRGB)
	case "checkerMerge rgba":
		return r.merge(func(s *lockstep.Stream, pano, src rgba, at image.Point) error {
			return imaging.CheckerMerge(s, pano, src, at, c.CheckerSize)
		})
	case "noblend rgba":
		return r.merge(imaging.NoBlend)
	case "colorMap rgba":
		return r.finish(imaging.ColorMap)
	case "amplitude rgba":
		return r.finish(imaging.Amplitude)
	case "disregardNoDiffArea rgba":
		return r.finish(imaging.DisregardNoDiffArea)
	case "subsample22 u8":
		return subsample(r, imaging.Subsample[uint8])
	case "subsample22 u32":
		return subsample(r, imaging.Subsample[uint32])
	case "subsample22 f32":
		return subsample(r, imaging.Subsample[float32])
	case "subsample22 f32x2":
		return subsample(r, imaging.Subsample[imaging.Float2])
	case "subsample22RGBA rgba":
		return subsample(r, imaging.SubsampleRGBA)
	case "subsampleMask22 u8":
		return subsample(r, imaging.SubsampleMask)
	case "upsample22 u8":
		return upsample(r, imaging.Upsample[uint8])
	case "upsample22 u32":
		return upsample(r, imaging.Upsample[uint32])
	case "upsample22 f32":
		return upsample(r, imaging.Upsample[float32])
	case "upsample22 f32x2":
		return upsample(r, imaging.Upsample[imaging.Float2])
	case "upsample22RGBA rgba":
		return upsample(r, imaging.UpsampleRGBA)
	case "upsample22RGB210 rgb210":
		return upsample(r, imaging.UpsampleRGB210)
	}
	return nil, fmt.Errorf("no operation %q on %q", c.Op, c.Type)
}

type runner struct {
	ctx context.Context
	s   *lockstep.Stream
	*Call
}

// A plane is an image in host memory.
type plane struct {
	words         []uint32
	width, height int
}

func (r runner) merge(op func(*lockstep.Stream, rgba, rgba, image.Point) error) ([]uint32, error) {
	return apply(r, plane{r.Dst, r.Width, r.Height}, plane{r.Src, r.SrcWidth, r.SrcHeight},
		func(s *lockstep.Stream, pano, src rgba) error { return op(s, pano, src, image.Pt(r.Left, r.Top)) })
}

func (r runner) finish(op func(*lockstep.Stream, rgba) error) ([]uint32, error) {
	return r.merge(func(s *lockstep.Stream, pano, _ rgba, _ image.Point) error { return op(s, pano) })
}

func subsample[T any](r runner, op func(s *lockstep.Stream, dst, src imaging.Image[T]) error) ([]uint32, error) {
	return apply(r, r.dirty((r.Width+1)/2, (r.Height+1)/2), plane{r.Src, r.Width, r.Height}, op)
}

func upsample[T any](r runner, op func(s *lockstep.Stream, dst, src imaging.Image[T], wrap bool) error) ([]uint32, error) {
	return apply(r, r.dirty(r.Width, r.Height), plane{r.Src, (r.Width + 1) / 2, (r.Height + 1) / 2},
		func(s *lockstep.Stream, dst, src imaging.Image[T]) error { return op(s, dst, src, r.Wrap) })
}

// dirty returns a destination in which an element that is left out shows.
func (c *Call) dirty(width, height int) plane {
	return plane{slices.Repeat([]uint32{0xa5a5a5a5}, width*height*c.lanes()), width, height}
}

// lanes returns the number of words in an element.
func (c *Call) lanes() int {
	if c.Type == "f32x2" {
		return 2
	}
	return 1
}

func apply[T any](r runner, dst, src plane, op func(s *lockstep.Stream, dst, src imaging.Image[T]) error) ([]uint32, error) {
	var zero T
	wordSize := min(binary.Size(zero), 4)
	var images [2]imaging.Image[T]
	var raw [2]*lockstep.Buffer[byte]
	for i, p := range []plane{dst, src} {
		var data []byte
		for _, w := range p.words {
			data = binary.LittleEndian.AppendUint32(data, w)[:len(data)+wordSize]
		}
		var err error
		if raw[i], err = lockstep.Upload(r.s, data); err != nil {
			return nil, err
		}
		defer raw[i].Close()
		images[i].Width, images[i].Height = p.width, p.height
		if images[i].Pix, err = lockstep.Reinterpret[T](raw[i]); err != nil {
			return nil, err
		}
	}
	if err := op(r.s, images[0], images[1]); err != nil {
		return nil, err
	}
	data, err := lockstep.Download(r.ctx, r.s, raw[0])
	var words []uint32
	for chunk := range slices.Chunk(data, wordSize) {
		var w [4]byte
		copy(w[:], chunk)
		words = append(words, binary.LittleEndian.Uint32(w[:]))
	}
	return words, err
}
