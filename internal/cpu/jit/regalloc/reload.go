package regalloc

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A use is an operand of one of a block's instructions.
type use struct{ instr, arg int }

// reload gives values that found no register a second chance. Where a block
// uses one several times while some register is idle, it loads a copy once.
func reload(f *lir.Func, l *lives, files *files) {
	for _, b := range f.Blocks {
		if b.Heat == lir.Cold {
			continue
		}
		start := l.ends[b.Index] - 2*len(b.Instrs) // when the first instruction reads
		values, uses := usesInMemory(b)
		copies := map[int][]*lir.Instr{} // to go before each instruction
		for _, v := range values {
			for rest := uses[v]; len(rest) > 1; {
				r, n := files.of(v.Type).longest(len(rest), func(i int) int { return start + 2*rest[i].instr })
				if n > 1 {
					c := &lir.Instr{Op: lir.Copy, Type: v.Type, ID: f.NumInstrs, Block: b, Loc: lir.Loc{Kind: lir.Register, N: r}}
					c.Args[0], copies[rest[0].instr] = v, append(copies[rest[0].instr], c)
					f.NumInstrs++
					for _, u := range rest[:n] {
						b.Instrs[u.instr].Args[u.arg] = c
					}
				}
				rest = rest[max(n, 1):]
			}
		}
		if len(copies) > 0 {
			var instrs []*lir.Instr
			for i, in := range b.Instrs {
				instrs = append(append(instrs, copies[i]...), in)
			}
			b.Instrs = instrs
		}
	}
}

// usesInMemory returns the values outside registers that b uses, the most used first.
func usesInMemory(b *lir.Block) (values []*lir.Instr, uses map[*lir.Instr][]use) {
	uses = map[*lir.Instr][]use{}
	for i, in := range b.Instrs {
		for j, a := range in.Operands() {
			if a != nil && a.Block != nil && a.Loc.Kind != lir.Register {
				if uses[a] == nil {
					values = append(values, a)
				}
				uses[a] = append(uses[a], use{i, j})
			}
		}
	}
	slices.SortStableFunc(values, func(x, y *lir.Instr) int { return len(uses[y]) - len(uses[x]) })
	return values, uses
}

// longest finds the register that is free from the first of some times through
// the most of them, and returns how many that is. If it is several, it takes the register.
func (f *file) longest(times int, time func(i int) int) (best int32, most int) {
	for _, r := range f.regs {
		n := 0
		for n < times && !f.taken[r].overlaps(span{time(max(n-1, 0)), time(n)}) {
			n++
		}
		if n > most {
			best, most = r, n
		}
	}
	if most > 1 {
		f.taken[best].take(span{time(0), time(most - 1)})
	}
	return best, most
}
