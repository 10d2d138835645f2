// Package ir is the compiler's intermediate form: typed SSA with structured
// control flow, describing what one thread of one kernel does.
//
// All calls are inlined and all computing is on scalars. Go's rules for shifts,
// division, bounds, small integers and NaN are already spelled out, so each
// [Op] is close to one machine instruction.
//
// # Control flow
//
// A [Region] is a list of values that ends with exactly one jump. Three
// constructs hold regions: [Block], [If] and [Loop]. A [Break] leaves any
// enclosing construct and gives its Results; a [Continue] restarts any
// enclosing loop and gives its Params. A jump's arguments are assigned all at
// once. A value is visible to the end of its region and nowhere else, so what
// a loop computes leaves it only through its Results.
//
// # Memory
//
// An access names an [Object] and a byte offset, which is aligned to the
// access and, thanks to an earlier [Check], inside the object. Buffers may
// overlap one another, with different element types too. No other objects
// overlap, and a byte of a private object is only ever accessed as one [Mem].
//
// Of this module, the package imports only backend and kernel.
package ir

import (
	"go/token"

	"github.com/lockstep-go/lockstep/backend"
)

// A Value is an instruction, and the result that it defines if it has a Type.
type Value struct {
	ID   int
	Op   Op
	Type Type
	Mem  Mem // of Arg, Load, Store and the atomics
	Args []*Value
	Imm  uint64  // see each Op
	Obj  *Object // of Len, Declare and memory accesses
	Pos  Pos

	// Target is the construct that a Break, Continue, Param or Result belongs to.
	Target *Value
	*Construct
}

// A Pos is a place in the source, in one inlined call.
type Pos struct {
	At     token.Pos
	Caller *backend.Call // nil in the kernel's own code
}

// Construct is the part of a Value that only Block, If and Loop have.
type Construct struct {
	Body    Region
	Else    Region   // of an If
	Params  []*Value // of a Loop, visible in Body
	Results []*Value // visible after the construct
	// NoUnroll asks a driver's compiler to leave a Loop rolled, as it has few iterations.
	NoUnroll bool
	// Parallel is set on a legalized loop if no iteration depends on another through memory.
	Parallel bool
}

// A Region is a list of values. The last, and no other, is a jump.
type Region []*Value

// Jump returns the value that ends r.
func (r Region) Jump() *Value { return r[len(r)-1] }

// Walk calls f on each value in r, and then on those nested in it, in program
// order. Constants, Params and Results stand in no region.
func (r Region) Walk(f func(*Value)) {
	for _, v := range r {
		f(v)
		if v.Construct != nil {
			v.Body.Walk(f)
			v.Else.Walk(f)
		}
	}
}

// WalkWithLoop is [Region.Walk], and also gives f the innermost loop of r around each value, or nil.
func (r Region) WalkWithLoop(f func(v, loop *Value)) { r.walkIn(nil, f) }

func (r Region) walkIn(loop *Value, f func(v, loop *Value)) {
	for _, v := range r {
		f(v, loop)
		if v.Op == Loop {
			v.Body.walkIn(v, f)
		} else if v.Construct != nil {
			v.Body.walkIn(loop, f)
			v.Else.walkIn(loop, f)
		}
	}
}

// Contains reports whether any value that [Region.Walk] would visit matches.
func (r Region) Contains(matches func(*Value) bool) bool {
	for _, v := range r {
		if matches(v) || v.Construct != nil && (v.Body.Contains(matches) || v.Else.Contains(matches)) {
			return true
		}
	}
	return false
}

// Receivers returns the values that a Break or Continue assigns its arguments to.
func (v *Value) Receivers() []*Value {
	if v.Op == Continue {
		return v.Target.Params
	}
	return v.Target.Results
}

// Int returns the value of an integer constant, sign-extended.
func (v *Value) Int() int64 { return v.Type.Signed(v.Imm) }

// A Type is the type of a value. Integers have no sign: operations do. Go's 8-
// and 16-bit integers are I32 values, extended as their type demands.
type Type uint8

// The types.
const (
	Void Type = iota
	Bool
	I32
	I64
	F32
	F64
	// Ref says which object a pointer or slice refers to. No target sees it.
	Ref
	// Vec2 and Vec4 are so many 32-bit words, on their way from a Load to its
	// Extracts or from a Pack to its Store. Only GPUs see them.
	Vec2
	Vec4
)

var typeNames = [...]string{"void", "bool", "i32", "i64", "f32", "f64", "ref", "vec2", "vec4"}

func (t Type) String() string { return typeNames[t] }

// IsInt reports whether t is I32 or I64.
func (t Type) IsInt() bool { return t == I32 || t == I64 }

// IsFloat reports whether t is F32 or F64.
func (t Type) IsFloat() bool { return t == F32 || t == F64 }

// IsVector reports whether t is Vec2 or Vec4.
func (t Type) IsVector() bool { return t == Vec2 || t == Vec4 }

// Bits returns the width of t.
func (t Type) Bits() int {
	switch t {
	case Bool:
		return 1
	case I64, F64, Vec2:
		return 64
	case Vec4:
		return 128
	default:
		return 32
	}
}

// Mask returns the bits that a value of type t uses in a uint64. The others
// are always zero.
func (t Type) Mask() uint64 { return ^uint64(0) >> (64 - t.Bits()) }

// Signed reads the bits of a value of type t as a signed integer.
func (t Type) Signed(bits uint64) int64 {
	if t == I32 {
		return int64(int32(bits))
	}
	return int64(bits)
}

// A Mem is the form that a value takes in memory. Loads extend the small
// integers to I32, and stores truncate them.
type Mem uint8

// The forms. No target sees the last two.
const (
	NoMem Mem = iota
	MemU8
	MemS8
	MemU16
	MemS16
	MemI32
	MemI64
	MemF32
	MemF64
	MemVec2
	MemVec4
	MemBool
	MemRef
)

var mems = [...]struct {
	name string
	size int
	typ  Type
}{
	MemU8: {"u8", 1, I32}, MemS8: {"s8", 1, I32}, MemU16: {"u16", 2, I32}, MemS16: {"s16", 2, I32},
	MemI32: {"i32", 4, I32}, MemI64: {"i64", 8, I64}, MemF32: {"f32", 4, F32}, MemF64: {"f64", 8, F64},
	MemVec2: {"vec2", 8, Vec2}, MemVec4: {"vec4", 16, Vec4},
	MemBool: {"bool", 1, Bool}, MemRef: {"ref", 4, Ref},
}

func (m Mem) String() string { return mems[m].name }

// Size returns the size of m in bytes, which is also its alignment.
func (m Mem) Size() int { return mems[m].size }

// Type returns the type of the values that m holds.
func (m Mem) Type() Type { return mems[m].typ }

// An Object is a piece of memory.
type Object struct {
	ID    int // from 1, unique in a kernel but not dense
	Space Space
	Name  string // the user's, so any Go identifier, or empty
	Pos   Pos

	// Size is in bytes; for a buffer it is that of one element. Shared objects
	// and tables are aligned to 16, and private objects to 8.
	Size int
	// Stride is the size of an element, if a shared object is an array.
	Stride int
	// Index is a buffer's index among the entry point's pointers.
	Index int
	// Offset is where a buffer's two words stand in the argument block, or
	// where a shared object starts in the group's SharedBytes, or a private
	// one in the thread's PrivateBytes.
	Offset int
	// Data is the content of a table.
	Data []byte
	// Disjoint is set, in a variant, on a buffer that overlaps no other, unless
	// the kernel writes neither.
	Disjoint bool
}

// A Space is a kind of memory.
type Space uint8

// The spaces. Shared and private memory start with any content: the IR itself
// zeroes them.
const (
	Buffer  Space = iota // a slice argument; offsets count from its first element
	Shared               // one for each group
	Private              // one for each thread
	Table                // constant
	Record               // the array of fault records, in legalized kernels; its loads are volatile
)

var spaceNames = [...]string{"buffer", "shared", "private", "table", "record"}

func (s Space) String() string { return spaceNames[s] }
