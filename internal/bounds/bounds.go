// Package bounds lists Go's bounds checks and words their failures, so that a
// kernel's fault reads the same on a device and in ordinary Go.
//
// It imports nothing of this module.
package bounds

import (
	"fmt"
	"strings"
)

// A Check compares a number with a limit. The values are those of the Go runtime.
type Check uint8

// The checks. The number is x and the limit y, where the expression has one.
const (
	Index         Check = iota // s[x]
	HighLength                 // array[:x]
	HighCapacity               // slice[:x]
	LowHigh                    // s[x:y]
	MaxLength                  // array[::x]
	MaxCapacity                // slice[::x]
	HighMax                    // s[:x:y]
	LowHighOfFull              // s[x:y:]
	Conversion                 // [x]T(s)

	NumChecks
)

const sliceCause = "slice bounds out of range"

// A message is its head, then " for " and the operand's name, and then its tail.
var checks = [NumChecks]struct{ cause, head, tail string }{
	Index:         {"index out of range", "index %d out of range", ", with length %d"},
	HighLength:    {sliceCause, "slice bounds [:%d] out of range", ", with length %d"},
	HighCapacity:  {sliceCause, "slice bounds [:%d] out of range", ", with capacity %d"},
	LowHigh:       {sliceCause, "slice bounds [%d:%d] out of range", ""},
	MaxLength:     {sliceCause, "slice bounds [::%d] out of range", ", with length %d"},
	MaxCapacity:   {sliceCause, "slice bounds [::%d] out of range", ", with capacity %d"},
	HighMax:       {sliceCause, "slice bounds [:%d:%d] out of range", ""},
	LowHighOfFull: {sliceCause, "slice bounds [%d:%d:] out of range", ""},
	Conversion:    {"slice is shorter than the array it is converted to", "array of length %d too long", ", with length %d"},
}

// Cause says what kind of check has failed, without any numbers.
func (c Check) Cause() string { return checks[c].cause }

// Format returns a format for package fmt that takes the number and the limit.
// The name is that of what was indexed, sliced or converted, or empty.
func (c Check) Format(name string) string {
	if name != "" {
		name = " for " + strings.ReplaceAll(name, "%", "%%")
	}
	return checks[c].head + name + checks[c].tail
}

// An Error is the value of the panic when a check that Go does not make itself,
// such as that of a view's axis, fails in ordinary Go.
type Error struct {
	Check        Check
	Name         string
	Index, Limit int
}

func (e *Error) Error() string { return fmt.Sprintf(e.Check.Format(e.Name), e.Index, e.Limit) }

// Panic panics with an [Error].
func (c Check) Panic(name string, index, limit int) { panic(&Error{c, name, index, limit}) }
