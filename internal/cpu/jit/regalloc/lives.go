package regalloc

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A span is the times from one to another, both included. Time runs through
// the blocks in order. An instruction reads at one time and writes at the next,
// so its result may take the place of an operand.
type span struct{ from, to int }

// A bundle is values that are never alive together, and share a place.
type bundle struct {
	values  []*lir.Instr
	spans   []span  // in order
	uses    float64 // weighted by how often they run
	density float64
}

func (b *bundle) hull() span { return span{b.spans[0].from, b.spans[len(b.spans)-1].to} }

func (b *bundle) place(loc lir.Loc) {
	for _, v := range b.values {
		v.Loc = loc
	}
}

// lives says when the values of a function are alive.
//
// One span for each value is enough. Whatever is alive at a jump and still
// needed afterwards is alive at the start of the target too, so the moves into
// the target's parameters can never overwrite it.
type lives struct {
	of       []*bundle    // by ID
	heir     []*lir.Instr // by ID: the result of the last instruction to use the value
	ends     []int        // by block
	switches []int        // the times at which no register survives
	end      int
}

func measure(f *lir.Func) *lives {
	l := &lives{of: make([]*bundle, f.NumInstrs), heir: make([]*lir.Instr, f.NumInstrs)}
	for _, b := range f.Blocks {
		l.end += 2*len(b.Instrs) + 2
		l.ends = append(l.ends, l.end-1)
	}
	now := 0
	for _, b := range f.Blocks {
		weight := frequency(b)
		for _, p := range b.Params {
			l.define(p, now, 0)
		}
		for _, in := range b.Instrs {
			l.use(in.Operands(), b, now+1, weight)
			for _, a := range in.Args {
				if a != nil {
					l.heir[a.ID] = in
				}
			}
			if in.Op == lir.Switch {
				l.switches = append(l.switches, now+1)
			}
			if now += 2; in.Type != lir.Void {
				l.define(in, now, weight)
			}
		}
		l.use(b.End.Args[:], b, now+1, weight)
		l.use(b.Outs, b, now+1, weight/2)
		now += 2
	}
	return l
}

// frequency guesses how often a block runs.
func frequency(b *lir.Block) float64 {
	f := [...]float64{lir.Hot: 1, lir.Aside: 1.0 / 4, lir.Cold: 1.0 / 256}[b.Heat]
	if b.Loop != nil {
		f = math.Ldexp(f, 3*min(b.Loop.Depth, 20))
	}
	return f
}

func (l *lives) define(v *lir.Instr, now int, weight float64) {
	l.of[v.ID] = &bundle{values: []*lir.Instr{v}, spans: []span{{now, now}}, uses: weight}
}

// use keeps values alive until now, and through the loops that they come into from outside.
func (l *lives) use(values []*lir.Instr, in *lir.Block, now int, weight float64) {
	for _, v := range values {
		if v == nil || v.Block == nil {
			continue
		}
		b, until := l.of[v.ID], now
		for loop := in.Loop; loop != nil && loop.Header.Index > v.Block.Index; loop = loop.Outer {
			until = l.ends[loop.Last.Index]
		}
		b.spans[0].to = max(b.spans[0].to, until)
		b.uses += weight
	}
}

// maxBundle bounds the values in a bundle, and so the cost of merging two.
const maxBundle = 64

// coalesce bundles parameters with what jumps give them, frequent jumps first.
func (l *lives) coalesce(f *lir.Func) {
	jumps := slices.DeleteFunc(slices.Clone(f.Blocks), func(b *lir.Block) bool { return len(b.Outs) == 0 })
	slices.SortStableFunc(jumps, func(a, b *lir.Block) int { return int(math.Log2(frequency(b) / frequency(a))) })
	for _, b := range jumps {
		for i, out := range b.Outs {
			// A loop's parameter stays apart from its first value, which may be
			// long-lived and cold.
			to := b.Succs[0]
			if out != nil && out.Op != ir.Const && out.Block != nil && (to.Loop == nil || to.Loop.Preheader() != b) {
				l.merge(l.of[out.ID], l.of[to.Params[i].ID])
			} else if out != nil {
				l.heir[out.ID] = to.Params[i]
			}
		}
	}
}

// merge makes one bundle of two, unless they overlap or a Switch would keep
// one of them out of registers.
func (l *lives) merge(a, b *bundle) {
	if a == b || len(a.values)+len(b.values) > maxBundle || l.outlivesSwitch(a) != l.outlivesSwitch(b) {
		return
	}
	spans := slices.Concat(a.spans, b.spans)
	slices.SortFunc(spans, func(x, y span) int { return x.from - y.from })
	for i, s := range spans[1:] {
		if spans[i].to >= s.from {
			return
		}
	}
	a.values, a.spans, a.uses = append(a.values, b.values...), spans, a.uses+b.uses
	for _, v := range b.values {
		l.of[v.ID] = a
	}
}

func (l *lives) outlivesSwitch(b *bundle) bool {
	return slices.ContainsFunc(b.spans, func(s span) bool {
		i, _ := slices.BinarySearch(l.switches, s.from)
		return i < len(l.switches) && l.switches[i] <= s.to
	})
}

// bundles returns each bundle once.
func (l *lives) bundles() []*bundle {
	var all []*bundle
	for id, b := range l.of {
		if b != nil && b.values[0].ID == id {
			length := 0
			for _, s := range b.spans {
				length += s.to - s.from + 1
			}
			b.density = b.uses / float64(length)
			all = append(all, b)
		}
	}
	return all
}
