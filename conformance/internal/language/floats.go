package language

import (
	"math"
	"math/big"
	"slices"

	"github.com/lockstep-go/lockstep/kernel"
)

var floatCases = feature("floats", slices.Concat(floatCasesOf[float32](), floatCasesOf[float64](), []entry{
	{"selfDivision", func(t trial) {
		t.launch("selfDivision", grid(1024), yields(slices.Repeat([][2]int32{{1, 1}}, 1024)...))
	}},
	{"reportedFloats", func(t trial) {
		t.launch("reportedFloats", grid(1), given([]float32{1, 4097, -16785408, 4097, 0x1p-30, 10}),
			yields[float32](0, 16785410, 16785410), yields(0, -5.551115123125783e-17))
	}},
	{"literals", func(t trial) {
		t.twin("literals", literals, grid(3), given([]float32{1, 3, -0.7}), zeros[[10]float32](3), zeros[[10]float64](3))
	}},
})...)

func floatCasesOf[F float32 | float64]() []entry {
	return []entry{
		generic[F]("floatPairs", func(t trial, name string) {
			in := floatEdges[F]()
			t.twin(name, floatPairs[F], grid(len(in)), given(in), zeros[floatPair[F]](len(in)*len(in)))
		}),
		generic[F]("floatConstants", func(t trial, name string) {
			in := append(floatEdges[F](), tabulate(50, func(i int) F { return F(i) })...)
			t.twin(name, floatConstants[F], grid(len(in)), given(in), zeros[floatConstant[F]](len(in)))
		}),
		generic[F]("floatChoices", func(t trial, name string) {
			in := floatEdges[F]()
			t.twin(name, floatChoices[F], grid(len(in), len(in)), given(in), zeros[floatChoice[F]](len(in)*len(in)))
		}),
		generic[F]("floatSingles", func(t trial, name string) {
			in := append(floatEdges[F](), roundingEdges[F]()...)
			t.twin(name, floatSingles[F], grid(len(in)), given(in), zeros[floatSingle[F]](len(in)))
		}),
		generic[F]("rounding", func(t trial, name string) {
			in := hardTriples[F](8192)
			t.launch(name, grid(len(in)), given(in), yields(each(in, roundExactly)...))
		}),
		generic[F]("fusion", func(t trial, name string) {
			in := append(hardTriples[F](200), triple[F]{4097, 4097, -16785408}, triple[F]{-2 * step[F](0, 1), 1, step[F](0, 1)})
			constant := unfused(triple[F]{0.1, 10, -1})
			want := each(in, func(v triple[F]) contraction[F] { return contraction[F]{unfused(v), unfused(v), constant} })
			t.launch(name, grid(len(in)), given(in), yields(want...))
		}),
		generic[F]("fmaEdges", func(t trial, name string) {
			in := floatEdges[F]()
			n := len(in)
			want := tabulate(n*n*n, func(i int) [2]F {
				a, k := in[i/n/n], i%n
				return [2]F{exactFMA(in[i/n%n], a, in[k]), exactFMA(in[k], a, in[(k+1)%n])}
			})
			t.launch(name, grid(n, n), given(in), yields(want...))
		}),
	}
}

// roundingEdges returns values around ties, and where floats stop having fractions.
func roundingEdges[F kernel.Float]() []F {
	return around[F](0.5, 1, 1.5, 2.5, 0x1p22+0.5, 0x1p23, 0x1p24, 0x1p31, 0x1p32, 0x1p51+0.5, 0x1p52, 0x1p53, 0x1p63)
}

// hardTriples returns finite operands, none zero, whose results need care: sums
// that cancel, products on a tie that only c decides, and subnormals.
func hardTriples[F kernel.Float](n int) []triple[F] {
	p, words := precision[F](), noise(3*n)
	least := math.Ilogb(float64(step[F](0, 1)))
	// float returns an odd number of the given width, scaled to about 2^exp.
	float := func(w uint64, width, exp int) F {
		m := float64(w>>(64-width) | 1<<(width-1) | 1)
		return F(math.Ldexp(math.Copysign(m, float64(int8(w))), exp-width+1))
	}
	return tabulate(n, func(i int) triple[F] {
		u, v, w := words[3*i], words[3*i+1], words[3*i+2]
		a, b := float(u, p, int(v%9)-4), float(v, p, int(w%9)-4)
		switch i % 6 {
		case 0:
			return triple[F]{a, b, float(w, p, int(u%16)-8)}
		case 1:
			return triple[F]{a, b, -times(a, b)}
		case 2:
			return triple[F]{float(u, p/2+1, 0), float(v, p-p/2, 0), float(w, 1, -3*p)}
		case 3: // a subnormal product
			return triple[F]{float(u, p, least/2), float(v, p, least/2+int(w%32)), float(w, p, least+int(u%32))}
		case 4: // a subnormal quotient and root
			return triple[F]{float(u, p, least+int(w%48)), b, float(w, p, least+int(v%32))}
		default: // near overflow
			return triple[F]{float(u, p, -least-p), b, float(w, p, -least-p-int(v%4))}
		}
	})
}

// exact returns x with enough bits for any sum or product of two or three floats.
func exact[F kernel.Float](x F) *big.Float { return big.NewFloat(float64(x)).SetPrec(4400) }

func nearest[F kernel.Float](x *big.Float) F {
	if precision[F]() == 24 {
		f, _ := x.Float32()
		return F(f)
	}
	f, _ := x.Float64()
	return F(f)
}

func exactFMA[F kernel.Float](a, b, c F) F {
	finite := func(x F) bool { return math.Abs(float64(x)) <= math.MaxFloat64 }
	switch {
	case !finite(a) || !finite(b):
		return times(a, b) + c
	case !finite(c):
		return c
	}
	r := exact(a)
	return nearest[F](r.Add(r.Mul(r, exact(b)), exact(c)))
}

func roundExactly[F kernel.Float](v triple[F]) rounded[F] {
	a, b, c := exact(v.A), exact(v.B), exact(v.C)
	product := nearest[F](new(big.Float).Mul(a, b))
	// A quotient or root that is not a tie is further from one than 2^-200.
	quotient, root := new(big.Float).SetPrec(200), new(big.Float).SetPrec(200)
	return rounded[F]{
		Add:     nearest[F](new(big.Float).Add(a, c)),
		Mul:     product,
		Quo:     nearest[F](quotient.Quo(a, b)),
		Sqrt:    nearest[F](root.Sqrt(root.Abs(a))),
		FMA:     exactFMA(v.A, v.B, v.C),
		Unfused: nearest[F](new(big.Float).Add(exact(product), c)),
	}
}

// unfused is contract, in a form that Go may not fuse.
func unfused[F kernel.Float](v triple[F]) contractions[F] {
	a, b, c, sum := v.A, v.B, v.C, v.C
	for range 3 {
		sum += times(sum, a)
	}
	return contractions[F]{
		times(a, b) + c, c + times(a, a), times(b, b) - c, a - times(b, c),
		times(a, c) + b, times(a, 0.25) + c, times(a, 3) + times(b, -3), sum, a + 1e10 - 1e10,
	}
}
