package grammar

import (
	"fmt"
	"strings"

	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
)

// Forms are templates for expressions of a type T. Between $ and a full stop
// stands what [generator.hole] fills in. No form is a constant expression,
// since Go would refuse one that overflows.
var (
	numberForms = []string{
		"($T. + $T?.)", "($T?. + $T.)", "($T. - $T?.)", "($T?. - $T.)", "($T. * $T?.)", "($T?. * $T.)",
		"($T.*$T?. + $T?.)", "($T?. - $T.*$T?.)", "(- $T.)", "min($T., $T?.)", "max($T?., $T.)",
		"max($T?., min($T., $T?.), $T?.)", "$convert.", "$convert.", "$convert.",
	}
	integerForms = append([]string{
		"($T. & $T?.)", "($T. | $T?.)", "($T. ^ $T?.)", "($T?. &^ $T.)", "(^$T.)",
		"($T. / $divisor.)", "($T. % $divisor.)", "($T. << $count.)", "($T. >> $count.)",
		"($T. / $divisor.)", "($T. % $divisor.)", "($T. >> $count.)", "($constant. << ($unsigned. % 11))",
		"$affine.", "$affine.", "$affine.", "$tight.", "$tight.", "$tight.", "$convert.", "$convert.",
		"$type.($library.)", "$type.($library.)", "$type.($library.)",
	}, numberForms...)
	floatForms = append([]string{
		"($T. / $T?.)", "($T?. / $T.)", "($T./$T?. + $T?.)", "($T. + $T?.)", "($T. * $T?.)",
		"kernel.FMA($T., $T?., $T?.)", "kernel.FMA($T., $T?., - $T.)", "kernel.Sqrt(kernel.Abs($T.))",
		"kernel.$rounding.($T.)", "kernel.Copysign($T?., $T.)", "$type.($library.)", "$type.($library.)",
	}, numberForms...)
	boolForms = []string{
		"$compare.", "$compare.", "$compare.", "$compare.", "$compare.", "$compare.", "$compare.",
		"($T. && $T?.)", "($T. || $T.)", "($T. && $T.)", "($T?. != $T.)", "($T. == $T.)", "(!$T.)",
		"($integer.&3 == 1)", "($integer.%3 != 0)", "$library.",
	}
	complexForms = []string{
		"($T. + $T?.)", "($T?. - $T.)", "($T. * $T?.)", "($T?. * $T.)", "($T. / $T.)", "($T?. / $T.)", "(- $T.)",
		"$type.($complex.)", "complex($part., $part.)", "complex($part., $part.)",
	}
	halfForms = []string{"$convert.", "$convert.", "$convert.", "$type.FromBits($uint16.)"}

	integerLibrary = []string{
		"bits.LeadingZeros$word.", "bits.TrailingZeros$word.", "bits.OnesCount$word.", "bits.Len$word.", "bits.Reverse$word.",
		"bits.ReverseBytes16($uint16.)", "bits.ReverseBytes32($uint32.)", "bits.ReverseBytes64($uint64.)", "bits.ReverseBytes($uint.)",
		"bits.RotateLeft8($uint8., $int?.)", "bits.RotateLeft16($uint16., $int?.)", "bits.RotateLeft32($uint32., $int?.)",
		"bits.RotateLeft64($uint64., $int?.)", "bits.RotateLeft($uint., $int?.)",
		"bits.Rem32($uint32., $uint32?., $uint32.|1)", "bits.Rem64($uint64., $uint64?., $uint64.|1)",
		"math.Float32bits($float32.)", "math.Float64bits($float64.)", "$half..Bits()", "math.Ilogb($float64.)",
	}
	floatLibrary = []string{
		"math.$rounding.($float64.)", "math.$rounding.($float64.)", "math.Round($float64.)", "math.Sqrt($float64.)",
		"math.FMA($float64., $float64?., $float64?.)", "math.Copysign($float64?., $float64.)",
		"math.Min($float64., $float64?.)", "math.Max($float64?., $float64.)", "kernel.Sqrt($float32.)",
		"math.Float32frombits($uint32.)", "math.Float64frombits($uint64. ^ 0x4010000000000000)",
		"min($float64., math.Inf($int.))", "real($complex.)", "imag($complex.)", "$half..Float32()", "$half..Float32()",
		"math.Ldexp($float64., $int. % 9)", "math.Ldexp($float64., $int?.)", "math.Logb($float64.)", "math.Dim($float64., $float64?.)",
		"math.Nextafter($float64., $float64?.)", "math.Nextafter32($float32., $float32?.)",
		"math.Mod($float64., $float64?.)", "math.Remainder($float64., $float64?.)",
	}
	boolLibrary = []string{"math.IsNaN($float64.)", "math.IsInf($float64., $int?.)", "math.Signbit($float64.)"}
)

// root returns a whole expression of type t.
func (g *generator) root(t *typ) string {
	defer g.enter()()
	g.depth = pick(g, 0, 1, 1, 2, 2, 3)
	return g.expr(t)
}

// expr returns an expression of type t that is not a constant.
func (g *generator) expr(t *typ) string {
	defer g.enter()()
	g.fuel--
	g.depth--
	var text string
	switch {
	case g.depth < 0 || g.fuel < -20 || g.oneIn(8):
		text = g.leaf(t)
	case !g.noCalls && !g.level.isProved() && g.fuel > 0 && g.oneIn(10):
		text = g.call(t)
	default:
		text = g.compound(t)
	}
	return mark(t.standIn(), text)
}

func (g *generator) compound(t *typ) string {
	forms := map[kind][]string{
		signed: integerForms, unsigned: integerForms, float: floatForms, mixed: numberForms,
		boolean: boolForms, cplx: complexForms, half: halfForms,
	}[t.kind]
	if forms != nil {
		return g.expand(pick(g, forms...), t)
	}
	if strings.HasPrefix(t.name, "prelude.Pair") && g.oneIn(2) {
		return g.expr(pairOf(t.fields[1].typ, t.fields[0].typ)) + ".Flip()"
	}
	return g.composite(t, g.expr)
}

// leaf reads an lvalue, and makes a t of it.
func (g *generator) leaf(t *typ) string {
	if p, ok := g.lvalue(exactly(t), readable); ok && (g.depth < -2 || !g.oneIn(5) && (p.root.level == g.level || g.oneIn(2))) {
		return p.text
	}
	if t.is(array | record) {
		return g.composite(t, g.expr)
	}
	p, _ := g.lvalue(ofKind(number), readable) // every function has a uniform int
	return g.convert(t, p.typ, p.text)
}

// convert makes the scalar t from x, a number of type from. It mostly scales x,
// to keep floats near each other and integers from saturating.
func (g *generator) convert(t, from *typ, x string) string {
	switch {
	case t.is(boolean) && from.is(integer):
		return fmt.Sprintf(pick(g, "(%s&1 == 0)", "(%s&6 != 2)", "(%s%%3 != 0)", "(%s&7 < 5)"), x)
	case t.is(boolean):
		return fmt.Sprintf("(%s %s %d)", x, pick(g, "<", ">="), g.IntN(3))
	case t.is(cplx):
		return fmt.Sprintf("complex(%s, %s)", g.convert(t.elem, from, x), g.operand(t.elem))
	case t.is(half):
		return fmt.Sprintf("%s(%s)", strings.Replace(t.name, ".", ".To", 1), g.convert(g.scalarType(float), from, x))
	case g.oneIn(5):
	case t.is(float) && from.is(integer):
		return fmt.Sprintf("(%s(%s %% 101) * %s)", t, x, pick(g, "0.3", "0.125", "-1.7"))
	case t.is(unsigned) && from.is(float):
		return fmt.Sprintf("%s(kernel.Abs(%s) * %d)", t, x, min(t.bits*t.bits/8, 500))
	case t.is(signed) && from.is(float):
		return fmt.Sprintf("%s(%s * %d)", t, x, min(t.bits*t.bits/16, 500))
	}
	return fmt.Sprintf("%s(%s)", t, x)
}

// operand returns an expression of type t that may be a constant.
func (g *generator) operand(t *typ) string {
	if g.oneIn(3) {
		return g.constant(t)
	}
	return g.expr(t)
}

func (g *generator) expand(form string, t *typ) string {
	parts := strings.Split(form, "$")
	for i, part := range parts[1:] {
		name, rest, _ := strings.Cut(part, ".")
		parts[i+1] = g.hole(name, t) + rest
	}
	return strings.Join(parts, "")
}

func (g *generator) hole(name string, t *typ) string {
	switch name {
	case "type":
		return t.name
	case "constant":
		return g.constant(t)
	case "rounding":
		return pick(g, "Abs", "Floor", "Ceil", "Trunc", "RoundToEven")
	case "word":
		size := pick(g, "", "8", "16", "32", "64")
		return fmt.Sprintf("%s(%s)", size, g.expr(hostType("uint"+size)))
	case "convert":
		from := g.scalarType(number)
		return g.convert(t, from, g.expr(from))
	case "library":
		library := map[kind][]string{signed: integerLibrary, unsigned: integerLibrary, float: floatLibrary, boolean: boolLibrary}
		return g.expand(pick(g, library[t.kind]...), t)
	case "compare":
		return g.compare()
	case "divisor":
		return g.divisor(t)
	case "count":
		return g.count(t)
	case "affine":
		return g.affine(t)
	case "tight":
		return g.tight(t)
	}
	// Any other name is a type's, and a question mark allows a constant.
	name, constant := strings.CutSuffix(name, "?")
	if k, ok := map[string]kind{"integer": integer, "unsigned": unsigned, "complex": cplx, "half": half}[name]; ok {
		t = g.scalarType(k)
	} else if name == "part" {
		t = t.elem
	} else if name != "T" {
		t = hostType(name)
	}
	if constant {
		return g.operand(t)
	}
	return g.expr(t)
}

func (g *generator) compare() string {
	if g.oneIn(8) {
		t := g.scalarType(scalar)
		if p, ok := g.lvalue(ofKind(array|record), readable); ok {
			t = p.typ
		}
		return g.expand(pick(g, "($T. == $T.)", "($T. != $T.)"), t)
	}
	t := g.scalarType(number)
	op := pick(g, "<", "<=", ">", ">=", "<", "<=", ">", ">=", "==", "!=")
	if t.is(integer) && g.oneIn(2) {
		return fmt.Sprintf("(%s %s %s)", g.tight(t), op, pick(g, g.tight, g.nearEdge)(t))
	}
	small := fmt.Sprint(g.IntN(9))
	return g.expand(fmt.Sprintf(pick(g, "($T. %[1]s $T.)", "($T?. %[1]s $T.)", "($T. %s %s)", "(%[2]s %[1]s $T.)"), op, small), t)
}

func (g *generator) nearEdge(t *typ) string { return t.literal(g.edge + g.Uint64N(5) - 3) }

// tight returns an integer that takes every value of a short range, which a
// compiler can know, at or across the case's edge.
func (g *generator) tight(t *typ) string {
	few := g.expand(pick(g, "$T.&3", "$T.&3", "$T.&7", "$T.%3", "$T.%5", "min(max($T.%9, 0), 4)", "$type.($uint8.>>6)", "$type.($int8.>>6)"), t)
	return fmt.Sprintf("(%s %s (%s))", g.nearEdge(t), pick(g, "+", "+", "-"), few)
}

// affine returns an integer that is linear in a thread's position or a loop's
// counter, and may wrap from one thread to the next.
func (g *generator) affine(t *typ) string {
	bounded := g.bounded()
	if len(bounded) == 0 {
		return g.expr(t)
	}
	v := pick(g, bounded...)
	stride := pick(g, "", "", "", "*2", "*3", "*4", "*"+g.constant(t))
	switch g.IntN(5) {
	case 0:
		return fmt.Sprintf("(%s(%s)%s + %s)", t, v.name, stride, t.literal(g.edge-g.Uint64N(uint64(v.bound))))
	case 1:
		defer g.enter()()
		g.level = min(g.level, calm)
		return fmt.Sprintf("(%s %s %s(%s)%s)", g.expr(t), pick(g, "+", "-"), t, v.name, stride)
	default:
		return fmt.Sprintf("(%s(%s)%s %s %d)", t, v.name, stride, pick(g, "+", "-"), g.IntN(6))
	}
}

// divisor returns an integer of type t that is not zero.
func (g *generator) divisor(t *typ) string {
	switch {
	case g.risky && g.oneIn(2):
		return g.expand(pick(g, "$T.", "($T. & 31)", "($T.%17 + 15)", "($affine. - 9)"), t)
	case g.oneIn(2):
		return g.expand(pick(g, "($T. | 1)", "max($T., 1)", "($T.&15 + 1)", "($T.%4 | 1)", "($T.>>3 | 2)"), t)
	case g.oneIn(6):
		return t.literal(trial.Integer(g.Rand, t.bits) | 1<<g.IntN(t.bits))
	default:
		return t.literal(uint64(pick[int64](g, 1, -1, -1, 2, -2, 3, 4, 5, 7, -7, 8, 10, 16, 100, 255)))
	}
}

// count returns a count to shift a t by, mostly less than its width.
func (g *generator) count(t *typ) string {
	if g.risky && g.oneIn(2) {
		return g.expand(pick(g, "($T.&31 - 1)", "($T.%9 + 7)", "(40 - $affine.)"), g.scalarType(signed))
	}
	if g.oneIn(3) {
		return fmt.Sprint(pick(g, 1, g.IntN(8), g.IntN(t.bits), g.IntN(t.bits), t.bits-g.IntN(2)))
	}
	return g.expand(pick(g,
		"($T. & 3)", "($T. & 7)", fmt.Sprintf("($T. & %d)", t.bits-1), fmt.Sprintf("($T. & %d)", t.bits+3),
		fmt.Sprintf("($unsigned. %% %d)", t.bits+1), "max($T., 0)", "($uint64. & 0x100000007)",
	), g.scalarType(integer))
}

// bitsOf returns expressions of type uint64 that between them tell the scalar
// x from every other of its type.
func bitsOf(x string, t *typ) []string {
	switch {
	case t.is(cplx):
		return append(bitsOf("real("+x+")", t.elem), bitsOf("imag("+x+")", t.elem)...)
	case t.is(half):
		return []string{"uint64(" + x + ".Bits())"}
	case t.is(integer):
		return []string{"uint64(" + x + ")"}
	case t.is(float) && t.bits == 32 && !t.open:
		return []string{"uint64(math.Float32bits(float32(" + x + ")))"}
	case t.is(float):
		return []string{"math.Float64bits(float64(" + x + "))"}
	default:
		return []string{"uint64(" + x + ")", "math.Float64bits(float64(" + x + "))"}
	}
}

// fold returns statements that fold x, which has no side effect, into the hash.
func (g *generator) fold(x string, t *typ) string {
	text := ""
	switch t.kind {
	case boolean:
		return optional("if %s { %s += %d }", x, g.hash, g.between(1, 1<<20))
	case array:
		e := g.fresh("e")
		return optional("for _, %s := range %s {\n%s}", e, x, g.fold(e, t.elem))
	case record:
		for _, f := range t.fields {
			text += g.fold(x+"."+f.name, f.typ)
		}
	default:
		for _, word := range bitsOf(x, t) {
			text += optional("%s = prelude.Mix(%[1]s, %s)", g.hash, word)
		}
	}
	return text
}
