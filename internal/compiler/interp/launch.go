package interp

import (
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernel"
)

// threadsPerTask is the size of a task, for a kernel without groups.
const threadsPerTask = 256

type engine struct {
	*program
	idle sync.Pool // of *machine
}

// New prepares k to be interpreted.
func New(k *ir.Kernel) exec.Code { return &engine{program: assemble(k)} }

// A machine runs tasks on one goroutine.
type machine struct {
	*program
	launch    *exec.Launch
	objects   [][]byte // as in the kernel, but for private ones
	threads   []*thread
	runnable  []int    // those that have neither ended nor come to a collective operation
	moving    []uint64 // a jump's arguments
	jumpsLeft int      // if positive, a limit
	fault     exec.Fault
}

func volume(size [3]int) int { return size[0] * size[1] * size[2] }

// position is the inverse of numbering a box with x fastest.
func position(n int, size [3]int) [3]int {
	return [3]int{n % size[0], n / size[0] % size[1], n / size[0] / size[1]}
}

func (e *engine) Tasks(l *exec.Launch) int { return e.tasks(l) }

func (p *program) tasks(l *exec.Launch) int {
	if p.kernel.UsesGroups {
		return volume(l.Grid) / volume(l.Group)
	}
	return (volume(l.Grid) + threadsPerTask - 1) / threadsPerTask
}

func (e *engine) Close() error { return nil }

func (e *engine) Run(l *exec.Launch, lo, hi int) exec.Fault {
	m, _ := e.idle.Get().(*machine)
	if m == nil {
		m = e.newMachine()
	}
	defer e.idle.Put(m)
	m.begin(l)
	defer m.end()
	fpmode.Do(func() {
		for task := lo; task < hi && !l.Stop.Load(); task++ {
			m.runTask(task)
		}
	})
	return m.fault
}

// RunOnce runs one thread of a kernel whose only parameter is a buffer of one
// element. It gives up after maxJumps jumps.
func RunOnce(k *ir.Kernel, buffer []byte, maxJumps int) error {
	l := &exec.Launch{
		Grid: [3]int{1, 1, 1}, Block: make([]byte, k.BlockSize), Stop: new(atomic.Bool),
		Buffers: []unsafe.Pointer{unsafe.Pointer(&buffer[0])},
	}
	ir.MemI64.Encode(l.Block[k.Params[0].Offset+8:], 1)
	m := assemble(k).newMachine()
	m.begin(l)
	m.jumpsLeft = maxJumps
	switch fpmode.Get(func() outcome { return m.step(m.thread(0, [3]int{}, [3]int{})) }) {
	case stopped:
		return fmt.Errorf("it takes more than %d branches", maxJumps)
	case faulted:
		site := k.Sites[m.fault.Site()]
		message := fpmode.Get(func() string { return site.Message(m.fault.Values) })
		return fmt.Errorf("%s at %s", message, site.Position)
	default:
		return nil
	}
}

func (p *program) newMachine() *machine {
	m := &machine{program: p, objects: make([][]byte, len(p.kernel.Objects))}
	for i, o := range p.kernel.Objects {
		if m.objects[i] = o.Data; o.Space == ir.Shared {
			m.objects[i] = make([]byte, o.Size) // a multiple of 16, and so aligned
		}
	}
	return m
}

func (m *machine) begin(l *exec.Launch) {
	m.launch, m.fault = l, exec.NoFault
	for i, o := range m.kernel.Objects {
		if o.Space == ir.Buffer {
			m.objects[i] = bufferOf(l, o)
		}
	}
}

// bufferOf returns the memory of a buffer argument, or nil if it is empty.
func bufferOf(l *exec.Launch, o *ir.Object) []byte {
	offset, n := ir.MemI64.Decode(l.Block[o.Offset:]), ir.MemI64.Decode(l.Block[o.Offset+8:])
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Add(l.Buffers[o.Index], offset)), int(n)*o.Size)
}

// end lets go of the launch's memory.
func (m *machine) end() {
	m.launch = nil
	for i, o := range m.kernel.Objects {
		if o.Space == ir.Buffer {
			m.objects[i] = nil
		}
	}
}

// thread starts a thread in the machine's slot i, which is at most one past the last.
func (m *machine) thread(i int, global, local [3]int) *thread {
	if i == len(m.threads) {
		m.threads = append(m.threads, &thread{registers: slices.Clone(m.start), private: make([]byte, m.kernel.PrivateBytes)})
	}
	t := m.threads[i]
	t.global, t.local, t.pc, t.waits = global, local, 0, false
	return t
}

// step is run, and records a fault.
func (m *machine) step(t *thread) outcome {
	o := m.run(t)
	if t.waits = o == waiting; o == faulted {
		check := &m.code[t.pc-1]
		fault := m.launch.Fault(t.global, int(check.Imm))
		for i := range check.Args[1:] {
			fault.Values[i] = t.registers[check.src[1+i]]
		}
		m.fault = exec.Lowest(m.fault, fault)
	}
	return o
}

// members yields the positions, in the grid and in the group, of a task's threads.
func (m *machine) members(task int) iter.Seq2[[3]int, [3]int] {
	return func(yield func(global, local [3]int) bool) {
		grid, shape := m.launch.Grid, m.launch.Group
		if !m.kernel.UsesGroups {
			for n := task * threadsPerTask; n < min((task+1)*threadsPerTask, volume(grid)); n++ {
				if !yield(position(n, grid), [3]int{}) {
					return
				}
			}
			return
		}
		group := position(task, [3]int{grid[0] / shape[0], grid[1] / shape[1], grid[2] / shape[2]})
		for i := range volume(shape) {
			local := position(i, shape)
			if !yield([3]int{group[0]*shape[0] + local[0], group[1]*shape[1] + local[1], group[2]*shape[2] + local[2]}, local) {
				return
			}
		}
	}
}

func (m *machine) runTask(task int) {
	m.runnable = m.runnable[:0]
	for global, local := range m.members(task) {
		if n := len(m.runnable); m.collective {
			m.thread(n, global, local)
			m.runnable = append(m.runnable, n)
		} else {
			m.step(m.thread(0, global, local))
		}
	}
	for size := len(m.runnable); len(m.runnable) > 0; m.collect(m.threads[:size]) {
		for _, i := range m.runnable {
			m.step(m.threads[i])
		}
	}
}

// collect does the operations that whole subgroups wait at, or else the barrier that
// the whole group does, and makes those threads the runnable ones. It reports whether
// that ordered memory. Threads that wait for one that has faulted never run again.
func (m *machine) collect(group []*thread) (fenced bool) {
	m.runnable = m.runnable[:0]
	release := func(first, n int) {
		for i := range n {
			m.runnable = append(m.runnable, first+i)
		}
	}
	for first := 0; m.kernel.UsesSubgroups && first < len(group); first += kernel.SubgroupSize {
		subgroup := group[first:][:kernel.SubgroupSize]
		if in := m.awaited(subgroup); in != nil && in.op.IsSubgroupOp() {
			exchange(in, subgroup)
			release(first, len(subgroup))
		}
	}
	in := m.awaited(group)
	if in == nil || len(m.runnable) > 0 {
		return false
	}
	release(0, len(group))
	return in.Imm&ir.Fence != 0
}

// awaited returns the operation at which all the threads wait, or nil if one has ended.
func (m *machine) awaited(threads []*thread) *instruction {
	if slices.ContainsFunc(threads, func(t *thread) bool { return !t.waits }) {
		return nil
	}
	return &m.code[threads[0].pc-1]
}

// exchange does a subgroup's operation.
func exchange(in *instruction, subgroup []*thread) {
	if in.op == ir.MMA {
		multiplyTiles(in, subgroup)
		return
	}
	var given [kernel.SubgroupSize]uint64
	var ballot uint64
	for lane, t := range subgroup {
		given[lane] = t.registers[in.src[0]]
		ballot |= given[lane] << lane
	}
	for _, t := range subgroup {
		switch in.op {
		case ir.Ballot:
			t.registers[in.dst] = ballot
		case ir.Shuffle:
			t.registers[in.dst] = given[t.registers[in.src[1]]%kernel.SubgroupSize]
		}
	}
}

// multiplyTiles does an MMA. Its result has a register apart from its operands'.
func multiplyTiles(in *instruction, subgroup []*thread) {
	a, b := ir.TileFactors(int(in.Imm))
	factor := func(from, arg int) uint64 { return subgroup[from].registers[in.args[arg]] }
	for lane, t := range subgroup {
		sum := factor(lane, ir.FragmentC+int(in.Imm))
		for k := range kernel.TileTerms {
			sum = ir.Eval(ir.TileStep(in.to), in.to, in.to, factor(a.At(lane, k)), factor(b.At(lane, k)), sum)
		}
		t.registers[in.dst] = sum
	}
}
