package ptx

import "github.com/lockstep-go/lockstep/internal/compiler/ir"

// floatMinMax recognises the Select v as the front end's min or max of two float32s, and returns
// the instruction that gives the same: a NaN wins, and -0 is below +0.
//
// Of a and b, that takes the one that beats the other. If neither does, min takes the union of
// their bits, and max does the same with all signs reversed.
func floatMinMax(v *ir.Value) (instruction string, a, b *ir.Value) {
	rest := v.Args[2]
	if v.Type != ir.F32 || rest.Op != ir.Select {
		return "", nil, nil
	}
	a, b = v.Args[1], rest.Args[1]
	switch first, second, tie := v.Args[0], rest.Args[0], rest.Args[2]; {
	case isLess(first, a, b) && isLess(second, b, a) && isUnion(tie, a, b, hasBits):
		return "min.NaN.f32", a, b
	case isLess(first, b, a) && isLess(second, a, b) && tie.Op == ir.FNeg && isUnion(tie.Args[0], a, b, hasNegatedBits):
		return "max.NaN.f32", a, b
	default:
		return "", nil, nil
	}
}

func isLess(v, x, y *ir.Value) bool { return v.Op == ir.FLt && v.Args[0] == x && v.Args[1] == y }

// isUnion reports whether the bits of the float v are the Or of two words, of which a has one and b the other.
func isUnion(v, a, b *ir.Value, has func(float, word *ir.Value) bool) bool {
	if v.Op != ir.Bitcast || v.Args[0].Op != ir.Or {
		return false
	}
	words := v.Args[0].Args
	return has(a, words[0]) && has(b, words[1])
}

func hasBits(float, word *ir.Value) bool { return related(ir.Bitcast, float, word) }

func hasNegatedBits(float, word *ir.Value) bool {
	return word.Op == ir.Bitcast && related(ir.FNeg, float, word.Args[0])
}

// related reports whether op, which is its own inverse, makes one of x and y from the other.
func related(op ir.Op, x, y *ir.Value) bool {
	return x.Op == op && x.Args[0] == y || y.Op == op && y.Args[0] == x
}
