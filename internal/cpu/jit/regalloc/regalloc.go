// Package regalloc gives each value of a function a register or a slot in the
// frame, for the whole of its life.
//
// Values that meet at a block's parameter are first bundled, so that they
// share a place and need no move. The bundles then pick registers, those with
// the most uses for their length first. Nothing is split and nothing is undone,
// which keeps the time about linear. The splitting that matters comes about
// otherwise: each loop has parameters of its own, and a block may keep a copy
// of a value in a register that is left idle.
//
// Of this module, the package imports only frame, ir and lir.
package regalloc

import (
	"cmp"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// Allocate sets the Loc of every value of f, and returns the size of its frame.
func Allocate(f *lir.Func, m lir.Machine) int {
	l := measure(f)
	l.coalesce(f)
	bundles := l.bundles()
	slices.SortStableFunc(bundles, func(a, b *bundle) int { return cmp.Compare(b.density, a.density) })

	files := &files{m, l, map[lir.Class]*file{}}
	var spilled []*bundle
	for _, b := range bundles {
		if r, ok := files.of(b.values[0].Type).pick(b, l.wishes(b, m)); ok {
			b.place(lir.Loc{Kind: lir.Register, N: r})
		} else if b.values[0].Op != ir.Const {
			spilled = append(spilled, b)
		}
	}
	reload(f, l, files)
	return assignSlots(spilled, m.VectorBytes())
}

// wishes returns the registers that would save b a move: those of the values
// that it is computed from, or into.
func (l *lives) wishes(b *bundle, m lir.Machine) []int32 {
	var regs []int32
	for _, v := range b.values {
		for _, friend := range [...]*lir.Instr{l.heir[v.ID], v.Args[2], v.Args[0], v.Args[1]} {
			if friend != nil && friend.Loc.Kind == lir.Register && m.Class(friend.Type) == m.Class(v.Type) {
				regs = append(regs, friend.Loc.N)
			}
		}
	}
	return regs
}

// A file is the registers of one class, and the times at which each is taken.
type file struct {
	regs  []int32
	taken []timeline // by register
}

type files struct {
	machine lir.Machine
	lives   *lives
	byClass map[lir.Class]*file
}

// of returns the file that holds values of type t.
func (fs *files) of(t lir.Type) *file {
	class := fs.machine.Class(t)
	if fs.byClass[class] == nil {
		regs := fs.machine.Registers(class)
		f := &file{regs, make([]timeline, slices.Max(regs)+1)}
		for _, r := range regs {
			f.taken[r] = make(timeline, fs.lives.end/64+1)
			for _, t := range fs.lives.switches {
				f.taken[r].take(span{t, t})
			}
		}
		fs.byClass[class] = f
	}
	return fs.byClass[class]
}

// pick takes a register that is free for all of b, if there is one.
func (f *file) pick(b *bundle, wishes []int32) (int32, bool) {
	for _, choices := range [...][]int32{wishes, f.regs} {
		for _, r := range choices {
			if t := f.taken[r]; !slices.ContainsFunc(b.spans, t.overlaps) {
				for _, s := range b.spans {
					t.take(s)
				}
				return r, true
			}
		}
	}
	return 0, false
}

// A timeline is a set of times.
type timeline []uint64

func (t timeline) overlaps(s span) bool {
	for w := s.from / 64; w <= s.to/64; w++ {
		if t[w]&s.word(w) != 0 {
			return true
		}
	}
	return false
}

func (t timeline) take(s span) {
	for w := s.from / 64; w <= s.to/64; w++ {
		t[w] |= s.word(w)
	}
}

// word returns the part of s that falls in word w of a timeline.
func (s span) word(w int) uint64 {
	const all = ^uint64(0)
	return all << max(s.from-64*w, 0) & (all >> max(64*w+63-s.to, 0))
}

// assignSlots places bundles in the frame, reusing the slots of those that are
// over, and returns the frame's size.
func assignSlots(bundles []*bundle, vectorBytes int) int {
	size := int32(frame.Size)
	ending := slices.SortedFunc(slices.Values(bundles), func(a, b *bundle) int { return a.hull().to - b.hull().to })
	slices.SortFunc(bundles, func(a, b *bundle) int { return a.hull().from - b.hull().from })
	bytes := func(b *bundle) int32 {
		if b.values[0].Type.IsScalar() {
			return 8
		}
		return int32(vectorBytes)
	}
	free := map[int32][]int32{} // by size
	for _, b := range bundles {
		for ; ending[0].hull().to < b.hull().from; ending = ending[1:] {
			over := ending[0]
			free[bytes(over)] = append(free[bytes(over)], over.values[0].Loc.N)
		}
		n := bytes(b)
		if len(free[n]) == 0 {
			for range frame.Align / n {
				free[n], size = append(free[n], size), size+n
			}
		}
		last := len(free[n]) - 1
		b.place(lir.Loc{Kind: lir.Slot, N: free[n][last]})
		free[n] = free[n][:last]
	}
	return int(size)
}
