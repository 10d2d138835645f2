// Package regalloc gives each value of a function a register or a slot in the
// frame, for the whole of its life.
//
// Values that meet at a block's parameter are first bundled, so that they
// share a place and need no move. The bundles then pick registers, those with
// the most uses for their length first. Nothing is split and nothing is undone,
// which keeps the time about linear. The structure of the code does most of
// the splitting that matters: each loop has parameters of its own.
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

	files := map[lir.Class]*file{}
	var spilled []*bundle
	for _, b := range bundles {
		class := m.Class(b.values[0].Type)
		if files[class] == nil {
			files[class] = newFile(m.Registers(class), l)
		}
		if r, ok := files[class].pick(b, l.wishes(b, m)); ok {
			b.place(lir.Loc{Kind: lir.Register, N: r})
		} else if b.values[0].Op != ir.Const {
			spilled = append(spilled, b)
		}
	}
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
	taken map[int32]timeline
}

func newFile(regs []int32, l *lives) *file {
	f := &file{regs, map[int32]timeline{}}
	for _, r := range regs {
		f.taken[r] = make(timeline, l.end/64+1)
		for _, t := range l.switches {
			f.taken[r].take(span{t, t})
		}
	}
	return f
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
