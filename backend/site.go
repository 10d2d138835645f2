package backend

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// A Call is a call of a function in kernel source. Through Caller it is also the
// chain of calls that leads there from the kernel.
type Call struct {
	Function string // that is called: "at", "Matrix.Row" or "a function literal"
	Position        // of the call
	Caller   *Call  // the call of the function in which this one stands, or nil in the kernel
}

// String returns the chain, as in "in at, called at k.go:7:9 in row, called at k.go:12:2".
// It leaves out the middle of a long one.
func (c *Call) String() string {
	const ends = 4
	var calls []string
	for ; c != nil; c = c.Caller {
		calls = append(calls, fmt.Sprintf("in %s, called at %s", c.Function, c.Position))
	}
	if n := len(calls); n > 2*ends+1 {
		calls = slices.Replace(calls, ends, n-ends, fmt.Sprintf("and through %d more calls", n-2*ends))
	}
	return strings.Join(calls, " ")
}

// A Site is a place where a kernel can fault, by way of one chain of calls.
type Site struct {
	Position
	Caller *Call  // nil in the kernel's own code
	Cause  string // such as "index out of range" or "panic: bad size"

	// Format, if not empty, says more than Cause. It is for package fmt, and takes
	// the fault's value, and then the limit if it has a Name.
	Format string
	// Type is that of the value, if any. The fault record holds a bool or a number
	// as a print record would, and a complex number as two. A string stands in Cause.
	Type reflect.Kind
	// Name is set for a bounds check, whose limit is the record's second value.
	// It spells what is indexed, sliced or converted.
	Name string
}

// Message describes a fault at s that has the given values, as in
// "index 64 out of range for b, with length 64".
func (s Site) Message(values [2]uint64) string {
	switch {
	case s.Format == "":
		return s.Cause
	case s.Name != "":
		return fmt.Sprintf(s.Format, s.Value(values), int(values[1]))
	default:
		return fmt.Sprintf(s.Format, s.Value(values))
	}
}

// Value returns the value of a fault at s, whose kind is s.Type, or nil.
func (s Site) Value(values [2]uint64) any {
	x, y := values[0], values[1]
	switch s.Type {
	case reflect.String:
		return strings.TrimPrefix(s.Cause, "panic: ")
	case reflect.Bool:
		return x != 0
	case reflect.Float32:
		return math.Float32frombits(uint32(x))
	case reflect.Float64:
		return math.Float64frombits(x)
	case reflect.Complex64:
		return complex(math.Float32frombits(uint32(x)), math.Float32frombits(uint32(y)))
	case reflect.Complex128:
		return complex(math.Float64frombits(x), math.Float64frombits(y))
	}
	for _, n := range []any{int(x), int8(x), int16(x), int32(x), int64(x), uint(x), uint8(x), uint16(x), uint32(x), x, uintptr(x)} {
		if reflect.TypeOf(n).Kind() == s.Type {
			return n
		}
	}
	return nil
}
