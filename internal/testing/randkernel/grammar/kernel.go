package grammar

import (
	"fmt"
	"strings"

	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
	"github.com/lockstep-go/lockstep/kernel"
)

const (
	kernelHash = "h"
	tableEnd   = "return a\n}" // of a function that computes a table
)

var (
	widths = []int{1, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 33, 47, 47, 64, 64, 65, 65, 100, 100, 129, 257}
	groups = [][3]int{
		{32, 1, 1}, {32, 1, 1}, {64, 1, 1}, {96, 1, 1}, {256, 1, 1}, {8, 4, 1}, {16, 4, 1}, {4, 4, 2}, {2, 16, 1}, {1, 32, 1},
		{12, 8, 1}, {16, 2, 3}, {32, 2, 1}, {1, 1, 1}, {3, 1, 1}, {5, 3, 1}, {7, 2, 2}, {16, 3, 1}, {33, 1, 1}, {8, 1, 1}, {20, 2, 1},
	}
)

func count(sides [3]int) int { return sides[0] * sides[1] * sides[2] }

func (g *generator) chooseShape() {
	l := &g.Launch
	l.Rule = pick(g, trial.Free, trial.Free, trial.Free, trial.Free, trial.Divides, trial.RoundUp)
	for ok := false; !ok; {
		l.Grid, l.Group = [3]int{pick(g, widths...), pick(g, 1, 1, 1, 2, 3, 5, 18), pick(g, 1, 1, 1, 1, 2, 3)}, pick(g, groups...)
		for i, most := range []int{3, 2, 2} {
			if l.Rule != trial.Free {
				l.Grid[i] = l.Group[i] * g.between(1, most)
			}
			if l.Rule == trial.RoundUp {
				l.Grid[i] -= g.IntN(l.Group[i])
			}
		}
		n := count(g.threads())
		ok = n <= 300 && (n >= 30 || g.oneIn(6))
	}
	if l.Rule == trial.Free && !g.oneIn(4) {
		l.Group = [3]int{}
	}
}

// threads returns the grid that runs.
func (g *generator) threads() [3]int {
	sides := g.Launch.Grid
	if g.Launch.Rule == trial.RoundUp {
		for i, side := range g.Launch.Group {
			sides[i] = (sides[i] + side - 1) / side * side
		}
	}
	return sides
}

// passable picks a type that the host can pass.
func (g *generator) passable() *typ {
	if t := g.scalarType(scalar); hostType(t.name) != nil && !g.oneIn(4) {
		return t
	}
	return pick(g, hostTypes...)
}

// param adds a parameter to the kernel, and returns its name.
func (g *generator) param(t *typ, f form, arg trial.Arg) string {
	arg.Type = t.name
	if t.open {
		arg.Type = strings.Trim(g.TypeArgs, "[]")
	}
	g.Launch.Args = append(g.Launch.Args, arg)
	if arg.Dims != nil {
		return g.addParam(fmt.Sprintf("kernel.View%d[%s]", len(arg.Dims), t), true)
	}
	return g.addParam(f.of(t), f == slice)
}

func (g *generator) buffer(t *typ, n int, writes bool) string {
	return g.param(t, slice, trial.Arg{Len: n, Writes: writes})
}

// kernel returns the declaration of the kernel.
func (g *generator) kernel() string {
	g.chooseShape()
	g.trips, g.reach = 1, varying
	if n := count(g.Launch.Group); g.Launch.Rule != trial.Free && n > kernel.SubgroupSize && n%kernel.SubgroupSize == 0 && g.Launch.Seed%3 != 0 {
		// They part at once, since a twin knows only then who leaves after a fault.
		g.SubgroupsPart, g.prologue = true, "if t.Subgroup() == 0 { kernel.Ballot(t, true) } else { kernel.Ballot(t, false) }\n"
	}
	directive, typeParams := "//lockstep:kernel", ""
	if side := g.Launch.Group; g.Launch.Rule == trial.RoundUp {
		directive += fmt.Sprintf(" group=%d,%d,%d", side[0], side[1], side[2])
	}
	if !g.MayFault && g.oneIn(8) {
		directive += " unchecked"
	}
	g.declareTables()
	if g.oneIn(8) {
		arg := pick(g, those(hostTypes, ofKind(number))...)
		p, constraint := g.typeParam(arg)
		g.TypeArgs, typeParams = "["+arg.name+"]", fmt.Sprintf("[%s %s]", p, constraint)
		g.palette = append(g.palette, p, p)
		g.declareInput(p)
		g.declareOutput(p)
	}
	g.declarePositions()
	g.declareHash(kernelHash)
	g.nesting = 1
	g.declareParams()

	out := g.buffer(hostType("uint64"), count(g.threads()), true)
	g.leave = func() string { return out + "[id] = h\nreturn" }
	if g.reach = uniform; g.Launch.Rule == trial.Free {
		g.reach = varying
	}
	exit := &target{keywords: []string{"return"}, reach: g.reach}
	g.targets = []*target{exit}
	body := ""
	for tail := g.fuel / 5; g.fuel > 0; {
		switch {
		case g.fuel < tail: // no more collectives, so threads may leave one by one
			g.reach, exit.reach = varying, varying
		case g.fuel < 3*tail && g.SubgroupsPart: // no more barriers, so subgroups may
			g.reach, exit.reach = bySubgroup, bySubgroup
		}
		body += g.statement()
	}
	for len(g.structs) > 0 {
		g.closeStruct()
	}
	return fmt.Sprintf("%s\nfunc %s%s(t kernel.Thread%s) {\n%sh := uint64(id) * 0x9e3779b97f4a7c15\n%s%s%s[id] = h\n}\n",
		directive, g.Name, typeParams, g.params, g.prologue, mark("", body), g.foldScope(), out)
}

func (g *generator) declareTables() {
	for range pick(g, 0, 0, 1, 2) {
		t := arrayOf(g.between(1, 20), g.valueType(4))
		v := variable{name: g.global("V"), typ: t, level: calm}
		value := g.constant(t)
		switch g.IntN(4) {
		case 0:
			value = g.computedTable(t)
		case 1:
			v.typ, v.form, v.minLen = t.elem, slice, t.len
			parts := make([]string, t.len)
			for i := range parts {
				parts[i] = g.constant(t.elem)
			}
			value = fmt.Sprintf("[]%s{%s}", t.elem, strings.Join(parts, ", "))
		}
		g.decls += optional("var %s = %s", g.declare(v), value)
	}
	g.tables = g.vars
}

// computedTable returns a call that the compiler must evaluate.
func (g *generator) computedTable(t *typ) string {
	defer g.enter()()
	g.noCalls, g.level = true, varying
	name, i := g.global("F"), g.declare(variable{typ: intType})
	g.decls += optional("func %s() (a %s) {\nfor %s := range a { a[%[3]s] = %s }\n%s", name, t, i, g.root(t.elem), tableEnd)
	return name + "()"
}

// declareHash lets expressions read the hash, which differs between threads
// even where little else does.
func (g *generator) declareHash(name string) {
	g.hash = name
	g.declare(variable{name: name, typ: hostType("uint64"), level: varying, device: true})
}

// declarePositions declares id, which numbers the threads, and their other positions.
func (g *generator) declarePositions() {
	n, l := g.threads(), g.Launch
	position := func(name, value string, lv level, bound int) {
		g.prologue += optional("%s := %s; _ = %[1]s", name, value)
		g.declare(variable{name: name, typ: intType, level: lv, bound: bound})
	}
	id := fmt.Sprintf("t.X() + %d*(t.Y()+%d*t.Z())", n[0], n[1])
	switch {
	case count(n) == n[0] && g.oneIn(2):
		id = "t.X()"
	case l.Rule == trial.RoundUp:
	case g.oneIn(2):
		id = "(t.Z()*t.SizeY()+t.Y())*t.SizeX() + t.X()"
	}
	position("id", id, varying, count(n))
	position("x", "t.X()", varying, n[0])
	i := g.between(1, 2)
	position("y", "t."+"XYZ"[i:i+1]+"()", varying, n[i])
	i = g.IntN(3)
	axis := "XYZ"[i:i+1] + "()"
	if l.Rule == trial.Free {
		position("size", "t.Size"+axis, uniform, 0)
		return
	}
	position("size", "t."+pick(g, "Size", "GroupSize", "Groups")+axis, uniform, 0)
	position("lid", "t.LocalIndex()", varying, count(l.Group))
	position("local", "t.Local"+axis, varying, l.Group[i])
	position("group", "t.Group"+axis, uniform, n[i]/l.Group[i])
	if g.SubgroupsPart {
		position("sub", pick(g, "t.Subgroup()", "t.LocalIndex() >> 5", "(t.LocalIndex() - t.Lane()) / 32"), bySubgroup, count(l.Group)/kernel.SubgroupSize)
		if l.Rule == trial.RoundUp && l.Group[0]%kernel.SubgroupSize == 0 {
			position("row", fmt.Sprintf("t.X()/32 + %d*t.Y()", n[0]/32), bySubgroup, n[0]/32*n[1])
		}
	}
	g.prologue += optional("inside := t.InGrid(); _ = inside")
	g.declare(variable{name: "inside", typ: boolType, level: varying})
}

func (g *generator) declareParams() {
	if g.oneIn(3) { // so that values can follow it in a struct
		g.declareInput(g.passable())
	}
	for range g.between(1, 3) {
		v := variable{typ: g.passable(), level: calm, writable: g.oneIn(2)}
		if v.typ.is(scalar) && !v.writable {
			v.level = uniform
		}
		v.name = g.param(v.typ, direct, trial.Arg{})
		g.declare(v)
	}
	if g.oneIn(3) {
		v := g.counter("", g.between(1, 40))
		v.name = g.buffer(v.typ, v.minLen, true)
		g.declare(v)
	}
	for range g.between(1, 2) {
		g.declareOutput(g.passable())
	}
	for range g.between(1, 3) {
		g.declareInput(g.passable())
	}
	if g.oneIn(2) {
		g.declareOutputView(g.passable())
		for range g.between(1, 2) {
			g.declareInputView(g.passable())
		}
	}
}

func (g *generator) declareInput(t *typ) {
	n := count(g.threads())
	v := variable{typ: t, form: slice, level: pick(g, calm, varying), device: true}
	v.minLen = pick(g, g.between(2, 40), n+1, n+g.between(1, 9), 4*n+3)
	if g.MayFault && g.oneIn(4) {
		v.name = g.buffer(t, v.minLen-1, false)
	} else {
		v.name = g.buffer(t, v.minLen, false)
	}
	g.declare(v)
}

// declareOutput declares a buffer of which each thread owns some elements.
func (g *generator) declareOutput(t *typ) {
	n, k := count(g.threads()), pick(g, 1, 1, 2, 3, 4, 5)
	name := g.buffer(t, n*k, true)
	if !g.oneIn(4) {
		g.declare(g.owned(name, t, "id", n, k))
		return
	}
	// A second parameter overlaps the first.
	skip := g.IntN(k)
	alias := g.param(t, slice, trial.Arg{Len: n*k - skip, Writes: true, Alias: true})
	for i, name := range []string{name, alias} {
		slot := g.slot(fmt.Sprintf("%s[id*%d+int(#)]", name, k), k-i*skip)
		g.declare(variable{name: name, typ: t, level: varying, writable: true, device: true, slot: slot})
	}
}
