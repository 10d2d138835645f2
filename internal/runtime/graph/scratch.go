package graph

import (
	"slices"

	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/transfer"
)

// A block is memory that the recording has allocated, for one buffer after another.
type block struct {
	hold    memory.Hold
	last    *memory.View
	earlier []memory.Root
}

// Alloc makes v own size zeros, whose memory lasts as long as the graph too. It may
// be that of a buffer which the recording has made and closed.
func (g *Graph) Alloc(h queue.Handle, v *memory.View, size int) error {
	if err := g.lockRecording(); err != nil {
		return err
	}
	defer g.mu.Unlock()
	const few = 256 // so that a recording with many results takes linear time
	for i := len(g.made) - 1; i >= max(len(g.made)-few, 0) && size > 0; i-- {
		if b := g.made[i]; b.hold.Reuse(v, size) {
			b.earlier, b.last = append(b.earlier, b.last.Root()), v
			g.made = append(slices.Delete(g.made, i, i+1), b)
			return nil
		}
	}
	if err := h.Alloc(v, size); err != nil {
		return err
	}
	hold, err := v.Hold()
	if err != nil {
		v.Close()
		return err
	}
	// The whole block is zeroed, since a buffer that reuses it may be longer than v.
	if err := transfer.Zero(h, hold.Block()); err != nil {
		v.Close()
		hold.Release()
		return err
	}
	g.made = append(g.made, &block{hold: hold, last: v})
	return nil
}

// separateResults moves scratch out of the memory of buffers that outlive the
// recording. Otherwise a replay would overwrite one that Rebind has set aside.
func (g *Graph) separateResults(h queue.Handle) error {
	for _, b := range g.made {
		if len(b.earlier) > 0 && b.last.Valid() == nil {
			if err := g.moveScratch(h, b); err != nil {
				return err
			}
		}
	}
	return g.update(h)
}

func (g *Graph) moveScratch(h queue.Handle, b *block) error {
	h.Capture = new(queue.Capture)
	spare := new(memory.View)
	if err := h.Alloc(spare, b.hold.Block().Size()); err != nil {
		return err
	}
	defer spare.Close() // which leaves it to the graph
	g.holds = append(g.holds, h.Capture.Holds...)
	for _, root := range b.earlier {
		for _, s := range g.byRoot[root] {
			g.place(s, spare, s.recorded.Offset())
			s.recorded = s.current
		}
	}
	return nil
}
