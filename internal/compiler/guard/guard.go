// Package guard moves work from every thread of a launch to the host, which
// does it once.
//
// Most indexes are made of positions, loop counters and arguments. Once a
// launch's grid and arguments are known, interval arithmetic bounds such an
// index for all its threads. A [Guard] is that arithmetic as a short straight
// program, with preconditions on its results. A variant of the kernel relies on
// them, and a launch that fails one runs more general code.
//
// So a guard may be wrong in one way only: it may reject a harmless launch.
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

// Buffers tells where a launch's buffers lie. It names each by its index among
// the kernel's parameters, and when in doubt answers that a buffer is misaligned,
// or overlaps.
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
	nodes         []node // the inputs first, and each other after its operands
	inputs        int
	preconditions []precondition
	buffers       []bufferPrecondition

	// A program mostly launches a kernel over the same sizes again and again, or
	// goes round the same few, as the steps of a factorisation do.
	mu       sync.Mutex
	ranges   []stridedRange // of each node; the inputs are the last launch's
	failure  string         // of the last launch
	verdicts verdicts
}

// A precondition is a Bool node that must be true of all the threads that it describes.
type precondition struct {
	node    nodeID
	failure string
}

// A bufferPrecondition requires a buffer to be aligned, or if align is zero to be
// disjoint from another.
type bufferPrecondition struct{ param, align, other int }

func (p bufferPrecondition) failure() string {
	if p.align > 0 {
		return "a buffer is not aligned"
	}
	return "a buffer overlaps one that is written"
}

// FailedPrecondition describes the first precondition that l fails, or returns the
// empty string.
func (g *Guard) FailedPrecondition(l *Launch) string {
	for _, p := range g.buffers {
		if p.align > 0 && !l.Buffers.Aligned(p.param, p.align) || p.align == 0 && l.Buffers.Overlap(p.param, p.other) {
			return p.failure()
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	changed := g.ranges == nil
	if changed {
		g.ranges = make([]stridedRange, len(g.nodes))
	}
	for i := range g.inputs {
		if s := g.nodes[i].input(l); s != g.ranges[i] {
			g.ranges[i], changed = s, true
		}
	}
	if changed {
		var known bool
		if g.failure, known = g.verdicts.lookUp(g.ranges[:g.inputs]); !known {
			g.failure = g.evaluate()
			g.verdicts.add(g.ranges[:g.inputs], g.failure)
		}
	}
	return g.failure
}

// evaluate returns the first precondition that the inputs in g.ranges fail.
func (g *Guard) evaluate() (failure string) {
	for i := g.inputs; i < len(g.nodes); i++ {
		g.ranges[i] = g.nodes[i].eval(g.ranges)
	}
	if i := slices.IndexFunc(g.preconditions, func(n precondition) bool { return g.ranges[n.node].Has(0) }); i >= 0 {
		return g.preconditions[i].failure
	}
	return ""
}

// input returns the value of an Arg, GridSize or GroupSize node.
func (n *node) input(l *Launch) stridedRange {
	switch n.op {
	case ir.Arg:
		return single(n.typ.Signed(n.mem.Decode(l.Block[n.imm:])))
	case ir.GridSize:
		return single(int64(binary.LittleEndian.Uint64(l.Block[backend.BlockGrid+8*n.imm:])))
	default:
		return single(int64(l.Group[n.imm]))
	}
}
