package main

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPaintedScene(t *testing.T) {
	var devices []string
	for _, dev := range devicetest.Checked(t) {
		devices = append(devices, dev.Info().ID)
	}
	sc, err := newScene(nil, 0)
	check(t, err)
	dir := t.TempDir()
	var report strings.Builder
	check(t, run(t.Context(), &report, sc, devices, dir))

	// Every machine paints the same scene and gets the same bytes from it.
	const want = "68cf699d3c1fd8442de736c11c0e28d98f2d872647cc2a18481f6b564dc5abfe"
	if strings.Count(report.String(), want) != len(devices) {
		t.Errorf("want %s on each of %v, got:\n%s", want, devices, &report)
	}
	for _, name := range outputNames() {
		data, err := os.ReadFile(filepath.Join(dir, name))
		check(t, err)
		if m, err := png.Decode(bytes.NewReader(data)); err != nil || m.Bounds().Size() != sc.size {
			t.Errorf("%s is no picture of size %v: %v", name, sc.size, err)
		}
	}
}

func blended(t *testing.T, width int, pictures ...picture) *image.NRGBA {
	t.Helper()
	sc, err := arrange(pictures, width)
	check(t, err)
	outputs, err := render(t.Context(), devicetest.Open(t, "cpu").Stream(), sc)
	check(t, err)
	return outputs[0]
}

// With nothing to blend it with, a picture's bands must add up to the picture,
// at any offset and across the wrap.
func TestBandsAddUp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	src := image.NewNRGBA(image.Rect(0, 0, 75, 131))
	for i := 0; i < len(src.Pix); i += 4 {
		if r.IntN(4) > 0 {
			copy(src.Pix[i:], []byte{byte(r.Uint32()), byte(r.Uint32()), byte(r.Uint32()), 255})
		}
	}
	for _, tt := range []struct{ width, x int }{{75, 0}, {75, 30}, {133, 7}, {133, 58}, {133, -21}, {136, 999}} {
		pano := blended(t, tt.width, picture{Image: src, at: image.Pt(tt.x, -5)})
		want := image.NewNRGBA(image.Rect(0, 0, tt.width, 131))
		for x := tt.x%tt.width - tt.width; x < tt.width; x += tt.width {
			draw.Draw(want, src.Rect.Add(image.Pt(x, 0)), src, image.Point{}, draw.Src)
		}
		if !bytes.Equal(pano.Pix, want.Pix) {
			t.Errorf("at x = %d of %d, the panorama is not the picture", tt.x, tt.width)
		}
	}
}

func flat(grey uint8, width, x, y int) picture {
	return picture{Image: &image.Gray{Pix: bytes.Repeat([]byte{grey}, width*150), Stride: width, Rect: image.Rect(0, 0, width, 150)}, at: image.Pt(x, y)}
}

// Two pictures 80 grey levels apart must meet in a gentle slope. With three
// bands, the last blur of the seam is 14 pixels wide: 6 levels a pixel at most.
func TestSeamsAreSmooth(t *testing.T) {
	for _, width := range []int{0, 240} {
		pano := blended(t, width, flat(100, 180, -33, 0), flat(180, 180, 87, 3))
		grey := func(x int) int { return int(pano.NRGBAAt(x%pano.Rect.Dx(), 75).R) }
		steps := pano.Rect.Dx()
		if width == 0 {
			steps-- // the ends do not meet
		}
		lo, hi := 255, 0
		for x := range steps {
			if step := grey(x+1) - grey(x); step < -6 || step > 6 {
				t.Errorf("width %d: a step of %d at x = %d", width, step, x)
			}
			lo, hi = min(lo, grey(x)), max(hi, grey(x))
		}
		if lo != 100 || hi != 180 {
			t.Errorf("width %d: the greys run from %d to %d, want 100 to 180", width, lo, hi)
		}
	}
}

func TestHoleShowsTheOtherPicture(t *testing.T) {
	front := image.NewNRGBA(image.Rect(0, 0, 100, 150))
	draw.Draw(front, front.Rect, image.NewUniform(color.Gray{90}), image.Point{}, draw.Src)
	draw.Draw(front, image.Rect(31, 41, 70, 99), image.Transparent, image.Point{}, draw.Src)
	for _, pano := range []*image.NRGBA{
		blended(t, 0, picture{Image: front}, flat(90, 100, 0, 0)),
		blended(t, 0, flat(90, 100, 0, 0), picture{Image: front}),
	} {
		if !bytes.Equal(pano.Pix, bytes.Repeat([]byte{90, 90, 90, 255}, 100*150)) {
			t.Error("the hole left a mark")
		}
	}
}
