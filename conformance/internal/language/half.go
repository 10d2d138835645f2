package language

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

var halfCases = feature("half",
	entry{"widenHalves", func(t trial) {
		all := allHalves()
		t.launch("widenHalves", grid(len(all)), given(all), yields(each(all, binary16.widen)...), yields(each(all, bfloat16.widen)...))
	}},
	narrowCase[float32]("toFloat16", binary16, kernel.Float16FromBits),
	narrowCase[float64]("toFloat16", binary16, kernel.Float16FromBits),
	narrowCase[float32]("toBFloat16", bfloat16, kernel.BFloat16FromBits),
	narrowCase[float64]("toBFloat16", bfloat16, kernel.BFloat16FromBits),
	entry{"moveHalves", func(t trial) {
		all := each(allHalves(), kernel.Float16FromBits)
		t.launch("moveHalves", grid(len(all)), given(all), yields(all...))
	}},
)

func allHalves() []uint16 { return tabulate(1<<16, func(i int) uint16 { return uint16(i) }) }

// A halfFormat is a 16-bit float format.
type halfFormat struct {
	fractionBits, bias int
	inf, nan           uint16
}

var (
	binary16 = halfFormat{10, 15, 0x7c00, 0x7e00}
	bfloat16 = halfFormat{7, 127, 0x7f80, 0x7fc0}
)

const halfSign = 0x8000

// magnitude decodes h, which has no sign. Infinity gives the power of two after the finite values.
func (f halfFormat) magnitude(h uint16) float64 {
	exponent, fraction := int(h>>f.fractionBits), int(h)%(1<<f.fractionBits)
	if exponent > 0 {
		fraction += 1 << f.fractionBits
	}
	return math.Ldexp(float64(fraction), max(exponent, 1)-f.bias-f.fractionBits)
}

func (f halfFormat) widen(h uint16) float32 {
	switch {
	case h&halfSign != 0:
		return -f.widen(h &^ halfSign)
	case h > f.inf:
		return float32(math.NaN())
	case h == f.inf:
		return float32(math.Inf(1))
	}
	return float32(f.magnitude(h))
}

// narrowCase rounds every finite half, the tie above it and both neighbours of that tie.
func narrowCase[F kernel.Float, H any](kernel string, f halfFormat, fromBits func(uint16) H) entry {
	return generic[F](kernel, func(t trial, name string) {
		in, want := []F{F(math.NaN()), F(math.Float64frombits(0xfff4 << 48))}, []H{fromBits(f.nan), fromBits(f.nan)}
		add := func(x F, h uint16) {
			in, want = append(in, x, -x), append(want, fromBits(h), fromBits(h|halfSign))
		}
		for h := range f.inf {
			tie := F((f.magnitude(h) + f.magnitude(h+1)) / 2)
			add(F(f.magnitude(h)), h)
			add(step(tie, -1), h)
			add(tie, h+h%2)
			add(step(tie, 1), h+1)
		}
		inf := F(math.Inf(1))
		add(inf, f.inf)
		add(step(inf, -1), f.inf)
		add(step[F](0, 1), 0)
		t.launch(name, grid(len(in)), given(in), yields(want...))
	})
}
