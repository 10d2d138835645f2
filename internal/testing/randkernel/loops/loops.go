// Package loops writes random kernels whose loops load, check and update memory, for
// the passes that move those out of a loop or ahead of an iteration. The loops of
// package grammar are seldom that plain.
//
// It imports nothing of this module.
package loops

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A Case is a kernel with the parameters
//
//	out, aux, own []int32, sums []float32, src, links []int32, n, m int
//
// Thread x has the [Cells] elements from Cells*x to itself in out, aux and own, any of
// which may be the same buffer, and element x of sums. The elements of links are used
// as indexes and as limits. No loop has more iterations than a few times the greatest
// of those and of n, unless m is less than 1.
type Case struct{ Name, Source string }

const (
	// Cells is described at [Case].
	Cells = 8
	// Group is the number of threads in a group, where a kernel has groups.
	Group = 32
)

type generator struct {
	*rand.Rand
	text     strings.Builder
	counters []string
	barriers bool // so no thread may leave a loop or the kernel alone
}

// New returns the case for a seed.
func New(seed uint64) Case {
	g, name, options := &generator{Rand: rand.New(rand.NewPCG(seed, 9))}, fmt.Sprint("k", seed), ""
	if g.barriers = g.IntN(4) == 0; g.barriers {
		options = fmt.Sprint(" group=", Group)
	}
	g.line("//lockstep:kernel%s\nfunc %s(t kernel.Thread, out, aux, own []int32, sums []float32, src, links []int32, n, m int) {", options, name)
	g.line("x := t.X()\nat, s, live := %d*x, int32(x), x < n\ntable := [8]int32{3, 1, 4, 1, 5, 9, 2, 6}\ntail := (*[6]int32)(src[len(src)-6:])\n_, _ = table, tail", Cells)
	if g.barriers {
		g.line("l, tile := t.LocalX(), kernel.Shared[[%d]int32](t)\n_, _ = l, tile", pick(g, Group, Group, 2*Group))
	}
	for range 1 + g.IntN(2) {
		g.loop()
	}
	g.line("if live {\ns += src[%s]\n}\nout[at+7] = s\n}", pick(g, "x", "n-1-x", "0"))
	return Case{name, g.text.String()}
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

// line appends a line, in which # stands for a counter.
func (g *generator) line(format string, args ...any) {
	text := fmt.Sprintf(format+"\n", args...)
	if len(g.counters) > 0 {
		text = strings.ReplaceAll(text, "#", pick(g, g.counters[0], g.counters[len(g.counters)-1]))
	}
	g.text.WriteString(text)
}

// loop writes a loop with an int for a counter.
func (g *generator) loop() {
	heads := []string{
		"for # := range n {", "for # := range n {", "for # := 1; # <= n; # += 2 {", "for # := n - 1; # >= 0; #-- {", "for # := 0; # < n; # += m {",
		"for # := 1; # < 4*n; # *= 2 {", "for # := 0; # < n && #+m < 20; #++ {", "for # := 0; # != n&15; #++ {",
		"for i := int32(0); i < int32(n); i++ {\n# := int(i)", "for i := uint32(2); i < uint32(n&31); i++ {\n# := int(i)",
	}
	if !g.barriers {
		heads = append(heads, "for # := x; # < x+n; #++ {", "for # := range int(links[x]) {", "for # := int(links[x]); # < int(links[x+1]); #++ {",
			"for # := int(links[x]); # <= int(links[x+1]); # += 3 {", "for # := int(links[x]); # > 0; #-- {",
			"for i := links[x]; i < links[x+1]; i++ {\n# := int(i)", "for i := int32(1<<31-3); i != links[x]&15-1<<30-1<<30; i++ {\n# := int(i) - (1<<31 - 3)",
			"for #, v := range src[links[x]&3:n] {\ns ^= v", "for # := 0; #+1 < int(links[x]) && src[#]&7 != 0; #++ {",
			"for # := 0; # < n && links[#] != 3 && (# < m || src[#]&7 != 0); #++ {")
	}
	counter := fmt.Sprint("k", len(g.counters))
	g.line("%s\n_ = %s", strings.ReplaceAll(pick(g, heads...), "#", counter), counter)
	g.counters = append(g.counters, counter)
	if g.barriers && g.IntN(3) > 0 {
		g.exchange()
	}
	g.statements(1+g.IntN(4), 1)
	g.counters = g.counters[:len(g.counters)-1]
	g.line("}")
}

// exchange passes values through shared memory, which it may not fill.
func (g *generator) exchange() {
	g.line("%s", pick(g, "tile[l] = s", "tile[l] = s", "tile[len(tile)-1-l] = s", "if live {\ntile[l] = s\n}", "tile[l] += s",
		"if live {\ntile[l] = src[x]\n} else {\ntile[l] = 1\n}", "for i := range len(tile) / 32 {\ntile[32*i+l] = s\n}"))
	g.line("t.Barrier()\ns += tile[(l*3+#)&(len(tile)-1)]\nt.Barrier()")
}

func (g *generator) statements(n, depth int) {
	for range n {
		switch kind := g.IntN(20); {
		case kind < 3 && depth > 0:
			g.line("if %s {", g.condition())
			g.statements(1+g.IntN(2), depth-1)
			g.line("}")
		case kind < 5 && !g.barriers:
			g.line("if %s {\n%s\n}", g.condition(), pick(g, "continue", "continue", "break", "break", "return"))
		case kind == 5 && len(g.counters) == 1 && !g.barriers:
			g.loop()
		case kind == 6:
			g.line("%s", pick(g, "live = live && # != x%7", "live = live && #+x < 40", "if s&7 == 0 {\nlive = false\n}", "live = live || # == 9"))
		case kind == 7:
			g.line("if %s {\npanic(s)\n}", pick(g, "# == 29", "s&511 == 1", "links[#] < -1"))
		case kind < 12:
			g.line(pick(g, "out[at] += %s", "out[at] += %s", "aux[at] -= %s", "sums[x] += 1 / float32(%s)", "out[at+#&3] = %s",
				"kernel.AtomicAdd(&aux[at+1], %s)"), g.element())
		default:
			g.line("s = s*3 + %s", g.element())
		}
	}
}

func (g *generator) condition() string {
	return pick(g, "live", "live", "!live", "#+x >= 30", "# < m", "#&3 == 1", "# > 0 && # < len(src)-1", "s&3 == 0", "src[#]&3 == 0", "links[x] > 5",
		"#-m >= 0 && #-m < n-3 && src[#-m]&1 == 0", "#+x-9 < 0 || #+x-9 >= n-4 || links[#] > 4")
}

func (g *generator) element() string {
	return pick(g, "src[#]", "src[#]", "src[#+x]", "src[#-1]", "src[#*m+x]", "src[x-#]", "src[#/3]", "src[links[#]]", "src[links[#]]",
		"src[links[links[#+1]]]", "src[int(links[#])+#]", "src[x]", "src[links[x]]", "src[x/m]", "src[s&63]", "own[at]", "own[at+#&3]", "aux[at]",
		// The check of one index shows that another is in range, in the same iteration or the next.
		"table[#]", "src[links[x+#]]+src[0]", "table[:links[#]&7+1][#]", "tail[#]+table[:min(links[#]&63+5, 6)][#+1]")
}
