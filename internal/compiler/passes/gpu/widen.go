package gpu

import (
	"math/bits"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// widen merges neighbouring loads, and stores, into accesses of up to 16 bytes.
// A GPU needs those to reach the speed of its memory.
func widen(k *ir.Kernel, ctx *passes.Context) *ir.Kernel {
	if p := findWidening(k); len(p.bundles) > 0 {
		return p.apply(ctx.Guard)
	}
	return k
}

// A bundle is those members of a window that become one access.
type bundle struct {
	*window
	members  []member
	at, size int
}

// leader returns the member where the merged access will stand: the first load, or the
// last store.
func (b *bundle) leader() member {
	if b.op == ir.Load {
		return b.members[0]
	}
	return b.members[len(b.members)-1]
}

// A widening says which accesses of a kernel to merge.
type widening struct {
	k       *ir.Kernel
	align   *analysis.Alignment
	bundles []*bundle
}

func findWidening(k *ir.Kernel) *widening {
	p := &widening{k: k, align: analysis.Align(k)}
	for _, w := range findWindows(k) {
		p.cover(&bundle{w, w.members, 0, widest})
	}
	return p
}

// cover adds b to the widening if it can be one access, and otherwise tries its
// halves.
func (p *widening) cover(b *bundle) {
	half := b.size / 2
	if len(b.members) < 2 || slices.ContainsFunc(b.members, func(m member) bool { return m.Mem.Size() > half }) {
		return
	}
	var used byteSet
	for _, m := range b.members {
		used |= m.bytes()
	}
	if b.suits(used>>b.at) && p.align.Possible(b.base.terms, b.size) {
		p.bundles = append(p.bundles, b)
		return
	}
	for _, at := range [...]int{b.at, b.at + half} {
		outside := func(m member) bool { return m.bytes()&byteRange(at, half) == 0 }
		p.cover(&bundle{b.window, slices.DeleteFunc(slices.Clone(b.members), outside), at, half})
	}
}

// suits reports whether one access can stand for those to the given bytes of b. A
// load may also read unused bytes, if they lie in the object too.
func (b *bundle) suits(used byteSet) bool {
	first, last, half := bits.TrailingZeros16(uint16(used)), bits.Len16(uint16(used))-1, b.size/2
	if b.op == ir.Store {
		return used == byteRange(0, b.size)
	}
	inside := first == 0 && last == b.size-1 || b.obj.Size%b.size == 0
	return inside && first < half && last >= half
}

// members returns the bundle of each access that is in one.
func (p *widening) members() map[*ir.Value]*bundle {
	bundles := map[*ir.Value]*bundle{}
	for _, b := range p.bundles {
		for _, m := range b.members {
			bundles[m.Value] = b
		}
	}
	return bundles
}

// apply returns the widened kernel, and adds its preconditions to g.
func (p *widening) apply(g *guard.Builder) *ir.Kernel {
	k, bundles := p.k, p.members()
	aligned := k.Bool(true)
	for _, b := range p.bundles {
		b.requireLayout(g)
		p.align.Require(b.base.terms, b.size, func(v *ir.Value, multiple int64) {
			rest := k.NewValue(ir.And, v.Type, v, k.Int(v.Type, multiple-1))
			aligned = k.NewValue(ir.And, ir.Bool, aligned, k.NewValue(ir.Eq, ir.Bool, rest, k.Zero(v.Type)))
		})
	}
	if !g.Require(k, aligned, "rows do not start at a multiple of the widest access") {
		return k
	}
	return passes.Simplify(p.k, func(c *ir.Copier, v *ir.Value) bool {
		b := bundles[v]
		if b != nil && b.leader().Value == v {
			offset := c.OpInt(ir.Add, c.Get(v.Args[0]), int64(b.at-b.leader().at))
			if v.Op == ir.Load {
				b.load(c, offset)
			} else {
				b.store(c, offset)
			}
		}
		return b != nil
	})
}

// requireLayout adds the preconditions on buffers under which b can be one access.
func (b *bundle) requireLayout(g *guard.Builder) {
	for _, o := range b.members[len(b.members)-1].unwritten {
		g.RequireDisjoint(o)
	}
	if b.obj.Space != ir.Buffer {
		return
	}
	g.RequireAligned(b.obj, b.size)
	if b.base.wraps {
		g.RequireMaxBytes(b.obj, 1<<32-widest)
	}
}

var wideMems = [...]ir.Mem{2: ir.MemU16, 4: ir.MemI32, 8: ir.MemVec2, 16: ir.MemVec4}

func (b *bundle) load(c *ir.Copier, offset *ir.Value) {
	mem := wideMems[b.size]
	all := c.Emit(ir.Value{Op: ir.Load, Type: mem.Type(), Mem: mem, Obj: b.obj, Args: []*ir.Value{offset}})
	for _, m := range b.members {
		at, part := m.at-b.at, all
		if all.Type.IsVector() {
			part = c.Emit(ir.Value{Op: ir.Extract, Type: m.Type, Imm: uint64(at / 4), Args: []*ir.Value{all}})
		}
		if m.Mem.Size() < 4 {
			part = extend(c.Builder, m.Mem, c.OpInt(ir.ShrU, part, int64(at%4*8)))
		}
		c.Set(m.Value, part)
	}
}

// extend returns the low bits of a word, as a load of a small integer gives them.
func extend(b *ir.Builder, mem ir.Mem, word *ir.Value) *ir.Value {
	switch mem {
	case ir.MemS8:
		return b.Op(ir.SExt8, word)
	case ir.MemS16:
		return b.Op(ir.SExt16, word)
	default:
		return lowBytes(b, word, mem.Size())
	}
}

func lowBytes(b *ir.Builder, word *ir.Value, n int) *ir.Value {
	return b.OpInt(ir.And, word, 1<<(8*n)-1)
}

func (b *bundle) store(c *ir.Copier, offset *ir.Value) {
	var parts []*ir.Value
	for _, m := range slices.SortedFunc(slices.Values(b.members), func(x, y member) int { return x.at - y.at }) {
		part, at := c.Get(m.Args[1]), (m.at-b.at)%4
		if m.Mem.Size() < 4 {
			part = c.OpInt(ir.Shl, lowBytes(c.Builder, part, m.Mem.Size()), int64(8*at))
		}
		if at == 0 {
			parts = append(parts, part)
		} else {
			parts[len(parts)-1] = c.Op(ir.Or, parts[len(parts)-1], part)
		}
	}
	mem, all := wideMems[b.size], parts[0]
	if mem.Type().IsVector() {
		all = c.Emit(ir.Value{Op: ir.Pack, Type: mem.Type(), Args: parts})
	}
	c.Emit(ir.Value{Op: ir.Store, Mem: mem, Obj: b.obj, Args: []*ir.Value{offset, all}})
}
