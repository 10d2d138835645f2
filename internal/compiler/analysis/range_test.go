package analysis

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// TestArithmeticIsSound checks that each result lies in the range predicted
// from ranges around the operands.
func TestArithmeticIsSound(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	around := func(t ir.Type) (int64, Range) {
		var n [3]int64
		for i := range n {
			near := int64(1) << r.IntN(t.Bits()) >> (r.IntN(2) * r.IntN(64)) * int64(r.IntN(4)-1)
			n[i] = t.Signed(uint64(near + int64(r.IntN(5)-2)))
		}
		slices.Sort(n[:])
		return n[r.IntN(3)], Range{n[0], n[2]}
	}
	try := func(op ir.Op, to, from ir.Type) {
		for range 20000 {
			x, a := around(from)
			y, b := around(from)
			if op.IsDivision() && y == 0 {
				continue
			}
			got := to.Signed(ir.Eval(op, to, from, uint64(x)&from.Mask(), uint64(y)&from.Mask(), 0))
			if want := Arithmetic(op, to, a, b); !want.Has(got) {
				t.Fatalf("%s %s of %d in %v and %d in %v is %d, outside %v", from, op, x, a, y, b, got, want)
			}
		}
	}
	for _, op := range ir.Ops(ir.Op.IsArithmetic) {
		for _, f := range op.Forms() {
			if f.Result.IsInt() && f.Args[0].IsInt() {
				try(op, f.Result, f.Args[0])
			}
		}
	}
}
