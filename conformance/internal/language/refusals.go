package language

import (
	"errors"
	"strings"

	"github.com/lockstep-go/lockstep"
)

// These have no file of kernels, since none of them compiles. Each would hang
// or give other bits on some device.
var refusalCases = feature("refusals",
	refusal("divergentBarrier", "if t.X() < 3 { // here \n t.Barrier() }"),
	refusal("barrierAfterReturn", "if x[t.X()] == 0 { // here \n return }; t.Barrier()"),
	refusal("barrierInDivergentLoop", "for range t.LocalX() { // here \n t.Barrier() }"),
	refusal("divergentShuffle", "if t.Lane() > 0 { // here \n x[0] = kernel.Shuffle(t, x[1], 0) }"),
	refusal("divergentShared", "if t.X() > 0 { // here \n *kernel.Shared[int](t) = 1 }"),
	refusal("sharedInLoop", "for range 2 { \n *kernel.Shared[int](t) = 1 } // here"),
	refusal("floatAtomic", "kernel.AtomicAdd(&x[0], 1) // here"),
	refusal("inexactMath", "x[0] = math.Exp(x[1]) // here"),
	refusal("goto", "again: x[0]++; if x[0] < 3 { goto again } // here"),
)

// refusal returns a case for the body of a kernel that must not build. The
// error must point at the line that ends in "// here".
func refusal(name, body string) entry {
	text := `package refused
		import ("math"; "github.com/lockstep-go/lockstep/kernel")
		const _ = math.Pi
		//lockstep:kernel
		func refused(t kernel.Thread, x []float64) {
		` + body + "\n}"
	before, _, _ := strings.Cut(text, "// here")
	line := 1 + strings.Count(before, "\n")
	return entry{name, func(t trial) {
		p, err := t.Device.Build(t.Ctx, lockstep.GoSource("refused.go", text))
		if err == nil {
			t.Cleanup(p.Close)
		}
		if refused, ok := errors.AsType[*lockstep.SourceError](err); !ok || refused.Diagnostics[0].Line != line {
			t.Errorf("building gives %w, want an error at line %d", err, line)
		}
	}}
}
