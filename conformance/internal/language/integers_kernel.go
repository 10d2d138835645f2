package language

import "github.com/lockstep-go/lockstep/kernel"

// integerOps holds each operator's result widened, which shows whether it
// wrapped at its own width.
type integerOps struct {
	Add, Sub, Mul, Quo, Rem      int64
	And, Or, Xor, AndNot         int64
	Shl, Shr, Min, Max, Neg, Not int64
	Order                        int
}

func operate[T integer](a, b T) integerOps {
	r := integerOps{
		Add: int64(a + b), Sub: int64(a - b), Mul: int64(a * b),
		And: int64(a & b), Or: int64(a | b), Xor: int64(a ^ b), AndNot: int64(a &^ b),
		Min: int64(min(a, b)), Max: int64(max(a, b)), Neg: int64(-a), Not: int64(^a),
		Order: order(a, b),
	}
	if b != 0 {
		r.Quo, r.Rem = int64(a/b), int64(a%b)
	}
	if b >= 0 {
		r.Shl, r.Shr = int64(a<<b), int64(a>>b)
	}
	return r
}

type integerPair struct {
	Varying, UniformRight, UniformLeft, Uniform integerOps
	Affine                                      integerOps // wraps between neighbouring threads
	Bounded                                     integerOps // of operands whose range a compiler can see
}

//lockstep:kernel types=int8 types=int16 types=int32 types=int64 types=int types=uint8 types=uint16 types=uint32 types=uint64 types=uint types=uintptr
func integerPairs[T integer](t kernel.Thread, in []T, out []integerPair) {
	i, n := t.X(), len(in)
	x := in[i]
	for j, u := range in {
		o, y := &out[i*n+j], in[(i+j)%n]
		o.Varying = operate(x, y)
		o.UniformRight = operate(x, u)
		o.UniformLeft = operate(u, x)
		for k, v := range in {
			if k == i {
				o.Uniform = operate(v, u)
			}
		}
		o.Affine = operate(u+T(i)-5, in[n-1-j])
		o.Bounded = operate(T(int32(x)), T(uint32(y)))
	}
}

type bothSides struct{ Right, Left integerOps }

func withConstant[T integer](x, c T) bothSides { return bothSides{operate(x, c), operate(c, x)} }

// divide returns the quotient and remainder of x by d, as far as T holds d.
func divide[T integer](x T, d int64) [2]T { return [2]T{x / T(d), x % T(d)} }

func widthOf[T integer](x T) T {
	switch any(x).(type) {
	case int8, uint8:
		return 8
	case int16, uint16:
		return 16
	case int32, uint32:
		return 32
	}
	return 64
}

type integerConstant[T integer] struct {
	Zero, One, Ones, Eight, LastBit, Width, Top, BelowTop bothSides

	Folded   [6]integerOps
	Divided  [12][2]T
	Literals [10]T
}

//lockstep:kernel types=int8 types=int16 types=int32 types=int64 types=uint8 types=uint16 types=uint32 types=uint64
func integerConstants[T integer](t kernel.Thread, in []T, out []integerConstant[T]) {
	x, o := in[t.X()], &out[t.X()]
	width, ones := widthOf(x), ^T(0)
	top := T(1) << (width - 1)
	o.Zero, o.One, o.Ones, o.Eight = withConstant(x, 0), withConstant(x, 1), withConstant(x, ones), withConstant(x, 8)
	o.LastBit, o.Width = withConstant(x, width-1), withConstant(x, width)
	o.Top, o.BelowTop = withConstant(x, top), withConstant(x, top-1)
	o.Folded = [...]integerOps{
		operate(top, ones), operate(top-1, top-1), operate(ones-6, 2),
		operate(top, width), operate(ones, width-1), operate(7, ones-1),
	}
	o.Divided = [...][2]T{
		divide(x, 2), divide(x, 3), divide(x, 7), divide(x, 10), divide(x, 255), divide(x, 641),
		divide(x, -2), divide(x, -3), divide(x, -7), divide(x, -64), divide(x, 1<<32+5), divide(x, 1<<62+1<<30+13),
	}
	o.Literals = [...]T{x / 7, x % 7, x / 16, x % 16, x * 127, x << 3, x >> 3, 100 - x, - -x, ^^x}
}

// shifted shifts a value of each width by a count of type C.
func shifted[C integer](x int64, n C) [16]int64 {
	return [...]int64{
		int64(int8(x) << n), int64(int8(x) >> n), int64(uint8(x) << n), int64(uint8(x) >> n),
		int64(int16(x) << n), int64(int16(x) >> n), int64(uint16(x) << n), int64(uint16(x) >> n),
		int64(int32(x) << n), int64(int32(x) >> n), int64(uint32(x) << n), int64(uint32(x) >> n),
		x << n, x >> n, int64(uint64(x) << n), int64(uint64(x) >> n),
	}
}

type shiftCounts struct{ Uint8, Int16, Uint32, Uint64, Uniform, Masked [16]int64 }

//lockstep:kernel
func mixedShifts(t kernel.Thread, in []int64, out []shiftCounts) {
	x := in[t.X()]
	for j, u := range in {
		n := in[(t.X()+j)%len(in)]
		out[t.X()*len(in)+j] = shiftCounts{
			shifted(x, uint8(n)), shifted(x, int16(n&0x7fff)), shifted(x, uint32(n)),
			shifted(x, uint64(n)), shifted(x, uint64(u)), shifted(x, n&63),
		}
	}
}

//lockstep:kernel
func assignOperators(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		a, b, c := int8(x*9), uint16(x*2777), uint32(x)*0x9e3779b9
		a += 100
		b -= 40000
		c *= c
		r[0], r[1], r[2] = int(a), int(b), int(c)
		a /= -3
		b *= b
		c %= uint32(b) + 1
		r[3], r[4], r[5] = int(a), int(b), int(c)
		a <<= x & 7
		b &^= uint16(a)
		c ^= uint32(a)
		c >>= x
		c |= 1 << x
		b &= 0x8fff
		r[6], r[7], r[8] = int(a), int(b), int(c)
		d, e := int8(120+x&7), uint8(x&3)
		d++
		e--
		r[9], r[10], r[11] = int(d), int(e), min(x, 9, int(a))+max(int(b), x, +int(d))
		return r
	})
}

// wideArithmetic leaves 32 bits in ways that are easy to overlook when a
// compiler narrows what it takes for an index.
//
//lockstep:kernel
func wideArithmetic(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) results {
		big := x + (1<<31 - 9)
		return results{
			x << 31, x * (1 << 30) / 3, big, bit(big > 0), int(int32(big)), int(uint32(x - 9)),
			big * big % 1000003, bit(int32(big)+1 > int32(big)), bit(x+(1<<63-9) > x),
			(x + -1<<63) / -1, -(x + -1<<63), bit(uint(x-9) < 5),
		}
	})
}

// smallQuotients divides numbers of 20 bits, which a GPU may do by way of floats.
//
//lockstep:kernel
func smallQuotients(t kernel.Thread, in [][2]int32, out [][4]int32) {
	x, y := in[t.X()][0]<<12>>12, in[t.X()][1]
	u, v := uint32(x)&(1<<19-1), uint32(y)&(1<<31-1)
	out[t.X()] = [4]int32{x / y, x % y, int32(u / v), int32(u % v)}
}
