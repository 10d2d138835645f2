package guard

import (
	"maps"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A Builder collects what the passes need of a launch.
type Builder struct {
	params   []backend.Param
	nodes    []node
	known    map[node]nodeID
	typical  []span // of each node, over launches of a modest size
	needs    []need
	places   []placement
	failures []string // of needs and places, in the order in which they came
}

// NewBuilder starts a guard for k, which needs what [ir.Kernel.Small] promises
// of sizes and lengths.
func NewBuilder(k *ir.Kernel) *Builder {
	b := &Builder{params: k.Params, known: map[node]nodeID{}, typical: []span{single(0)}, nodes: []node{{op: ir.Const}}}
	for axis := range 3 {
		b.atMost(b.add(node{op: ir.GridSize, typ: ir.I64, imm: int64(axis)}), ir.MaxSmall-backend.MaxGroupSize, "the grid is too large")
	}
	for _, o := range k.Objects {
		if o.Space == ir.Buffer {
			b.atMost(b.length(o), ir.MaxSmall, tooLong)
		}
	}
	return b
}

const tooLong = "a buffer is too long"

// Clone returns a builder with the same needs, to add more to.
func (b *Builder) Clone() *Builder {
	return &Builder{
		b.params, slices.Clone(b.nodes), maps.Clone(b.known),
		slices.Clone(b.typical), slices.Clone(b.needs), slices.Clone(b.places), slices.Clone(b.failures),
	}
}

// Preconditions returns, for each precondition so far, what it means if it fails.
// Later ones come last.
func (b *Builder) Preconditions() []string { return slices.Clip(b.failures) }

// Aligned needs the buffer o to start at a multiple of bytes, which divides 16.
func (b *Builder) Aligned(o *ir.Object, bytes int) {
	b.place(placement{param: b.param(o), align: bytes})
}

// Apart needs the buffer o to overlap no other that the kernel writes.
func (b *Builder) Apart(o *ir.Object) {
	for i, p := range b.params {
		if p.Writes && i != b.param(o) {
			b.place(placement{param: b.param(o), other: i})
		}
	}
}

// Shorter needs the buffer o to have at most so many bytes.
func (b *Builder) Shorter(o *ir.Object, bytes int64) {
	if most := bytes / int64(o.Size); most < ir.MaxSmall {
		b.atMost(b.length(o), most, tooLong)
	}
}

// Holds needs cond, a Bool of k, to be true. It reports false and needs nothing
// unless cond is integer arithmetic on arguments, lengths and sizes alone.
func (b *Builder) Holds(k *ir.Kernel, cond *ir.Value, otherwise string) bool {
	truth := b.newProver(k).bound(cond, nil)
	if truth.uniform() {
		b.need(truth.node, otherwise)
	}
	return truth.uniform()
}

func (b *Builder) param(o *ir.Object) int {
	return slices.IndexFunc(b.params, func(p backend.Param) bool { return p.Buffer && p.Offset == o.Offset })
}

func (b *Builder) place(p placement) {
	if !slices.Contains(b.places, p) {
		b.places, b.failures = append(b.places, p), append(b.failures, p.failure())
	}
}

func (b *Builder) need(truth nodeID, otherwise string) {
	if !slices.ContainsFunc(b.needs, func(n need) bool { return n.node == truth }) {
		b.needs, b.failures = append(b.needs, need{truth, otherwise}), append(b.failures, otherwise)
	}
}

func (b *Builder) atMost(x nodeID, most int64, otherwise string) {
	b.need(b.op(ir.LeS, ir.Bool, ir.I64, x, b.constant(most)), otherwise)
}

func (b *Builder) constant(n int64) nodeID {
	if n == 0 {
		return 0
	}
	return b.add(node{op: ir.Const, imm: n})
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
		b.nodes, b.known[n], b.typical = append(b.nodes, n), id, append(b.typical, b.guess(&n))
	}
	return id
}

// guess computes a node for typical launches. Their sizes are small enough for
// an index of several dimensions to stay within 32 bits, and large enough for a
// hash of a position to leave them.
func (b *Builder) guess(n *node) span {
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
	return span{analysis.Range{Lo: 1, Hi: most}, 1}
}

// Guard returns the guard, with only the nodes that its needs depend on.
func (b *Builder) Guard() *Guard {
	live := make([]bool, len(b.nodes))
	for _, n := range b.needs {
		live[n.node] = true
	}
	for id, n := range slices.Backward(b.nodes) {
		for _, a := range n.args {
			live[a] = live[a] || live[id]
		}
	}
	g := &Guard{places: slices.Clone(b.places)}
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
	for _, n := range b.needs {
		g.needs = append(g.needs, need{moved[n.node], n.what})
	}
	return g
}
