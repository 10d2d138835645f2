package clc

import (
	"fmt"
	"math"
	"strconv"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// An expr is a C expression without effects.
type expr struct {
	text  string
	loose bool // it needs parentheses as an operand
}

// atom returns an expression that binds as tightly as a cast.
func atom(format string, args ...any) expr { return expr{fmt.Sprintf(format, args...), false} }

// compound returns any other.
func compound(format string, args ...any) expr { return expr{fmt.Sprintf(format, args...), true} }

func (e expr) String() string { return e.text }

// term returns e for use as an operand.
func (e expr) term() string {
	if e.loose {
		return "(" + e.text + ")"
	}
	return e.text
}

// maxInline bounds the operations in one expression, for the reader's sake.
const maxInline = 5

// inlinable marks, by ID, the values that need no C variable: those without
// operands that never change, and those that have no effect and one user, in their
// own region. A variable is read there only if nothing can set it on the way.
func inlinable(k *ir.Kernel) []bool {
	inline, uses := make([]bool, k.NumValues()), make([]int, k.NumValues())
	k.Body.Walk(func(v *ir.Value) {
		inline[v.ID] = v.Op.IsPure() && len(v.Args) == 0 || v.Op == ir.FaultSite
		for _, a := range v.Args {
			uses[a.ID]++
		}
	})
	type tree struct {
		region        *ir.Value // its first value
		size          int
		readsVariable bool
		epoch         int // how many values ahead of it in the region may set a variable
	}
	trees := make([]tree, k.NumValues())
	var visit func(r ir.Region)
	visit = func(r ir.Region) {
		epoch := 0
		for _, v := range r {
			user := tree{r[0], 1, v.Op == ir.GetVar, epoch}
			for _, a := range v.Args {
				t := trees[a.ID]
				movable := (a.Op.IsArithmetic() || a.Op == ir.GetVar) && (!t.readsVariable || t.epoch == epoch)
				if movable && uses[a.ID] == 1 && t.region == r[0] && user.size+t.size <= maxInline && !repeatsOperands(v.Op) {
					inline[a.ID] = true
					user.size, user.readsVariable = user.size+t.size, user.readsVariable || t.readsVariable
				}
			}
			trees[v.ID] = user
			if v.Op == ir.SetVar || v.Construct != nil {
				epoch++
			}
			if v.Construct != nil {
				visit(v.Body)
				visit(v.Else)
			}
		}
	}
	visit(k.Body)
	return inline
}

// repeatsOperands reports whether the C for op spells an operand more than once.
func repeatsOperands(op ir.Op) bool {
	return op == ir.Canonicalize || op == ir.FloatToS || op == ir.FloatToU
}

// literal spells a constant.
func literal(t ir.Type, bits uint64) expr {
	switch t {
	case ir.Bool:
		return atom("%t", bits != 0)
	case ir.I32, ir.I64:
		if bits < 1<<20 {
			return atom("%d%s", bits, suffixes[t])
		}
		return atom("%#x%s", bits, suffixes[t])
	}
	x, word := math.Float64frombits(bits), ir.I64
	if t == ir.F32 {
		x, word = float64(math.Float32frombits(uint32(bits))), ir.I32
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return call("as_"+types[t], literal(word, bits))
	}
	return floatLiteral(t, x)
}

var suffixes = [...]string{ir.I32: "u", ir.I64: "ul", ir.F32: "f", ir.F64: ""}

// floatLiteral spells a finite float, in decimal only where that is exact.
func floatLiteral(t ir.Type, x float64) expr {
	text := strconv.FormatFloat(x, 'x', -1, 64)
	if math.Abs(x) < 1<<20 && x*256 == math.Trunc(x*256) {
		if text = strconv.FormatFloat(x, 'f', -1, 64); x == math.Trunc(x) {
			text += ".0"
		}
	}
	return expr{text + suffixes[t], math.Signbit(x)}
}
