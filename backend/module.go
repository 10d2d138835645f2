package backend

import (
	"fmt"
	"strings"

	"github.com/lockstep-go/lockstep/internal/sealed"
)

// A Module is a set of compiled Go kernels, as a backend receives it. Its code
// follows [Convention]. Only Lockstep makes one, so it may gain methods.
type Module interface {
	sealed.Interface

	// Signatures describes the entry points. A kernel may have several, with one
	// Name, among which each launch chooses. The caller must not change the result.
	Signatures() []Signature
	// StackBytes estimates, from above, the bytes that one thread of an entry point
	// keeps in memory where a group's threads take turns on one core: its private
	// arrays, and the values that it holds while the others run.
	StackBytes(symbol string) int
	// PTX returns the module as PTX. A launch must give a kernel its
	// [Signature.SharedBytes] as dynamic shared memory. A device that is too
	// old gives [ErrUnsupported].
	PTX(PTXTarget) (string, error)
	// OpenCL returns the module as OpenCL C 1.2, or [ErrUnsupported] if a kernel
	// needs a feature that the target lacks and that cannot be emulated. The device
	// must be little-endian, with 64-bit integers. Kernels declare their own
	// local memory: their SharedBytes, up to 16 bytes more, and 8 for each
	// thread of the largest possible group if they use subgroups.
	OpenCL(OpenCLTarget) (string, error)
}

// A PTXTarget describes the device that PTX is for.
type PTXTarget struct {
	// Capability is the compute capability, such as 90 for 9.0. The least is 50.
	Capability int
	// DependentLaunch makes code for programmatic dependent launch, and needs capability 90.
	// Each thread first waits until the kernel before its own has finished. That does not
	// hold back [Signature.ConstantLoads], so an entry point with those must have an
	// ordinary launch, as any other may.
	DependentLaunch bool
}

// An OpenCLTarget describes the device that OpenCL C is for.
type OpenCLTarget struct {
	Has Features
	// Emulate is what the code must do by other means than the device's. It also
	// emulates what Has and ExactDivide leave out.
	Emulate Emulation
	// ExactDivide is set if the program will be built with
	// -cl-fp32-correctly-rounded-divide-sqrt. Otherwise the code does without.
	ExactDivide bool
	// NestedBarriers is set if the compiler gets barriers right that stand in
	// branches and loops, as PoCL's does not. The code is then faster.
	NestedBarriers bool
	// Warps is set if the device is NVIDIA's and its compiler takes inline PTX.
	// Subgroups are then warps, and are otherwise emulated with barriers.
	Warps bool
	// IndependentThreads is set with Warps from compute capability 7.0 on. Barriers then do
	// not wait for threads that have faulted, which makes the code around them faster.
	IndependentThreads bool
	// SerialStack, if not zero, is for a CPU whose compiler vectorises loops. One work-item then
	// does the work of a whole group, in each kernel where that takes at most so many bytes
	// of stack. Such a kernel requires work-groups of 1 by 1 by 1. Launch it with a work-item
	// for each group, and with the group's three sizes as the global offset.
	SerialStack int
	// FreeOf lists the defects that the compiler is known not to have. The code
	// avoids all others, at a small cost in speed.
	FreeOf Defects
}

// Defects is a set of known bugs in drivers' compilers.
type Defects uint32

// The defects.
const (
	// LostNegation is NVIDIA's assembler turning max(-n, a, b) into max(n, a, b), and
	// Intel's compiler not wrapping the negation of the least int8 or int16.
	LostNegation Defects = 1 << iota
	// LostZeroSign is LLVM giving a zero the wrong sign in a selection of floats.
	LostZeroSign
	// UnsafeVectorizer is Intel's vectoriser for CPUs ending the process. It recurses
	// without end on a loop such as that of Fibonacci's numbers, and its code makes loads
	// that stand under a false condition. No form of a kernel is safe, so it is turned off.
	// It is then turned off for each loop too, or it would reorder the loop's float sums.
	UnsafeVectorizer
	// MergedRetries is NVIDIA's assembler merging the retries of a 64-bit atomic in shared memory into
	// the loop that starts with it. The threads that retry are then left behind at the loop's barriers.
	MergedRetries
)

// A SourceError lists what is wrong with a program's Go source.
type SourceError struct {
	Diagnostics []Diagnostic
}

// A Diagnostic is one problem in Go source.
type Diagnostic struct {
	Position // zero for a problem with the program as a whole
	Message  string
	Caller   *Call // the call that led there, for a problem inside a helper or a library
}

// String returns "file:line:column: message", and any calls in parentheses.
func (d Diagnostic) String() string {
	switch {
	case d.Position == (Position{}):
		return d.Message
	case d.Caller == nil:
		return fmt.Sprintf("%s: %s", d.Position, d.Message)
	default:
		return fmt.Sprintf("%s: %s (%s)", d.Position, d.Message, d.Caller)
	}
}

// Error returns the diagnostics, one to a line.
func (e *SourceError) Error() string {
	if e == nil {
		return "<nil>"
	}
	lines := make([]string, len(e.Diagnostics))
	for i, d := range e.Diagnostics {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}
