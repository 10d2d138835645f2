package grammar

import (
	"fmt"
	"slices"
	"strings"
)

// A function is a helper, a method or a closure.
type function struct {
	name    string
	params  []variable
	results []*typ
	generic *typ // its type parameter, if any
	method  bool // the first parameter is the receiver
	hashes  bool // it takes a pointer to the hash as well
	cost    int  // the fuel that a call burns, as it is inlined
}

// bind returns what t is in a call of f with the type argument arg.
func (f *function) bind(t, arg *typ) *typ {
	if t == f.generic {
		return arg
	}
	return t
}

// call returns a call whose result has type t.
func (g *generator) call(t *typ) string {
	closures := those(g.vars, func(v *variable) bool { return v.form == callback && exactly(t)(v.typ) })
	if len(closures) > 0 && !g.oneIn(4) {
		v := recent(g, closures)
		return g.apply(v.name, v.fn, t)
	}
	isPair := func(p *typ) bool { return strings.HasPrefix(p.name, "prelude.Pair") && exactly(t)(p.fields[0].typ) }
	if p, ok := g.lvalue(isPair, writable); ok && g.oneIn(2) {
		return fmt.Sprintf("%s.Replace(%s)", p.text, g.expr(t))
	}
	if t.open && !t.is(number) {
		return g.compound(t)
	}
	fit := those(g.helpers, func(f *function) bool {
		r := f.results[0]
		return len(f.results) == 1 && (exactly(t)(r) || r == f.generic && (t.kind == r.kind || r.is(mixed) && t.is(number))) && g.canCall(f, t)
	})
	if len(fit) == 0 || g.oneIn(3) {
		fit = []*function{g.helper(t)}
	}
	f := pick(g, fit...)
	return g.apply(f.name, f, t)
}

// callSeveral calls a new helper that has several results.
func (g *generator) callSeveral() string {
	if g.fuel <= 0 {
		return ""
	}
	defer func(palette []*typ) { g.palette = palette }(g.palette)
	g.closePalette()
	results := []*typ{g.valueType(4), g.valueType(4), g.valueType(4)}[:g.between(2, 3)]
	f := g.helper(results...)
	call := g.apply(f.name, f, results[0])
	names := make([]string, len(results))
	for i, t := range results {
		names[i] = g.declare(variable{typ: t, level: varying, writable: true})
	}
	return strings.Join(names, ", ") + " := " + call
}

func (v variable) argumentRule() rule {
	if v.writable {
		return writable
	}
	return addressable
}

// canCall reports whether there is something for f's pointers and slices to refer to.
func (g *generator) canCall(f *function, arg *typ) bool {
	return !slices.ContainsFunc(f.params, func(p variable) bool { return !g.canPass(p, f.bind(p.typ, arg)) })
}

func (g *generator) canPass(p variable, t *typ) bool {
	switch p.form {
	case pointer:
		return len(g.holders(exactly(t), p.argumentRule())) > 0
	case slice:
		return len(g.holders(func(a *typ) bool { return a.is(array) && exactly(t)(a.elem) }, p.argumentRule())) > 0 ||
			slices.ContainsFunc(g.holders(exactly(t), p.argumentRule()), func(v *variable) bool { return v.form == slice && exactly(t)(v.typ) })
	default:
		return true
	}
}

// apply returns a call of f under the given name.
func (g *generator) apply(name string, f *function, arg *typ) string {
	g.fuel -= f.cost
	var args []string
	for _, p := range f.params {
		args = append(args, g.argument(p, f.bind(p.typ, arg)))
	}
	if f.hashes {
		args = append(args, "&"+g.hash)
	}
	if f.method {
		// Go takes the receiver's address by itself.
		name, args = strings.TrimPrefix(args[0], "&")+"."+name, args[1:]
	} else if f.generic != nil {
		name += "[" + arg.name + "]"
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

func (g *generator) argument(p variable, t *typ) string {
	switch p.form {
	case pointer:
		target, _ := g.lvalue(exactly(t), p.argumentRule())
		return "&" + target.text
	case slice:
		w, _ := g.view(exactly(t), p.argumentRule())
		return w.text
	case callback:
		return g.combiner(t)
	default:
		if g.oneIn(6) {
			return g.constant(t)
		}
		return g.expr(t)
	}
}

// combiner returns a function from two values of type t to a third.
func (g *generator) combiner(t *typ) string {
	closures := those(g.vars, func(v *variable) bool { return v.form == callback && exactly(t)(v.typ) })
	if len(closures) > 0 && !g.noCalls && g.oneIn(2) {
		v := recent(g, closures)
		g.fuel -= v.fn.cost
		return v.name
	}
	defer g.enter()()
	g.depth = 0
	a, b := g.declare(variable{typ: t, level: g.level}), g.declare(variable{typ: t, level: g.level})
	body := pick(g, a, b)
	if t.is(number | cplx) {
		body = fmt.Sprintf(pick(g, "%s + %s + %s", "%s - %s*%s", "%[3]s - %[2]s + %[1]s*3"), a, b, g.operand(t))
	}
	return fmt.Sprintf("func(%s, %s %s) %[3]s { return %s }", a, b, t, body)
}

func callbackOf(t *typ) *function {
	p := variable{typ: t, level: varying, writable: true}
	return &function{params: []variable{p, p}, results: []*typ{t}, cost: 3}
}

// helper declares a function with the given results that can be called here.
func (g *generator) helper(results ...*typ) *function {
	f := &function{name: g.global("F"), results: slices.Clone(results)}
	f.hashes = g.level == varying && (g.oneIn(2) || len(results) > 1 || !results[0].is(number))
	defer g.enter()()
	g.closePalette()
	arg, typeParams := results[0], ""
	if arg.open || arg.is(number) && g.oneIn(3) {
		p, constraint := g.typeParam(arg)
		f.generic, f.results[0], typeParams = p, p, fmt.Sprintf("[%s %s]", p, constraint)
		g.palette = append(g.palette, p, p)
	}
	for range g.between(2, 3) {
		p := variable{typ: f.results[0], form: pick(g, direct, direct, direct, pointer, slice, callback), level: varying, minLen: 1}
		if known := g.holders(func(t *typ) bool { return !t.open }, func(v *variable) bool { return !v.typ.open }); g.oneIn(2) {
			p.typ = recent(g, known).typ
		}
		if p.writable = !g.oneIn(4); !g.canPass(p, f.bind(p.typ, arg)) {
			p.form = direct
		}
		if p.form == callback {
			p.fn = callbackOf(p.typ)
		}
		f.params = append(f.params, p)
	}
	f.params = append(f.params, variable{typ: intType}) // it counts as uniform, as no barrier is near
	first := f.params[0]
	f.method = first.typ.local && first.form <= pointer && f.generic == nil

	g.context = context{vars: g.tables, palette: g.palette, trips: max(g.trips, 6)}
	if f.hashes {
		g.declareHash("(*h)")
	}
	params, rest := g.functionBody(f)
	if f.hashes {
		params = append(params, "h *uint64")
	}
	receiver := ""
	if f.method {
		receiver, params = "("+params[0]+") ", params[1:]
	}
	g.decls += optional("func %s%s%s(%s) %s", receiver, f.name, typeParams, strings.Join(params, ", "), rest)
	g.helpers = append(g.helpers, f)
	return f
}

// functionBody returns the parameters of f, and all that follows them. Only a
// function that can reach the hash has variables of its own.
func (g *generator) functionBody(f *function) (params []string, rest string) {
	fuel, hashes := g.fuel, g.hash != ""
	g.nesting++
	g.targets, g.reach, g.level, g.noCalls = []*target{{keywords: []string{"return"}, reach: varying}}, varying, varying, !hashes
	for _, p := range f.params {
		params = append(params, g.declare(p)+" "+p.form.of(p.typ))
	}
	named := hashes && g.oneIn(4)
	var results []string
	for _, t := range f.results {
		if named {
			results = append(results, g.declare(variable{name: g.fresh("r"), typ: t, level: varying, writable: true})+" "+t.name)
		} else {
			results = append(results, t.name)
		}
	}
	g.leave = func() string {
		if named && g.oneIn(4) {
			return "return"
		}
		var values []string
		for _, t := range f.results {
			values = append(values, g.result(t))
		}
		return "return " + strings.Join(values, ", ")
	}
	body := ""
	if hashes {
		body = g.statements(g.between(1, 3)) + g.foldScope()
	} else if g.oneIn(3) {
		body = optional("if %s { %s }", g.condition(), g.leave())
	}
	g.level = varying
	rest = fmt.Sprintf("(%s) {\n%s%s\n}", strings.Join(results, ", "), body, g.leave())
	f.cost, g.fuel = fuel-g.fuel, fuel
	return params, rest
}

// result returns a value for a function to return. Where parameters have no
// other way to the hash, it uses as many of them as it can.
func (g *generator) result(t *typ) string {
	text := g.root(t)
	if g.hash != "" || !t.is(number|cplx|boolean) {
		return text
	}
	defer g.enter()()
	g.depth = 0
	for _, v := range g.vars[len(g.tables):] {
		p, ok := g.lvalue(ofKind(number), func(o *variable) bool { return o == v })
		switch {
		case v.form == callback && exactly(t)(v.typ):
			text = fmt.Sprintf("%s(%s, %s)", v.name, text, g.expr(t))
		case ok && t.is(boolean):
			text = fmt.Sprintf("(%s != %s)", text, g.convert(t, p.typ, p.text))
		case ok:
			text += " + " + mark(t.standIn(), g.convert(t, p.typ, p.text))
		}
	}
	return text
}

// defineClosure declares a function literal that can change what it captures.
func (g *generator) defineClosure() string {
	if g.nesting >= maxNesting || g.fuel <= 0 {
		return ""
	}
	t := g.scalarType(scalar)
	f, restore := callbackOf(t), g.enter()
	// A slice that moved in mid-expression could outgrow an index made for it.
	g.vars = slices.Clone(g.vars)
	for i, v := range g.vars {
		if v.movable {
			pinned := *v
			pinned.movable, g.vars[i] = false, &pinned
		}
	}
	g.trips = max(g.trips, 6)
	params, rest := g.functionBody(f)
	restore()
	name := g.declare(variable{typ: t, form: callback, level: varying, fn: f})
	return fmt.Sprintf("%s := func(%s) %s", name, strings.Join(params, ", "), rest)
}
