package backend

import "fmt"

// A Signature describes one compiled Go kernel.
type Signature struct {
	Name   string // as in the source, with any type arguments: "halve[uint8]"
	Symbol string // the entry point in the module's PTX and OpenCL C
	Params []Param

	// BlockSize is the size in bytes of the argument block. See [Convention].
	BlockSize int

	// UsesGroups is set if the kernel can observe its group shape. It then
	// runs whole groups of exactly the shape asked for. Otherwise the shape is
	// free, and the code itself skips the threads outside the grid.
	UsesGroups bool
	// Group is the shape that the kernel's directive fixes, or zero.
	Group [3]int
	// UsesSubgroups is set if a group's size must be a multiple of 32.
	UsesSubgroups bool
	// ConstantLoads is set if the code takes a buffer that it only reads for constant
	// from the moment that it starts. See [PTXTarget.DependentLaunch].
	ConstantLoads bool

	SharedBytes  int // shared memory per group
	PrivateBytes int // arrays per thread that do not fit in registers
	Needs        Features

	// Sites lists where the kernel can fault. A fault record holds an index.
	Sites []Site
	// Prints lists the kernel's println calls. If there are any, the last of
	// Params is the print buffer, which the caller of a launch does not pass.
	Prints []Print
	// Tables lists the package-level variables that the kernel reads, each as an
	// import path, a dot and a name. Their values are compiled into the code.
	Tables []string
}

// A Param describes a kernel's parameter, after the thread. A struct or array that
// holds slices or views is described by its parts, with names such as "a.Vals".
type Param struct {
	Name string
	Type string // as the source spells it, such as "[]Pixel"
	// Position says which parameter of the source this is, or is a part of, from 1.
	Position int

	// Layout spells the type of the value, or of a buffer's element, without
	// any name: "float32", "[4]uint8", "struct{int32;[2]bool}".
	Layout string
	Size   int // of that type, in bytes
	Offset int // in the argument block

	Buffer        bool
	Reads, Writes bool // what the kernel may do to the buffer
	Rank          int  // the number of axes, if the buffer is a view's
}

// Features is a set of abilities that some devices lack.
type Features uint32

// The features.
const (
	Float64  Features = 1 << iota // float64 values
	Atomic64                      // atomics on 64-bit integers

	// No kernel needs matrix units. They make kernel.TileFMA and kernel.TileDot4 fast.
	// [Module.PTX] uses those that a device claims, once they have passed a test on it.
	MatrixFloat64
	MatrixInt8
)

// MatrixUnits is the set of all kinds of matrix unit.
const MatrixUnits = MatrixFloat64 | MatrixInt8

// A Position is a place in kernel source.
type Position struct {
	File         string
	Line, Column int
}

// String returns "file:line:column", or "file:line" if the column is zero.
func (p Position) String() string {
	if p.Column == 0 {
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// A Print is one call of print or println.
type Print struct {
	Position
	// Text surrounds the operands, and so has one entry more than Operands.
	// It includes string constants, and println's spaces and newline.
	Text     []string
	Operands []PrintKind
}

// A PrintKind says how to read one word of a print record.
type PrintKind uint8

// The kinds of operand.
const (
	PrintInt     PrintKind = iota // an int64
	PrintUint                     // a uint64
	PrintBool                     // 0 or 1
	PrintFloat32                  // the bits of a float32
	PrintFloat64                  // the bits of a float64
)
