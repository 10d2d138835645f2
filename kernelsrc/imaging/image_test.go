package imaging_test

import (
	"image"
	"image/color"
	"image/draw"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/imaging"
)

func TestUpload(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	r := image.Rect(-3, 5, -1, 6)
	tests := []struct {
		image draw.Image
		color color.Color
		want  [2]imaging.RGBA // an untouched pixel, and one of the colour
	}{
		{image.NewNRGBA(r), color.NRGBA{10, 20, 30, 1}, [2]imaging.RGBA{0, 0xff1e140a}},
		{image.NewNRGBA(r), color.NRGBA{10, 20, 30, 0}, [2]imaging.RGBA{0, 0}},
		{image.NewRGBA(r), color.RGBA{51, 0, 17, 51}, [2]imaging.RGBA{0, 0xff5500ff}},
		{image.NewNRGBA64(r), color.NRGBA64{0x0a0a, 0x1414, 0x1e1e, 0x0101}, [2]imaging.RGBA{0, 0xff1e140a}},
		{image.NewGray16(r), color.Gray16{0x12ff}, [2]imaging.RGBA{0xff000000, 0xff121212}},
		{image.NewCMYK(r), color.CMYK{C: 255}, [2]imaging.RGBA{0xffffffff, 0xffffff00}},
		{image.NewPaletted(r, color.Palette{color.Transparent, color.White}), color.White, [2]imaging.RGBA{0, 0xffffffff}},
	}
	for _, tt := range tests {
		tt.image.Set(-2, 5, tt.color)
		m, err := imaging.Upload(s, tt.image)
		if err != nil {
			t.Fatal(err)
		}
		got, err := lockstep.Download(t.Context(), s, m.Pix)
		if err != nil || m.Width != 2 || m.Height != 1 || !slices.Equal(got, tt.want[:]) {
			t.Errorf("%T with %v: got %dx%d %x, %v; want 2x1 %x", tt.image, tt.color, m.Width, m.Height, got, err, tt.want)
		}
	}
}

func TestDownloadHidesMarkers(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	pix, err := lockstep.Upload(s, []imaging.RGBA{0x011e140a, 0x00010012})
	if err != nil {
		t.Fatal(err)
	}
	got, err := imaging.Download(t.Context(), s, imaging.Image[imaging.RGBA]{Pix: pix, Width: 1, Height: 2})
	if err != nil {
		t.Fatal(err)
	}
	if want := []byte{10, 20, 30, 255, 0, 0, 0, 0}; got.Rect != image.Rect(0, 0, 1, 2) || !slices.Equal(got.Pix, want) {
		t.Errorf("got %v in %v, want %v in one column", got.Pix, got.Rect, want)
	}
}
