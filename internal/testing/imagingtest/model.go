package imagingtest

import (
	"math"
	"slices"
	"strings"
)

// Model returns what Run must.
func (c *Call) Model() []uint32 {
	switch {
	case strings.HasPrefix(c.Op, "subsample"):
		return c.subsample()
	case strings.HasPrefix(c.Op, "upsample"):
		return c.upsample()
	}
	pano := slices.Clone(c.Dst)
	if finish := finishers[c.Op]; finish != nil {
		for i, v := range pano {
			pano[i] = finish(v)
		}
	}
	for i, s := range c.Src {
		x, y := (c.Left+i%c.SrcWidth)%c.Width, c.Top+i/c.SrcWidth
		if y < c.Height && s>>24 != 0 {
			pano[y*c.Width+x] = c.merge(pano[y*c.Width+x], s, x, y)
		}
	}
	return pano
}

func word(r, g, b, a int) uint32 { return uint32(r + g<<8 + b<<16 + a<<24) }

func channels(w uint32) (r, g, b, a int) {
	return int(byte(w)), int(byte(w >> 8)), int(byte(w >> 16)), int(byte(w >> 24))
}

func (c *Call) merge(d, s uint32, x, y int) uint32 {
	dr, dg, db, da := channels(d)
	r, g, b, a := channels(s)
	distance := func(p, q int) int { return max(p, q) - min(p, q) }
	er, eg, eb := distance(r, dr), distance(g, dg), distance(b, db)
	grey := (299*r + 587*g + 114*b) / 1000
	open := da&2 == 0

	switch op := c.Op; {
	case op == "countInputs":
		return d + 1
	case op == "stitchingError" && da == 0:
		return word(r, g, b, a&64)
	case op == "stitchingError" && da < 128:
		return uint32(0xc0000000 + er*er + eg*eg + eb*eb)
	case op == "exposureDiffRGB" && da == 0, op == "checkerMerge" && open && da%2 == 0:
		return word(r, g, b, a&1)
	case op == "exposureDiffRGB" && open:
		return word(er, eg, eb, 3)
	case op == "checkerMerge" && open && (c.CheckerSize < 2 || (x/c.CheckerSize+y/c.CheckerSize)%2 == 1):
		return word(r, g, b, a&3)
	case op == "checkerMerge" && open:
		return word(dr, dg, db, da&3)
	case op == "noblend" && db == 0:
		return word(grey, dg, 1, da)
	case op == "noblend" && db == 1:
		return word(dr, grey, 2, 1)
	}
	return d
}

var finishers = map[string]func(v uint32) uint32{
	"colorMap": func(v uint32) uint32 {
		if v == 0 {
			return word(255, 0, 0, 1)
		}
		t := int(255 * v)
		return word(min(255, t>>5), min(255, t>>3), min(255, t>>2), 1)
	},
	"amplitude": func(v uint32) uint32 {
		if int32(v) >= 0 {
			return v
		}
		m := 255 * min(int(v&0x3fffffff), 196608) / 196608
		return word(m, 255-m, 127, 1)
	},
	"disregardNoDiffArea": func(v uint32) uint32 { return v * (v >> 25 & 1) },
}

func (c *Call) subsample() []uint32 {
	var out []uint32
	for y := 0; y < c.Height; y += 2 {
		for x := 0; x < c.Width; x += 2 {
			for lane := range c.lanes() {
				var cell []uint32
				for j := y; j < min(y+2, c.Height); j++ {
					for i := x; i < min(x+2, c.Width); i++ {
						cell = append(cell, c.Src[(j*c.Width+i)*c.lanes()+lane])
					}
				}
				out = append(out, c.reduce(cell))
			}
		}
	}
	return out
}

func (c *Call) reduce(cell []uint32) uint32 {
	switch {
	case c.Op == "subsampleMask22" && slices.Contains(cell, 1):
		return 1
	case c.Op == "subsampleMask22":
		return 0
	case c.Type[0] == 'f':
		sum := math.Float32frombits(cell[0])
		for _, w := range cell[1:] {
			sum += math.Float32frombits(w)
		}
		return floatBits(sum / float32(len(cell)))
	case len(cell) == 1:
		return cell[0]
	}
	return c.mean(cell, []int{1, 1, 1, 1})
}

func (c *Call) upsample() []uint32 {
	w, h := (c.Width+1)/2, (c.Height+1)/2
	var out []uint32
	for y := range c.Height {
		for x := range c.Width {
			x2, y2 := x/2+x%2*2-1, max(0, min(y/2+y%2*2-1, h-1))
			if c.Wrap {
				x2 = (x2 + w) % w
			}
			x2 = max(0, min(x2, w-1))
			for lane := range c.lanes() {
				at := func(x, y int) uint32 { return c.Src[(y*w+x)*c.lanes()+lane] }
				out = append(out, c.interpolate([]uint32{at(x/2, y/2), at(x2, y/2), at(x/2, y2), at(x2, y2)}))
			}
		}
	}
	return out
}

func (c *Call) interpolate(taps []uint32) uint32 {
	if c.Type[0] != 'f' {
		return c.mean(taps, []int{9, 3, 3, 1})
	}
	t := func(i int) float32 { return math.Float32frombits(taps[i]) }
	// The conversions keep Go from fusing.
	return floatBits(float32(0.5625*t(0)) + float32(0.1875*(t(1)+t(2))) + float32(0.0625*t(3)))
}

func floatBits(x float32) uint32 {
	if math.IsNaN(float64(x)) {
		return 0x7fc00000
	}
	return math.Float32bits(x)
}

// A format says how a word holds integer channels.
type format struct {
	channels, bits int
	signed         bool
	solid          uint32 // the bits of which a solid pixel has any, or 0 for numbers
}

var formats = map[string]format{
	"u8":     {channels: 1, bits: 8},
	"u32":    {channels: 1, bits: 32},
	"rgba":   {channels: 3, bits: 8, solid: 0xff000000},
	"rgb210": {channels: 3, bits: 10, signed: true, solid: 0x80000000},
}

// mean returns the weighted mean of the solid words, channel by channel.
func (c *Call) mean(words []uint32, weights []int) uint32 {
	f := formats[c.Type]
	size := 1 << f.bits
	out := f.solid
	for ch := range f.channels {
		sum, total := 0, 0
		for i, w := range words {
			v := int(w) >> (ch * f.bits) % size
			if f.signed && v >= size/2 {
				v -= size
			}
			if f.solid == 0 || w&f.solid != 0 {
				sum, total = sum+weights[i]*v, total+weights[i]
			}
		}
		if total == 0 {
			return 0
		}
		out |= uint32((sum/total + size) % size << (ch * f.bits))
	}
	return out
}
