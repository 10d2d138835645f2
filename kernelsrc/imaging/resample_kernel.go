package imaging

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

// A resampler runs one thread for each element of dst. The source is w by h.

// gridIndex returns the thread's element in an image of the grid's size.
func gridIndex(t kernel.Thread) int { return t.Y()*t.SizeX() + t.X() }

// cell returns the two by two elements that the thread's element stands for,
// in reading order and with fill for those outside the source. The number
// inside is 1<<logN.
func cell[T any](t kernel.Thread, src []T, w, h int, fill T) (a, b, c, d T, logN uint32) {
	x, y := 2*t.X(), 2*t.Y()
	i := y*w + x
	a, b, c, d = src[i], fill, fill, fill
	if x+1 < w {
		b = src[i+1]
		logN++
	}
	if y+1 < h {
		c = src[i+w]
		if x+1 < w {
			d = src[i+w+1]
		}
		logN++
	}
	return a, b, c, d, logN
}

// taps returns the four source elements nearest to the thread's. Their weights
// are 9, 3, 3 and 1.
func taps[T any](t kernel.Thread, src []T, w, h int, wrap bool) (a, b, c, d T) {
	x, x2 := nearest(t.X(), w, wrap)
	y, y2 := nearest(t.Y(), h, false)
	return src[y*w+x], src[y*w+x2], src[y2*w+x], src[y2*w+x2]
}

// nearest returns the two of n positions that lie closest to position i of a
// line twice as long.
func nearest(i, n int, wrap bool) (first, second int) {
	first = i >> 1
	second = first - 1 + 2*(i&1)
	switch {
	case second >= 0 && second < n:
		return first, second
	case wrap:
		return first, n - 1 - first
	}
	return first, first
}

// A mixture is a weighted sum of solid colours.
type mixture struct{ r, g, b, weight int32 }

// colour is the set of pixel formats.
type colour interface {
	RGBA | RGB210
	Unpack() (r, g, b, a int32)
}

// mix adds p to m, unless it is void.
func mix[P colour](m *mixture, p P, weight int32) {
	if r, g, b, a := p.Unpack(); a != 0 {
		m.r += weight * r
		m.g += weight * g
		m.b += weight * b
		m.weight += weight
	}
}

// mean returns the channels of the mixture, or four zeros if it is empty.
func (m *mixture) mean() (r, g, b, a int32) {
	if m.weight == 0 {
		return 0, 0, 0, 0
	}
	return m.r / m.weight, m.g / m.weight, m.b / m.weight, 255
}

//lockstep:kernel name=launchSubsampleRGBA
func subsampleRGBA(t kernel.Thread, dst, src []RGBA, w, h int) {
	a, b, c, d, logN := cell(t, src, w, h, 0)
	if logN > 0 {
		var m mixture
		mix(&m, a, 1)
		mix(&m, b, 1)
		mix(&m, c, 1)
		mix(&m, d, 1)
		a = PackRGBA(m.mean())
	}
	dst[gridIndex(t)] = a
}

//lockstep:kernel name=launchSubsampleMask
func subsampleMask(t kernel.Thread, dst, src []uint8, w, h int) {
	var set uint8
	if a, b, c, d, _ := cell(t, src, w, h, 0); a == 1 || b == 1 || c == 1 || d == 1 {
		set = 1
	}
	dst[gridIndex(t)] = set
}

//lockstep:kernel name=launchSubsampleInt types=uint8,uint32 types=uint32,uint64
func subsampleInt[T uint8 | uint32, Sum uint32 | uint64](t kernel.Thread, dst, src []T, w, h int) {
	a, b, c, d, logN := cell(t, src, w, h, 0)
	dst[gridIndex(t)] = T((Sum(a) + Sum(b) + Sum(c) + Sum(d)) >> logN)
}

// negativeZero returns the one number whose addition changes no other: adding
// +0 would lose the sign of -0.
func negativeZero() float32 { return math.Float32frombits(1 << 31) }

func average(a, b, c, d float32, logN uint32) float32 {
	return (a + b + c + d) / float32(int32(1)<<logN)
}

//lockstep:kernel name=launchSubsampleFloat
func subsampleFloat(t kernel.Thread, dst, src []float32, w, h int) {
	dst[gridIndex(t)] = average(cell(t, src, w, h, negativeZero()))
}

//lockstep:kernel name=launchSubsampleFloat2
func subsampleFloat2(t kernel.Thread, dst, src []Float2, w, h int) {
	a, b, c, d, logN := cell(t, src, w, h, Float2{negativeZero(), negativeZero()})
	dst[gridIndex(t)] = Float2{average(a.X, b.X, c.X, d.X, logN), average(a.Y, b.Y, c.Y, d.Y, logN)}
}

// interpolateColour returns the weighted mean of the thread's solid taps.
func interpolateColour[P colour](t kernel.Thread, src []P, w, h int, wrap bool) (r, g, b, a int32) {
	near, beside, above, across := taps(t, src, w, h, wrap)
	var m mixture
	mix(&m, near, 9)
	mix(&m, beside, 3)
	mix(&m, above, 3)
	mix(&m, across, 1)
	return m.mean()
}

//lockstep:kernel name=launchUpsampleRGBA
func upsampleRGBA(t kernel.Thread, dst, src []RGBA, w, h int, wrap bool) {
	dst[gridIndex(t)] = PackRGBA(interpolateColour(t, src, w, h, wrap))
}

//lockstep:kernel name=launchUpsampleRGB210
func upsampleRGB210(t kernel.Thread, dst, src []RGB210, w, h int, wrap bool) {
	dst[gridIndex(t)] = PackRGB210(interpolateColour(t, src, w, h, wrap))
}

//lockstep:kernel name=launchUpsampleInt types=uint8,uint32 types=uint32,uint64
func upsampleInt[T uint8 | uint32, Sum uint32 | uint64](t kernel.Thread, dst, src []T, w, h int, wrap bool) {
	a, b, c, d := taps(t, src, w, h, wrap)
	dst[gridIndex(t)] = T((9*Sum(a) + 3*(Sum(b)+Sum(c)) + Sum(d)) / 16)
}

func interpolate(a, b, c, d float32) float32 { return 9.0/16*a + 3.0/16*(b+c) + 1.0/16*d }

//lockstep:kernel name=launchUpsampleFloat
func upsampleFloat(t kernel.Thread, dst, src []float32, w, h int, wrap bool) {
	dst[gridIndex(t)] = interpolate(taps(t, src, w, h, wrap))
}

//lockstep:kernel name=launchUpsampleFloat2
func upsampleFloat2(t kernel.Thread, dst, src []Float2, w, h int, wrap bool) {
	a, b, c, d := taps(t, src, w, h, wrap)
	dst[gridIndex(t)] = Float2{interpolate(a.X, b.X, c.X, d.X), interpolate(a.Y, b.Y, c.Y, d.Y)}
}
