package clc

import (
	"fmt"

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

// inlinable marks, by ID, the values that need no variable: those that compute
// on operands alone, for one user in their own region. No variable that they
// read changes on the way there, for only jumps assign.
func inlinable(k *ir.Kernel) []bool {
	uses := make([]int, k.NumValues())
	k.Body.Walk(func(v *ir.Value) {
		for _, a := range v.Args {
			uses[a.ID]++
		}
	})
	inline, size := make([]bool, k.NumValues()), make([]int, k.NumValues())
	home := make([]*ir.Value, k.NumValues()) // the first value of the region
	var visit func(r ir.Region)
	visit = func(r ir.Region) {
		for _, v := range r {
			home[v.ID], size[v.ID] = r[0], 1
			for _, a := range v.Args {
				if a.Op.IsPure() && uses[a.ID] == 1 && home[a.ID] == r[0] && size[v.ID]+size[a.ID] <= maxInline && takesExpressions(v) {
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
	visit(k.Body)
	return inline
}

// takesExpressions reports whether v reads each operand once, before it
// assigns anything that an operand may read.
func takesExpressions(v *ir.Value) bool {
	switch v.Op {
	case ir.Canon, ir.FloatToS, ir.FloatToU:
		return false
	case ir.Continue:
		return len(v.Args) == 1
	default:
		return true
	}
}
