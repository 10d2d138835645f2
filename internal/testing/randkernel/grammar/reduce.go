package grammar

import (
	"cmp"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// A fragment is a marked piece of a case's text.
type fragment struct {
	start, end int // with the marks
	standIn    string
}

// fragments returns the fragments of c, each before those inside it.
func (c Case) fragments() []fragment {
	var all []fragment
	var open []int
	for i := range len(c.marked) {
		switch c.marked[i : i+1] {
		case opening:
			standIn, _, _ := strings.Cut(c.marked[i+1:], middle)
			open, all = append(open, len(all)), append(all, fragment{start: i, standIn: standIn})
		case closing:
			all[open[len(open)-1]].end, open = i+1, open[:len(open)-1]
		}
	}
	return all
}

func (s fragment) contains(inner fragment) bool { return s.start <= inner.start && inner.end <= s.end }

func (c Case) text(s fragment) string { return c.marked[s.start:s.end] }

func (c Case) replace(s fragment, text string) Case {
	c.marked = c.marked[:s.start] + text + c.marked[s.end:]
	return c
}

// Mutants picks a number or a truth in c. It returns c with that computed
// wrongly, and c with a panic there, which tells whether it is computed at all.
func (c Case) Mutants(r *rand.Rand) (wrong, trap Case) {
	tables := strings.LastIndex(c.marked, tableEnd) // a panic there would not compile
	values := those(c.fragments(), func(s fragment) bool { return s.start > tables && s.standIn != "" && s.standIn[0] != '(' })
	if len(values) == 0 {
		return c, c
	}
	s := values[r.IntN(len(values))]
	t, _, _ := strings.Cut(s.standIn, "(")
	change := "85 - 2*"
	if t == boolType.name {
		change = "!"
	}
	return c.replace(s, "("+change+"("+c.text(s)+"))"), c.replace(s, "func("+t+") "+t+" { panic(\"reached\") }("+c.text(s)+")")
}

// Reduce returns a small case that still shows what c does. It calls first with
// smaller cases, which may not be well typed, for the index of one that shows
// it too, or -1.
func Reduce(c Case, first func([]Case) int) Case {
	// Going on from the last success spares the candidates that have just failed.
	for from := 0; ; {
		candidates := c.smaller()
		from = min(from, len(candidates))
		i := first(slices.Concat(candidates[from:], candidates[:from]))
		if i < 0 {
			return c
		}
		from = (from + i) % len(candidates)
		c = candidates[from]
	}
}

var madeUpName = regexp.MustCompile(`\b(k\d+[TFV]|[vpsfeirL])\d+\b`)

// smaller returns the cases that are one step smaller than c, the smallest first.
func (c Case) smaller() []Case {
	var all []Case
	fragments := c.fragments()
	for i, s := range fragments {
		all = append(all, c.replace(s, s.standIn))
		for j := i + 1; j < len(fragments) && s.contains(fragments[j]); j++ {
			if inner := fragments[j]; inner.standIn == s.standIn {
				all = append(all, c.replace(s, c.text(inner)))
				for j+1 < len(fragments) && inner.contains(fragments[j+1]) {
					j++
				}
			}
		}
	}
	// Go refuses a variable or label that is unused, so it must go with its uses.
	names := madeUpName.FindAllString(c.marked, -1)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		all = append(all, c.without(name, fragments))
	}
	all = those(all, func(d Case) bool { return len(d.marked) < len(c.marked) })
	slices.SortStableFunc(all, func(a, b Case) int { return cmp.Compare(len(a.marked), len(b.marked)) })
	return all
}

// without replaces the innermost fragment around each mention of name by its stand-in.
func (c Case) without(name string, fragments []fragment) Case {
	var doomed []fragment
	for _, at := range regexp.MustCompile(`\b`+name+`\b`).FindAllStringIndex(c.marked, -1) {
		if around := those(fragments, func(s fragment) bool { return s.contains(fragment{start: at[0], end: at[1]}) }); len(around) > 0 {
			doomed = append(doomed, around[len(around)-1])
		}
	}
	for _, s := range slices.Backward(fragments) {
		if slices.Contains(doomed, s) && !slices.ContainsFunc(doomed, func(o fragment) bool { return o != s && o.contains(s) }) {
			c = c.replace(s, s.standIn)
		}
	}
	return c
}
