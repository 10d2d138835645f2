package guard

import (
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A Prover adds preconditions about one kernel's values to a guard.
type Prover struct {
	*Builder
	scopes
	k        *ir.Kernel
	sums     analysis.Sums
	uniforms map[*ir.Value]bool
	bounds   map[query]bound
	assumed  map[*ir.Value]bound // the parameters whose induction is under way
	queries  int
}

// Prover returns a prover for k, which must not change while it is in use.
func (b *Builder) Prover(k *ir.Kernel) *Prover {
	p := b.newProver(k)
	p.jumps = k.Body.Jumps()
	p.walk(k.Body, nil)
	return p
}

func (b *Builder) newProver(k *ir.Kernel) *Prover {
	return &Prover{
		Builder: b, k: k, sums: analysis.Sums{}, uniforms: map[*ir.Value]bool{},
		bounds: map[query]bound{}, assumed: map[*ir.Value]bound{},
		scopes: scopes{at: map[*ir.Value]*scope{}, known: map[scopeKey]*scope{}},
	}
}

// ProveCheck requires that a Check never fails, and reports true, so that the caller
// can drop it. It does nothing if the precondition would probably reject harmless
// launches too.
func (p *Prover) ProveCheck(check *ir.Value) bool {
	s := p.at[check]
	truth := p.surely(check.Args[0], s, 0)
	if check.Args[0].Is(0) { // a panic: require that no thread reaches it
		if s == nil || !p.IsUniform(s.cond) {
			return false
		}
		truth = bound{}
	}
	if truth.tight() && p.doubtful(check.Args[0], s) {
		if p.Cautious {
			return false
		}
		p.doubts = true
	}
	if truth.tight() {
		site := p.k.Sites[check.Imm]
		p.require(p.reaching(truth.node, s), site.String()+": may fault: "+site.Cause)
	}
	return truth.tight()
}

// ProveInside is like ProveCheck, and requires that an access lies inside its object
// even in a thread that has gone on past a failed check.
func (p *Prover) ProveInside(access *ir.Value) bool {
	s, o := p.at[access], access.Obj
	offset := p.bound(access.Args[0], s)
	if offset.tight() {
		size := p.constant(int64(o.Size))
		if o.Space == ir.Buffer {
			size = p.op(ir.Mul, ir.I64, ir.I64, p.length(o), size)
		}
		last := p.op(ir.Sub, ir.I64, ir.I64, size, p.constant(int64(access.Mem.Size())))
		p.require(p.reaching(p.between(offset.node, p.constant(0), last), s), "an index of "+o.Name+" may be out of range")
	}
	return offset.tight()
}

// between returns a node for lo <= x && x <= hi.
func (p *Prover) between(x, lo, hi nodeID) nodeID {
	return p.op(ir.And, ir.Bool, ir.Bool, p.op(ir.LeS, ir.Bool, ir.I64, lo, x), p.op(ir.LeS, ir.Bool, ir.I64, x, hi))
}

// surely returns a node that is 1 only if cond holds in s. It is tight if that
// is likely whenever cond does hold.
func (p *Prover) surely(cond *ir.Value, s *scope, depth int) bound {
	both := func(a, b bound) bound {
		return bound{p.op(ir.And, ir.Bool, ir.Bool, a.node, b.node), a.or(b.tightness)}
	}
	switch op := cond.Op; {
	case p.IsUniform(cond):
		return p.bound(cond, s)
	case op == ir.And && depth < maxLogic:
		return both(p.surely(cond.Args[0], s, depth+1), p.surely(cond.Args[1], s, depth+1))
	case op.Signed() != ir.LtS && op.Signed() != ir.LeS:
		return p.unknown(ir.Bool)
	}
	t := cond.Args[0].Type
	less := func(op ir.Op, x, y bound) bound {
		gap := y.plus(x.negated())
		gap.looseHi = op.IsUnsigned() && x.looseLo
		return bound{p.op(op, ir.Bool, t, x.node, y.node), gap}
	}
	x, y := p.bound(cond.Args[0], s), p.bound(cond.Args[1], s)
	direct, bothFromData := less(cond.Op, x, y), x.data && y.data
	if direct.tight() && !bothFromData {
		return direct
	}
	// The sides may move together, as the ends of x[4*i : 4*i+4] do. With both
	// the lesser side and the gap natural and far from wrapping, the order holds.
	gap := p.sum(t, p.sums.Of(cond.Args[1]).Plus(t, -1, p.sums.Of(cond.Args[0])), s, nil)
	if bothFromData && gap.data { // probably the same data, as in row[min(i, len(row)-1)]
		return p.unknown(ir.Bool)
	}
	far := p.number(1 << (t.Bits() - 2))
	return both(both(less(ir.LtU, x, far), less(ir.LtU, gap, far)), less(cond.Op, p.number(0), gap))
}

// An Estimate says what a value is like at typical launches.
type Estimate struct {
	analysis.Range
	Varying bool // with a position or a counter
}

// Estimate returns an estimate of the integer v where it is an operand of user.
func (p *Prover) Estimate(v, user *ir.Value) Estimate {
	b := p.bound(v, p.at[user])
	if p.typical[b.node].empty() { // only larger launches get there, as under "if i+100 < n"
		b = p.bound(v, nil)
	}
	if p.typical[b.node].empty() {
		return Estimate{Range: analysis.Full(v.Type)}
	}
	return Estimate{p.typical[b.node].Range, b.rises|b.falls != 0}
}

// RequireRange requires the integer v to lie in r where it is an operand of user, or
// everywhere if that is nil.
func (p *Prover) RequireRange(v, user *ir.Value, r analysis.Range, failure string) {
	if v.Op == ir.Const && r.Has(v.Int()) {
		return
	}
	inside := p.between(p.bound(v, p.at[user]).node, p.constant(r.Lo), p.constant(r.Hi))
	p.require(p.reaching(inside, p.at[user]), failure)
}
