package softfloat

import (
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep/kernel"
)

var trials = flag.Int("trials", 100_000, "how many random operands to try in each format")

// A format joins an encoding to the hardware's type.
type format[W Word, F float32 | float64] struct {
	encode func(F) W
	decode func(W) F
}

var (
	single = format[uint32, float32]{math.Float32bits, math.Float32frombits}
	double = format[uint64, float64]{math.Float64bits, math.Float64frombits}
)

// random returns a word that is often made of long runs, since those make ties and carries.
func random[W Word](r *rand.Rand) W {
	cut := func() W { return ^W(0) >> r.Uint32N(width[W]()) }
	switch r.IntN(4) {
	case 0:
		a, b, c := cut(), cut(), cut()
		return a ^ b ^ c
	case 1:
		return W(r.Uint64()) &^ cut()
	default:
		return W(r.Uint64())
	}
}

// each calls try on all triples of some edge cases, and on random ones that
// cancel, tie, underflow and overflow.
func (f format[W, F]) each(n int, try func(x, y, z W)) {
	var edges []W
	for _, x := range []W{0, 1, 3, implicitBit[W]() - 1, implicitBit[W](), f.encode(0.5), one[W]() - 1, one[W](), one[W]() + 1, f.encode(1.5),
		f.encode(2.5), f.encode(0x1p31), f.encode(0x1p32), f.encode(0x1p63), f.encode(0x1p64), infinity[W]() - 1, infinity[W](), infinity[W]() + 1} {
		edges = append(edges, x, x|signBit[W]())
	}
	for _, x := range edges {
		for _, y := range edges {
			for _, z := range edges {
				try(x, y, z)
			}
		}
	}
	r := rand.New(rand.NewPCG(1, 2))
	near := func(x W, binades int) W {
		return (x&infinity[W]()+W(r.IntN(2*binades+1)-binades)<<fractionBits[W]())&infinity[W]() | random[W](r)&^infinity[W]()
	}
	wobble := func(x F) W { return f.encode(x) + W(r.IntN(5)-2) }
	for range n {
		x := near([]W{random[W](r), one[W](), 0}[r.IntN(3)], 70)
		y := near([]W{random[W](r), one[W](), x, f.encode(f.decode(implicitBit[W]()) / f.decode(x))}[r.IntN(4)], 1<<r.IntN(7))
		p := F(f.decode(x) * f.decode(y))
		try(x, y, near(f.encode(p), 1<<r.IntN(8)))
		try(x, y, wobble(-p))
		try(wobble(p), y, random[W](r))
		try(wobble(f.decode(x)*f.decode(x)), wobble(f.decode(x)*f.decode(x)), x)
	}
}

func (f format[W, F]) same(got W, want F) bool {
	return got == f.encode(want) || isNaN(got) && math.IsNaN(float64(want))
}

func TestAgreesWithHardware(t *testing.T) {
	t.Run("float32", single.testAgainstHardware)
	t.Run("float64", double.testAgainstHardware)
}

func (f format[W, F]) testAgainstHardware(t *testing.T) {
	f.each(*trials, func(x, y, z W) {
		a, b, c := f.decode(x), f.decode(y), f.decode(z)
		check := func(name string, ok bool) {
			if !ok {
				t.Fatalf("%s is wrong on %#x, %#x, %#x", name, x, y, z)
			}
		}
		check("Add", f.same(Add(x, y), a+b))
		check("Sub", f.same(Sub(x, y), a-b))
		check("Mul", f.same(Mul(x, y), a*b))
		check("Div", f.same(Div(x, y), a/b))
		check("FMA", f.same(FMA(x, y, z), kernel.FMA(a, b, c)))
		check("Sqrt", f.same(Sqrt(x), kernel.Sqrt(a)))
		check("Floor", f.same(Floor(x), kernel.Floor(a)))
		check("Ceil", f.same(Ceil(x), kernel.Ceil(a)))
		check("Trunc", f.same(Trunc(x), kernel.Trunc(a)))
		check("RoundToEven", f.same(RoundToEven(x), kernel.RoundToEven(a)))
		check("Equal", Equal(x, y) == (a == b))
		check("Less", Less(x, y) == (a < b))
		check("LessEqual", LessEqual(x, y) == (a <= b))
		check("Convert to float16", Convert[uint16](x) == kernel.ToFloat16(a).Bits())
		check("Convert to float32", single.same(Convert[uint32](x), float32(a)))
		check("Convert to float64", double.same(Convert[uint64](x), float64(a)))
		n := uint64(z) << (64 - width[W]()) >> (y % 64)
		check("FromUnsigned", f.same(FromUnsigned[W](n), F(n)) && f.same(FromUnsigned[W](uint32(n)), F(uint32(n))))
		check("FromSigned", f.same(FromSigned[W](-n), F(int64(-n))) && f.same(FromSigned[W](uint32(n)), F(int32(n))))
	})
}

func TestAgreesWithBig(t *testing.T) {
	t.Run("float32", single.testAgainstBig)
	t.Run("float64", double.testAgainstBig)
}

// testAgainstBig covers what Go leaves to the hardware, or may compute in software itself.
func (f format[W, F]) testAgainstBig(t *testing.T) {
	exact := func(x W) *big.Float { return big.NewFloat(float64(f.decode(x))).SetPrec(4400) }
	f.each(*trials/10, func(x, y, z W) {
		if max(Abs(x), Abs(y), Abs(z)) < infinity[W]() {
			sum := exact(x)
			sum.Add(sum.Mul(sum, exact(y)), exact(z))
			want, _ := sum.Float64()
			if width[W]() == 32 {
				narrow, _ := sum.Float32()
				want = float64(narrow)
			}
			if got := FMA(x, y, z); !f.same(got, F(want)) {
				t.Fatalf("FMA(%#x, %#x, %#x) = %#x, want %x", x, y, z, got, want)
			}
		}
		var signed int64
		var unsigned uint64
		if !isNaN(x) {
			signed, _ = exact(x).Int64()
			unsigned, _ = exact(x).Uint64()
		}
		if ToSigned[uint64](x) != uint64(signed) || ToSigned[uint32](x) != uint32(min(max(signed, math.MinInt32), math.MaxInt32)) ||
			ToUnsigned[uint64](x) != unsigned || ToUnsigned[uint32](x) != uint32(min(unsigned, math.MaxUint32)) {
			t.Fatalf("a conversion of %#x to an integer is wrong", x)
		}
	})
}

func TestEveryFloat16(t *testing.T) {
	for i := range 1 << 16 {
		if got, want := Convert[uint32](uint16(i)), kernel.Float16FromBits(uint16(i)).Float32(); !single.same(got, want) {
			t.Fatalf("%#x gives %#x, want %x", i, got, want)
		}
	}
}

// The estimates must be short of the truth for every operand that starts with their 32 bits,
// and not by much. With -trials 2000000000 this tries them all.
func TestEstimatesKeepTheirBounds(t *testing.T) {
	for m := uint64(1 << 30); m < 1<<32; m += max(1, 1<<28/uint64(*trials)) | 1 {
		if r := float64(reciprocalRoot(uint32(m))) * math.Sqrt(float64(m+1)) / 0x1p46; r > 1 || r < 1-0x1p-26 {
			t.Fatalf("reciprocalRoot(%#x) is %v of the truth", m, r)
		}
		if d := m | 1<<31; 1<<63-uint64(reciprocal(uint32(d)))*(d+1) > 3<<33 {
			t.Fatalf("reciprocal(%#x) is %#x", d, reciprocal(uint32(d)))
		}
	}
}
