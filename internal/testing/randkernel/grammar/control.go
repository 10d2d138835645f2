package grammar

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxNesting = 4
	maxTrips   = 60 // nothing starts a loop in code that runs more often
)

// A target is something that a jump can leave.
type target struct {
	keywords []string // "break", "continue" or "return"
	label    string
	used     bool
	reach    level // of the code in it, which no jump may make worse
}

// labelled returns what body writes as the target of the given jumps.
func (g *generator) labelled(body func() string, keywords ...string) string {
	defer g.enter()()
	t := &target{keywords: keywords, label: g.fresh("L"), reach: g.reach}
	g.targets = append(slices.Clip(g.targets), t)
	text := body()
	if t.used {
		return optional("%s:", t.label) + text
	}
	return text
}

// steer picks the level of the conditions that follow. Unless they are
// uniform, the group parts there.
func (g *generator) steer() {
	switch g.level = pick(g, varying, g.pickLevel(), g.pickLevel()); {
	case g.SubgroupsPart && g.reach.isProved() && g.oneIn(2):
		g.level = bySubgroup
	case g.reach == uniform && g.oneIn(3):
		g.level = uniform
	}
	if g.reach = max(g.reach, g.level); !g.reach.isProved() {
		g.reach = varying
	}
}

// condition returns a truth that is seldom the same every time, for then much
// of the kernel would never run.
func (g *generator) condition() string {
	if bounded := g.bounded(); len(bounded) > 0 && g.oneIn(6) { // it splits a run of threads in two
		v := pick(g, bounded...)
		return mark(boolType.standIn(), fmt.Sprintf("(%s %s %d)", v.name, pick(g, "<", "<=", ">", ">=", "!="), g.IntN(v.bound)))
	}
	text := g.root(boolType)
	if g.hash != "" && g.level == varying && g.oneIn(2) {
		return fmt.Sprintf("(%s != %s)", text, mark(boolType.standIn(), fmt.Sprintf("(%s>>%d&1 == 0)", g.hash, g.IntN(64))))
	}
	if p, ok := g.lvalue(ofKind(integer), readable); ok && !g.oneIn(4) {
		return fmt.Sprintf("(%s != %s)", text, mark(boolType.standIn(), g.convert(boolType, p.typ, p.text)))
	}
	return text
}

func (g *generator) jump() string {
	defer g.enter()()
	g.steer()
	allowed := those(g.targets, func(t *target) bool { return g.reach <= t.reach })
	if len(allowed) == 0 {
		return ""
	}
	t := recent(g, allowed)
	cond, jump := g.condition(), pick(g, t.keywords...)
	switch {
	case jump == "return":
		cond += g.expand(" && $integer.&1 == 1", nil) // most threads should go on
		jump = g.leave()
	case t != g.targets[len(g.targets)-1] || g.oneIn(4):
		jump, t.used = jump+" "+t.label, true
	}
	before := ""
	if g.oneIn(4) {
		before = g.block(func() {}) + "\n"
	}
	return fmt.Sprintf("if %s {\n%s%s\n}", cond, before, jump)
}

func (g *generator) branch() string {
	if g.nesting >= maxNesting {
		return ""
	}
	defer g.enter()()
	g.steer()
	text := "if " + g.condition() + " " + g.block(func() {})
	for g.oneIn(8) {
		text += " else if " + g.condition() + " " + g.block(func() {})
	}
	if g.oneIn(2) {
		text += " else " + g.block(func() {})
	}
	return text
}

// choose returns a branch small enough to become a selection.
func (g *generator) choose() string {
	defer g.enter()()
	g.level = g.pickLevel()
	cond := g.condition()
	arm := func() string {
		g.level = varying
		return "{\n" + optional("%s", g.assignTo(func(v *variable) bool { return v.writable && !v.device })) + "}"
	}
	if g.oneIn(2) {
		return "if " + cond + " " + arm()
	}
	return "if " + cond + " " + arm() + " else " + arm()
}

// rangeBranch returns a branch whose condition tells the range of a new variable.
func (g *generator) rangeBranch() string {
	if g.nesting >= maxNesting {
		return ""
	}
	defer g.enter()()
	g.steer()
	t := g.closedType(integer)
	v := variable{name: g.fresh("v"), typ: t, level: g.level}
	var value, cond string
	switch g.IntN(3) {
	case 0:
		v.typ, v.bound = intType, g.between(1, 40)
		value = pick(g, g.affine(intType), fmt.Sprintf("%s %% %d", g.root(intType), v.bound+2), fmt.Sprintf("int(%s)%%%d - 1", g.root(hostType("uint16")), v.bound+2))
		cond = fmt.Sprintf(pick(g, "%s >= 0 && %[1]s < %d", "uint(%s) < %d", "!(%s < 0 || %d <= %[1]s)"), v.name, v.bound)
	case 1:
		value, cond = g.tight(t), fmt.Sprintf("%s %s %s", v.name, pick(g, "<", "<=", ">", ">=", "!=", "=="), g.nearEdge(t))
	default:
		value, cond = g.root(t), fmt.Sprintf("%s %s %s", v.name, pick(g, "<", "<=", ">", ">="), g.operand(t))
	}
	text := fmt.Sprintf("if %s := %s; %s %s", v.name, value, cond, g.block(func() { g.declare(v) }))
	if v.bound = 0; g.oneIn(3) {
		text += " else " + g.block(func() { g.declare(v) })
	}
	return text
}

// steady picks a slice of a buffer or of shared memory, if there is one. These never move.
func (g *generator) steady() *variable {
	all := those(g.holders(ofKind(anyKind), readable), func(v *variable) bool { return v.form == slice && v.device })
	if len(all) == 0 {
		return nil
	}
	return recent(g, all)
}

// element returns a variable for s[i]. If that may fault it is only ever read.
func element(s *variable, i string, mayFault bool) variable {
	return variable{name: s.name + "[" + i + "]", typ: s.typ, level: varying, writable: s.writable && !mayFault, device: true}
}

// indexBranch returns a branch that compares an index with a length, and uses it.
func (g *generator) indexBranch() string {
	s := g.steady()
	if s == nil || g.nesting >= maxNesting {
		return ""
	}
	defer g.enter()()
	g.reach = varying
	i, off := g.fresh("v"), g.MayFault && g.oneIn(2)
	value := pick(g, g.affine(intType), fmt.Sprintf("int(%s)%%%d - 1", g.root(hostType("uint16")), s.minLen+2))
	cond := pick(g, "%s >= 0 && %[1]s < len(%s)", "uint(%s) < uint(len(%s))", "%s > -1 && %[1]s <= len(%s)-1", "!(%s < 0 || %[1]s > len(%s)-1)")
	if off {
		cond = pick(g, "%s >= 0 && %[1]s <= len(%s)", "%s < len(%s)", "%s >= 0 && %[1]s+1 <= len(%s)", "uint(%s) <= uint(len(%s))", "%s < 0 || %[1]s < len(%s)")
	}
	e := element(s, i, off)
	body := g.block(func() { g.declare(e) })
	return fmt.Sprintf("if %s := %s; %s {\n%s%s", i, value, fmt.Sprintf(cond, i, s.name), g.fold(e.name, e.typ), body[len("{\n"):])
}

func (g *generator) switchValue() string {
	if g.nesting >= maxNesting {
		return ""
	}
	defer g.enter()()
	g.steer()
	return g.labelled(func() string {
		var tag string
		var cases []string
		if g.oneIn(3) {
			for range g.between(1, 2) {
				cases = append(cases, "case "+g.condition())
			}
		} else {
			t := g.closedType(integer)
			tag = g.root(t) + pick(g, " % 5", " & 3", " & 7")
			n := g.Perm(5)
			cases = []string{fmt.Sprintf("case %d, %d", n[0], n[1]), fmt.Sprint("case ", n[2]), "case " + g.expr(t) + " & 3"}[:g.between(1, 3)]
		}
		if !g.oneIn(3) {
			cases = slices.Insert(cases, g.IntN(len(cases)+1), "default")
		}
		text := "switch " + tag + " {\n"
		for i, c := range cases {
			text += c + ":\n" + g.block(func() {}) + "\n"
			if i < len(cases)-1 && g.oneIn(4) {
				text += optional("fallthrough")
			}
		}
		return text + "}"
	}, "break")
}

// switchType switches on a type parameter.
func (g *generator) switchType() string {
	open := those(g.palette, func(t *typ) bool { return t.open })
	if len(open) == 0 || g.nesting >= maxNesting {
		return ""
	}
	return g.labelled(func() string {
		text := fmt.Sprintf("switch any(%s).(type) {\n", pick(g, open...).standIn())
		for _, c := range []string{"case int8, uint16, int32, uint64, uint, float32", "case int, uint8, int16", "default"} {
			text += c + ":\n" + g.block(func() {}) + "\n"
		}
		return text + "}"
	}, "break")
}

// A header starts a loop.
type header struct {
	setup string // statements before the loop
	text  string
	first string // statements at the top of the body
	vars  []variable
	trips int // the most
}

func (g *generator) loop() string {
	if g.nesting >= maxNesting || g.trips > maxTrips {
		return ""
	}
	defer g.enter()()
	g.steer()
	h := pick(g, (*generator).counting, (*generator).counting, (*generator).stepping, (*generator).ranging, (*generator).walking)(g)
	if h.text == "" {
		return ""
	}
	return h.setup + g.labelled(func() string {
		body := g.block(func() {
			g.trips *= h.trips
			for _, v := range h.vars {
				g.declare(v)
			}
		})
		return "for " + h.text + " {\n" + h.first + body[len("{\n"):]
	}, "break", "continue")
}

// few returns an integer of at most n, which may be negative.
func (g *generator) few(t *typ, n int) string {
	if g.oneIn(3) {
		return t.literal(uint64(n))
	}
	return fmt.Sprintf(pick(g, "(%s %% (%d+1))", "(%[2]d - (%[1]s & 63) %% (%[2]d+1))", "(%[2]d - %[1]s & 1)", "min(%s|1, %d)"), g.expr(t), n)
}

// counting returns a loop over an int that can serve as an index.
func (g *generator) counting() header {
	n := pick(g, 1, 2, 3, 3, 4, 4, 5, 8, 9, 17)
	i := variable{name: g.fresh("i"), typ: intType, level: g.level, bound: n}
	h, end := header{trips: n}, g.few(intType, n)
	switch g.IntN(7) {
	case 0:
		h.text = fmt.Sprintf("%s := 0; %[1]s < %s; %[1]s++", i.name, end)
	case 1:
		h.text = fmt.Sprintf("%s := max(%s, 0) - 1; %[1]s >= 0; %[1]s--", i.name, end)
	case 2:
		h.text = fmt.Sprintf("%s := %s & 3; %[1]s <= %[3]d; %[1]s += %[4]d", i.name, g.expr(intType), n-1, g.between(1, 3))
	case 3:
		h.text = fmt.Sprintf("%s := 0; %[1]s != %d && (%[1]s == 0 || %[3]s); %[1]s++", i.name, n, g.condition())
	case 4:
		h.setup = i.name + " := -1\n"
		h.text, h.first = " ", fmt.Sprintf("if %s++; %[1]s >= %s { break }\n", i.name, end)
	default:
		h.text = fmt.Sprintf("%s := range %s", i.name, end)
		if !g.level.isProved() && g.oneIn(4) { // changing it does not change the loop
			i.bound, i.writable = 0, true
		}
	}
	h.vars = []variable{i}
	return h
}

// stepping returns a loop over any number, often across a point where it wraps.
func (g *generator) stepping() header {
	t, n := g.closedType(integer), g.between(2, 6)
	i := variable{name: g.fresh("i"), typ: t, level: g.level}
	var text string
	switch g.IntN(7) {
	case 0:
		start, step := g.edge-g.Uint64N(8), pick[uint64](g, 1, 1, 2, 3)
		text = fmt.Sprintf("# := %s; # != %s; # += %d", t.literal(start), t.literal(start+uint64(n)*step), step)
	case 1:
		text = fmt.Sprintf("#, #n := %s, %s; #n > 0; #, #n = #+%s, #n-1", g.operand(t), g.few(intType, n), g.operand(t))
	case 2:
		i.typ = g.closedType(unsigned)
		text = fmt.Sprintf("# := %s; # != 0; # >>= %d", g.root(i.typ), i.typ.bits/n+1)
	case 3:
		i.typ = g.closedType(float)
		text = fmt.Sprintf("# := max(%s, -2); # < 3; # += 0.9", g.root(i.typ))
	case 4:
		text = "# := range " + g.few(t, n)
	default:
		// The end may wrap, and then the loop does not run.
		start := pick(g, g.root, g.tight, g.nearEdge)(t)
		h := header{setup: fmt.Sprintf("%sa := %s\n", i.name, start), vars: []variable{i}, trips: n}
		h.text = strings.ReplaceAll(fmt.Sprintf(pick(g, "# := #a; # < #a+%d; #++", "# := #a; # > #a-%d; #--"), n), "#", i.name)
		return h
	}
	return header{text: strings.ReplaceAll(text, "#", i.name), vars: []variable{i}, trips: 6}
}

// walking returns a loop whose counter runs up to the length of a slice.
func (g *generator) walking() header {
	g.level, g.reach = varying, varying
	s := g.steady()
	if s == nil {
		return header{}
	}
	i, off := variable{name: g.fresh("i"), typ: intType, level: varying}, g.MayFault && g.oneIn(3)
	step, start := s.minLen/g.between(2, 6)+1, "0"
	if bounded := g.bounded(); len(bounded) > 0 && !g.oneIn(3) {
		start = pick(g, bounded...).name
	}
	text := pick(g, "# := %s; # < len(%s); # += %d", "# := %s; # < len(%s); # += %d", "# := len(%[2]s) - 1 - %[1]s; # >= 0; # -= %[3]d")
	if off {
		text = pick(g, "# := %s; # <= len(%s); # += %d", "# := len(%[2]s) - %[1]s; # >= 0; # -= %[3]d")
	}
	e := element(s, i.name, off)
	text = strings.ReplaceAll(fmt.Sprintf(text, start, s.name, step), "#", i.name)
	return header{text: text, first: g.fold(e.name, e.typ), vars: []variable{i, e}, trips: 7}
}

// ranging returns a loop over an array or a slice.
func (g *generator) ranging() header {
	g.level, g.reach = varying, varying
	i := variable{name: g.fresh("i"), typ: intType, level: calm}
	e := variable{name: g.fresh("e"), level: varying, writable: true}
	var over string
	if p, ok := g.lvalue(ofKind(array), addressable); ok && g.oneIn(2) {
		over, e.typ, i.bound = pick(g, "", "", "&")+p.text, p.typ.elem, p.typ.len
	} else if w, ok := g.view(ofKind(anyKind), readable); ok {
		over, e.typ = g.short(w), w.typ
	} else {
		return header{}
	}
	return header{text: fmt.Sprintf("%s, %s := range %s", i.name, e.name, over), vars: []variable{i, e}, trips: max(i.bound, 6)}
}
