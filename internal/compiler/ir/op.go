package ir

// An Op is an operation. Each has a row in the table in optable.go, which the
// methods of Op read: nothing depends on the order below. [Eval] defines those
// that compute on values alone.
//
// Operands have the type of the result unless noted. Where a float result is
// a NaN, it is any NaN: only [Canonicalize] fixes the bits.
type Op uint8

// The operations.
const (
	NoOp Op = iota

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
	Dot4      // I32: Args[2] plus the products of the four signed bytes of Args[0] and Args[1]
	Dot4Mixed // likewise, but those of Args[0] are unsigned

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
	Canonicalize // the operand, with any NaN replaced by NaN32 or NaN64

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
	FromHalf  // the low 16 bits of an I32, read as a float16, to F32
	ToHalf    // F32 to the bits of a float16 in an I32: rounded once, and NaN16 for any NaN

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
	// further effect, and its group leaves at the next Barrier with FaultCheck. Up
	// to two more operands, of type I64, are the values that the fault shows.
	Check

	// Barrier is reached by all threads of a group that have not faulted, together.
	// Imm is a set of Fence and FaultCheck.
	Barrier

	// Operations of a subgroup. All of its threads that have not faulted reach them
	// together, and so does the whole group unless the kernel has SubgroupsDiverge.
	// Shuffle, Ballot and MMA never meet a faulted thread, since a SubgroupCheck or a
	// Barrier with FaultCheck comes between any Check and them.
	Shuffle       // the I32 Args[0] of the subgroup's lane Args[1], an I32 below 32
	Ballot        // I32 whose bit i is the Bool Args[0] of lane i
	MMA           // element Imm of the thread's fragment of C + A×B: see [FragmentA] and [TileFactors]
	SubgroupCheck // ends all threads of the subgroup if one has faulted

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

	// AssumeUniform is its operand, which uniformity analysis is to take for the
	// same in all lanes of a subgroup. No target sees it.
	AssumeUniform

	// Vectors. Their parts are numbers of 32 or 64 bits, whose bits stay as they are.
	Pack    // Args in memory order, which fill the result
	Extract // what starts at word Imm of Args[0]

	// DivSmall is DivS of an I32 that is within MaxSmallDividend of zero, and gives
	// any value for a zero divisor. Only GPUs see it.
	DivSmall

	// The rest stand only in legalized kernels, which the emitters for GPUs print.

	// The device's own numbers along the axis Imm, as I32 or I64. A launch that is
	// split counts its groups from zero in each part.
	LocalID
	GroupID
	LocalSize

	// Variables of a thread, numbered by Imm. Each holds values of one type, and is
	// set before it is read.
	GetVar
	SetVar

	// FaultSite is the I32 Imm, the number of a site. Its region runs only when a
	// check has failed.
	FaultSite
	// MemoryFence orders the thread's accesses to the Record, and waits for nobody.
	MemoryFence

	// Asynchronous copies from buffers to shared memory.
	Pointer   // the I64 address of the offset Args[0] in the buffer Obj
	AsyncCopy // starts to store the Mem at the Pointer Args[1]
	Await     // makes a batch of the thread's copies since the last, and waits for all but the newest Imm batches

	// LoadRows reads 32 rows of four words from shared memory, and each lane of the subgroup
	// gives the offset of one. Word i of its result in lane 4g+q is word q of row 8i+g.
	LoadRows

	// Call gives the result of the [Routine] Imm. Floats pass as their bits.
	Call

	// Barriers with Fence that give all threads the same result.
	BarrierCount // I32: how many threads have arrived, which those that have returned never do
	AnyFaulted   // whether Args[0] holds in any thread; once it does there, it does at each later AnyFaulted
	AnyRepeats   // true if Args[0] holds in any thread, and seldom otherwise

	numOps
)

// FirstFreeOp is where a package may start to number operations of its own. They
// have none of the properties of this package's.
const FirstFreeOp Op = 128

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
	// FaultCheck waits for the group, and ends all its threads if one has faulted.
	FaultCheck
)

// The NaNs that a kernel can store or inspect.
const (
	NaN16 = 0x7e00
	NaN32 = 0x7fc00000
	NaN64 = 0x7ff8000000000000
)
