package graph

import (
	"cmp"
	"context"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
)

// buffers is the memory that a graph's steps use.
type buffers struct {
	slots   map[slotKey]*slot
	byRoot  map[memory.Root][]*slot // after the recording, in the order of their offsets
	rebound bool                    // since overlaps were last checked

	holds []memory.Hold // on the recorded buffers, and after the recording on the closed ones
	made  []*block
}

// A slot is a range of a recorded buffer, and what stands in for it now.
type slot struct {
	recorded, current *memory.View
	steps             []*step
	written           bool
	reach             int // the furthest end of the recorded ranges up to this one in byRoot
}

type slotKey struct {
	root         memory.Root
	offset, size int
	readOnly     bool
}

// slotFor returns the slot of v. For a buffer that is unfit it returns one that the
// graph does not keep, so that the call itself says what is wrong.
func (b *buffers) slotFor(v *memory.View, heap *memory.Heap) *slot {
	if v.UsableBy(heap, false) != nil {
		return &slot{current: v}
	}
	key := slotKey{v.Root(), v.Offset(), v.Size(), v.ReadOnly()}
	if s := b.slots[key]; s != nil {
		return s
	}
	if len(b.byRoot[key.root]) == 0 {
		hold, err := v.Hold()
		if err != nil {
			return &slot{current: v}
		}
		b.holds = append(b.holds, hold)
	}
	s := &slot{recorded: v.Borrow()}
	s.current, b.slots[key], b.byRoot[key.root] = s.recorded, s, append(b.byRoot[key.root], s)
	return s
}

func (s *slot) noteWrites(commands []*queue.Command) {
	for _, c := range commands {
		s.written = s.written || slices.ContainsFunc(c.Accesses, func(a queue.Access) bool { return a.Writes() && a.View.Overlaps(s.current) })
	}
}

// sortSlots prepares byRoot for [buffers.touching] when the recording ends, and drops the slots of refused calls.
func (b *buffers) sortSlots() {
	for root, slots := range b.byRoot {
		slots = slices.DeleteFunc(slots, func(s *slot) bool { return len(s.steps) == 0 })
		slices.SortStableFunc(slots, func(s, t *slot) int { return cmp.Compare(s.recorded.Offset(), t.recorded.Offset()) })
		reach := 0
		for _, s := range slots {
			reach = max(reach, s.recorded.Offset()+s.recorded.Size())
			s.reach = reach
		}
		b.byRoot[root] = slots
	}
}

// touching returns a run of a buffer's slots that has all those which meet or adjoin the bytes lo to hi-1.
func (b *buffers) touching(root memory.Root, lo, hi int) []*slot {
	slots := b.byRoot[root]
	first, _ := slices.BinarySearchFunc(slots, lo, func(s *slot, at int) int { return cmp.Compare(s.reach, at) })
	end, _ := slices.BinarySearchFunc(slots, hi+1, func(s *slot, at int) int { return cmp.Compare(s.recorded.Offset(), at) })
	return slots[first:end]
}

// Rebind has replays use now wherever the recording used the same bytes of old.
func (g *Graph) Rebind(old, now *memory.View) error {
	if err := now.UsableBy(g.dev.Heap, false); err != nil {
		return err
	}
	if err := g.lock(context.Background()); err != nil {
		return err
	}
	defer g.mu.Unlock()
	var inside []*slot
	lo, hi := old.Offset(), old.Offset()+old.Size()
	for _, s := range g.touching(old.Root(), lo, hi) {
		from := s.recorded.Offset()
		switch to := from + s.recorded.Size(); {
		case lo <= from && to <= hi:
			if err := now.UsableBy(g.dev.Heap, s.written && !s.recorded.ReadOnly()); err != nil {
				return s.steps[0].blame(err)
			}
			inside = append(inside, s)
		case max(lo, from) < min(hi, to):
			return s.steps[0].blame(errs.Invalid("it uses a view that reaches beyond the one to be replaced"))
		}
	}
	if len(inside) == 0 {
		return errs.Invalid("the recording did not use that buffer")
	}
	for _, s := range inside {
		g.place(s, now, s.recorded.Offset()-lo)
	}
	return nil
}

// place has s stand for the bytes at an offset into v.
func (g *Graph) place(s *slot, v *memory.View, offset int) {
	part := v.Part(offset, s.recorded.Size()).Borrow()
	if s.recorded.ReadOnly() {
		part.Protect()
	}
	if part.Root() == s.current.Root() && part.Offset() == s.current.Offset() && part.ReadOnly() == s.current.ReadOnly() {
		return
	}
	s.current, g.rebound = part, true
	for _, step := range s.steps {
		g.markStale(step)
	}
}

// checkOverlaps refuses memory that is written, and shared by buffers that did not
// share it when they were recorded. Library calls have relied on that.
func (b *buffers) checkOverlaps() error {
	if !b.rebound {
		return nil
	}
	var slots []*slot
	for _, s := range b.slots {
		if len(s.steps) > 0 && s.current.Size() > 0 {
			slots = append(slots, s)
		}
	}
	slices.SortFunc(slots, func(s, t *slot) int {
		x, y := s.current.Start(), t.current.Start()
		return cmp.Or(cmp.Compare(x.Space, y.Space), cmp.Compare(x.Offset, y.Offset), cmp.Compare(s.steps[0].index, t.steps[0].index))
	})
	// Sweep by address. Of the slots so far, keep the written one that ends last, and
	// for each move the one that ends last.
	var writer *slot
	furthest := map[backend.Extent]*slot{}
	for _, s := range slots {
		clash := writer
		if s.written {
			for move, t := range furthest {
				if !t.current.Overlaps(s.current) {
					delete(furthest, move)
				} else if move != s.move() {
					clash = t
				}
			}
		}
		if clash != nil && clash.current.Overlaps(s.current) && clash.move() != s.move() {
			return s.steps[0].blame(errs.Invalid("one of its buffers now overlaps another of %s, as it did not in the recording, and one of them is written",
				clash.steps[0].Name()))
		}
		if furthest[s.move()] = further(furthest[s.move()], s); s.written {
			writer = further(writer, s)
		}
	}
	b.rebound = false
	return nil
}

// move returns how far s lies from where it was recorded. Two slots with the same
// move overlap just as they did then.
func (s *slot) move() backend.Extent {
	was := s.recorded.Start()
	return backend.Extent{Space: was.Space, Offset: s.current.Start().Offset - was.Offset}
}

// further returns whichever ends later of s, which may be nil, and t, which starts no earlier.
func further(s, t *slot) *slot {
	if s != nil && s.current.Overlaps(t.current) && s.end() > t.end() {
		return s
	}
	return t
}

func (s *slot) end() uintptr { return s.current.Start().Offset + uintptr(s.current.Size()) }
