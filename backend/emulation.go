package backend

import (
	"fmt"
	"slices"
	"strings"
)

// An Emulation is a set of things that generated code does by other means, because
// a device lacks them or gets them wrong. The results are the same, and take longer.
type Emulation uint32

// The emulations. The first four are of float32.
const (
	EmulateSubnormals  Emulation = 1 << iota // operations near underflow, which the hardware would flush to zero
	EmulateFMA                               // fused multiply-add
	EmulateDivision                          // division and square root
	EmulateConversions                       // to and from integers and float16, and rounding to whole numbers
	EmulateFloat32                           // every operation on float32
	EmulateFloat64                           // every operation on float64
	// EmulateAtomic64 makes a 64-bit atomic of two 32-bit ones. That serves println, and
	// add, and, or and xor where their results go unused and sums have their words to themselves.
	EmulateAtomic64
	// EmulateStrictMath hides the operands of floats from a compiler that would fold x*0,
	// fuse products or reorder sums.
	EmulateStrictMath
)

var emulationNames = []string{"subnormals", "fma", "division", "conversions", "float32", "float64", "atomic64", "strictmath"}

// String returns a list such as "subnormals,float64", which is empty for the empty set.
func (e Emulation) String() string {
	var names []string
	for i, name := range emulationNames {
		if e&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// MarshalText returns the text of [Emulation.String].
func (e Emulation) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads a list such as [Emulation.String] returns.
func (e *Emulation) UnmarshalText(text []byte) error {
	var set Emulation
	for name := range strings.FieldsSeq(strings.ReplaceAll(string(text), ",", " ")) {
		i := slices.Index(emulationNames, name)
		if i < 0 {
			return fmt.Errorf("there is no emulation %q: choose from %s", name, strings.Join(emulationNames, ", "))
		}
		set |= 1 << i
	}
	if e == nil {
		return fmt.Errorf("reading %q into a nil *Emulation", text)
	}
	*e = set
	return nil
}
