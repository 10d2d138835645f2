package ir

import (
	"cmp"
	"strconv"
)

// Ops returns the operations that satisfy all the filters, such as [Op.IsAtomic].
func Ops(filters ...func(Op) bool) (ops []Op) {
next:
	for op := range numOps {
		for _, keep := range filters {
			if !keep(op) {
				continue next
			}
		}
		if op != NoOp {
			ops = append(ops, op)
		}
	}
	return ops
}

func (op Op) String() string {
	if name := opTable[op].name; name != "" {
		return name
	}
	return "op" + strconv.Itoa(int(op))
}

// Forms returns the ways to type op, which must not be changed. It returns none
// for an operation that takes any number of operands.
func (op Op) Forms() []Form { return opTable[op].forms }

// A Level says which parts of the compiler can meet an operation.
type Level uint8

// The levels.
const (
	Everywhere Level = iota // all passes and all targets
	Implicit                // stands in no region, and is only met as an operand
	FrontEnd                // lowering removes it, so no target sees it
	GPU                     // passes for GPUs make it, so neither the interpreter nor the JIT sees it
	Legalized               // legalization makes it, so only the emitters for GPUs see it
)

// Level returns which parts of the compiler can meet op.
func (op Op) Level() Level { return opTable[op].level }

// An ImmKind says what an operation keeps in [Value.Imm].
type ImmKind uint8

// The kinds of immediate.
const (
	ImmNone    ImmKind = iota
	ImmAxis            // 0, 1 or 2
	ImmOffset          // in bytes, into the argument block
	ImmWord            // the index of a 32-bit word of Args[0]
	ImmElement         // an index below TileResults
	ImmSite            // an index into the kernel's Sites
	ImmBarrier         // a set of Fence and FaultCheck
	ImmRoutine         // an index into [Routines]
	ImmNumber          // any number
)

// Imm returns what op keeps in [Value.Imm].
func (op Op) Imm() ImmKind { return opTable[op].imm }

// has reports whether op has any of the flags.
func (op Op) has(flags opFlags) bool { return opTable[op].flags&flags != 0 }

// IsPure reports whether op has no effect, and gives a thread the same result
// wherever its operands are the same.
func (op Op) IsPure() bool { return op.has(pure) }

// IsArithmetic reports whether op computes on its operands alone, so that
// [Eval] defines it.
func (op Op) IsArithmetic() bool { return op.has(evaluated) }

// IsSpeculable reports whether op is pure and harmless on any operands.
func (op Op) IsSpeculable() bool { return op.has(pure) && !op.has(partial) }

// IsCommutative reports whether op has two operands that can be exchanged.
func (op Op) IsCommutative() bool { return op.has(commutative) }

// IsAssociative reports whether (a op b) op c always equals a op (b op c).
func (op Op) IsAssociative() bool { return op.has(associative) }

// HasEffect reports whether op must run even if nothing uses its result.
func (op Op) HasEffect() bool { return op.has(writes | assigns | faults | fences | mayNotFinish) }

// Reads reports whether op reads memory.
func (op Op) Reads() bool { return op.has(reads) }

// Writes reports whether op writes memory.
func (op Op) Writes() bool { return op.has(writes) }

// IsAccess reports whether op reads or writes memory, at the offset Args[0] of Obj.
func (op Op) IsAccess() bool { return op.has(reads | writes) }

// IsAtomic reports whether op both reads and writes memory, in one step.
func (op Op) IsAtomic() bool { return op.has(reads) && op.has(writes) }

// MayFault reports whether op can end its thread with a fault.
func (op Op) MayFault() bool { return op.has(faults) }

// Fences reports whether op can make other threads' writes visible.
func (op Op) Fences() bool { return op.has(fences) }

// IsCollective reports whether a whole group, or a whole subgroup, does op together.
func (op Op) IsCollective() bool { return op.has(collective) }

// IsSubgroupOp reports whether op is collective, and involves only the thread's own subgroup.
func (op Op) IsSubgroupOp() bool { return op.has(subgroup) }

// IsVarying reports whether op can give the threads of a group different results
// from the same operands.
func (op Op) IsVarying() bool { return op.has(varying) }

// IsLaunchConstant reports whether op reads an argument or a size, which the host
// knows before the launch.
func (op Op) IsLaunchConstant() bool { return op.has(launchConstant) }

// IsCoordinate reports whether op reads a position or a size along the axis Imm.
func (op Op) IsCoordinate() bool { return op.Imm() == ImmAxis }

// NeedsGroups reports whether op can observe the shape of its group.
func (op Op) NeedsGroups() bool { return op.has(needsGroups) }

// HasObject reports whether op names an object in [Value.Obj].
func (op Op) HasObject() bool { return op.has(hasObject) }

// IsDivision reports whether op is an integer division or remainder.
func (op Op) IsDivision() bool { return op.has(division) }

// IsShift reports whether op shifts Args[0] by the count Args[1].
func (op Op) IsShift() bool { return op.has(shift) }

// IsMinMax reports whether op is an integer minimum or maximum.
func (op Op) IsMinMax() bool { return op.has(minMax) }

// IsComparison reports whether op compares two numbers.
func (op Op) IsComparison() bool { return op.has(intComparison | floatComparison) }

// IsIntComparison reports whether op compares two integers.
func (op Op) IsIntComparison() bool { return op.has(intComparison) }

// IsConversion reports whether op converts its one operand to the result's type.
func (op Op) IsConversion() bool { return op.has(conversion) }

// IsConstruct reports whether op holds regions.
func (op Op) IsConstruct() bool { return op.has(construct) }

// IsJump reports whether op ends a region.
func (op Op) IsJump() bool { return op.has(jump) }

// Negated returns the integer comparison that holds of b and a, in that order,
// exactly when op does not hold of a and b.
func (op Op) Negated() Op { return opTable[op].negated }

// IsUnsigned reports whether op is the unsigned one of a pair, such as LtU and LtS.
func (op Op) IsUnsigned() bool { return opTable[op].signed != NoOp }

// Signed returns the signed counterpart of op, or op if it has none.
func (op Op) Signed() Op { return cmp.Or(opTable[op].signed, op) }

// Unsigned returns the unsigned counterpart of op, or op if it has none.
func (op Op) Unsigned() Op { return cmp.Or(opTable[op].unsigned, op) }

// IsReduction reports whether op is an atomic that has a [Op.Combiner]. What
// several of them leave in memory does not depend on their order.
func (op Op) IsReduction() bool { return op.Combiner() != NoOp }

// Combiner returns the arithmetic that an atomic applies to the old value and
// its operand, or NoOp.
func (op Op) Combiner() Op { return opTable[op].combiner }
