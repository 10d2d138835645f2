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
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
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
	runners   sync.Pool
}

func newProgram(k *ir.Kernel, choice layoutChoice, isa emit.ISA) (_ exec.Code, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error in the JIT, on kernel %s: %v", k.Name, r)
		}
	}()
	var d candidate
	var code emit.Code
	fpmode.Do(func() { // constants are folded with the host's floats
		d = cheapest(k, choice, isa)
		code = emit.Func(d.f, isa)
	})
	text, err := execmem.Map(code.Text)
	if err != nil {
		return nil, err
	}
	p := &program{Layout: d.Layout, kernel: k, text: text, leave: text.Address() + uintptr(code.Leave), frameSize: d.f.FrameSize}
	p.tables = padded(len(d.tables))
	copy(p.tables, d.tables)
	p.runners.New = func() any { return newRunner(p) }
	return p, nil
}

// A candidate is the allocated code for one layout, before it is encoded.
type candidate struct {
	vectorize.Layout
	f      *lir.Func
	tables []byte
}

func newCandidate(k *ir.Kernel, layout vectorize.Layout, isa emit.ISA) candidate {
	f, tables := vectorize.Kernel(k, layout, isa)
	isa.Combine(f)
	regalloc.Allocate(f, isa)
	return candidate{layout, f, tables}
}

// widthAllowance is how much higher the estimated cost of a thread may be in a batch
// twice the size. Such a batch is still faster, since it hides more latency.
const widthAllowance = 1.1

// cheapest returns the best candidate that p allows. A wider batch shares its
// scalar work among more threads, until it runs out of registers. It also makes
// more of them wait for the last to leave a loop.
func cheapest(k *ir.Kernel, p layoutChoice, isa emit.ISA) candidate {
	best := newCandidate(k, p.Layout, isa)
	for p.Lanes < p.widest && (p.Lanes < isa.VectorBytes()/2 || !best.f.Diverges()) {
		p = p.wider(k.UsesGroups)
		next := newCandidate(k, p.Layout, isa)
		if next.f.Cost()/2 > widthAllowance*best.f.Cost() {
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

// tasks returns the number of a launch's tasks along each axis.
func (p *program) tasks(l *exec.Launch) (tasks [3]int64) {
	for axis, size := range p.Task {
		tasks[axis] = int64((l.Grid[axis] + size - 1) / size)
	}
	return tasks
}

// Tasks implements [exec.Code].
func (p *program) Tasks(l *exec.Launch) int {
	tasks := p.tasks(l)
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
