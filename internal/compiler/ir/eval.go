package ir

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// Eval defines the arithmetic operations, for the constant folder and the
// reference interpreter alike. It returns the bits of op's result, of type to,
// from the bits of its operands, the first of which has type from.
//
// Where the result is unspecified, Eval still returns one.
func Eval(op Op, to, from Type, a, b, c uint64) uint64 {
	switch {
	case op == Select:
		if a != 0 {
			return b
		}
		return c
	case op == Bitcast:
		return a
	case op == FromHalf:
		return uint64(math.Float32bits(kernel.Float16FromBits(uint16(a)).Float32()))
	case op == ToHalf:
		return uint64(kernel.ToFloat16(math.Float32frombits(uint32(a))).Bits())
	case op == Dot4:
		return uint64(uint32(kernel.Dot4(kernel.Int8x4(a), kernel.Int8x4(b), int32(c))))
	case op == Dot4Mixed:
		return uint64(uint32(kernel.Dot4Mixed(kernel.Uint8x4(a), kernel.Int8x4(b), int32(c))))
	case from == F32:
		x, y, z := math.Float32frombits(uint32(a)), math.Float32frombits(uint32(b)), math.Float32frombits(uint32(c))
		return evalFloat(op, to, x, y, z)
	case from == F64:
		return evalFloat(op, to, math.Float64frombits(a), math.Float64frombits(b), math.Float64frombits(c))
	case op == SToFloat:
		return floatBits(to, from.Signed(a))
	case op == UToFloat:
		return floatBits(to, a)
	default:
		return evalInt(op, from, a, b) & to.Mask()
	}
}

func evalInt(op Op, t Type, a, b uint64) uint64 {
	sa, sb := t.Signed(a), t.Signed(b)
	count := b & uint64(t.Bits()-1)
	if op.IsDivision() && b == 0 {
		return 0
	}
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case MulHiU:
		hi, _ := bits.Mul64(a<<(64-t.Bits()), b)
		return hi
	case And:
		return a & b
	case Or:
		return a | b
	case Xor:
		return a ^ b
	case Shl:
		return a << count
	case ShrS:
		return uint64(sa >> count)
	case ShrU:
		return a >> count
	case MinS:
		return uint64(min(sa, sb))
	case MinU:
		return min(a, b)
	case MaxS:
		return uint64(max(sa, sb))
	case MaxU:
		return max(a, b)
	case Clz:
		return uint64(t.Bits() - bits.Len64(a))
	case Popcount:
		return uint64(bits.OnesCount64(a))
	case DivS:
		return uint64(sa / sb)
	case DivU:
		return a / b
	case RemS:
		return uint64(sa % sb)
	case RemU:
		return a % b
	case Eq:
		return bit(a == b)
	case Ne:
		return bit(a != b)
	case LtS:
		return bit(sa < sb)
	case LeS:
		return bit(sa <= sb)
	case LtU:
		return bit(a < b)
	case LeU:
		return bit(a <= b)
	case Not:
		return a ^ 1
	case SExt8:
		return uint64(int8(a))
	case SExt16:
		return uint64(int16(a))
	case SExt:
		return uint64(sa)
	case ZExt, Narrow:
		return a
	default:
		panic("ir: cannot evaluate " + op.String() + " on " + t.String())
	}
}

func evalFloat[F float32 | float64](op Op, to Type, a, b, c F) uint64 {
	var r F
	switch op {
	case FAdd:
		r = a + b
	case FSub:
		r = a - b
	case FMul:
		r = a * b
	case FDiv:
		r = a / b
	case FMA:
		r = kernel.FMA(a, b, c)
	case Sqrt:
		r = kernel.Sqrt(a)
	case FNeg:
		r = -a
	case FAbs:
		r = kernel.Abs(a)
	case Floor:
		r = kernel.Floor(a)
	case Ceil:
		r = kernel.Ceil(a)
	case Trunc:
		r = kernel.Trunc(a)
	case RoundEven:
		r = kernel.RoundToEven(a)
	case FloatConv:
		r = a
	case Canonicalize:
		if math.IsNaN(float64(a)) {
			return to.NaN()
		}
		r = a
	case FEq:
		return bit(a == b)
	case FNe:
		return bit(a != b)
	case FLt:
		return bit(a < b)
	case FLe:
		return bit(a <= b)
	case FloatToS:
		return saturateSigned(to, float64(a))
	case FloatToU:
		return saturateUnsigned(to, float64(a))
	default:
		panic("ir: cannot evaluate " + op.String() + " on floats")
	}
	return floatBits(to, r)
}

// NaN returns NaN32 or NaN64, for a float type.
func (t Type) NaN() uint64 {
	if t == F32 {
		return NaN32
	}
	return NaN64
}

func floatBits[N int64 | uint64 | float32 | float64](to Type, x N) uint64 {
	if to == F32 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(float64(x))
}

func saturateSigned(to Type, x float64) uint64 {
	top := uint64(1) << (to.Bits() - 1)
	switch {
	case math.IsNaN(x):
		return 0
	case x >= float64(top):
		return top - 1
	case x <= -float64(top):
		return top
	default:
		return uint64(int64(x)) & to.Mask()
	}
}

func saturateUnsigned(to Type, x float64) uint64 {
	switch {
	case x >= math.Ldexp(1, to.Bits()):
		return to.Mask()
	case x > 0:
		return uint64(x)
	default:
		return 0
	}
}

// Combine returns what the atomic op leaves in a location that held old, given
// its operands after the offset.
func Combine(op Op, t Type, old, a, b uint64) uint64 {
	switch op {
	case AtomicSwap:
		return a
	case AtomicCAS:
		if old == a {
			return b
		}
		return old
	default:
		return Eval(op.Combiner(), t, t, old, a, 0)
	}
}

// Decode returns the bits of the value that m holds at the start of b.
func (m Mem) Decode(b []byte) uint64 {
	switch m {
	case MemU8:
		return uint64(b[0])
	case MemBool:
		return bit(b[0] != 0)
	case MemS8:
		return uint64(uint32(int8(b[0])))
	case MemU16:
		return uint64(binary.NativeEndian.Uint16(b))
	case MemS16:
		return uint64(uint32(int16(binary.NativeEndian.Uint16(b))))
	case MemI64, MemF64:
		return binary.NativeEndian.Uint64(b)
	default:
		return uint64(binary.NativeEndian.Uint32(b))
	}
}

// Encode writes a value's bits to the start of b, as m holds them.
func (m Mem) Encode(b []byte, bits uint64) {
	switch m.Size() {
	case 1:
		b[0] = byte(bits)
	case 2:
		binary.NativeEndian.PutUint16(b, uint16(bits))
	case 4:
		binary.NativeEndian.PutUint32(b, uint32(bits))
	default:
		binary.NativeEndian.PutUint64(b, bits)
	}
}
