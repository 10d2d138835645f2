package guard

import (
	"maps"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A Builder collects the preconditions that passes rely on.
type Builder struct {
	// Cautious makes [Prover.ProveCheck] leave the checks that [Builder.HasDoubts] is about.
	Cautious bool

	doubts        bool
	params        []backend.Param
	nodes         []node
	known         map[node]nodeID
	constants     map[int64]nodeID // most lookups are of these, and a number is the cheaper key
	typical       []stridedRange   // of each node, over launches of a modest size
	preconditions []precondition
	buffers       []bufferPrecondition
	failures      []string // of both kinds of precondition, oldest first
}

// NewBuilder starts a guard for k, whose first preconditions are the limits that
// [ir.Kernel.Small] promises.
func NewBuilder(k *ir.Kernel) *Builder {
	b := &Builder{params: k.Params, known: map[node]nodeID{}, constants: map[int64]nodeID{0: 0}, typical: []stridedRange{single(0)}, nodes: []node{{op: ir.Const}}}
	for axis := range 3 {
		b.requireAtMost(b.add(node{op: ir.GridSize, typ: ir.I64, imm: int64(axis)}), ir.MaxSmall-backend.MaxGroupSize, "the grid is too large")
	}
	for _, o := range k.Objects {
		if o.Space == ir.Buffer {
			b.requireAtMost(b.length(o), ir.MaxSmall, tooLong)
		}
	}
	return b
}

const tooLong = "a buffer is too long"

// Clone returns an independent builder with the same preconditions.
func (b *Builder) Clone() *Builder {
	return &Builder{
		b.Cautious, b.doubts, b.params, slices.Clone(b.nodes), maps.Clone(b.known), maps.Clone(b.constants),
		slices.Clone(b.typical), slices.Clone(b.preconditions), slices.Clone(b.buffers), slices.Clone(b.failures),
	}
}

// HasDoubts reports whether a precondition stands for a check that many harmless launches
// may pass only thanks to a condition that the guard cannot see.
func (b *Builder) HasDoubts() bool { return b.doubts }

// Preconditions returns the failure message of each precondition, oldest first.
func (b *Builder) Preconditions() []string { return slices.Clip(b.failures) }

// RequireAligned requires the buffer o to start at a multiple of bytes, which divides
// 16.
func (b *Builder) RequireAligned(o *ir.Object, bytes int) {
	b.requireOfBuffers(bufferPrecondition{param: b.param(o), align: bytes})
}

// RequireDisjoint requires the buffer o to overlap no other that the kernel writes.
func (b *Builder) RequireDisjoint(o *ir.Object) {
	for i, p := range b.params {
		if p.Writes && i != b.param(o) {
			b.requireOfBuffers(bufferPrecondition{param: b.param(o), other: i})
		}
	}
}

// RequireMaxBytes requires the buffer o to have at most so many bytes.
func (b *Builder) RequireMaxBytes(o *ir.Object, bytes int64) {
	if most := bytes / int64(o.Size); most < ir.MaxSmall {
		b.requireAtMost(b.length(o), most, tooLong)
	}
}

// Require requires cond, a Bool of k, to be true, and failure says what it means if
// not. It does nothing and reports false unless cond is integer arithmetic on
// arguments, lengths and sizes alone.
func (b *Builder) Require(k *ir.Kernel, cond *ir.Value, failure string) bool {
	truth := b.newProver(k).bound(cond, nil)
	if truth.uniform() {
		b.require(truth.node, failure)
	}
	return truth.uniform()
}

func (b *Builder) param(o *ir.Object) int {
	return slices.IndexFunc(b.params, func(p backend.Param) bool { return p.Buffer && p.Offset == o.Offset })
}

func (b *Builder) requireOfBuffers(p bufferPrecondition) {
	if !slices.Contains(b.buffers, p) {
		b.buffers, b.failures = append(b.buffers, p), append(b.failures, p.failure())
	}
}

func (b *Builder) require(truth nodeID, failure string) {
	if !slices.ContainsFunc(b.preconditions, func(n precondition) bool { return n.node == truth }) {
		b.preconditions, b.failures = append(b.preconditions, precondition{truth, failure}), append(b.failures, failure)
	}
}

func (b *Builder) requireAtMost(x nodeID, most int64, failure string) {
	b.require(b.op(ir.LeS, ir.Bool, ir.I64, x, b.constant(most)), failure)
}

func (b *Builder) constant(n int64) nodeID {
	id, ok := b.constants[n]
	if !ok {
		id = b.add(node{op: ir.Const, imm: n})
		b.constants[n] = id
	}
	return id
}

func (b *Builder) length(o *ir.Object) nodeID {
	return b.add(node{op: ir.Arg, typ: ir.I64, mem: ir.MemI64, imm: int64(o.Offset) + 8})
}

func (b *Builder) op(op ir.Op, t, from ir.Type, x, y nodeID) nodeID {
	switch {
	case op == ir.Add && x == 0:
		return y
	case op == ir.Add && y == 0, op == ir.Mul && y == b.constant(1):
		return x
	}
	return b.add(node{op: op, typ: t, from: from, args: [3]nodeID{x, y}})
}

func (b *Builder) add(n node) nodeID {
	id, ok := b.known[n]
	if !ok {
		id = nodeID(len(b.nodes))
		b.nodes, b.known[n], b.typical = append(b.nodes, n), id, append(b.typical, b.estimate(&n))
	}
	return id
}

// estimate computes a node for typical launches. Their sizes are small enough for
// an index of several dimensions to stay within 32 bits, and large enough for a
// hash of a position to leave them.
func (b *Builder) estimate(n *node) stridedRange {
	most := int64(64)
	switch {
	case !n.isInput():
		return n.eval(b.typical)
	case n.typ == ir.Bool:
		return anything(ir.Bool)
	case n.op == ir.GridSize:
		most = [...]int64{1 << 16, 1 << 8, 1 << 4}[n.imm]
	case n.op == ir.Arg && slices.ContainsFunc(b.params, func(p backend.Param) bool { return p.Buffer && int64(p.Offset)+8 == n.imm }):
		most = 1 << 20
	}
	return stridedRange{analysis.Range{Lo: 1, Hi: most}, 1}
}

// Guard returns the guard, with only the nodes that its preconditions depend on.
func (b *Builder) Guard() *Guard {
	live := make([]bool, len(b.nodes))
	for _, n := range b.preconditions {
		live[n.node] = true
	}
	for id, n := range slices.Backward(b.nodes) {
		for _, a := range n.args {
			live[a] = live[a] || live[id]
		}
	}
	g := &Guard{buffers: slices.Clone(b.buffers)}
	moved := make([]nodeID, len(b.nodes))
	keep := func(inputs bool) {
		for id, n := range b.nodes {
			if live[id] && n.isInput() == inputs {
				n.args = [3]nodeID{moved[n.args[0]], moved[n.args[1]], moved[n.args[2]]}
				moved[id], g.nodes = nodeID(len(g.nodes)), append(g.nodes, n)
			}
		}
	}
	keep(true)
	g.inputs = len(g.nodes)
	keep(false)
	for _, n := range b.preconditions {
		g.preconditions = append(g.preconditions, precondition{moved[n.node], n.failure})
	}
	return g
}
