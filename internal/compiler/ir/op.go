package ir

// An Op is an operation. [Eval] defines those that compute on values alone.
//
// Operands have the type of the result unless noted. Where a float result is
// a NaN, it is any NaN: only [Canon] fixes the bits.
type Op uint8

// The operations.
const (
	_ Op = iota

	// Values that stand in no region.
	Const  // Imm holds the bits
	Param  // of the loop Target
	Result // of the construct Target

	// The launch. All but Arg are I64. Imm is the axis of the last five.
	Arg       // the Mem at offset Imm of the argument block
	Len       // of the buffer Obj, in elements
	Global    // position in the grid
	GridSize  // as given at launch
	Local     // position in the group; this and the next two need UsesGroups
	Group     // position of the group
	GroupSize // threads in a group

	// Integers wrap. And, Or and Xor also take Bool.
	Add
	Sub
	Mul
	MulHiU // upper half of the unsigned product
	And
	Or
	Xor
	Shl // a count of the type's width or more gives an unspecified value
	ShrS
	ShrU
	MinS
	MinU
	MaxS
	MaxU
	Clz // leading zeros; the width for 0
	Popcount

	// Division truncates. A thread that reaches it never has a zero divisor,
	// nor MinInt over -1, so it must not be moved ahead of a condition or check.
	DivS
	DivU
	RemS
	RemU

	// Floats are IEEE 754: nearest even, rounded once, subnormals kept.
	FAdd
	FSub
	FMul
	FDiv
	FMA
	Sqrt
	FNeg
	FAbs
	Floor
	Ceil
	Trunc
	RoundEven
	Canon // the operand, with any NaN replaced by NaN32 or NaN64

	// Comparisons give Bool. The first six take integers. Of the float ones,
	// only FNe holds for a NaN.
	Eq
	Ne
	LtS
	LeS
	LtU
	LeU
	FEq
	FNe
	FLt
	FLe
	Not    // of a Bool
	Select // Args[1] if Args[0], otherwise Args[2]; any type

	// Conversions, from the operand's type to the result's.
	SExt8     // I32: extends the low 8 bits by their sign
	SExt16    // I32: likewise 16
	SExt      // I32 to I64
	ZExt      // I32 to I64
	Narrow    // I64 to I32
	SToFloat  // any integer to any float, rounded once
	UToFloat  // likewise, unsigned
	FloatToS  // any float to any integer: truncates, saturates, and gives 0 for NaN
	FloatToU  // likewise, unsigned
	FloatConv // F32 to F64 or back
	Bitcast   // between I32 and F32, or I64 and F64

	// Memory. Args[0] is an I64 byte offset into Obj. Until references are
	// resolved Obj may be nil, and then a last argument gives it as a Ref.
	Load
	Store // Args[1]

	// Atomics combine Args[1] into a MemI32 or MemI64 of a buffer or of shared
	// memory, and return the old value. They order no other access.
	AtomicAdd
	AtomicAnd
	AtomicOr
	AtomicXor
	AtomicMinS
	AtomicMinU
	AtomicMaxS
	AtomicMaxU
	AtomicSwap
	AtomicCAS // stores Args[2] if the old value is Args[1]

	// Declare says that the old content of the private Obj is dead. Targets
	// need do nothing.
	Declare

	// Check faults at site Imm unless Args[0] holds. The thread then has no
	// further effect, and its group leaves at the next Barrier with Muster.
	Check

	// Operations of the group. All of its threads that have not faulted reach
	// them together. Shuffle and Ballot never meet a faulted thread, since a
	// Barrier with Muster comes between any Check and them.
	Barrier // Imm is a set of Fence and Muster
	Shuffle // the I32 Args[0] of the subgroup's lane Args[1], an I32 below 32
	Ballot  // I32 whose bit i is the Bool Args[0] of lane i

	// Constructs.
	Block
	If   // runs Body if Args[0], otherwise Else
	Loop // Args are the first values of Params

	// Jumps.
	Break
	Continue
	Return
	Unreachable // follows a construct that nothing breaks out of

	// Origin is the I64 distance in bytes from the start of an allocation to
	// the object that the Ref Args[0] names. No target sees it.
	Origin

	// Vectors. Their parts are numbers of 32 or 64 bits, whose bits stay as they are.
	Pack // Args in memory order, which fill the result
	Part // what starts at word Imm of Args[0]

	// DivSmall is DivS of an I32 that is within MaxSmallDividend of zero, and gives
	// any value for a zero divisor. Only GPUs see it.
	DivSmall

	numOps
)

// DivSmall is the float32 product of the dividend, the divisor's reciprocal and
// QuotientBias, truncated. With a reciprocal within 3 ulp, the errors stay below
// half the bias. So the product is never short of the true quotient, and exceeds
// it by less than 1/divisor, which is the least distance to the next integer.
const (
	MaxSmallDividend = 1 << 19
	QuotientBias     = 1 + 0x1p-20
)

// What a Barrier does.
const (
	// Fence waits for the group, and orders its accesses to buffers and shared
	// memory.
	Fence = 1 << iota
	// Muster waits for the group, and ends all its threads if one has faulted.
	Muster
)

// The NaNs that a kernel can store or inspect.
const (
	NaN32 = 0x7fc00000
	NaN64 = 0x7ff8000000000000
)

var opNames = [numOps]string{
	Const: "const", Param: "param", Result: "result",
	Arg: "arg", Len: "len", Global: "global", GridSize: "gridsize",
	Local: "local", Group: "group", GroupSize: "groupsize",
	Add: "add", Sub: "sub", Mul: "mul", MulHiU: "mulhiu", And: "and", Or: "or", Xor: "xor",
	Shl: "shl", ShrS: "shrs", ShrU: "shru", MinS: "mins", MinU: "minu", MaxS: "maxs", MaxU: "maxu",
	Clz: "clz", Popcount: "popcount", DivS: "divs", DivU: "divu", RemS: "rems", RemU: "remu",
	FAdd: "fadd", FSub: "fsub", FMul: "fmul", FDiv: "fdiv", FMA: "fma", Sqrt: "sqrt",
	FNeg: "fneg", FAbs: "fabs", Floor: "floor", Ceil: "ceil", Trunc: "trunc",
	RoundEven: "roundeven", Canon: "canon",
	Eq: "eq", Ne: "ne", LtS: "lts", LeS: "les", LtU: "ltu", LeU: "leu",
	FEq: "feq", FNe: "fne", FLt: "flt", FLe: "fle", Not: "not", Select: "select",
	SExt8: "sext8", SExt16: "sext16", SExt: "sext", ZExt: "zext", Narrow: "narrow",
	SToFloat: "stofloat", UToFloat: "utofloat", FloatToS: "floattos", FloatToU: "floattou",
	FloatConv: "floatconv", Bitcast: "bitcast", Load: "load", Store: "store",
	AtomicAdd: "atomicadd", AtomicAnd: "atomicand", AtomicOr: "atomicor", AtomicXor: "atomicxor",
	AtomicMinS: "atomicmins", AtomicMinU: "atomicminu", AtomicMaxS: "atomicmaxs", AtomicMaxU: "atomicmaxu",
	AtomicSwap: "atomicswap", AtomicCAS: "atomiccas", Declare: "declare", Check: "check",
	Barrier: "barrier", Shuffle: "shuffle", Ballot: "ballot",
	Block: "block", If: "if", Loop: "loop",
	Break: "break", Continue: "continue", Return: "return", Unreachable: "unreachable",
	Origin: "origin", Pack: "pack", Part: "part", DivSmall: "divsmall",
}

func (op Op) String() string { return opNames[op] }

// IsArithmetic reports whether op computes on its operands alone, so that
// [Eval] defines it.
func (op Op) IsArithmetic() bool { return Add <= op && op <= Bitcast }

// IsPure reports whether op has no effect, and gives a thread the same result
// wherever its operands are the same.
func (op Op) IsPure() bool { return Arg <= op && op <= Bitcast || Origin <= op && op <= DivSmall }

// IsDivision reports whether op is an integer division or remainder.
func (op Op) IsDivision() bool { return DivS <= op && op <= RemU }

// IsSpeculable reports whether op is pure and harmless on any operands.
func (op Op) IsSpeculable() bool { return op.IsPure() && !op.IsDivision() }

// IsComparison reports whether op compares two numbers.
func (op Op) IsComparison() bool { return Eq <= op && op <= FLe }

// IsCommutative reports whether op has two operands that can be exchanged.
func (op Op) IsCommutative() bool {
	switch op {
	case Add, Mul, MulHiU, And, Or, Xor, MinS, MinU, MaxS, MaxU, FAdd, FMul, Eq, Ne, FEq, FNe:
		return true
	default:
		return false
	}
}

// IsAccess reports whether op reads or writes memory.
func (op Op) IsAccess() bool { return Load <= op && op <= AtomicCAS }

// IsAtomic reports whether op is an atomic.
func (op Op) IsAtomic() bool { return AtomicAdd <= op && op <= AtomicCAS }

// IsCollective reports whether the whole group does op together.
func (op Op) IsCollective() bool { return Barrier <= op && op <= Ballot }

// IsJump reports whether op ends a region.
func (op Op) IsJump() bool { return Break <= op && op <= Unreachable }

// Negated returns the integer comparison that holds of b and a, in that order,
// exactly when op does not hold of a and b.
func (op Op) Negated() Op { return [...]Op{Ne, Eq, LeS, LtS, LeU, LtU}[op-Eq] }

// Signed returns the signed form of LtU or LeU.
func (op Op) Signed() Op { return op - LtU + LtS }
