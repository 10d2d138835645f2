// Package guard moves work from every thread of a launch to the host, which
// does it once.
//
// Most indexes are made of positions, loop counters and arguments. Once a
// launch's grid and arguments are known, interval arithmetic bounds such an
// index for all its threads. A [Guard] is that arithmetic as a short straight
// program, with what must come out of it. The code behind the guard takes that
// for granted, and a launch that the guard does not admit runs other code.
//
// So a guard may be wrong in one way only: it may turn a harmless launch away.
//
// Of this module, the package imports only backend, ir and analysis.
package guard

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A Launch is what a guard looks at.
type Launch struct {
	Block   []byte // the argument block of [backend.Convention]
	Group   [3]int // the shape of the groups, if the kernel uses them
	Buffers Buffers
}

// Buffers tells where a launch's buffers lie. It names each by its place among
// the kernel's parameters, and when in doubt gives the less welcome answer.
type Buffers interface {
	// Aligned reports whether the first element's address is a multiple of
	// bytes, which divides 16.
	Aligned(param, bytes int) bool
	// Overlap reports whether two buffers share a byte.
	Overlap(p, q int) bool
}

// A Guard decides whether a launch may run a variant of a kernel. It is safe
// for concurrent use.
type Guard struct {
	nodes  []node // the inputs first, and each other after its operands
	inputs int
	needs  []need
	places []placement

	// A program mostly launches a kernel over the same sizes again and again.
	mu        sync.Mutex
	spans     []span // of each node, at the last launch
	objection string
}

// A need is a Bool node that must be true of all the threads that it describes.
type need struct {
	node nodeID
	what string
}

// A placement is a need of a buffer: that it is aligned, or else apart from another.
type placement struct{ param, align, other int }

func (p placement) failure() string {
	if p.align > 0 {
		return "a buffer is not aligned"
	}
	return "a buffer overlaps one that is written"
}

// FailedPrecondition returns what keeps g from admitting l, or the empty string.
func (g *Guard) FailedPrecondition(l *Launch) string {
	for _, p := range g.places {
		if p.align > 0 && !l.Buffers.Aligned(p.param, p.align) || p.align == 0 && l.Buffers.Overlap(p.param, p.other) {
			return p.failure()
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	changed := g.spans == nil
	if changed {
		g.spans = make([]span, len(g.nodes))
	}
	for i := range g.inputs {
		if s := g.nodes[i].input(l); s != g.spans[i] {
			g.spans[i], changed = s, true
		}
	}
	if changed {
		for i := g.inputs; i < len(g.nodes); i++ {
			g.spans[i] = g.nodes[i].eval(g.spans)
		}
		g.objection = ""
		if i := slices.IndexFunc(g.needs, func(n need) bool { return g.spans[n.node].Has(0) }); i >= 0 {
			g.objection = g.needs[i].what
		}
	}
	return g.objection
}

// input returns the value of an Arg, GridSize or GroupSize node.
func (n *node) input(l *Launch) span {
	switch n.op {
	case ir.Arg:
		return single(n.typ.Signed(n.mem.Decode(l.Block[n.imm:])))
	case ir.GridSize:
		return single(int64(binary.LittleEndian.Uint64(l.Block[backend.BlockGrid+8*n.imm:])))
	default:
		return single(int64(l.Group[n.imm]))
	}
}
