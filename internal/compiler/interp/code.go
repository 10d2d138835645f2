// Package interp is the reference interpreter, which defines what a kernel
// means. It runs one thread at a time, from barrier to barrier, and is plain
// before it is fast. The race checker runs on it too.
//
// Of this module, it imports only backend, ir, exec, fpmode and kernel.
package interp

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A program is a kernel laid out as a list, so that a thread's whole state is
// a position and some registers.
type program struct {
	kernel     *ir.Kernel
	code       []instruction
	start      []uint64 // a thread's first registers, constants included
	collective bool     // threads wait for each other
}

// An instruction is an IR value with registers for its operands. Of the
// constructs only If is left, which jumps unless its operand holds. Break and
// Continue copy their operands to their receivers, and jump.
type instruction struct {
	*ir.Value
	op        ir.Op
	from, to  ir.Type
	use       use // of an access that is watched
	dst       int
	src       [3]int
	object    int   // index in the kernel's objects
	args      []int // of a jump or an MMA
	receivers []int
	next      *int
}

// watched replaces the op of an access that the checker does in the machine's place.
const watched ir.Op = 0

type assembler struct {
	program
	clock    int
	lastUse  []int // by ID, in clock ticks
	register []int // by ID, or 0
	expiring map[int][]int
	free     []int
	labels   map[*ir.Value]*label
}

type label struct{ start, end int }

func assemble(k *ir.Kernel) *program {
	a := &assembler{
		program: program{kernel: k, start: []uint64{0}}, lastUse: lastUses(k), register: make([]int, k.NumValues()),
		expiring: map[int][]int{}, labels: map[*ir.Value]*label{},
	}
	a.region(k.Body)
	return &a.program
}

// lastUses returns when each value is last needed, counting values in program
// order. One that a loop uses, and does not define, is needed to its end.
func lastUses(k *ir.Kernel) []int {
	last, depth := make([]int, k.NumValues()), make([]int, k.NumValues())
	var outsiders [][]*ir.Value // of each open loop
	clock := 0
	var walk func(ir.Region)
	walk = func(r ir.Region) {
		for _, v := range r {
			clock++
			for _, a := range v.Args {
				if last[a.ID] = clock; depth[a.ID] < len(outsiders) {
					outsiders[depth[a.ID]] = append(outsiders[depth[a.ID]], a)
				}
			}
			if v.Op == ir.Loop {
				outsiders = append(outsiders, slices.Clone(v.Params))
				for _, p := range v.Params {
					depth[p.ID] = len(outsiders)
				}
			}
			if v.Construct != nil {
				walk(v.Body)
				walk(v.Else)
			}
			if v.Op == ir.Loop {
				for _, o := range outsiders[len(outsiders)-1] {
					last[o.ID] = clock
				}
				outsiders = outsiders[:len(outsiders)-1]
			}
			for _, d := range v.Defines() {
				last[d.ID], depth[d.ID] = clock, len(outsiders)
			}
		}
	}
	walk(k.Body)
	return last
}

// registers returns the registers of values, choosing any that are new. Reuse
// keeps the state of a thousand threads small.
func (a *assembler) registers(values []*ir.Value) []int {
	out := make([]int, len(values))
	for i, v := range values {
		if a.register[v.ID] == 0 {
			r := len(a.start)
			if n := len(a.free); n > 0 && v.Op != ir.Const {
				r, a.free = a.free[n-1], a.free[:n-1]
			} else {
				a.start = append(a.start, v.Imm)
			}
			if a.register[v.ID] = r; v.Op != ir.Const {
				a.expiring[a.lastUse[v.ID]] = append(a.expiring[a.lastUse[v.ID]], r)
			}
		}
		out[i] = a.register[v.ID]
	}
	return out
}

func (a *assembler) region(r ir.Region) {
	for _, v := range r {
		a.free = append(a.free, a.expiring[a.clock]...)
		delete(a.expiring, a.clock)
		a.clock++
		switch {
		case v.Construct != nil:
			a.construct(v)
		case v.Op == ir.Break:
			a.jump(v, v.Receivers(), &a.labels[v.Target].end)
		case v.Op == ir.Continue:
			a.jump(v, v.Receivers(), &a.labels[v.Target].start)
		case v.Op != ir.Declare:
			a.instruction(v)
		}
	}
}

func (a *assembler) construct(v *ir.Value) {
	l, otherwise := &label{}, new(int)
	a.labels[v] = l
	a.registers(v.Results)
	switch v.Op {
	case ir.Loop:
		a.jump(v, v.Params, &l.start)
	case ir.If:
		a.code = append(a.code, instruction{Value: v, op: ir.If, src: [3]int{a.registers(v.Args)[0]}, next: otherwise})
	}
	l.start = len(a.code)
	a.region(v.Body)
	*otherwise = len(a.code)
	a.region(v.Else)
	l.end = len(a.code)
}

func (a *assembler) jump(v *ir.Value, receivers []*ir.Value, next *int) {
	a.code = append(a.code, instruction{Value: v, op: ir.Break, args: a.registers(v.Args), receivers: a.registers(receivers), next: next})
}

func (a *assembler) instruction(v *ir.Value) {
	in := instruction{Value: v, op: v.Op, to: v.Type}
	if copy(in.src[:], a.registers(v.Args)) > 0 {
		in.from = v.Args[0].Type
	}
	if v.Op == ir.MMA {
		in.args = a.registers(v.Args)
	}
	if v.Type != ir.Void {
		in.dst = a.registers(v.Defines())[0]
	}
	if v.Obj != nil {
		in.object = slices.Index(a.kernel.Objects, v.Obj)
	}
	a.code, a.collective = append(a.code, in), a.collective || v.Op.IsCollective()
}
