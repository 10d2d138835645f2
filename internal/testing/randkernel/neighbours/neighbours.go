// Package neighbours writes random kernels whose accesses lie next to each other,
// within a thread and between threads. Those of package grammar seldom do, and
// their grids are too small for a GPU's thread to be given several elements.
//
// It imports nothing of this module.
package neighbours

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A Case is a kernel with the parameters
//
//	dst, aux []Dst, src []Src, pitch, limit int
//
// Thread (x, y) has the Cells elements from y*pitch+Cells*x to itself, in dst and
// in aux, which may be the same buffer. Rows of the grid must fit in pitch, and
// each buffer needs Margin more rows than the grid has.
type Case struct {
	Name, Source string
	Dst, Src     string // types
	Cells        int
	InPlace      bool // src may be dst too
	Loops        bool
}

// Margin is described at [Case].
const Margin = 4

var types = []string{"uint8", "int8", "uint16", "int16", "int32", "int32", "float32", "float32", "int64", "float64"}

type generator struct {
	*rand.Rand
	Case
	text   strings.Builder
	inLoop bool
}

// New returns the case for a seed.
func New(seed uint64) Case {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 7))}
	g.Name, g.Dst, g.Src, g.Cells = fmt.Sprint("k", seed), pick(g, types...), pick(g, types...), pick(g, 1, 1, 1, 1, 2, 3, 4, 8)
	if g.InPlace = g.IntN(4) == 0; g.InPlace {
		g.Src = g.Dst
	}
	g.line("//lockstep:kernel\nfunc %s(t kernel.Thread, dst, aux []%s, src []%s, pitch, limit int) {", g.Name, g.Dst, g.Src)
	g.line("x, y, w := t.X(), t.Y(), t.SizeX()\ni, s := y*pitch+%d*x, %s(w)", g.Cells, g.Dst)
	g.load()
	g.statements(1+g.IntN(4), 2)
	g.store()
	g.line("}")
	g.Source = g.text.String()
	return g.Case
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) line(format string, args ...any) { fmt.Fprintf(&g.text, format+"\n", args...) }

func (g *generator) statements(n, depth int) {
	for range n {
		switch kind := g.IntN(14); {
		case kind < 4 && depth > 0:
			g.branch(depth - 1)
		case kind == 4 && depth > 0 && !g.inLoop && !g.InPlace:
			g.line("for k := range limit & 15 {\ns += %s(k)", g.Dst)
			g.Loops, g.inLoop = true, true
			g.statements(1+g.IntN(2), depth-1)
			g.inLoop = false
			g.line("}")
		case kind < 7:
			g.store()
		case kind < 8:
			g.shuffle()
		case kind < 9:
			g.tail()
		case kind < 10 && depth > 0:
			g.block(depth - 1)
		default:
			g.load()
		}
	}
}

func (g *generator) condition() string {
	return pick(g,
		"x == 0", "x > 1", "x-3 >= 0 && y != 2", "x+1 < w", "x == w-1 || y == 0", "x < limit", "int32(x) >= int32(limit)", "x/2 != 3",
		"uint(x-2) < uint(w-5)", "x > 250", "x < y", "i < 60000", "y&1 == 0", "limit&1 == 0", "x&1 == 0", "(x+1)%4 < 2", "s > 1")
}

// block writes code with ways out to its own end, and past that.
func (g *generator) block(depth int) {
	g.line("switch {\ndefault:")
	for range 2 {
		g.statements(1, depth)
		g.line("if %s {\n%s\n}", pick(g, g.condition(), "y&2 == 0"), pick(g, "break", "break", "return"))
	}
	g.load()
	g.line("}")
}

func (g *generator) branch(depth int) {
	g.line("if %s {", g.condition())
	g.statements(1+g.IntN(2), depth)
	switch g.IntN(5) {
	case 0:
		g.line("} else {")
		g.statements(1, depth)
	case 1:
		g.store()
		g.line("return")
	case 2:
		if g.inLoop {
			g.line("%s", pick(g, "break", "continue"))
		}
	}
	g.line("}")
}

// cells returns the thread's cells, mostly all of them and in order.
func (g *generator) cells() []int {
	all := make([]int, g.Cells)
	for j := range all {
		all[j] = j
	}
	if g.IntN(3) == 0 {
		all = g.Perm(g.Cells)[:1+g.IntN(g.Cells)]
	}
	return all
}

// element spells an element of a buffer, now and then with a narrow index.
func (g *generator) element(buffer, index string, j int) string {
	if g.IntN(8) == 0 {
		return fmt.Sprintf("%s[%s(%s)+%d]", buffer, pick(g, "int32", "uint32"), index, j)
	}
	return fmt.Sprintf("%s[%s+%d]", buffer, index, j)
}

func (g *generator) add(element string) { g.line("s = s*3 + %s(%s)", g.Dst, element) }

func (g *generator) load() {
	buffer, index := pick(g, "src", "src", "dst", "aux"), "i"
	if buffer == "src" && !g.InPlace {
		rows := []string{"(y+1)", "(y+2)", "(y/2+1)", "(max(y-1, 0)+1)"}
		column := pick(g, "x", "x", "x-1", "x+2", "x/2", "(x+1)>>1", "(x&^1)", "max(x-2, 0)", "min(x+1, w-1)", "(w-1-x)", "5")
		if g.inLoop {
			rows = append(rows, "(k&3+1)")
		}
		index = fmt.Sprintf("%s*pitch+%d*(%s)", pick(g, rows...), g.Cells, column)
	}
	for _, j := range g.cells() {
		g.add(g.element(buffer, index, j))
	}
}

func (g *generator) store() {
	buffer := pick(g, "dst", "dst", "aux")
	for _, j := range g.cells() {
		g.line("%s = s + %d", g.element(buffer, "i", j), j)
	}
}

// shuffle mixes loads and stores of the thread's own cells.
func (g *generator) shuffle() {
	buffers := []string{"dst", pick(g, "dst", "aux")}
	for range 3 * g.Cells {
		switch own := fmt.Sprintf("%s[i+%d]", pick(g, buffers...), g.IntN(g.Cells)); g.IntN(5) {
		case 0, 1:
			g.line("%s = s", own)
		case 2:
			g.add(fmt.Sprintf("src[i+%d]", g.IntN(g.Cells)))
		default:
			g.add(own)
		}
	}
}

// tail goes through the thread's cells as far as a limit.
func (g *generator) tail() {
	g.line("for j := range %d {", g.Cells)
	index, access := fmt.Sprintf("%d*x+j", g.Cells), pick(g, "s = s*3 + aux[i+j]", "dst[i+j] += s", "s++; aux[i+j] = s")
	if g.IntN(2) == 0 {
		g.line("if %s < limit {\n%s\n}\n}", index, access)
	} else {
		g.line("if %s >= limit {\n%s\n}\n%s\n}", index, pick(g, "break", "continue", "return"), access)
	}
}
