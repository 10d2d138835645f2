package grammar

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lockstep-go/lockstep/kernel"
)

// owned returns a variable for the elements of name that one of n threads owns,
// k each. The expression who numbers the threads.
func (g *generator) owned(name string, t *typ, who string, n, k int) variable {
	v := variable{name: name, typ: t, level: varying, writable: true, device: true}
	if g.oneIn(4) { // 1009 is a prime larger than any n
		who = fmt.Sprintf(pick(g, "(%[2]d-1-%[1]s)", "((%s+5)%%%d)", "(%s*1009%%%d)"), who, n)
	}
	layout := fmt.Sprintf("%s[%s*%d+int(#)]", name, who, k)
	switch {
	case k == 1:
		layout = name + "[" + who + "]"
	case g.oneIn(3):
		layout = fmt.Sprintf("%s[int(#)*%d+%s]", name, n, who)
	case g.oneIn(2):
		v.name, v.form, v.minLen = fmt.Sprintf("%s[%s*%d:][:%[3]d:%[3]d]", name, who, k), slice, k
		return v
	}
	v.slot = g.slot(layout, k)
	return v
}

// slot returns a function that puts an index below k in place of a # in layout.
func (g *generator) slot(layout string, k int) func() string {
	return func() string {
		before, after, found := strings.Cut(layout, "#")
		if !found {
			return layout
		}
		defer g.enter()()
		g.risky = false // one too far would be another thread's
		return before + g.index(k, "") + after
	}
}

// common returns new memory of the group: the part that a thread may write, and
// the whole.
func (g *generator) common() (mine, all variable) {
	side, k, name := g.Launch.Group, pick(g, 1, 1, 2, 3), g.fresh("s")
	n := count(side)
	t := g.scalarType(scalar)
	if n <= 64 {
		t = g.valueType(4)
	}
	all = variable{name: name + "[:]", typ: t, form: slice, level: calm, device: true, minLen: n * k}
	var memory string
	switch g.IntN(6) {
	case 0:
		mine = g.counter(name+"[:]", g.between(1, 9))
		all.typ, all.minLen = mine.typ, mine.minLen
	case 1:
		all.typ, all.minLen = arrayOf(side[0], t), side[2]*side[1]
		own := fmt.Sprintf("%s[t.LocalZ()*%d+t.LocalY()][t.LocalX()]", name, side[1])
		mine = variable{name: own, typ: t, level: varying, writable: true, device: true}
	case 2:
		all.typ = g.passable()
		buffer := g.buffer(all.typ, count(g.threads())*k, true)
		memory = fmt.Sprintf("%s[(t.GroupX()+t.GroupsX()*(t.GroupY()+t.GroupsY()*t.GroupZ()))*%d:][:%[2]d]", buffer, n*k)
		fallthrough
	default:
		mine = g.owned(name, all.typ, "lid", n, k)
	}
	if memory == "" {
		memory = fmt.Sprintf("kernel.Shared[[%d]%s](t)", all.minLen, all.typ)
	}
	g.prologue += optional("%s := %s; _ = %[1]s", name, memory)
	return mine, all
}

// exchange has the threads of a group write, wait, and read what the others wrote.
func (g *generator) exchange() string {
	if g.nesting >= maxNesting {
		return ""
	}
	defer g.enter()()
	g.targets = nil // no jump may skip a barrier
	mine, all := g.common()
	phase := func(v variable, first func() string) string {
		defer g.enter()()
		g.nesting++
		g.declare(v)
		g.level, g.depth = varying, 1
		return "{\n" + optional("%s", first()) + g.statements(g.between(1, 2)) + g.foldScope() + "}\n"
	}
	text := phase(mine, func() string {
		if mine.atomic != "" {
			return g.update(&mine)
		}
		return g.whole(&mine) + " = " + g.root(mine.typ)
	})
	text += "t.Barrier()\n" + phase(all, func() string {
		p, _ := g.lvalue(ofKind(scalar), func(v *variable) bool { return v.name == all.name })
		return g.foldValue(p.typ, p.text)
	})
	if g.trips > 1 || g.oneIn(3) {
		text += "t.Barrier()\n"
	}
	return fmt.Sprintf(pick(g, "{\n%s}", "{\n%s}", "func() {\n%s}()"), text)
}

func (g *generator) subgroup() string {
	if count(g.Launch.Group)%kernel.SubgroupSize != 0 {
		return ""
	}
	if g.SubgroupsPart && g.oneIn(2) {
		return g.agreement()
	}
	v := variable{typ: g.valueType(4), level: varying, writable: true}
	var call string
	switch g.IntN(4) {
	case 0:
		v.typ, call = hostType("uint32"), g.expand("kernel.Ballot(t, $bool.)", nil)
	case 1:
		v.typ, g.noCalls = g.scalarType(number|cplx), true
		call = fmt.Sprintf("kernel.Reduce(t, %s, %s)", g.root(v.typ), g.combiner(v.typ))
		g.fuel, g.noCalls = g.fuel-15, false
	default:
		call = g.expand("kernel.Shuffle(t, $T., "+pick(g, "$int?.", "lid*3 + 1", "t.Lane()^5", "t.Lane()-1", "3")+")", v.typ)
	}
	return g.declare(v) + " := " + call
}

// agreement declares the result of an operation that gives all lanes the same.
func (g *generator) agreement() string {
	defer func(old bool) { g.noCalls = old }(g.noCalls)
	v := variable{typ: g.scalarType(number), level: bySubgroup}
	var call string
	if g.noCalls = true; g.oneIn(3) {
		v.typ, call = hostType("uint32"), "kernel.Ballot(t, "+g.condition()+")"
	} else {
		value := g.root(v.typ)
		if g.level = bySubgroup; g.oneIn(2) {
			call = fmt.Sprintf("kernel.Shuffle(t, %s, %s)", value, g.root(intType))
		} else {
			call, g.fuel = fmt.Sprintf("kernel.Reduce(t, %s, %s)", value, g.combiner(v.typ)), g.fuel-10
		}
	}
	return g.declare(v) + " := " + call
}

var commutative = []string{"Add", "Add", "And", "Or", "Xor", "Min", "Max"}

func isAtomic(t *typ) bool { return t.is(integer) && t.bits >= 32 }

// counter returns a variable for n integers that any thread may update, in one way.
func (g *generator) counter(name string, n int) variable {
	t := pick(g, those(hostTypes, isAtomic)...)
	return variable{name: name, typ: t, form: slice, device: true, minLen: n, atomic: pick(g, commutative...)}
}

func (g *generator) update(v *variable) string {
	// And and Or get one bit at a time, or they would soon have set them all.
	value := map[string]string{"And": "^($type.(1) << ($unsigned. % 61))", "Or": "$type.(1) << ($unsigned. % 61)"}[v.atomic]
	return fmt.Sprintf("kernel.Atomic%s(&%s, %s)", v.atomic, g.whole(v), g.expand(cmp.Or(value, "$T?."), v.typ))
}

func (g *generator) atomic() string {
	counters := those(g.vars, func(v *variable) bool { return v.atomic != "" })
	if len(counters) == 0 {
		return ""
	}
	return g.update(recent(g, counters))
}

// atomicOwn uses the result of an atomic on an element that no other thread touches.
func (g *generator) atomicOwn() string {
	p, ok := g.lvalue(isAtomic, func(v *variable) bool { return v.device && v.writable })
	if !ok {
		return ""
	}
	op, args := pick(g, commutative...), "$T?."
	if g.oneIn(2) {
		op = "Swap"
	} else if g.oneIn(2) {
		op, args = "CompareAndSwap", p.text+" ^ $T.&1, $T?."
	}
	return g.foldValue(p.typ, fmt.Sprintf("kernel.Atomic%s(&%s, %s)", op, p.text, g.expand(args, p.typ)))
}

// storeOnce has one thread write to a buffer that the others leave alone.
func (g *generator) storeOnce() string {
	if g.hash != kernelHash {
		return ""
	}
	t, n := g.passable(), g.between(1, 4)
	buffer, name := g.buffer(t, n, true), g.fresh("s")
	return fmt.Sprintf("if id == %d { %s := %s; %[2]s[%[4]s] = %s }", g.IntN(count(g.threads())), name, buffer, g.index(n, ""), g.root(t))
}
