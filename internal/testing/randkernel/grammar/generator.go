package grammar

import (
	"fmt"
	"math/rand/v2"

	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
)

// A generator writes one case.
type generator struct {
	*rand.Rand
	Case
	context

	fuel  int    // how many more nodes to write
	names int    // how many have been made up
	edge  uint64 // many constants lie near it, so that ranges meet them
	menu  []production
	last  *variable // that an lvalue was in

	decls    string   // at package level
	params   string   // of the kernel, after the thread
	structs  []string // the parameter and its fields that are open in params
	prologue string   // at the top of the kernel
	tables   []*variable
	helpers  []*function
}

// A context is what holds at one point of the text. Whoever changes it puts it
// back with [generator.enter].
type context struct {
	vars    []*variable
	palette []*typ // the scalar types that new variables prefer
	hash    string // what variables are folded into, if the function can reach it
	leave   func() string
	targets []*target

	nesting int // of blocks
	depth   int // how much deeper the expression may grow
	trips   int // how often one call of the function may come here
	level   level

	reach   level // of the conditions that lead here: uniform allows barriers, and bySubgroup subgroup operations
	noCalls bool
	risky   bool // indexes, divisors and shift counts may be a little off
}

// enter returns a function that restores the present context.
func (g *generator) enter() func() {
	saved := g.context
	return func() { g.context = saved }
}

// A level says how much a value may differ between threads.
type level uint8

const (
	uniform    level = iota // provably the same in a group, so it may decide whether a barrier is reached
	bySubgroup              // provably the same in a subgroup; only where subgroups part
	calm                    // computed from uniform values, but perhaps not by all threads alike
	varying
)

// isProved reports whether the compiler must be able to see the level.
func (l level) isProved() bool { return l <= bySubgroup }

func (g *generator) pickLevel() level {
	if g.SubgroupsPart && g.oneIn(6) {
		return bySubgroup
	}
	return pick(g, uniform, calm, varying, varying, varying, varying, varying)
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// between returns a number from lo to hi, both included.
func (g *generator) between(lo, hi int) int { return lo + g.IntN(hi-lo+1) }

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

// recent picks with a liking for the end of the list.
func recent[T any](g *generator, from []T) T {
	if g.oneIn(3) {
		from = from[max(0, len(from)-2):]
	}
	return pick(g, from...)
}

func (g *generator) fresh(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// global makes up a package-level name.
func (g *generator) global(prefix string) string { return g.fresh(g.Name + prefix) }

// New returns the case with the given seed.
func New(seed uint64) Case {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.Name, g.Launch.Seed = fmt.Sprint("k", seed), seed
	if g.fuel = g.between(60, 260); seed%5 != 2 { // most are small, as drivers take a second over a large one
		g.fuel = g.fuel * 2 / 5
	}
	g.edge = trial.Edge(g.Rand, 64)
	g.MayFault = g.oneIn(5)
	g.chooseProductions()
	g.choosePalette()
	text := g.kernel()
	g.marked = g.decls + text
	return g.Case
}
