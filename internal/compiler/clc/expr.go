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

// inlinable marks, by ID, the values that need no variable: those of the launch,
// and those that compute on operands alone, for one user in their own region or
// stretch. No variable that they read changes on the way there, for only jumps
// assign.
func inlinable(k *ir.Kernel, plan *plan) []bool {
	inline, uses := make([]bool, k.NumValues()), make([]int, k.NumValues())
	k.Body.Walk(func(v *ir.Value) {
		inline[v.ID] = v.Op.IsPure() && len(v.Args) == 0
		for _, a := range v.Args {
			uses[a.ID]++
		}
	})
	size := make([]int, k.NumValues())
	home := make([]*ir.Value, k.NumValues()) // the first value of the region
	var visit func(r ir.Region)
	visit = func(r ir.Region) {
		for _, v := range r {
			home[v.ID], size[v.ID] = r[0], 1
			for _, a := range v.Args {
				if a.Op.IsArithmetic() && uses[a.ID] == 1 && home[a.ID] == r[0] && size[v.ID]+size[a.ID] <= maxInline && takesExpressions(v) {
					inline[a.ID] = true
					size[v.ID] += size[a.ID]
				}
			}
			if v.Construct != nil {
				visit(v.Body)
				visit(v.Else)
			}
		}
	}
	for _, s := range plan.stretches {
		visit(s.ahead)
		visit(s.code)
	}
	return inline
}

// takesExpressions reports whether v reads each operand once, before it
// assigns anything that an operand may read.
func takesExpressions(v *ir.Value) bool {
	switch v.Op {
	case ir.Canonicalize, ir.FloatToS, ir.FloatToU:
		return false
	case ir.Continue:
		return len(v.Args) == 1
	default:
		return true
	}
}

// literal spells a constant.
func literal(t ir.Type, bits uint64) expr {
	switch t {
	case ir.Bool:
		return atom("%t", bits != 0)
	case ir.Vec2, ir.Vec4:
		return atom("0")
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
