// Package trial describes the launches of a random kernel, makes its arguments,
// and sums up what came of them. Devices and twins share it.
//
// It imports only the standard library.
package trial

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"unsafe"
)

// A Launch says how to run a kernel.
type Launch struct {
	Seed  uint64 // of the arguments' values
	Grid  [3]int
	Group [3]int // or zero
	Rule  Rule
	Args  []Arg
}

// A Rule says how a launch's grid and group fit together.
type Rule uint8

// The rules.
const (
	Free    Rule = iota // the kernel cannot observe its group
	Divides             // the group is given at launch, and divides the grid
	RoundUp             // the kernel's directive fixes the group
)

// An Arg describes an argument after the thread, or a part of a struct that holds slices.
type Arg struct {
	Type   string // of the value or the buffer's element, as reflect spells it
	Len    int    // of a buffer; 0 for a value
	Writes bool
	Alias  bool // the buffer is the last Len elements of the one before

	Dims, Strides []int // if the buffer is a view's
}

// A Fault is the lowest fault of a launch.
type Fault struct {
	Thread [3]int
	Line   int
	// Message has the fault's values, but not the name of what was indexed.
	Message string
	Calls   []int // their lines, the innermost first
}

// An Outcome is what came of a kernel's launches, in one line of text.
type Outcome string

// Faulted reports whether some launch faulted.
func (o Outcome) Faulted() bool { return strings.Contains(string(o), "fault of thread") }

// rounds is how many sets of arguments a kernel gets. With one, half of what
// stands under a uniform condition would never run.
const rounds = 3

// Run calls launch with each set of arguments: values, and slices for buffers,
// which launch must leave as the kernel does. The type of each value or element
// is in types.
func (l Launch) Run(types []reflect.Type, launch func([]reflect.Value) (*Fault, error)) (Outcome, error) {
	r := rand.New(rand.NewPCG(l.Seed, 1))
	var results []string
	for range rounds {
		values := l.values(r, types)
		fault, err := launch(values)
		if err != nil {
			return "", err
		}
		if fault != nil {
			results = append(results, fmt.Sprintf("fault of thread %v at line %d, called from %v: %s", fault.Thread, fault.Line, fault.Calls, fault.Message))
			continue
		}
		sum := sha256.New()
		for i, arg := range l.Args {
			if arg.Writes {
				sum.Write(bytesOf(values[i]))
			}
		}
		results = append(results, fmt.Sprintf("%x", sum.Sum(nil)[:8]))
	}
	return Outcome(strings.Join(results, ", ")), nil
}

// values makes up arguments.
func (l Launch) values(r *rand.Rand, types []reflect.Type) []reflect.Value {
	values := make([]reflect.Value, len(l.Args))
	for i, arg := range l.Args {
		if arg.Alias {
			n := values[i-1].Len()
			values[i] = values[i-1].Slice(n-arg.Len, n)
			continue
		}
		n := max(arg.Len, 1)
		s := reflect.MakeSlice(reflect.SliceOf(types[i]), n, n)
		fill(r, s)
		if arg.Writes {
			// Whatever the kernel leaves alone then looks as if it had stored it.
			Canonicalize(s)
		}
		if values[i] = s; arg.Len == 0 {
			values[i] = s.Index(0)
		}
	}
	return values
}

func bytesOf(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}
