package main

import (
	"image"
	"image/color"
)

const paintedWidth, paintedHeight = 576, 144

// paint photographs a landscape four times, each with its own exposure and a
// little off its stated place. It uses integers alone, so that the scene is the
// same on every machine.
func paint() []picture {
	shots := []struct {
		frame    image.Rectangle
		slip     image.Point
		exposure [3]int // percent of red, green and blue
	}{
		{image.Rect(-43, 3, 157, 141), image.Pt(0, 0), [3]int{100, 100, 100}},
		{image.Rect(101, 0, 301, 138), image.Pt(1, 0), [3]int{110, 107, 104}},
		{image.Rect(246, 6, 446, 144), image.Pt(0, 1), [3]int{97, 97, 99}},
		{image.Rect(389, 2, 589, 140), image.Pt(-1, 0), [3]int{107, 102, 95}},
	}
	var pictures []picture
	for _, shot := range shots {
		m := image.NewNRGBA(shot.frame)
		for y := shot.frame.Min.Y; y < shot.frame.Max.Y; y++ {
			for x := shot.frame.Min.X; x < shot.frame.Max.X; x++ {
				c := landscape((x+shot.slip.X+paintedWidth)%paintedWidth, y+shot.slip.Y)
				expose := func(i int) uint8 { return uint8(min(c[i]*shot.exposure[i]/100, 255)) }
				m.SetNRGBA(x, y, color.NRGBA{expose(0), expose(1), expose(2), 255})
			}
		}
		pictures = append(pictures, picture{Image: m, at: shot.frame.Min})
	}
	return pictures
}

// landscape returns the red, green and blue of ridges under an evening sky.
func landscape(x, y int) [3]int {
	for ridge := 4; ridge >= 1; ridge-- {
		crest := 14 + 22*ridge + noise(x, 64, ridge)/7 + noise(x, 16, ridge)/26 + noise(x, 4, ridge)/90
		if y >= crest {
			haze := min(y-crest, 30) + noise(x, 2, y)/40
			return [3]int{150 - 33*ridge + haze, 140 - 24*ridge + haze, 175 - 30*ridge + haze}
		}
	}
	dx, dy := x-270, y-30
	if dx*dx+dy*dy < 12*12 {
		return [3]int{255, 240, 200}
	}
	glow := 40000 / (400 + dx*dx + dy*dy)
	return [3]int{90 + 2*y + glow, 130 + y/2 + glow, 200 - y/2}
}

// noise runs in straight lines between random heights from 0 to 255, which lie
// step apart and repeat after the panorama's width.
func noise(x, step, seed int) int {
	height := func(i int) int {
		h := uint32(i%(paintedWidth/step)+1000*seed+step) * 0x9e3779b1
		return int((h ^ h>>15) * 0x85ebca6b >> 24)
	}
	i, f := x/step, x%step
	return (height(i)*(step-f) + height(i+1)*f) / step
}
