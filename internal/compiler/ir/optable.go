package ir

import "slices"

// An opInfo is all that the compiler knows of an operation, short of what it computes.
type opInfo struct {
	name  string
	flags opFlags
	// forms lists the ways to type the operation. The verifier has a rule of its
	// own for one with the flag variadic.
	forms []Form
	imm   ImmKind
	level Level

	negated  Op // see [Op.Negated]
	signed   Op // the counterpart of an unsigned operation
	unsigned Op // the counterpart of a signed one
	combiner Op // see [Op.Combiner]
}

type opFlags uint32

// Each flag but variadic has a method of Op that describes it.
const (
	pure opFlags = 1 << iota
	evaluated
	partial // undefined on some operands
	commutative
	associative

	reads
	writes
	assigns // a variable
	faults
	fences
	mayNotFinish // the thread may never reach what follows
	collective
	subgroup
	varying

	launchConstant
	needsGroups
	hasObject
	variadic

	division
	shift
	minMax
	intComparison
	floatComparison
	conversion
	construct
	jump

	arithmetic = pure | evaluated
	atomic     = reads | writes | hasObject | varying
	subgroupOp = collective | subgroup | needsGroups
)

// opTable has a row for each operation. It spans all of Op, so that the
// operations which other packages number from FirstFreeOp have no property.
var opTable = [256]opInfo{
	Const:  {name: "const", level: Implicit},
	Param:  {name: "param", level: Implicit},
	Result: {name: "result", level: Implicit},

	Arg:       {name: "arg", flags: pure | launchConstant, forms: loads(scalarMems), imm: ImmOffset},
	Len:       {name: "len", flags: pure | launchConstant | hasObject, forms: fixed(I64)},
	Global:    {name: "global", flags: pure | varying, forms: fixed(I64), imm: ImmAxis},
	GridSize:  {name: "gridsize", flags: pure | launchConstant, forms: fixed(I64), imm: ImmAxis},
	Local:     {name: "local", flags: pure | varying | needsGroups, forms: fixed(I64), imm: ImmAxis},
	Group:     {name: "group", flags: pure | needsGroups, forms: fixed(I64), imm: ImmAxis},
	GroupSize: {name: "groupsize", flags: pure | launchConstant | needsGroups, forms: fixed(I64), imm: ImmAxis},

	Add:      {name: "add", flags: arithmetic | commutative | associative, forms: closed(2, I32, I64)},
	Sub:      {name: "sub", flags: arithmetic, forms: closed(2, I32, I64)},
	Mul:      {name: "mul", flags: arithmetic | commutative | associative, forms: closed(2, I32, I64)},
	MulHiU:   {name: "mulhiu", flags: arithmetic | commutative, forms: closed(2, I32, I64)},
	And:      {name: "and", flags: arithmetic | commutative | associative, forms: closed(2, Bool, I32, I64)},
	Or:       {name: "or", flags: arithmetic | commutative | associative, forms: closed(2, Bool, I32, I64)},
	Xor:      {name: "xor", flags: arithmetic | commutative | associative, forms: closed(2, Bool, I32, I64)},
	Shl:      {name: "shl", flags: arithmetic | shift, forms: closed(2, I32, I64)},
	ShrS:     {name: "shrs", flags: arithmetic | shift, forms: closed(2, I32, I64), unsigned: ShrU},
	ShrU:     {name: "shru", flags: arithmetic | shift, forms: closed(2, I32, I64), signed: ShrS},
	MinS:     {name: "mins", flags: arithmetic | commutative | associative | minMax, forms: closed(2, I32, I64), unsigned: MinU},
	MinU:     {name: "minu", flags: arithmetic | commutative | associative | minMax, forms: closed(2, I32, I64), signed: MinS},
	MaxS:     {name: "maxs", flags: arithmetic | commutative | associative | minMax, forms: closed(2, I32, I64), unsigned: MaxU},
	MaxU:     {name: "maxu", flags: arithmetic | commutative | associative | minMax, forms: closed(2, I32, I64), signed: MaxS},
	Clz:      {name: "clz", flags: arithmetic, forms: closed(1, I32, I64)},
	Popcount: {name: "popcount", flags: arithmetic, forms: closed(1, I32, I64)},

	Dot4:      {name: "dot4", flags: arithmetic, forms: closed(3, I32)},
	Dot4Mixed: {name: "dot4mixed", flags: arithmetic, forms: closed(3, I32)},

	DivS: {name: "divs", flags: arithmetic | division | partial, forms: closed(2, I32, I64), unsigned: DivU},
	DivU: {name: "divu", flags: arithmetic | division | partial, forms: closed(2, I32, I64), signed: DivS},
	RemS: {name: "rems", flags: arithmetic | division | partial, forms: closed(2, I32, I64), unsigned: RemU},
	RemU: {name: "remu", flags: arithmetic | division | partial, forms: closed(2, I32, I64), signed: RemS},

	FAdd:         {name: "fadd", flags: arithmetic | commutative, forms: closed(2, F32, F64)},
	FSub:         {name: "fsub", flags: arithmetic, forms: closed(2, F32, F64)},
	FMul:         {name: "fmul", flags: arithmetic | commutative, forms: closed(2, F32, F64)},
	FDiv:         {name: "fdiv", flags: arithmetic, forms: closed(2, F32, F64)},
	FMA:          {name: "fma", flags: arithmetic, forms: closed(3, F32, F64)},
	Sqrt:         {name: "sqrt", flags: arithmetic, forms: closed(1, F32, F64)},
	FNeg:         {name: "fneg", flags: arithmetic, forms: closed(1, F32, F64)},
	FAbs:         {name: "fabs", flags: arithmetic, forms: closed(1, F32, F64)},
	Floor:        {name: "floor", flags: arithmetic, forms: closed(1, F32, F64)},
	Ceil:         {name: "ceil", flags: arithmetic, forms: closed(1, F32, F64)},
	Trunc:        {name: "trunc", flags: arithmetic, forms: closed(1, F32, F64)},
	RoundEven:    {name: "roundeven", flags: arithmetic, forms: closed(1, F32, F64)},
	Canonicalize: {name: "canonicalize", flags: arithmetic, forms: closed(1, F32, F64)},

	Eq:     {name: "eq", flags: arithmetic | intComparison | commutative, forms: compares(I32, I64, Ref), negated: Ne},
	Ne:     {name: "ne", flags: arithmetic | intComparison | commutative, forms: compares(I32, I64, Ref), negated: Eq},
	LtS:    {name: "lts", flags: arithmetic | intComparison, forms: compares(I32, I64), negated: LeS, unsigned: LtU},
	LeS:    {name: "les", flags: arithmetic | intComparison, forms: compares(I32, I64), negated: LtS, unsigned: LeU},
	LtU:    {name: "ltu", flags: arithmetic | intComparison, forms: compares(I32, I64), negated: LeU, signed: LtS},
	LeU:    {name: "leu", flags: arithmetic | intComparison, forms: compares(I32, I64), negated: LtU, signed: LeS},
	FEq:    {name: "feq", flags: arithmetic | floatComparison | commutative, forms: compares(F32, F64)},
	FNe:    {name: "fne", flags: arithmetic | floatComparison | commutative, forms: compares(F32, F64)},
	FLt:    {name: "flt", flags: arithmetic | floatComparison, forms: compares(F32, F64)},
	FLe:    {name: "fle", flags: arithmetic | floatComparison, forms: compares(F32, F64)},
	Not:    {name: "not", flags: arithmetic, forms: closed(1, Bool)},
	Select: {name: "select", flags: arithmetic, forms: selects(Bool, I32, I64, F32, F64, Ref)},

	SExt8:     {name: "sext8", flags: arithmetic | conversion, forms: fixed(I32, I32)},
	SExt16:    {name: "sext16", flags: arithmetic | conversion, forms: fixed(I32, I32)},
	SExt:      {name: "sext", flags: arithmetic | conversion, forms: fixed(I64, I32)},
	ZExt:      {name: "zext", flags: arithmetic | conversion, forms: fixed(I64, I32)},
	Narrow:    {name: "narrow", flags: arithmetic | conversion, forms: fixed(I32, I64)},
	SToFloat:  {name: "stofloat", flags: arithmetic | conversion, forms: converts(ints, floats)},
	UToFloat:  {name: "utofloat", flags: arithmetic | conversion, forms: converts(ints, floats)},
	FloatToS:  {name: "floattos", flags: arithmetic | conversion, forms: converts(floats, ints)},
	FloatToU:  {name: "floattou", flags: arithmetic | conversion, forms: converts(floats, ints)},
	FloatConv: {name: "floatconv", flags: arithmetic | conversion, forms: bothWays(F32, F64)},
	Bitcast:   {name: "bitcast", flags: arithmetic | conversion, forms: append(bothWays(I32, F32), bothWays(I64, F64)...)},
	FromHalf:  {name: "fromhalf", flags: arithmetic | conversion, forms: fixed(F32, I32)},
	ToHalf:    {name: "tohalf", flags: arithmetic | conversion, forms: fixed(I32, F32)},

	Load:  {name: "load", flags: reads | hasObject, forms: loads(allMems, I64)},
	Store: {name: "store", flags: writes | hasObject, forms: stores(allMems)},

	AtomicAdd:  {name: "atomicadd", flags: atomic, forms: atomics(1), combiner: Add},
	AtomicAnd:  {name: "atomicand", flags: atomic, forms: atomics(1), combiner: And},
	AtomicOr:   {name: "atomicor", flags: atomic, forms: atomics(1), combiner: Or},
	AtomicXor:  {name: "atomicxor", flags: atomic, forms: atomics(1), combiner: Xor},
	AtomicMinS: {name: "atomicmins", flags: atomic, forms: atomics(1), combiner: MinS},
	AtomicMinU: {name: "atomicminu", flags: atomic, forms: atomics(1), combiner: MinU},
	AtomicMaxS: {name: "atomicmaxs", flags: atomic, forms: atomics(1), combiner: MaxS},
	AtomicMaxU: {name: "atomicmaxu", flags: atomic, forms: atomics(1), combiner: MaxU},
	AtomicSwap: {name: "atomicswap", flags: atomic, forms: atomics(1)},
	AtomicCAS:  {name: "atomiccas", flags: atomic, forms: atomics(2)},

	Declare: {name: "declare", flags: hasObject, forms: fixed(Void)},
	Check:   {name: "check", flags: faults, forms: slices.Concat(fixed(Void, Bool), fixed(Void, Bool, I64), fixed(Void, Bool, I64, I64)), imm: ImmSite},

	Barrier:       {name: "barrier", flags: collective | needsGroups | fences, forms: fixed(Void), imm: ImmBarrier},
	Shuffle:       {name: "shuffle", flags: subgroupOp | varying, forms: fixed(I32, I32, I32)},
	Ballot:        {name: "ballot", flags: subgroupOp | varying, forms: fixed(I32, Bool)},
	MMA:           {name: "mma", flags: subgroupOp | varying, forms: closed(FragmentC+TileResults, I32, F64), imm: ImmElement},
	SubgroupCheck: {name: "subgroupcheck", flags: subgroupOp | mayNotFinish, forms: fixed(Void)},

	Block: {name: "block", flags: construct, forms: fixed(Void)},
	If:    {name: "if", flags: construct, forms: fixed(Void, Bool)},
	Loop:  {name: "loop", flags: construct | variadic | mayNotFinish},

	Break:       {name: "break", flags: jump | variadic},
	Continue:    {name: "continue", flags: jump | variadic},
	Return:      {name: "return", flags: jump | mayNotFinish, forms: fixed(Void)},
	Unreachable: {name: "unreachable", flags: jump, forms: fixed(Void)},

	Origin:        {name: "origin", flags: pure, forms: fixed(I64, Ref), level: FrontEnd},
	AssumeUniform: {name: "assumeuniform", flags: pure, forms: closed(1, Bool, I32, I64, F32, F64), level: FrontEnd},

	Pack:     {name: "pack", flags: pure | variadic, level: GPU},
	Extract:  {name: "extract", flags: pure, forms: converts([]Type{Vec2, Vec4}, []Type{I32, I64, F32, F64}), imm: ImmWord, level: GPU},
	DivSmall: {name: "divsmall", flags: pure, forms: fixed(I32, I32, I32), level: GPU},

	LocalID:   {name: "localid", flags: pure | varying, forms: closed(0, I32, I64), imm: ImmAxis, level: Legalized},
	GroupID:   {name: "groupid", flags: pure, forms: closed(0, I32, I64), imm: ImmAxis, level: Legalized},
	LocalSize: {name: "localsize", flags: pure, forms: closed(0, I32, I64), imm: ImmAxis, level: Legalized},

	GetVar: {name: "getvar", flags: varying, forms: closed(0, variableTypes...), imm: ImmNumber, level: Legalized},
	SetVar: {name: "setvar", flags: assigns, forms: converts(variableTypes, []Type{Void}), imm: ImmNumber, level: Legalized},

	FaultSite:   {name: "faultsite", forms: fixed(I32), imm: ImmSite, level: Legalized},
	MemoryFence: {name: "memoryfence", flags: fences, forms: fixed(Void), level: Legalized},

	Pointer:   {name: "pointer", flags: pure | hasObject, forms: fixed(I64, I64), level: Legalized},
	AsyncCopy: {name: "asynccopy", flags: writes | hasObject, forms: copies(MemI32, MemI64, MemF32, MemF64, MemVec2, MemVec4), level: Legalized},
	Await:     {name: "await", flags: fences, forms: fixed(Void), imm: ImmNumber, level: Legalized},

	LoadRows: {name: "loadrows", flags: reads | hasObject | subgroupOp | varying, forms: loads([]Mem{MemVec4}, I64), level: Legalized},

	Call: {name: "call", flags: pure | variadic, imm: ImmRoutine, level: Legalized},

	BarrierCount: {name: "barriercount", flags: collective | needsGroups | fences, forms: fixed(I32), level: Legalized},
	AnyFaulted:   {name: "anyfaulted", flags: collective | needsGroups | fences, forms: fixed(Bool, Bool), level: Legalized},
	AnyRepeats:   {name: "anyrepeats", flags: collective | needsGroups | fences, forms: fixed(Bool, Bool), level: Legalized},
}
