package main

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/gl/glcontext"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/gltest"
)

const testStars, testFrames = 50, 4

// checkDrawing checks that the picture has each star in its place and its colour, and nothing else.
func checkDrawing(t *testing.T, report string, picture image.Image) {
	t.Helper()
	if !strings.Contains(report, agreed) {
		t.Errorf("the stars have ended elsewhere:\n%s", report)
	}
	s := devicetest.Open(t, "cpu").Stream()
	_, stars, err := simulate(t.Context(), s, s, testStars, testFrames)
	if err != nil {
		t.Fatal(err)
	}
	near := map[image.Point]bool{}
	for i, star := range stars {
		x, y := int((star.at.X+reach)*screenSide/(2*reach)), int((star.at.Y+reach)*screenSide/(2*reach))
		red, _, blue, _ := picture.At(x, y).RGBA()
		if own := [2]uint32{red, blue}[i%2]; own>>8 < 200 {
			t.Errorf("star %d is at (%d, %d), whose colour is %v", i, x, y, picture.At(x, y))
		}
		for n := range 9 {
			near[image.Pt(x-1+n%3, y-1+n/3)] = true
		}
	}
	for n := range screenSide * screenSide {
		p := image.Pt(n%screenSide, n/screenSide)
		if _, green, _, _ := picture.At(p.X, p.Y).RGBA(); green != 0 && !near[p] {
			t.Fatalf("%v is lit, and no star is there", p)
		}
	}
}

func TestPicture(t *testing.T) {
	for _, dev := range devicetest.Checked(t) {
		t.Run(dev.Info().ID, func(t *testing.T) {
			gltest.Headless(t, glcontext.Desktop).Close() // it skips the test if there can be none
			var report strings.Builder
			var file bytes.Buffer
			if err := takePicture(t.Context(), &report, &file, dev.Info().ID, testStars, testFrames); err != nil {
				t.Fatal(err)
			}
			picture, err := png.Decode(&file)
			if err != nil {
				t.Fatal(err)
			}
			checkDrawing(t, report.String(), picture)
		})
	}
}

func TestWindow(t *testing.T) {
	w := gltest.Window(t, screenSide, screenSide)
	var report strings.Builder
	var picture image.Image
	frames := 0
	err := animate(t.Context(), &report, &w.Functions, "cpu", testStars, w.Size, func() bool {
		if frames++; frames == testFrames {
			picture = snapshot(&w.Functions)
		}
		return w.Show() && frames < testFrames
	})
	if err != nil {
		t.Fatal(err)
	}
	checkDrawing(t, report.String(), picture)
}
