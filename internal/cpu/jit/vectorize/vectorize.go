// Package vectorize turns what one thread does into what a batch of threads
// does, one to a lane.
//
// # Values
//
// It walks the kernel once, and keeps each value in the cheapest form that it
// knows to be right: see [value]. Indexes mostly stay scalars plus a constant
// for each lane, so that one comparison checks all lanes and one load serves them.
//
// # Speculation
//
// Much more is true of nearly every batch than can be proved: all lanes hold
// threads, x < w comes out the same for all of them, min(x+1, w-1) is x+1. So
// the kernel is generated twice. The first version assumes such things, and
// tests each assumption on scalars. If one fails, the batch bails out and starts
// again in the second version, which assumes nothing. That is sound because no
// bailout follows an effect: a test that would is moved to the start, if its
// operands allow, and otherwise the assumption is not made.
//
// # Control flow
//
// Lanes that jump while others still have work to do wait at the jump's
// target: see [state]. Code runs only if at least one of its lanes is active,
// so whatever is uniform can be done once, without a mask.
//
// # Memory
//
// Elements that lie close together are read by a [wideLoad] and shuffles, and
// stores to the fields of a struct are interleaved into whole vectors. Columns and each [run]
// go through a transpose, and a thread's last atomics go to a [partial] result.
// Only what is left is gathered, or done lane by lane. [AccessKind] lists the ways.
//
// # Scalar code
//
// In a batch of one lane every value is uniform, so the same generators give plain
// scalar code, with no masks and no second version. Floats stay in vector registers.
// A [sieve] joins the two kinds of code.
//
// # Structure
//
// Each generator has one job, and sees only those to its left:
//
//	simdGen ─ valueGen ─┬─ controlGen ──────────────────────────┬─ kernelGen
//	                    └─ arithGen ─ addressGen ─┬─ memoryGen ─┤
//	                     accessPlan ──┘           └─ atomicGen ─┘
//
// A file is named after the generator whose methods it holds. To add an operation,
// give it a class in [classOf], and a case in the function for that class.
//
// Of this module, the package imports only analysis, backend, frame, ir and lir.
package vectorize

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A kernelGen generates the loops over a launch's tasks, and hands each of the
// kernel's operations to the generator for it.
type kernelGen struct {
	*arithGen
	Layout
	control *controlGen
	memory  *memoryGen
	atomics *atomicGen
	sieve   *sieve // or nil

	indexes, slowSqrts []bool // by ID: see indexArithmetic and slowSqrts
	coords             map[ir.Op][3]*value
}

// Code is what a batch does for a kernel.
type Code struct {
	Layout
	Func     *lir.Func
	Tables   []byte       // what the code expects its frame to point to
	Accesses []AccessKind // by the ID of a value of the kernel
}

// IsIrregular reports whether scalar code might be faster: lanes may idle in a loop, or some access takes time for each.
func (c Code) IsIrregular() bool {
	return c.Func.Diverges() || slices.ContainsFunc(c.Accesses, AccessKind.isIrregular)
}

// Kernel returns the code of k for a layout. It panics if [Check] refuses k.
func Kernel(k *ir.Kernel, layout Layout, m lir.Machine) Code {
	b := lir.NewBuilder(m.VectorBytes())
	b.MasksOperations = m.Class(lir.M32) != m.Class(lir.V32)
	g := newKernelGen(k, layout, b, m)
	gens := []*kernelGen{g}
	if layout.Sifts {
		g.sieve = newSieve(g)
		gens = append(gens, g.sieve.scalar)
	}
	for _, g := range gens {
		g.atomics.startPartials()
	}
	g.tasks()
	for _, g := range gens {
		g.atomics.applyPartials()
	}
	b.Return()
	return Code{layout, b.Finish(), g.memory.accesses.tables, g.memory.log.kinds}
}

func newKernelGen(k *ir.Kernel, layout Layout, b *lir.Builder, m lir.Machine) *kernelGen {
	values := newValueGen(k, layout.Lanes, b, m)
	addresses := &addressGen{&arithGen{values}, planAccesses(k, layout, m.VectorBytes()), newAccessLog(k)}
	g := &kernelGen{
		arithGen: addresses.arithGen, Layout: layout, memory: newMemoryGen(addresses), atomics: &atomicGen{addressGen: addresses},
		indexes: indexArithmetic(k), slowSqrts: slowSqrts(k),
	}
	g.control = &controlGen{valueGen: values, region: g.region, depths: make([]int, k.NumValues())}
	return g
}

// region generates r. It leaves the builder in a block that it has ended with a jump.
func (g *kernelGen) region(r ir.Region) {
	defer func(outer *ir.Value) { g.b.Source = outer }(g.b.Source)
	for _, v := range r {
		if g.b.Source = v; g.sieve != nil && g.sieve.exits[v] {
			g.leaveOver()
			return
		}
		if !v.Op.IsPure() && v.Op != ir.Store && v.Op != ir.Check {
			g.memory.flushStores()
		}
		switch class := classOf(v.Op); class {
		case jumpOp:
			g.control.exit(v)
		case constructOp:
			if !g.control.construct(v) {
				return
			}
			if v.Op == ir.Loop {
				g.memory.endLoop(v)
			}
		default:
			if x := g.instruction(class, v); x != nil {
				g.values[v.ID] = x.within(g.ranges.Of(v))
			}
		}
	}
}

// instruction generates v, and returns its result. That is nil if it has none, or
// is an atomic's and nothing uses it.
func (g *kernelGen) instruction(class class, v *ir.Value) *value {
	switch class {
	case launchOp:
		return g.launchValue(v)
	case integerOp, dotOp, comparisonOp, floatOp, conversionOp, notOp, selectOp:
		if x, lane := wideShuffle(v); x != nil && (g.value(lane).isConstant() || g.value(lane).isUniform()) {
			return g.memory.shuffle(g.value(x), g.value(lane))
		}
		return g.arithmetic(class, v)
	case loadOp:
		return g.memory.loadOp(v, g.control.inLoop())
	case storeOp:
		g.memory.storeOp(v, g.control.inLoop())
	case atomicOp:
		return g.atomics.atomic(v)
	case checkOp:
		if cond := g.value(v.Args[0]); !g.control.isProved(v) && !g.assumeHolds(cond) {
			g.memory.flushStores()
			g.control.check(v, cond)
		}
	case barrierOp:
		g.restartable = false // loadColumn must not keep anything past a barrier, even one that is left out
		// A group of one batch has nobody to wait for. It stops only so that Go can end it after a fault.
		if g.Batches() > 1 || v.Imm&ir.FaultCheck != 0 && !g.allAlive {
			g.barrier(int64(v.Imm))
		}
	case subgroupCheckOp:
		g.control.checkSubgroup()
	case shuffleOp:
		return g.memory.shuffle(g.operand(v, 0), g.operand(v, 1))
	case ballotOp:
		return g.uniform(ir.I32, g.b.Convert(ir.Narrow, lir.I32, g.bits(g.value(v.Args[0]))))
	case declareOp:
	default:
		panic(unknown(v.Op))
	}
	return nil
}

func (g *kernelGen) arithmetic(class class, v *ir.Value) *value {
	args := make([]*value, len(v.Args))
	for i := range args {
		args[i] = g.operand(v, i)
	}
	switch op, x := v.Op, args[0]; {
	case class == selectOp:
		return g.choose(x, args[1], args[2], g.ranges.Of(v))
	case class == conversionOp:
		return g.convert(op, v.Type, x)
	case class == dotOp:
		return g.dot(op, x, args[1], args[2])
	case class == notOp:
		return g.not(x)
	case op == ir.Sqrt && g.slowSqrts[v.ID]:
		return g.sqrt(x)
	case class == floatOp:
		return g.float(op, args...)
	case class == comparisonOp:
		return g.compare(op, x, args[1])
	case x.typ == ir.Bool:
		return g.logic(op, x, args[1])
	case g.indexes[v.ID]:
		return g.index(op, x, args[1])
	default:
		return g.integer(op, x, args[len(args)-1])
	}
}
