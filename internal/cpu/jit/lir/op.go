package lir

import (
	"cmp"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// An Op is one of the operations below, or one of package ir, which a vector
// applies to each lane. These differ from their meaning there:
//
//   - Const: a scalar is Imm, and the bytes of a vector or mask are Data.
//   - Floats are always vectors. A comparison gives a mask of its operands'
//     width, or the scalar 0 or 1.
//   - The count of a vector shift may be a scalar constant.
//   - DivU is the only division. It is scalar, and its divisor is never zero.
//   - A scalar Select gives Args[2] if Cond holds of Args[0] and Args[1], and
//     otherwise Args[3].
//   - SExt, ZExt, SToFloat and FloatConv to a 64-bit vector or mask convert the
//     lower half of a 32-bit one, or the upper half if Imm is 1. Narrow and
//     FloatConv to 32 bits join two operands.
//   - SToFloat takes 32-bit integers, and FloatToS gives them, from float32.
//     Other conversions between integers and floats of one width are optional.
//   - ToHalf keeps the sign and the high bits of a NaN.
//   - An access is to the address Args[0] + Args[1]<<Shift + Imm, where Args[1]
//     may be nil. It stores Args[2]. Vectors are contiguous, and need no alignment.
//   - AtomicAdd, AtomicSwap and AtomicCAS are the only atomics, and are scalar.
//   - Return ends the batch's coroutine.
type Op = ir.Op

// The operations that package ir lacks.
const (
	Frame         Op = ir.FirstFreeOp + iota // the address of the batch's frame
	Copy                                     // of Args[0], made by the register allocator
	Invariant                                // a scalar Load of memory that never changes
	AndNot                                   // Args[0] &^ Args[1], of vectors or masks
	MulWide                                  // the product of the low halves of 64-bit lanes, unsigned
	DotBytes                                 // in each 16 bits, the saturated sum of two products: of unsigned bytes of Args[0] and signed ones of Args[1]
	DotHalves                                // in each 32-bit lane, the sum of the two products of signed halves
	Ctz                                      // trailing zeros of a scalar that is not zero
	Truncate                                 // FloatToS, but unspecified out of range
	RsqrtEstimate                            // 1/Sqrt of float32 lanes, within 2^-14 of its size
	Splat                                    // a scalar in every lane
	First                                    // lane 0
	Bits                                     // a bit for each lane of a mask
	Ternary                                  // the bitwise function of three vectors whose truth table is Imm, made by an instruction set
	Shuffle                                  // the 32-bit lanes of Args[0] and then Args[1] that the Const Args[2] numbers
	PermutePair                              // Shuffle by the low bits of any Args[2]
	Permute                                  // the 32-bit lanes of Args[0] that the low bits of Args[1] number

	LoadSplat   // a scalar Load into every lane
	LoadSigned  // a scalar Load of 32 bits, extended by its sign; made by Finish
	LoadFloat16 // a vector Load of 16 bits for each lane, and FromHalf
	LoadHalves  // a Load of half a vector, and of the upper half with Args[2] in place of Args[1]
	StoreFirst  // a Store of lane 0
	Gather      // a Load whose Args[1] is a vector, signed; lanes outside the mask Args[3] are not read
	LoadMasked  // a Load of the lanes in the mask Args[3]; the others are not read, and are zero
	StoreMasked // a Store of the lanes in the mask Args[3]; of 1 or 2 bytes only on a machine with LoadMasked
	Scatter     // a StoreMasked to the addresses of a Gather, from the lowest lane up
	Accumulate  // adds the scalar Args[2] to memory, but not atomically

	Prefetch      // a hint that a Load of the address will come; it never traps
	PrefetchStore // likewise for a Store

	Bailout // jumps to the function's Fallback unless Cond holds of Args[0] and Args[1]
	Pause   // returns to Go, and keeps all registers
	Poll    // takes Imm units of fuel, and pauses if none is left
	Switch  // goes on with the next frame, and keeps no register

	Jump   // to Succs[0]
	Branch // to Succs[0] if Cond holds of Args[0] and Args[1], otherwise to Succs[1]

	endOfOps
)

// An opKind says how freely an operation may be moved or dropped.
type opKind uint8

const (
	fromIR  opKind = iota // package ir describes it
	pure                  // it can run anywhere that its operands are known
	load                  // it stays where it is, and is dropped if nothing uses it
	effect                // it stays where it is
	control               // an effect that leaves the straight path
)

// opTable has a row for each operation that package ir lacks.
var opTable = [256]struct {
	name string
	kind opKind
}{
	Frame:         {"frame", pure},
	Copy:          {"copy", pure},
	Invariant:     {"invariant", pure},
	AndNot:        {"andnot", pure},
	MulWide:       {"mulwide", pure},
	DotBytes:      {"dotbytes", pure},
	DotHalves:     {"dothalves", pure},
	Ctz:           {"ctz", pure},
	Truncate:      {"truncate", pure},
	RsqrtEstimate: {"rsqrtestimate", pure},
	Splat:         {"splat", pure},
	First:         {"first", pure},
	Bits:          {"bits", pure},
	Ternary:       {"ternary", pure},
	Shuffle:       {"shuffle", pure},
	PermutePair:   {"permutepair", pure},
	Permute:       {"permute", pure},
	LoadSplat:     {"loadsplat", load},
	LoadSigned:    {"loadsigned", load},
	LoadFloat16:   {"loadfloat16", load},
	LoadHalves:    {"loadhalves", load},
	StoreFirst:    {"storefirst", effect},
	Gather:        {"gather", load},
	LoadMasked:    {"loadmasked", load},
	StoreMasked:   {"storemasked", effect},
	Scatter:       {"scatter", effect},
	Accumulate:    {"accumulate", effect},
	Prefetch:      {"prefetch", effect},
	PrefetchStore: {"prefetchstore", effect},
	Bailout:       {"bailout", effect},
	Pause:         {"pause", control},
	Poll:          {"poll", control},
	Switch:        {"switch", control},
	Jump:          {"jump", control},
	Branch:        {"branch", control},
}

// Name returns the name of op.
func Name(op Op) string { return cmp.Or(opTable[op].name, op.String()) }

// IsOwn reports whether op is one that package ir lacks.
func IsOwn(op Op) bool { return opTable[op].kind != fromIR }

// IsControl reports whether op always or sometimes jumps, other than to bail out.
func IsControl(op Op) bool { return op == ir.Return || opTable[op].kind == control }

// isPure reports whether op can run anywhere that its operands are known.
func isPure(op Op) bool { return op.IsArithmetic() || opTable[op].kind == pure }

// hasEffect reports whether op must run even if nothing uses its result.
func hasEffect(op Op) bool {
	return op.Writes() || opTable[op].kind == effect || opTable[op].kind == control
}

// A Type is the type of a register. Whether lanes hold floats is up to operations.
type Type uint8

// The types. A vector or mask has lanes of 32 or 64 bits.
const (
	Void Type = iota
	I32       // its upper half is zero
	I64
	V32
	V64
	M32
	M64
)

func (t Type) String() string {
	return [...]string{"void", "i32", "i64", "v32", "v64", "m32", "m64"}[t]
}

// IsScalar reports whether t is I32 or I64.
func (t Type) IsScalar() bool { return t == I32 || t == I64 }

// IsVector reports whether t is V32 or V64.
func (t Type) IsVector() bool { return t == V32 || t == V64 }

// IsMask reports whether t is M32 or M64.
func (t Type) IsMask() bool { return t == M32 || t == M64 }

// Wide reports whether t, or each of its lanes, has 64 bits.
func (t Type) Wide() bool { return t == I64 || t == V64 || t == M64 }

// Bits returns the width of t, or of each of its lanes.
func (t Type) Bits() int { return t.Int().Bits() }

// Int returns the integer type as wide as t or its lanes.
func (t Type) Int() ir.Type {
	if t.Wide() {
		return ir.I64
	}
	return ir.I32
}

// Scalar returns the scalar type as wide as t or its lanes.
func (t Type) Scalar() Type { return I32 + (t-I32)%2 }

// Vector returns the vector type whose lanes are as wide as t or its lanes.
func (t Type) Vector() Type { return V32 + (t-I32)%2 }

// Mask returns the mask type whose lanes are as wide as t or its lanes.
func (t Type) Mask() Type { return M32 + (t-I32)%2 }

// OtherWidth returns the type like t with 64 bits for 32, or 32 for 64.
func (t Type) OtherWidth() Type { return I32 + ((t - I32) ^ 1) }

// Truth returns the type of a comparison of two values of type t.
func (t Type) Truth() Type {
	if t.IsScalar() {
		return I32
	}
	return t.Mask()
}
