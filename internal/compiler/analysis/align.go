package analysis

import (
	"math/bits"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// Alignment says how many low bits of each integer are zero. It has two answers: what
// is proven for every launch, and what is attainable if arguments such as row pitches
// are multiples of a power of two.
type Alignment struct {
	proven, attainable zeroCount
	launchConstant     []bool // by ID: the host can compute it before a launch
	jumps              map[*ir.Value][]*ir.Value
	required           map[*ir.Value]int
}

const (
	manyZeros = 16 // stands for any greater number too
	// maxAlignRounds bounds the walks that lower what is assumed of loop
	// parameters. If one more is needed, nothing is assumed.
	maxAlignRounds = 8
)

// Align analyses k.
func Align(k *ir.Kernel) *Alignment {
	a := &Alignment{launchConstant: make([]bool, k.NumValues()), jumps: k.Body.Jumps(), required: map[*ir.Value]int{}}
	a.proven = a.countZeros(k)
	k.Body.Walk(func(v *ir.Value) {
		a.launchConstant[v.ID] = v.Type.IsInt() && (v.Op == ir.Arg || v.Op == ir.Len || v.Op == ir.GridSize ||
			v.Op.IsArithmetic() && v.Op.IsSpeculable() && !slices.ContainsFunc(v.Args, func(x *ir.Value) bool { return x.Op != ir.Const && !a.launchConstant[x.ID] }))
	})
	a.attainable = a.countZeros(k)
	return a
}

// A zeroCount holds numbers of low zero bits, by ID.
type zeroCount []int

func (z zeroCount) of(v *ir.Value) int {
	if v.Op == ir.Const {
		return trailingZeros(v.Int())
	}
	return z[v.ID]
}

func trailingZeros(n int64) int { return min(bits.TrailingZeros64(uint64(n)), manyZeros) }

// countZeros starts from the best case, and lowers it until all jumps agree.
func (a *Alignment) countZeros(k *ir.Kernel) zeroCount {
	z := zeroCount(slices.Repeat([]int{manyZeros}, k.NumValues()))
	for round, changed := 0, true; changed; round++ {
		changed = false
		pass := func(from, to []*ir.Value) {
			for i, r := range to {
				n := min(z[r.ID], z.of(from[i]))
				if r.Op == ir.Param && round == maxAlignRounds {
					n = 0
				}
				changed, z[r.ID] = changed || r.Op == ir.Param && n < z[r.ID], n
			}
		}
		k.Body.Walk(func(v *ir.Value) {
			switch {
			case v.Op == ir.Loop:
				pass(v.Args, v.Params)
			case v.Op == ir.Break || v.Op == ir.Continue:
				pass(v.Args, v.Receivers())
			case !a.launchConstant[v.ID]:
				z[v.ID] = min(max(z.operation(v), 0), manyZeros)
			}
		})
	}
	return z
}

func (z zeroCount) operation(v *ir.Value) int {
	switch v.Op {
	case ir.Add, ir.Sub, ir.Or, ir.Xor, ir.MinS, ir.MinU, ir.MaxS, ir.MaxU:
		return min(z.of(v.Args[0]), z.of(v.Args[1]))
	case ir.Select:
		return min(z.of(v.Args[1]), z.of(v.Args[2]))
	case ir.And:
		return max(z.of(v.Args[0]), z.of(v.Args[1]))
	case ir.Mul:
		return z.of(v.Args[0]) + z.of(v.Args[1])
	case ir.SExt, ir.ZExt, ir.Narrow:
		return z.of(v.Args[0])
	}
	if n, ok := leftShift(v); ok {
		return z.of(v.Args[0]) + n
	}
	return 0
}

// leftShift returns how far v shifts to the left, if that is constant.
func leftShift(v *ir.Value) (int, bool) {
	if !v.Op.IsShift() || v.Args[1].Op != ir.Const || v.Args[1].Imm >= uint64(v.Type.Bits()) {
		return 0, false
	}
	if v.Op == ir.Shl {
		return int(v.Args[1].Imm), true
	}
	return -int(v.Args[1].Imm), true
}

func (z zeroCount) term(t Term) int {
	n := trailingZeros(t.Times) + z.of(t.X)
	if t.Y != nil {
		n += z.of(t.Y)
	}
	return n
}

// Possible reports whether some launches make each term a multiple of size, a
// power of two.
func (a *Alignment) Possible(terms []Term, size int) bool {
	return !slices.ContainsFunc(terms, func(t Term) bool { return a.attainable.term(t) < trailingZeros(int64(size)) })
}

// Require finds what makes each term a multiple of size, which must be possible. It
// calls need with each launch constant that has to be a multiple of a power of two,
// unless an earlier call has said so.
func (a *Alignment) Require(terms []Term, size int, need func(v *ir.Value, multiple int64)) {
	for _, t := range terms {
		if zeros := trailingZeros(int64(size)) - trailingZeros(t.Times); t.Y == nil {
			a.require(t.X, zeros, need)
		} else {
			a.requireProduct(t.X, t.Y, zeros, need)
		}
	}
}

// requireProduct takes the zero bits first from a factor that is a launch constant,
// such as a pitch. The other factor is likely to count rows.
func (a *Alignment) requireProduct(x, y *ir.Value, zeros int, need func(*ir.Value, int64)) {
	if a.launchConstant[y.ID] && !a.launchConstant[x.ID] {
		x, y = y, x
	}
	fromX := min(zeros-a.proven.of(y), a.attainable.of(x))
	a.require(x, fromX, need)
	a.require(y, zeros-fromX, need)
}

func (a *Alignment) require(v *ir.Value, zeros int, need func(*ir.Value, int64)) {
	if zeros <= max(a.proven.of(v), a.required[v]) {
		return
	}
	a.required[v] = zeros
	operands := v.Args
	switch shift, shifts := leftShift(v); {
	case a.launchConstant[v.ID]:
		need(v, 1<<zeros)
		return
	case shifts:
		operands, zeros = operands[:1], zeros-shift
	case v.Op == ir.Mul:
		a.requireProduct(operands[0], operands[1], zeros, need)
		return
	case v.Op == ir.And && a.attainable.of(operands[0]) >= zeros:
		operands = operands[:1]
	case v.Op == ir.And || v.Op == ir.Select:
		operands = operands[1:]
	case v.Op == ir.Param || v.Op == ir.Result:
		operands = a.sources(v)
	}
	for _, x := range operands {
		a.require(x, zeros, need)
	}
}

// sources returns the values that a Param or Result may receive.
func (a *Alignment) sources(v *ir.Value) (sources []*ir.Value) {
	i, from := slices.Index(v.Target.Results, v), ir.Break
	if v.Op == ir.Param {
		i, from = slices.Index(v.Target.Params, v), ir.Continue
		sources = append(sources, v.Target.Args[i])
	}
	for _, j := range a.jumps[v.Target] {
		if j.Op == from {
			sources = append(sources, j.Args[i])
		}
	}
	return sources
}
