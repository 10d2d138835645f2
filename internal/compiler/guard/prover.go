package guard

import (
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A Prover adds needs that are about one kernel's values to a guard.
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
	p.walk(k.Body, nil)
	return p
}

func (b *Builder) newProver(k *ir.Kernel) *Prover {
	return &Prover{
		Builder: b, k: k, sums: analysis.Sums{}, uniforms: map[*ir.Value]bool{},
		bounds: map[query]bound{}, assumed: map[*ir.Value]bound{},
		scopes: scopes{map[*ir.Value]*scope{}, map[scope]*scope{}, map[*ir.Value][]*ir.Value{}},
	}
}

// Passes needs a Check never to fail, unless that would probably turn harmless
// launches away too. It reports which it did.
func (p *Prover) Passes(check *ir.Value) bool {
	s := p.at[check]
	truth := p.surely(check.Args[0], s, 0)
	if check.Args[0].Is(0) { // a panic, which the condition ahead of it must keep all threads from
		if s == nil || !p.isUniform(s.cond) {
			return false
		}
		truth = bound{}
	}
	if truth.tight() {
		site := p.k.Sites[check.Imm]
		p.need(p.reaching(truth.node, s), site.String()+": may fault: "+site.Cause)
	}
	return truth.tight()
}

// surely returns a node that is 1 only if cond holds in s. It is tight if that
// is likely whenever cond does hold.
func (p *Prover) surely(cond *ir.Value, s *scope, depth int) bound {
	both := func(a, b bound) bound { return bound{p.op(ir.And, ir.Bool, ir.Bool, a.node, b.node), a.or(b.fit)} }
	switch op := cond.Op; {
	case p.isUniform(cond):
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
	x := p.bound(cond.Args[0], s)
	direct := less(cond.Op, x, p.bound(cond.Args[1], s))
	if direct.tight() {
		return direct
	}
	// The sides may move together, as the ends of x[4*i : 4*i+4] do. With both
	// the lesser side and the gap natural and far from wrapping, the order holds.
	gap := p.sum(t, p.sums.Of(cond.Args[1]).Plus(t, -1, p.sums.Of(cond.Args[0])), s, nil)
	far := p.number(1 << (t.Bits() - 2))
	return both(both(less(ir.LtU, x, far), less(ir.LtU, gap, far)), less(cond.Op, p.number(0), gap))
}

// A Guess says what a value is like at typical launches.
type Guess struct {
	analysis.Range
	Varying bool // with a position or a counter
}

// Guess returns a guess at the integer v where it is an operand of user.
func (p *Prover) Guess(v, user *ir.Value) Guess {
	b := p.bound(v, p.at[user])
	if p.typical[b.node].empty() {
		return Guess{Range: analysis.Full(v.Type)}
	}
	return Guess{p.typical[b.node].Range, b.rises|b.falls != 0}
}

// Within needs the integer v to lie in r where it is an operand of user, or
// everywhere if that is nil.
func (p *Prover) Within(v, user *ir.Value, r analysis.Range, otherwise string) {
	if v.Op == ir.Const && r.Has(v.Int()) {
		return
	}
	x := p.bound(v, p.at[user]).node
	inside := p.op(ir.And, ir.Bool, ir.Bool, p.op(ir.LeS, ir.Bool, ir.I64, p.constant(r.Lo), x), p.op(ir.LeS, ir.Bool, ir.I64, x, p.constant(r.Hi)))
	p.need(p.reaching(inside, p.at[user]), otherwise)
}
