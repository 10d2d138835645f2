package guard

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// randomRange returns a few evenly spaced numbers of type t, often near where it wraps.
func randomRange(r *rand.Rand, t ir.Type) (stridedRange, []int64) {
	full := analysis.Full(t)
	centres := []int64{0, 0, 0, 30, -8, 1 << 16, math.MaxInt32, full.Lo, full.Hi, full.Hi / 2}
	steps := []int64{1, 1, 2, 3, 16, 1 << 20, full.Hi / 3}
	step := steps[r.IntN(len(steps))]
	all := []int64{t.Signed(uint64(centres[r.IntN(len(centres))] + r.Int64N(9) - 4))}
	for range r.IntN(5) {
		if last := all[len(all)-1]; last <= full.Hi-step {
			all = append(all, last+step)
		}
	}
	return strided(analysis.Range{Lo: all[0], Hi: all[len(all)-1]}, uint64(step)), all
}

func (s stridedRange) holds(n int64) bool {
	return s.Has(n) && (n == s.Lo || distance(s.Lo, n)%s.step == 0) && (s.single() || distance(s.Lo, s.Hi)%s.step == 0)
}

// TestStridedRanges holds each operation on ranges to what ir.Eval gives on all their members.
func TestStridedRanges(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	ops := ir.Ops(ir.Op.IsArithmetic)
	for range 6000 {
		from := []ir.Type{ir.I32, ir.I64}[r.IntN(2)]
		a, xs := randomRange(r, from)
		b, ys := randomRange(r, from)
		for _, op := range ops {
			i := slices.IndexFunc(op.Forms(), func(f ir.Form) bool { return f.Args[0] == from && !f.Result.IsFloat() })
			if i < 0 || len(op.Forms()[i].Args) > 2 {
				continue
			}
			to, b, ys := op.Forms()[i].Result, b, ys
			if len(op.Forms()[i].Args) == 1 {
				b, ys = single(0), []int64{0}
			}
			got := arithmetic(op, to, from, a, b)
			for _, x := range xs {
				for _, y := range ys {
					if op.IsDivision() && (y == 0 || y == -1 && x == analysis.Full(from).Lo) {
						continue
					}
					want := to.Signed(ir.Eval(op, to, from, uint64(x)&from.Mask(), uint64(y)&from.Mask(), 0))
					if !got.holds(want) {
						t.Fatalf("%s %s of %v and %v is %v, without %d from %d and %d", from, op, a, b, got, want, x, y)
					}
					if op.IsIntComparison() && want == 1 && !(a.where(op, b, false).holds(x) && b.where(op, a, true).holds(y)) {
						t.Fatalf("%s %s narrows %v or %v past %d and %d", from, op, a, b, x, y)
					}
					if both := a.union(b); !both.holds(x) || !both.holds(y) {
						t.Fatalf("the union of %v and %v is %v", a, b, both)
					}
				}
			}
		}
	}
}
