package jit

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/execmem"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/regalloc"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/vectorize"
	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// A program is the machine code of a kernel for one layout.
type program struct {
	vectorize.Layout
	kernel    *ir.Kernel
	text      *execmem.Mapping
	leave     uintptr // see emit.Code
	tables    []byte
	frameSize int
	size      int  // in instructions
	irregular bool // see vectorize.Code
	runners   sync.Pool
}

func newProgram(k *ir.Kernel, choice layoutChoice, isa emit.ISA) (_ *program, err error) {
	defer contain(k, &err)
	var c vectorize.Code
	var code emit.Code
	fpmode.Do(func() { // constants are folded with the host's floats
		c = cheapest(k, choice, isa)
		code = emit.Func(c.Func, isa)
	})
	text, err := execmem.Map(code.Text)
	if err != nil {
		return nil, err
	}
	p := &program{Layout: c.Layout, kernel: k, text: text, leave: text.Address() + uintptr(code.Leave), frameSize: c.Func.FrameSize}
	p.size, p.irregular = c.Func.NumInstrs, c.IsIrregular()
	p.tables = padded(len(c.Tables))
	copy(p.tables, c.Tables)
	p.runners.New = func() any { return newRunner(p) }
	return p, nil
}

// Generate returns the code that a launch of k would run, allocated but not
// encoded. The host need not have the instruction set.
func Generate(k *ir.Kernel, isa emit.ISA, l *exec.Launch) (_ vectorize.Code, err error) {
	defer contain(k, &err)
	choice := newPlanner(k, isa.VectorBytes()).choose(l)
	return fpmode.Get(func() vectorize.Code { return cheapest(k, choice, isa) }), nil
}

// contain, when deferred, keeps a bug in the JIT from ending the program.
func contain(k *ir.Kernel, err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("internal error in the JIT, on kernel %s: %v", k.Name, r)
	}
}

// allocated returns the code of k for one layout, ready to be encoded.
func allocated(k *ir.Kernel, layout vectorize.Layout, isa emit.ISA) vectorize.Code {
	c := vectorize.Kernel(k, layout, isa)
	isa.Combine(c.Func)
	regalloc.Allocate(c.Func, isa)
	return c
}

// widthAllowance is how much higher the estimated cost of a thread may be in a batch
// twice the size. Such a batch is still faster, since it hides more latency.
const widthAllowance = 1.1

// cheapest returns the best code that p allows. A wider batch shares its
// scalar work among more threads, until it runs out of registers. It also makes
// more of them wait for the last to leave a loop.
func cheapest(k *ir.Kernel, p layoutChoice, isa emit.ISA) vectorize.Code {
	best := allocated(k, p.Layout, isa)
	for p.Lanes < p.widest && (p.Lanes < isa.VectorBytes()/2 || !best.Func.Diverges()) {
		p.Layout = resized(p.Layout, 2*p.Lanes, k.UsesGroups)
		next := allocated(k, p.Layout, isa)
		if next.Func.Cost()/2 > widthAllowance*best.Func.Cost() {
			break
		}
		best = next
	}
	return best
}

// padded returns aligned memory that has [frame.Pad] spare bytes on both sides.
// Go's heap does not move, so generated code can hold on to its address.
func padded(size int) []byte {
	mem := make([]byte, size+2*frame.Pad+frame.Align)
	return mem[frame.Pad+int(-address(mem)%frame.Align):][:size]
}

func address[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

// countTasks returns how many tasks of a size a launch has along each axis.
func countTasks(l *exec.Launch, task [3]int) (tasks [3]int64) {
	for axis, size := range task {
		if tasks[axis] = 1; l.Grid[axis] > size { // most axes have one, and a division is slow
			tasks[axis] = int64((l.Grid[axis] + size - 1) / size)
		}
	}
	return tasks
}

// Tasks implements [exec.Code].
func (p *program) Tasks(l *exec.Launch) int {
	tasks := countTasks(l, p.Task)
	return int(tasks[0] * tasks[1] * tasks[2])
}

// Run implements [exec.Code].
func (p *program) Run(l *exec.Launch, lo, hi int) exec.Fault {
	r := p.runners.Get().(*runner)
	defer p.runners.Put(r)
	return r.run(l, int64(lo), int64(hi))
}

// Close implements [exec.Code].
func (p *program) Close() error { return p.text.Close() }
