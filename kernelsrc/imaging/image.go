package imaging

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"math"

	"github.com/lockstep-go/lockstep"
)

// An Image is a dense image on a device. The element at (x, y) is number
// y*Width + x of Pix, which holds exactly Width*Height. Close Pix to free it.
type Image[T any] struct {
	Pix           *lockstep.Buffer[T]
	Width, Height int
}

// View returns m as the argument for a kernel.View2 of your own kernel, with y as
// axis 0. If Pix is too short for m's size, it is the zero view, which a launch refuses.
func (m Image[T]) View() lockstep.View2[T] {
	v, _ := lockstep.NewView2(m.Pix, m.Height, m.Width)
	return v
}

// NewImage allocates a zeroed image.
func NewImage[T any](s *lockstep.Stream, width, height int) (Image[T], error) {
	n, err := area(width, height)
	if err != nil {
		return Image[T]{}, err
	}
	pix, err := lockstep.Alloc[T](s, n)
	if err != nil {
		return Image[T]{}, err
	}
	return Image[T]{pix, width, height}, nil
}

// Upload copies m to the stream's device, with the top left corner of its
// bounds at (0, 0). Channels keep their highest 8 bits. A pixel whose alpha is
// then zero becomes the word 0, and any other gets alpha 255, as the mergers
// expect of their sources.
func Upload(s *lockstep.Stream, m image.Image) (Image[RGBA], error) {
	words, size, err := readPixels(m)
	if err != nil {
		return Image[RGBA]{}, err
	}
	pix, err := lockstep.Upload(s, words)
	if err != nil {
		return Image[RGBA]{}, err
	}
	return Image[RGBA]{pix, size.X, size.Y}, nil
}

func readPixels(m image.Image) (words []RGBA, size image.Point, err error) {
	if m == nil {
		return nil, size, invalid("the image is nil")
	}
	// An image reports a nil pointer, short Pix or an index past its palette by panicking.
	defer func() {
		if r := recover(); r != nil {
			err = invalid("the %T is nil or malformed: %v", m, r)
		}
	}()
	r := m.Bounds()
	n, err := area(r.Dx(), r.Dy())
	if err != nil || n > maxUpload {
		return nil, size, invalid("cannot upload the bounds %v: the limit is %d pixels", r, maxUpload)
	}
	words = make([]RGBA, 0, n)
	for y := r.Min.Y; len(words) < n; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			words = append(words, fromColor(m.At(x, y)))
		}
	}
	return words, r.Size(), nil
}

// maxUpload keeps out endless images, such as an [image.Uniform].
const maxUpload = 1 << 32

func fromColor(c color.Color) RGBA {
	// The model would premultiply a 16-bit colour, and so lose a faint one.
	if c16, ok := c.(color.NRGBA64); ok {
		c = color.NRGBA{uint8(c16.R >> 8), uint8(c16.G >> 8), uint8(c16.B >> 8), uint8(c16.A >> 8)}
	}
	c8 := color.NRGBAModel.Convert(c).(color.NRGBA)
	if c8.A == 0 {
		return 0
	}
	return PackRGBA(int32(c8.R), int32(c8.G), int32(c8.B), 255)
}

// Download waits for the stream and returns m for display: a solid pixel is
// opaque, whatever marker its alpha holds, and a void one is transparent black.
func Download(ctx context.Context, s *lockstep.Stream, m Image[RGBA]) (*image.NRGBA, error) {
	if err := m.check("source"); err != nil {
		return nil, err
	}
	if ctx == nil {
		return nil, invalid("the context is nil")
	}
	words, err := lockstep.Download(ctx, s, m.Pix)
	if err != nil {
		return nil, err
	}
	out := image.NewNRGBA(image.Rect(0, 0, m.Width, m.Height))
	for i, p := range words {
		if p.Solid() {
			binary.LittleEndian.PutUint32(out.Pix[4*i:], uint32(p)|0xff<<24)
		}
	}
	return out, nil
}

func area(width, height int) (int, error) {
	if width < 0 || height < 0 || width > 0 && height > math.MaxInt/width {
		return 0, invalid("no image is %dx%d", width, height)
	}
	return width * height, nil
}

// check makes sure that m's size is that of its buffer.
func (m Image[T]) check(role string) error {
	n, err := area(m.Width, m.Height)
	switch {
	case err != nil:
		return err
	case m.Pix == nil:
		return invalid("the %s has no buffer", role)
	case m.Pix.Len() != n:
		return invalid("the %s is %dx%d, but its buffer has %d elements", role, m.Width, m.Height, m.Pix.Len())
	}
	return nil
}

// checkPair checks both images, and that they share no memory.
func checkPair[T any](dst, src Image[T]) error {
	if err := cmp.Or(dst.check("destination"), src.check("source")); err != nil {
		return err
	}
	if dst.Pix.Overlaps(src.Pix) {
		return invalid("the source and the destination overlap")
	}
	return nil
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("imaging: %w: %s", lockstep.ErrArgument, fmt.Sprintf(format, args...))
}
