//nolint:unused,staticcheck // cases launch kernels by name, and test the odd forms
package language

import (
	"math"

	"github.com/lockstep-go/lockstep/kernel"
)

type floatOps[F kernel.Float] struct {
	Add, Sub, Mul, Quo, Min, Max, Copysign F
	Order, Negated                         int32
}

func operateFloat[F float32 | float64](a, b F) floatOps[F] {
	return floatOps[F]{
		a + b, a - b, a * b, a / b, min(a, b), max(a, b), kernel.Copysign(a, b),
		int32(order(a, b)), int32(bit(!(a < b)) | bit(!(a <= b))<<1 | bit(!(a > b))<<2 | bit(!(a >= b))<<3),
	}
}

type floatPair[F kernel.Float] struct {
	Varying, UniformRight, UniformLeft, Uniform floatOps[F]
}

//lockstep:kernel types=float32 types=float64
func floatPairs[F float32 | float64](t kernel.Thread, in []F, out []floatPair[F]) {
	i, n := t.X(), len(in)
	x := in[i]
	for j, u := range in {
		o := &out[i*n+j]
		o.Varying = operateFloat(x, in[(i+j)%n])
		o.UniformRight = operateFloat(x, u)
		o.UniformLeft = operateFloat(u, x)
		for k, v := range in {
			if k == i {
				o.Uniform = operateFloat(v, u)
			}
		}
	}
}

type floatSides[F kernel.Float] struct{ Right, Left floatOps[F] }

func withFloat[F float32 | float64](x, c F) floatSides[F] {
	return floatSides[F]{operateFloat(x, c), operateFloat(c, x)}
}

type floatConstant[F kernel.Float] struct {
	Zero, MinusZero, One, MinusOne, Two, Three, Tenth, Tiny, Inf, NaN floatSides[F]

	Self   floatOps[F]
	Folded [7]floatOps[F]
}

// floatConstants invites the simplifications that hold for real numbers and not
// for floats: x*0, x+0, x-x, x/x, 0-x, x == x, and x/3 as a product.
//
//lockstep:kernel types=float32 types=float64
func floatConstants[F float32 | float64](t kernel.Thread, in []F, out []floatConstant[F]) {
	x, o := in[t.X()], &out[t.X()]
	var zero F
	inf, nan := F(math.Inf(1)), F(math.NaN())
	o.Zero, o.MinusZero, o.One, o.MinusOne = withFloat(x, 0), withFloat(x, -zero), withFloat(x, 1), withFloat(x, -1)
	o.Two, o.Three, o.Tenth, o.Tiny = withFloat(x, 2), withFloat(x, 3), withFloat(x, 0.1), withFloat(x, 0x1p-149)
	o.Inf, o.NaN = withFloat(x, inf), withFloat(x, nan)
	o.Self = operateFloat(x, x)
	o.Folded = [...]floatOps[F]{
		operateFloat(zero, -zero), operateFloat(-zero, -zero), operateFloat(inf, -inf), operateFloat(nan, 1),
		operateFloat[F](0.1, 0.3), operateFloat[F](0x1p-126, 0.75), operateFloat[F](3e38, -3e38),
	}
}

func pick[F kernel.Float](first bool, a, b F) F {
	if first {
		return a
	}
	return b
}

// choices has conditionals that look like min, max, abs or no choice at all,
// and differ from them on zeros or NaNs.
func choices[F kernel.Float](x, c F) [14]F {
	return [...]F{
		pick(x < c, x, c), pick(x < c, c, x), pick(x <= c, x, c), pick(x <= c, c, x),
		pick(x > c, x, c), pick(x > c, c, x), pick(x >= c, x, c), pick(x >= c, c, x),
		pick(x == c, c, x), pick(x != c, c, x), pick(x < c, -x, x), pick(x > c, x, -x),
		pick(x < c, -c, x), pick(x == c, 1/x, 1),
	}
}

type floatChoice[F kernel.Float] struct{ Zero, MinusZero, One, Varying [14]F }

//lockstep:kernel types=float32 types=float64
func floatChoices[F kernel.Float](t kernel.Thread, in []F, out []floatChoice[F]) {
	var zero F
	x := in[t.X()]
	out[place(t)] = floatChoice[F]{choices(x, zero), choices(x, -zero), choices(x, 1), choices(x, in[t.Y()])}
}

type floatFunctions[F kernel.Float] struct{ Neg, NegNeg, Abs, Sqrt, Floor, Ceil, Trunc, RoundToEven F }

func applyFloat[F kernel.Float](x F) floatFunctions[F] {
	return floatFunctions[F]{
		-x, - -x, kernel.Abs(x), kernel.Sqrt(x), kernel.Floor(x), kernel.Ceil(x), kernel.Trunc(x), kernel.RoundToEven(x),
	}
}

type floatSingle[F kernel.Float] struct {
	Varying, Uniform floatFunctions[F]
	Constant         [5]floatFunctions[F]
}

//lockstep:kernel types=float32 types=float64
func floatSingles[F kernel.Float](t kernel.Thread, in []F, out []floatSingle[F]) {
	o := &out[t.X()]
	o.Varying = applyFloat(in[t.X()])
	for i, u := range in {
		if i == t.X() {
			o.Uniform = applyFloat(u)
		}
	}
	o.Constant = [...]floatFunctions[F]{
		applyFloat[F](0), applyFloat[F](-0.25), applyFloat[F](2.5), applyFloat[F](-3.5), applyFloat[F](0x1p-149),
	}
}

// A triple is the operands of an operation.
type triple[F kernel.Float] struct{ A, B, C F }

type rounded[F kernel.Float] struct{ Add, Mul, Quo, Sqrt, FMA, Unfused F }

//lockstep:kernel types=float32 types=float64
func rounding[F kernel.Float](t kernel.Thread, in []triple[F], out []rounded[F]) {
	a, b, c := in[t.X()].A, in[t.X()].B, in[t.X()].C
	out[t.X()] = rounded[F]{a + c, a * b, a / b, kernel.Sqrt(kernel.Abs(a)), kernel.FMA(a, b, c), a*b + c}
}

// contractions holds the forms that a compiler may be tempted to fuse or reorder.
// No product is used twice, since that alone keeps some compilers from fusing.
type contractions[F kernel.Float] struct {
	MulAdd, AddMul, MulSub, SubMul, Statements, Quarter, Dot, Loop, Regrouped F
}

func contract[F kernel.Float](a, b, c F) (r contractions[F]) {
	r.MulAdd = a*b + c
	r.AddMul = c + a*a
	r.MulSub = b*b - c
	r.SubMul = a - b*c
	p := a * c
	r.Statements = p + b
	r.Quarter = a/4 + c
	r.Dot = a*3 + b*-3
	for sum, i := c, 0; i < 3; i++ {
		sum += sum * a
		r.Loop = sum
	}
	r.Regrouped = (a + 1e10) - 1e10
	return r
}

type contraction[F kernel.Float] struct{ Varying, Uniform, Constant contractions[F] }

//lockstep:kernel types=float32 types=float64
func fusion[F kernel.Float](t kernel.Thread, in []triple[F], out []contraction[F]) {
	v, o := in[t.X()], &out[t.X()]
	o.Varying = contract(v.A, v.B, v.C)
	for i, u := range in {
		if i == t.X() {
			o.Uniform = contract(u.A, u.B, u.C)
		}
	}
	o.Constant = contract[F](0.1, 10, -1)
}

//lockstep:kernel types=float32 types=float64
func fmaEdges[F kernel.Float](t kernel.Thread, in []F, out [][2]F) {
	for k, c := range in {
		a, n := in[t.Y()], len(in)
		out[place(t)*n+k] = [2]F{kernel.FMA(in[t.X()], a, c), kernel.FMA(c, a, in[(k+1)%n])}
	}
}

//lockstep:kernel
func selfDivision(t kernel.Thread, out [][2]int32) {
	x, y := float32(t.X()+1), float64(t.X()+1)
	out[t.X()] = [2]int32{int32(kernel.Abs(x) / x), int32(math.Abs(y) / y)}
}

//lockstep:kernel
func reportedFloats(t kernel.Thread, in []float32, out32 []float32, out64 []float64) {
	var dot float32
	for i := range 2 {
		dot += in[i] * in[2+i]
	}
	out32[0] = dot
	out32[1] = kernel.FMA(in[1], in[3], in[4])
	out32[2] = kernel.FMA[float32](4097, 4097, 0x1p-30)
	x := float64(in[5+t.X()])
	r := 1 / x
	out64[0] = 1 - x*r
	out64[1] = math.FMA(-x, r, 1)
}

// literals has constants that go wrong if they are printed with too few digits
// or at the wrong width, or are rounded twice.
//
//lockstep:kernel
func literals(t kernel.Thread, in []float32, out32 [][10]float32, out64 [][10]float64) {
	const third, huge = 1.0 / 3, 1 << 200
	x := in[t.X()]
	y := float64(x)
	out32[t.X()] = [...]float32{
		x * 0.1, x + 16777217, x * third, 1 + 0x1p-24 + 0x1p-60, math.MaxFloat32, math.SmallestNonzeroFloat32,
		-0.0, huge / (huge >> 3), 0.1 + 0.2, x * math.Pi,
	}
	out64[t.X()] = [...]float64{
		y * 0.1, y + 16777217, y * third, float64(float32(0.1)), math.MaxFloat64, math.SmallestNonzeroFloat64,
		1e23, 7 / 2 * 1.5, 0.1 + 0.2, y * math.Pi,
	}
}
