package grammar

import (
	"fmt"
	"strings"
)

// A production writes one kind of statement, or nothing where it cannot.
type production func(*generator) string

// chooseProductions leaves some kinds of statement out of the case, and makes
// others common. That finds more than an even mix does.
func (g *generator) chooseProductions() {
	add := func(weight int, productions ...production) {
		for _, p := range productions {
			for range weight * pick(g, 0, 1, 1, 3) {
				g.menu = append(g.menu, p)
			}
		}
	}
	for range 6 {
		g.menu = append(g.menu, (*generator).define, (*generator).assign)
	}
	add(3, (*generator).defineAggregate, (*generator).assign, (*generator).store, (*generator).branch, (*generator).loop, (*generator).jump)
	add(2, (*generator).choose, (*generator).rangeBranch, (*generator).definePointer, (*generator).defineSlice, (*generator).aim, (*generator).loop)
	add(1, (*generator).indexBranch, (*generator).switchValue, (*generator).switchType, (*generator).rotate, (*generator).bulk, (*generator).twoResults)
	add(1, (*generator).defineClosure, (*generator).callSeveral, (*generator).atomic, (*generator).atomicOwn, (*generator).storeOnce)
	if g.MayFault {
		for range 1 + len(g.menu)/12 {
			g.menu = append(g.menu, (*generator).gamble)
		}
	}
}

// statements returns n statements, or fewer if the fuel runs out.
func (g *generator) statements(n int) string {
	text := ""
	for i := 0; i < n && (i == 0 || g.fuel > 0); i++ {
		text += g.statement()
	}
	return text
}

func (g *generator) statement() string {
	g.fuel--
	for {
		g.level, g.depth = varying, 1
		p := pick(g, g.menu...)
		switch {
		case g.SubgroupsPart && g.reach.isProved() && g.oneIn(2):
			p = pick(g, (*generator).subgroup, (*generator).subgroup, (*generator).loop, (*generator).branch, (*generator).jump)
		case g.reach == uniform && g.oneIn(3):
			p = pick(g, (*generator).exchange, (*generator).exchange, (*generator).subgroup, (*generator).loop)
		}
		if text := p(g); text != "" {
			return optional("%s", text)
		}
	}
}

// block returns a few statements in a scope of their own. First it calls start,
// which may change the context and declare variables.
func (g *generator) block(start func()) string {
	defer g.enter()()
	g.nesting++
	start()
	return "{\n" + g.statements(g.between(1, 3)) + g.foldScope() + "}"
}

// foldScope folds the variables of the innermost block into the hash.
func (g *generator) foldScope() string {
	defer g.enter()()
	g.level, g.depth = varying, -1
	text := ""
	for _, v := range g.vars {
		switch {
		case v.nesting != g.nesting || v.device:
		case v.form == callback:
			text += g.foldValue(v.typ, g.apply(v.name, v.fn, v.typ))
		case v.form == slice:
			text += g.fold(pick(g, "len(", "cap(")+v.name+")", intType) + g.foldValue(v.typ, g.whole(v))
		case g.oneIn(20) || v.bound > 0 && g.oneIn(2): // some values have one use, or none
			text += optional("_ = %s", v.name)
		default:
			text += g.fold(g.whole(v), v.typ)
		}
	}
	return text
}

// foldValue is like fold, but evaluates x once.
func (g *generator) foldValue(t *typ, x string) string {
	name := g.fresh("e")
	return optional("%s := %s\n%s", name, x, strings.TrimSuffix(g.fold(name, t), "\n"))
}

func (g *generator) define() string {
	v := variable{typ: g.scalarType(scalar), level: g.pickLevel()}
	g.level, v.writable = v.level, !v.level.isProved()
	value := g.root(v.typ)
	if g.oneIn(10) {
		value = g.constant(v.typ)
	}
	// It may hide a variable that its own value reads.
	hidden := g.holders(exactly(v.typ), func(o *variable) bool {
		return o.name[0] == 'v' && o.writable && o.level == v.level && o.nesting < g.nesting && exactly(o.typ)(v.typ)
	})
	if len(hidden) > 0 && g.oneIn(4) {
		v.name = pick(g, hidden...).name
		g.vars = those(g.vars, func(o *variable) bool { return o.name != v.name })
	}
	return fmt.Sprintf(pick(g, "%[1]s := %[3]s", "%[1]s := %[3]s", "var %s %s = %s"), g.declare(v), v.typ, value)
}

func (g *generator) defineAggregate() string {
	v := variable{typ: g.aggregateType(pick(g, 6, 6, 12, 40)), level: max(calm, g.pickLevel()), writable: true}
	if p, ok := g.lvalue(ofKind(array|record), readable); ok && g.oneIn(3) {
		v.typ = p.typ
	}
	g.level = v.level
	if g.oneIn(5) {
		return fmt.Sprintf("var %s %s", g.declare(v), v.typ)
	}
	value := g.root(v.typ)
	return g.declare(v) + " := " + value
}

func (g *generator) assign() string { return g.assignTo(writable) }

func (g *generator) store() string {
	return g.assignTo(func(v *variable) bool { return v.writable && v.device })
}

func (g *generator) assignTo(ok rule) string {
	p, found := g.lvalue(ofKind(pick(g, scalar, scalar, anyKind)), ok)
	if !found {
		return ""
	}
	g.level, g.depth = p.root.level, g.between(1, 2)
	forms := []string{" = $T."}
	switch {
	case p.typ.is(integer):
		forms = append(forms, " += $T.", " -= $T?.", " ^= $T.", " ^= $T.", " += $T.", pick(g, "++", "--"), pick(g,
			" *= $T?.", " |= $T?.", " &= $T?.", " &^= $T?.", " /= $divisor.", " %= $divisor.", " <<= $count.", " >>= $count."))
	case p.typ.is(float | cplx):
		forms = append(forms, " += $T.", " -= $T?.", " += $T. * $T?.", " *= $T?.", " /= $T.")
	case p.typ.is(mixed):
		forms = append(forms, " += $T.", " *= $T?.", "++")
	}
	form, old := pick(g, forms...), ""
	if form == forms[0] && p.text == p.root.name && p.typ.is(scalar) && !g.oneIn(3) {
		old = g.fold(p.text, p.typ)
	}
	return old + p.text + g.expand(form, p.typ)
}

// rotate assigns to several places at once, which may overlap.
func (g *generator) rotate() string {
	first, ok := g.lvalue(ofKind(anyKind), writable)
	if !ok {
		return ""
	}
	left := []string{first.text}
	for range g.between(1, 2) {
		p, _ := g.lvalue(exactly(first.typ), writable)
		left = append(left, p.text)
	}
	right := strings.Join(left[1:], ", ") + ", " + pick(g, first.text, g.expr(first.typ))
	return strings.Join(left, ", ") + " = " + right
}

// twoResults calls a function of the standard library that has two results.
func (g *generator) twoResults() string {
	if g.oneIn(4) {
		first := variable{typ: hostType("float64"), level: varying, writable: true}
		second, call := first, g.expand("math.Modf($T.)", first.typ)
		if g.oneIn(2) {
			second.typ, call = intType, strings.Replace(call, "Modf", "Frexp", 1)
		}
		return fmt.Sprintf("%s, %s := %s", g.declare(first), g.declare(second), call)
	}
	size := pick(g, "", "32", "64")
	t := hostType("uint" + size)
	call := g.expand(pick(g,
		"Add#($T., $T?., $T.&1)", "Sub#($T?., $T., $T.&1)", "Mul#($T., $T?.)", "Mul#($T?., $T.)",
		"Div#($T.&0xffff, $T?., $T.|0x10000)", "Div#($T.>>1, $T?., $T.|^(^$type.(0)>>1))",
	), t)
	v := variable{typ: t, level: varying, writable: true}
	return fmt.Sprintf("%s, %s := bits.%s", g.declare(v), g.declare(v), strings.Replace(call, "#", size, 1))
}

func (g *generator) definePointer() string {
	p, ok := g.lvalue(ofKind(anyKind), pick(g, writable, writable, addressable))
	if !ok {
		return ""
	}
	v := variable{typ: p.typ, form: pointer, level: varying, writable: p.root.writable, movable: true}
	if g.oneIn(8) {
		v.writable = true
		return g.declare(v) + " := new(" + pick(g, p.text, p.typ.name) + ")"
	}
	if !g.oneIn(4) {
		return g.declare(v) + " := &" + p.text
	}
	// An array of pointers has them chosen by an index.
	q, _ := g.lvalue(exactly(p.typ), func(o *variable) bool { return o == p.root || o.writable })
	v.movable, v.name = false, g.fresh("p")
	v.slot = func() string { return fmt.Sprintf("(*%s[%s])", v.name, g.index(2, "")) }
	return fmt.Sprintf("%s := [2]*%s{&%s, &%s}", g.declare(v), p.typ, p.text, q.text)
}

// addressable leaves out the variables that must be seen not to change.
func addressable(v *variable) bool { return v.writable || v.form != direct || v.typ.is(array) }

func (g *generator) defineSlice() string {
	w, ok := g.view(ofKind(anyKind), pick(g, writable, readable))
	if !ok {
		return ""
	}
	v := variable{typ: w.typ, form: slice, level: varying, writable: w.root.writable, movable: true, minLen: pick(g, 1, w.minLen)}
	if !g.oneIn(5) {
		return g.declare(v) + " := " + w.text
	}
	holder := g.fresh("s")
	v.name = holder + ".Second"
	g.declare(v)
	return fmt.Sprintf("%s := prelude.Pair[bool, []%s]{Second: %s}", holder, w.typ, w.text)
}

// aim may point a pointer or slice at something else that lives as long.
func (g *generator) aim() string {
	movable := those(g.vars, func(v *variable) bool { return v.movable })
	if len(movable) == 0 {
		return ""
	}
	v := recent(g, movable)
	lasting := func(o *variable) bool { return o.nesting <= v.nesting && addressable(o) && (o.writable || !v.writable) }
	var value string
	if v.form == pointer {
		p, _ := g.lvalue(exactly(v.typ), lasting)
		value = "&" + p.text
	} else if w, _ := g.view(exactly(v.typ), lasting); w.minLen >= v.minLen {
		value = w.text
	} else {
		return ""
	}
	return fmt.Sprintf("if %s { %s = %s }", g.condition(), v.name, value)
}

// bulk copies or clears.
func (g *generator) bulk() string {
	dst, ok := g.view(ofKind(anyKind), writable)
	if !ok {
		return ""
	}
	if g.oneIn(4) {
		return "clear(" + g.short(dst) + ")"
	}
	src, _ := g.view(exactly(dst.typ), readable)
	return g.foldValue(intType, fmt.Sprintf("copy(%s, %s)", g.short(dst), g.short(src)))
}

// gamble returns a statement that may fault in some threads.
func (g *generator) gamble() string {
	defer g.enter()()
	g.noCalls = true
	rare := g.expand(pick(g, "$integer.&31 == 5", "$int.%23 == 7", "$bool. && $integer.&7 == 2"), nil)
	g.risky = true
	switch t := g.scalarType(integer); g.IntN(9) {
	case 0:
		return fmt.Sprintf("if %s { panic(%s) }", rare, g.expand(pick(g, `"gamble"`, "$T.", "$bool.", "$float32."), t))
	case 1:
		if p, ok := g.lvalue(ofKind(scalar), addressable); ok {
			name := g.fresh("p")
			return fmt.Sprintf("%s := &%s\nif %s { %[1]s = nil }\n%[4]s", name, p.text, rare, g.foldValue(p.typ, "*"+name))
		}
	case 2:
		if w, ok := g.view(ofKind(anyKind), readable); ok {
			return g.foldValue(intType, "len("+w.text+")")
		}
	case 3, 4:
		return g.foldValue(t, g.expand(pick(g, "$T. / $divisor.", "$T. % $divisor.", "$T. << $count.", "$T. >> $count."), t))
	case 5:
		return g.assignTo(func(v *variable) bool { return v.writable && (v.form == slice || v.typ.is(array)) })
	default:
		if p, ok := g.lvalue(ofKind(scalar), func(v *variable) bool { return v.form == slice || v.typ.is(array) }); ok {
			return pick(g, g.foldValue(p.typ, p.text), "_ = "+p.text)
		}
	}
	return ""
}
