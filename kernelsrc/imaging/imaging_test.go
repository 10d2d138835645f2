package imaging_test

import (
	"errors"
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/imagingtest"
	"github.com/lockstep-go/lockstep/kernelsrc/imaging"
)

func checkCall(t *testing.T, dev *lockstep.Device, c *imagingtest.Call, want []uint32) {
	t.Helper()
	got, err := c.Run(t.Context(), dev.Stream())
	if err != nil {
		t.Fatalf("%s: %v", c.ID, err)
	}
	checkWords(t, c.ID, got, want)
}

func checkWords(t *testing.T, name string, got, want []uint32) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d words, want %d", name, len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("%s: word %d is %08x, want %08x", name, i, got[i], want[i])
			return
		}
	}
}

func TestAgainstPlainGo(t *testing.T) {
	sizes := []image.Point{{0, 0}, {0, 3}, {3, 0}, {1, 1}, {1, 6}, {7, 1}, {2, 2}, {3, 3}, {16, 5}, {33, 18}, {131, 7}}
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		for _, op := range imagingtest.Operations {
			for _, size := range sizes {
				for seed := range uint64(2) {
					c := op.Call(size.X, size.Y, seed)
					checkCall(t, dev, c, c.Model())
				}
			}
		}
	})
}

// These answers are worked out by hand, so they hold the model to account too.
func TestKnownAnswers(t *testing.T) {
	const p, q, minusZero = 0xff1e140a, 0xff1e100d, 1 << 31
	type words = []uint32
	merge := func(op string, d uint32) imagingtest.Call {
		return imagingtest.Call{Op: op, Type: "rgba", Width: 2, Height: 1, Dst: words{0, d}, SrcWidth: 2, SrcHeight: 1, Src: words{p, q}}
	}
	resample := func(op, typ string, w, h int, wrap bool, src ...uint32) imagingtest.Call {
		return imagingtest.Call{Op: op, Type: typ, Width: w, Height: h, Wrap: wrap, Src: src}
	}
	tests := []struct {
		call imagingtest.Call
		want words
	}{
		{merge("countInputs", 0xffffffff), words{1, 0}},
		{merge("stitchingError", 0x401e140a), words{0x401e140a, 0xc0000019}},
		{merge("exposureDiffRGB", 0x011e140a), words{0x011e140a, 0x03000403}},
		{merge("checkerMerge", 0x011e140a), words{0x011e140a, 0x031e100d}},
		{merge("noblend", 0x00010012), words{0x00010012, 0x01021012}},
		{resample("subsample22", "u32", 2, 1, false, 0xffffffff, 0xfffffffd), words{0xfffffffe}},
		{resample("subsample22", "f32", 3, 1, false, minusZero, minusZero, minusZero), words{minusZero, minusZero}},
		{resample("subsample22", "f32", 1, 1, false, 0xffc00001), words{0x7fc00000}},
		{resample("subsample22RGBA", "rgba", 3, 1, false, p, 0x00636363, 0x00010203), words{p, 0x00010203}},
		{resample("upsample22", "u8", 3, 1, true, 0, 100), words{25, 25, 75}},
		{resample("upsample22", "u32", 2, 1, false, 0xc0000001), words{0xc0000001, 0xc0000001}},
		{resample("upsample22RGBA", "rgba", 4, 1, false, p, 0), words{p, p, p, 0}},
		{resample("upsample22RGB210", "rgb210", 4, 1, false, 0x800003fb, 1<<31), words{0x800003fb, 0x800003fd, 0x800003ff, 1 << 31}},
	}
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		for _, tt := range tests {
			c := tt.call
			c.ID = c.Op + " " + c.Type
			checkCall(t, dev, &c, tt.want)
			checkWords(t, "the model of "+c.ID, c.Model(), tt.want)
		}
	})
}

func TestRefusals(t *testing.T) {
	type rgba = imaging.Image[imaging.RGBA]
	s := devicetest.Open(t, "cpu").Stream()
	all, err := imaging.NewImage[imaging.RGBA](s, 64, 1)
	if err != nil {
		t.Fatal(err)
	}
	part := func(start, w, h int) rgba {
		pix, err := all.Pix.Slice(start, start+w*h)
		if err != nil {
			t.Fatal(err)
		}
		return rgba{Pix: pix, Width: w, Height: h}
	}
	second := func(_ any, err error) error { return err }
	large, small, origin := part(0, 5, 3), part(15, 3, 2), image.Point{}
	tests := []struct {
		err  error
		want string
	}{
		{second(imaging.NewImage[uint8](s, -1, -1)), "no image is -1x-1"},
		{second(imaging.NewImage[uint8](s, 1<<32, 1<<32)), "no image is 4294967296x4294967296"},
		{second(imaging.Upload(s, nil)), "nil"},
		{second(imaging.Upload(s, image.Black)), "limit"},
		{second(imaging.Download(t.Context(), s, rgba{})), "no buffer"},
		{imaging.ColorMap(s, rgba{Pix: all.Pix, Width: 8, Height: 7}), "8x7, but its buffer has 64"},
		{imaging.CountInputs(s, small, large, origin), "5 wide, and the panorama only 3"},
		{imaging.CountInputs(s, large, large, origin), "overlap"},
		{imaging.NoBlend(s, large, small, image.Pt(0, -1)), "negative"},
		{imaging.CheckerMerge(s, large, small, origin, -1), "side of a square"},
		{imaging.SubsampleRGBA(s, part(14, 3, 2), large), "overlap"},
		{imaging.SubsampleRGBA(s, part(15, 2, 1), large), "half of 5x3 is 3x2, not 2x1"},
		{imaging.UpsampleRGBA(s, small, large, false), "half of 3x2 is 2x1, not 5x3"},
	}
	for _, tt := range tests {
		if !errors.Is(tt.err, lockstep.ErrArgument) || !strings.Contains(tt.err.Error(), tt.want) {
			t.Errorf("got %v, want an ErrArgument that says %q", tt.err, tt.want)
		}
	}

	// Neighbours do not overlap, and a source far below the panorama misses it.
	if err := errors.Join(imaging.SubsampleRGBA(s, small, large), imaging.NoBlend(s, large, small, image.Pt(math.MaxInt, math.MaxInt))); err != nil {
		t.Fatal(err)
	}
	if got, err := lockstep.Download(t.Context(), s, all.Pix); err != nil || slices.Max(got) != 0 {
		t.Errorf("the refused calls left %x, %v", got, err)
	}
}
