// Package regalloc says where each value of a function is at each moment: in a
// register, in its slot in the frame, or both.
//
// It walks the blocks once, in order. When it runs out of registers, it gives up
// the value whose next use is furthest away. A block starts as its hottest
// predecessor ends, and the others make moves to match, so that what rare paths
// need costs the usual one nothing. A loop starts with what it uses most.
//
// Instruction sets take any operand from anywhere. So a value is loaded only to
// be used again, and allocation cannot fail.
//
// Of this module, the package imports only frame, ir and lir.
package regalloc

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// Allocate sets the Loc of every result in f, replaces each operand with a
// copy of it that has the Loc it is read from, and adds the copies and moves that
// this takes, and their slots.
func Allocate(f *lir.Func, m lir.Machine) {
	a := &allocator{liveness: analyzeLiveness(f), f: f, machine: m, exits: make([]state, len(f.Blocks)), entries: make([]state, len(f.Blocks))}
	for t := lir.I32; t <= lir.M64; t++ {
		class := m.Class(t)
		if !slices.ContainsFunc(a.now, func(r register) bool { return r.class == class }) {
			for _, n := range m.Registers(class) {
				a.now = append(a.now, register{class: class, index: uint8(len(a.now)), n: n})
			}
		}
	}
	a.slots = newSlots(f, a.liveness, m)
	a.pressures = a.pressureByBlock(f, m)
	for _, b := range f.Blocks {
		a.block(b)
	}
	f.FrameSize = a.slots.size
}

// A register is one of the machine's, and what it holds.
type register struct {
	class lir.Class
	dirty bool  // the value is not in its slot
	index uint8 // in a state
	n     int32
	value *interval // or nil
	next  int       // when it is needed, or zero if that is still to be worked out
}

func (r *register) loc() lir.Loc { return lir.Loc{Kind: lir.Register, N: r.n} }

// A state is all the registers. A live value that is in none is in its slot, or is a constant.
type state []register

func (s state) holding(v *interval) *register {
	for i := range s {
		if s[i].value == v {
			return &s[i]
		}
	}
	return nil
}

type allocator struct {
	*liveness
	f         *lir.Func
	machine   lir.Machine
	slots     *slots
	pressures map[lir.Class][]pressure // by block

	entries, exits []state // by block; entries only of those with jumps to them

	at     *lir.Block
	time   int
	now    state
	instrs []*lir.Instr // what the block has become so far
}

func (a *allocator) block(b *lir.Block) {
	a.at, a.time, a.instrs = b, a.starts[b.Index], make([]*lir.Instr, 0, len(b.Instrs))
	a.enter(b)
	for _, in := range b.Instrs {
		a.time++
		a.read(in)
		if in.Op == lir.Switch {
			a.spillAll()
		}
		a.time++
		if in.Op == ir.Const {
			continue
		}
		if in.Type != lir.Void {
			a.write(in)
		}
		a.instrs = append(a.instrs, in)
	}
	a.time++
	a.read(b.End)
	if a.f.Fallback != nil && a.f.Fallback.Dominator() == b { // bailouts jump with no moves
		for i := range a.now {
			if r := &a.now[i]; r.value != nil && r.value.to > a.starts[a.f.Fallback.Index] {
				a.spill(r)
			}
		}
	}
	b.Instrs, a.exits[b.Index] = a.instrs, slices.Clone(a.now)
	if to := b.Succs[0]; b.End.Op == lir.Jump && to.Index <= b.Index {
		a.connect(b, to)
	}
}

// read sets where in finds its operands, and frees the registers of those that die here.
func (a *allocator) read(in *lir.Instr) {
	var values [len(in.Args)]*interval
	for i, x := range in.Operands() {
		if x == nil || x.Block == nil {
			continue
		}
		v := a.of[x.ID]
		if values[i] = v; a.now.holding(v) == nil {
			a.load(v)
		}
		if r := a.now.holding(v); r != nil {
			in.Args[i], r.next = v.operandAt(r.loc()), a.time
		} else {
			in.Args[i] = v.operandAt(a.slots.of(v))
		}
	}
	for _, v := range values {
		if v == nil {
			continue
		}
		if r := a.now.holding(v); r != nil && v.to <= a.time {
			r.value = nil
		} else if r != nil {
			r.next = 0
		}
	}
}

// load puts v into a register, if it is needed again before the value that it would evict.
func (a *allocator) load(v *interval) {
	next := a.nextUse(v, a.at, a.time+1)
	if next >= a.time+far {
		return
	}
	if r := a.take(v, next, false); r != nil {
		a.copy(v, r.loc(), a.slots.of(v))
		r.value, r.dirty = v, false
	}
}

// write finds a register or a slot for the result of in.
func (a *allocator) write(in *lir.Instr) {
	v := a.of[in.ID]
	r := a.preferred(v)
	if r == nil {
		r = a.take(v, a.nextUse(v, a.at, a.time), v.Op != lir.Splat)
	}
	if r == nil {
		in.Loc = a.slots.of(v)
		return
	}
	if in.Loc = r.loc(); v.to > a.time {
		r.value, r.dirty, r.next = v, true, 0
	}
	if v.param != nil && v.param.hint == nil {
		v.param.hint = r
	}
}

// preferred returns a free register that would spill v a move: that of a parameter
// which it goes to, or of an operand which the instruction may overwrite.
func (a *allocator) preferred(v *interval) *register {
	for param, hops := v.param, 0; param != nil && hops < maxHops; param, hops = param.param, hops+1 {
		if param.hint != nil && param.hint.value == nil {
			return param.hint
		}
	}
	class := a.machine.Class(v.Type)
	for _, x := range [...]*lir.Instr{v.Args[2], v.Args[0], v.Args[1]} {
		if x == nil || x.Loc.Kind != lir.Register || a.machine.Class(x.Type) != class {
			continue
		}
		r := &a.now[slices.IndexFunc(a.now, func(r register) bool { return r.class == class && r.n == x.Loc.N })]
		if r.value == nil && (v.Args[2] != nil || v.Type.IsScalar() || !a.isReserved(r)) {
			return r
		}
	}
	return nil
}

// maxHops is how many jumps ahead preferred looks.
const maxHops = 3

// isReserved reports whether the next round of the loop will want r for something.
func (a *allocator) isReserved(r *register) bool {
	return a.at.Loop != nil && a.entries[a.at.Loop.Header.Index][r.index].value != nil
}

// take returns a free register for v, which is needed at the given time. If
// there is none, it evicts a value that is needed later. It returns nil if none can.
// A value that will soon be needed is spilled only if v would otherwise be.
func (a *allocator) take(v *interval, next int, dirty bool) *register {
	var best *register
	class, longest := a.machine.Class(v.Type), next-a.time
	if dirty {
		longest /= 4
	}
	for i := range a.now {
		switch r := &a.now[i]; {
		case r.class != class || r.value != nil:
		case !a.isReserved(r):
			return r
		default:
			best = r
		}
	}
	if best != nil {
		return best
	}
	for i := range a.now {
		r := &a.now[i]
		if r.class != class {
			continue
		}
		if r.next == 0 {
			r.next = a.nextUse(r.value, a.at, a.time)
		}
		wait := r.next - a.time
		if r.dirty { // it costs a store as well as a load, and their latency
			wait /= 4
		}
		if wait > longest && (dirty || !r.dirty || r.next >= a.time+far) {
			best, longest = r, wait
		}
	}
	if best != nil {
		a.spill(best)
		best.value = nil
	}
	return best
}

// spill makes sure that the value in r is in its slot too.
func (a *allocator) spill(r *register) {
	if r.dirty {
		a.copy(r.value, a.slots.of(r.value), r.loc())
		r.dirty = false
	}
}

// spillAll frees all registers.
func (a *allocator) spillAll() {
	for i := range a.now {
		if r := &a.now[i]; r.value != nil {
			a.spill(r)
			r.value = nil
		}
	}
}

func (a *allocator) copy(v *interval, to, from lir.Loc) {
	a.instrs = append(a.instrs, &lir.Instr{Op: lir.Copy, Type: v.Type, ID: v.ID, Loc: to, Args: [4]*lir.Instr{v.operandAt(from)}})
}
