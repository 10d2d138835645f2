package ir

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEveryOperationHasASoundRow(t *testing.T) {
	if numOps > FirstFreeOp {
		t.Errorf("there are %d operations, so FirstFreeOp must rise", numOps)
	}
	names := map[string]bool{}
	for _, op := range Ops() {
		row := opTable[op]
		if row.name == "" {
			t.Errorf("the operation after %s has no row in optable.go", op-1)
			continue
		}
		all := func(f func(Form) bool) bool {
			return !slices.ContainsFunc(row.forms, func(x Form) bool { return !f(x) })
		}
		for rule, broken := range map[string]bool{
			"its name must be its own":                          names[row.name],
			"it needs either forms or the flag variadic":        row.level != Implicit && op.has(variadic) == (len(row.forms) > 0),
			"it cannot be pure and depend on where it stands":   op.IsPure() && (op.HasEffect() || op.IsAccess() || op.IsCollective()),
			"it is pure, and so needs a result":                 op.IsPure() && !all(func(f Form) bool { return f.Result != Void }),
			"Eval takes one to three operands and nothing else": op.IsArithmetic() && (row.imm != ImmNone || !all(func(f Form) bool { return 1 <= len(f.Args) && len(f.Args) <= 3 })),
			"it needs two operands of one type":                 op.has(commutative|associative) && !all(func(f Form) bool { return len(f.Args) == 2 && f.Args[0] == f.Args[1] }),
			"an access needs an object and an offset":           op.IsAccess() && (!op.HasObject() || !all(func(f Form) bool { return len(f.Args) > 0 && f.Args[0] == I64 })),
			"it faults, and so needs a site":                    op.MayFault() && row.imm != ImmSite,
			"a collective needs groups":                         op.IsCollective() && !op.NeedsGroups(),
			"an integer comparison needs its negation":          op.IsIntComparison() != (row.negated != NoOp),
			"its counterpart must name it in turn":              row.signed != NoOp && row.signed.Unsigned() != op || row.unsigned != NoOp && row.unsigned.Signed() != op,
			"it has no result and no effect, so it would be dropped": row.level == Everywhere && op != Declare &&
				!op.has(construct|jump) && !op.HasEffect() && !all(func(f Form) bool { return f.Result != Void }),
		} {
			if broken {
				t.Errorf("the row of %s in optable.go: %s", op, rule)
			}
		}
		names[row.name] = true
	}
}

// TestLawsHold holds what the table claims of arithmetic to what Eval gives.
func TestLawsHold(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, op := range Ops(Op.IsArithmetic) {
		t.Run(op.String(), func(t *testing.T) {
			defer func() {
				if problem := recover(); problem != nil {
					t.Errorf("%s needs a case in eval.go: %v", op, problem)
				}
			}()
			for _, f := range op.Forms() {
				operand := func() uint64 { return (r.Uint64() >> r.IntN(65) * uint64(1-2*r.IntN(2))) & f.Args[0].Mask() }
				for range 300 {
					if law := brokenLaw(op, f, operand(), operand(), operand()); law != "" {
						t.Fatalf("%s on %v: its row in optable.go is wrong about %s", op, f.Args, law)
					}
				}
			}
		})
	}
}

func brokenLaw(op Op, f Form, a, b, c uint64) string {
	eval := func(op Op, a, b uint64) uint64 {
		x := Eval(op, f.Result, f.Args[0], a, b, c)
		if f.Result.IsFloat() {
			return Eval(Canonicalize, f.Result, f.Result, x, 0, 0)
		}
		return x
	}
	natural := f.Args[0].Mask() >> 1
	switch x := eval(op, a, b); {
	case x&^f.Result.Mask() != 0 && op != Select:
		return "its result's type"
	case op.IsCommutative() && x != eval(op, b, a):
		return "commutative"
	case op.IsAssociative() && eval(op, x, c) != eval(op, a, eval(op, b, c)):
		return "associative"
	case op.IsIntComparison() && x == eval(op.Negated(), b, a):
		return "negated"
	case eval(op.Signed(), a&natural, b&natural) != eval(op.Unsigned(), a&natural, b&natural):
		return "its signed or unsigned counterpart"
	default:
		return ""
	}
}

func TestOtherPackagesOperationsHaveNoProperty(t *testing.T) {
	for op := FirstFreeOp; op != 0; op++ {
		if op.has(^opFlags(0)) || op.IsReduction() || op.Signed() != op {
			t.Errorf("%s has a property", op)
		}
	}
}
