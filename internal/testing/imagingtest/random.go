package imagingtest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// An Operation is an operation on one element type.
type Operation struct{ Op, Type string }

// Operations lists all that there are.
var Operations = []Operation{
	{"countInputs", "rgba"}, {"stitchingError", "rgba"}, {"exposureDiffRGB", "rgba"}, {"checkerMerge", "rgba"}, {"noblend", "rgba"},
	{"colorMap", "rgba"}, {"amplitude", "rgba"}, {"disregardNoDiffArea", "rgba"},
	{"subsample22", "u8"}, {"subsample22", "u32"}, {"subsample22", "f32"}, {"subsample22", "f32x2"},
	{"subsample22RGBA", "rgba"}, {"subsampleMask22", "u8"},
	{"upsample22", "u8"}, {"upsample22", "u32"}, {"upsample22", "f32"}, {"upsample22", "f32x2"},
	{"upsample22RGBA", "rgba"}, {"upsample22RGB210", "rgb210"},
}

// Call returns a call on a panorama or larger image of the given size. The seed
// decides everything else.
func (o Operation) Call(width, height int, seed uint64) *Call {
	r := rand.New(rand.NewPCG(seed, uint64(width<<20+height)))
	c := &Call{
		ID: fmt.Sprintf("%s %s %dx%d seed %d", o.Op, o.Type, width, height, seed),
		Op: o.Op, Type: o.Type, Width: width, Height: height,
	}
	words := func(n int) []uint32 {
		out := make([]uint32, n*c.lanes())
		for i := range out {
			out[i] = randomWord(r, o.Type)
		}
		return out
	}
	switch {
	case strings.HasPrefix(o.Op, "subsample"):
		c.Src = words(width * height)
	case strings.HasPrefix(o.Op, "upsample"):
		c.Src, c.Wrap = words((width+1)/2*((height+1)/2)), seed%2 == 1
	case finishers[o.Op] != nil:
		c.Dst = words(width * height)
	default:
		c.SrcWidth, c.SrcHeight = width-r.IntN(width/2+1), height-r.IntN(height/2+1)
		c.Left, c.Top, c.CheckerSize = r.IntN(2*width+1), r.IntN(height/2+2), r.IntN(6)
		c.Dst, c.Src = words(width*height), words(c.SrcWidth*c.SrcHeight)
	}
	return c
}

// randomWord favours the values at which the operations change course.
func randomWord(r *rand.Rand, typ string) uint32 {
	either := func(usual uint32, special ...uint32) uint32 {
		if r.IntN(2) == 0 {
			return usual
		}
		return special[r.IntN(len(special))]
	}
	w := r.Uint32()
	switch typ {
	case "u8":
		return either(w&0xff, 0, 1, 2, 255)
	case "u32":
		return either(w, 0, 1, 0xc0000000, 0xffffffff)
	case "rgba":
		alpha := either(w>>24, 0, 0, 1, 2, 3, 64, 128, 192, 255)
		return either(alpha<<24|w&0xffffff, alpha<<24|w&0x1ffff, w&15, w&0xc003ffff|1<<31)
	case "f32", "f32x2":
		if r.IntN(4) > 0 {
			return w&0x81ffffff | 0x40000000 // near enough to each other that sums round
		}
		return either(w&0x807fffff, 0, 1<<31, 1<<31, 0x7f7fffff, 0x7f800000, 0xff800000, 0xffc00001)
	}
	return w
}
