package grammar

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
)

// A variable is anything that the code in scope can name.
type variable struct {
	name  string
	typ   *typ // of the value, or of what the variable refers to
	form  form
	level level

	// slot, if set, spells an element that the thread owns in place of name.
	slot func() string

	writable bool
	movable  bool   // a pointer or slice that can be aimed elsewhere
	device   bool   // it is in a buffer or in shared memory
	atomic   string // the only function that may touch it
	nesting  int    // of the block that declares it
	fn       *function

	// A slice has at least minLen elements, and never none. An int with a
	// bound lies from 0 to bound-1.
	minLen, bound int
}

// A form is the way in which a variable holds its type.
type form uint8

const (
	direct form = iota
	pointer
	slice
	callback // a function from two of the type to a third
)

func (f form) of(t *typ) string {
	return fmt.Sprintf([]string{"%s", "*%s", "[]%s", "func(%[1]s, %[1]s) %[1]s"}[f], t)
}

// declare brings v into scope, and returns its name.
func (g *generator) declare(v variable) string {
	if v.name == "" {
		v.name = g.fresh([]string{"v", "p", "s", "f"}[v.form])
	}
	v.nesting = g.nesting
	g.vars = append(slices.Clip(g.vars), &v)
	return v.name
}

// An lvalue is an addressable expression.
type lvalue struct {
	text string
	typ  *typ
	root *variable
}

// A rule accepts some variables.
type rule func(*variable) bool

func readable(*variable) bool   { return true }
func writable(v *variable) bool { return v.writable }

// holders returns the variables that have an lvalue of a wanted type in them.
func (g *generator) holders(want filter, ok rule) []*variable {
	return those(g.vars, func(v *variable) bool {
		return v.form != callback && v.atomic == "" && v.level <= g.level && v.typ.holds(want) && ok(v)
	})
}

// lvalue picks an lvalue of a wanted type, if there is one.
func (g *generator) lvalue(want filter, ok rule) (lvalue, bool) {
	holders := g.holders(want, ok)
	if len(holders) == 0 {
		return lvalue{}, false
	}
	if lively := those(holders, func(v *variable) bool { return v.level == g.level && v.bound != 1 }); len(lively) > 1 && !g.oneIn(3) {
		holders = lively
	}
	v := recent(g, holders)
	for range 2 { // x-x and x<x would test little
		if v == g.last {
			v = pick(g, holders...)
		}
	}
	g.last = v
	text, t := g.whole(v), v.typ
	// Go lets an index or a field skip a pointer, and a field skip an embedded struct.
	base := text
	if v.form == pointer && v.slot == nil && g.oneIn(2) {
		base = v.name
	}
	for !want(t) || t.is(array|record) && g.oneIn(2) && t.holds(func(u *typ) bool { return u != t && want(u) }) {
		if t.is(array) {
			text, t = fmt.Sprintf("%s[%s]", base, g.index(t.len, "")), t.elem
			base = text
			continue
		}
		f := pick(g, those(t.fields, func(f field) bool { return f.typ.holds(want) })...)
		if text, t = base+"."+f.name, f.typ; f.name != t.name || !t.is(record) {
			base = text
		}
	}
	return lvalue{text, t, v}, true
}

// whole spells an lvalue of v's type.
func (g *generator) whole(v *variable) string {
	switch {
	case v.slot != nil:
		return v.slot()
	case v.form == pointer:
		return "(*" + v.name + ")"
	case v.form == slice:
		return fmt.Sprintf("%s[%s]", v.name, g.index(v.minLen, "len("+v.name+")"))
	default:
		return v.name
	}
}

// index returns an integer from 0 to n-1. It may go up to length-1 instead, if
// that is given. Some forms let a compiler prove the bound and some do not.
func (g *generator) index(n int, length string) string {
	if g.depth < -1 || g.oneIn(5) || n == 1 && length == "" && !g.risky {
		return strconv.Itoa(g.IntN(n))
	}
	known := length == "" || n > 1 && g.oneIn(3)
	low := 0
	if g.risky && g.oneIn(2) {
		if g.oneIn(3) {
			low--
		} else {
			n, length = n+1, "("+length+"+1)"
		}
	}
	if known {
		length = strconv.Itoa(n)
	}
	if text, ok := g.boundedIndex(low, n); ok && !g.oneIn(3) {
		return text
	}
	x := g.affine(intType)
	if g.oneIn(2) {
		x = g.expr(intType)
	}
	switch form := g.IntN(7); {
	case form < 2:
		return fmt.Sprintf(pick(g, "min(max(%s, %d), %s-1)", "max(min(%[1]s, %[3]s-1), %[2]d)"), x, low, length)
	case low < 0:
		return fmt.Sprintf("(%s %% %s)", x, length)
	case form == 2:
		return fmt.Sprintf("((%s%%%s + %[2]s) %% %[2]s)", x, length)
	case form == 3 || n == 1:
		return fmt.Sprintf("int(%s(%s) %% %[1]s(%[3]s))", pick(g, "uint", "uint32", "uint16"), x, length)
	case form == 4:
		return fmt.Sprintf("(%s & %d)", x, min(n, 1<<(bits.Len(uint(n))-min(1, g.IntN(4))))-1)
	default:
		t := g.closedType(unsigned)
		n = min(n, 255)
		if width := bits.Len(uint(n)) - 1; form == 5 && width > 0 {
			return fmt.Sprintf("(%s >> %d)", g.expr(t), t.bits-width)
		}
		return fmt.Sprintf("(%s %% %d)", g.expr(t), n)
	}
}

// bounded returns the loop counters and thread positions that have a known range.
func (g *generator) bounded() []*variable {
	return those(g.vars, func(v *variable) bool { return v.bound > 1 && v.level <= g.level })
}

// boundedIndex returns a number from low to n-1 that is linear in loop counters
// and thread positions. It often touches an end of that range.
func (g *generator) boundedIndex(low, n int) (string, bool) {
	text, room := "", n-1-low
	for range 2 {
		fits := those(g.bounded(), func(v *variable) bool { return v.bound-1 <= room })
		if len(fits) == 0 {
			break
		}
		v := recent(g, fits)
		most := room / (v.bound - 1)
		stride := min(most, pick(g, 1, 1, 1, 2, 3, 4, most))
		room -= stride * (v.bound - 1)
		term := pick(g, v.name, v.name, v.name, fmt.Sprintf("(%d-%s)", v.bound-1, v.name), v.name+"/2")
		text += fmt.Sprintf("%s*%d + ", term, stride)
	}
	return fmt.Sprintf("(%s%d)", text, low+pick(g, 0, room, g.IntN(room+1))), text != ""
}

// A view is an expression of a slice type.
type view struct {
	lvalue
	minLen int
}

// view picks a slice with elements of a wanted type, if there is one.
func (g *generator) view(want filter, ok rule) (view, bool) {
	var w view
	var length string
	sliceVars := those(g.holders(want, ok), func(v *variable) bool { return v.form == slice && want(v.typ) })
	if p, found := g.lvalue(func(t *typ) bool { return t.is(array) && want(t.elem) }, ok); found && (len(sliceVars) == 0 || g.oneIn(2)) {
		w = view{lvalue{p.text + "[:]", p.typ.elem, p.root}, p.typ.len}
	} else if len(sliceVars) > 0 {
		v := recent(g, sliceVars)
		w, length = view{lvalue{v.name, v.typ, v}, v.minLen}, "len("+v.name+")"
	} else {
		return w, false
	}
	switch lo := g.IntN(w.minLen); g.IntN(7) {
	case 0:
		w.text, w.minLen = fmt.Sprintf("%s[%s:]", w.text, g.index(w.minLen, length)), 1
	case 1:
		w.text, w.minLen = fmt.Sprintf("%s[:int(%s)+1]", w.text, g.index(w.minLen, length)), 1
	case 2:
		hi := g.between(lo+1, w.minLen)
		w.text, w.minLen = fmt.Sprintf("%s[%d:%d%s]", w.text, lo, hi, pick(g, "", fmt.Sprint(":", w.minLen))), hi-lo
	case 3: // it grows again, into its capacity
		w.minLen -= lo
		w.text = fmt.Sprintf("%s[%s:%d][:%d]", w.text, g.index(lo+1, ""), lo, w.minLen)
	case 4:
		w.text = fmt.Sprintf("(*[%d]%s)(%s)[:]", w.minLen-lo, w.typ, w.text)
		w.minLen -= lo
	}
	return w, true
}

// short spells a start of w that is cheap to loop over, and may be empty.
func (g *generator) short(w view) string {
	if w.root.writable && g.oneIn(2) { // threads own only a few elements
		return w.text
	}
	return fmt.Sprintf("%s[:%s]", w.text, g.index(min(w.minLen, 6)+1, ""))
}
