package legalize

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

var underflowKernels = flag.Int("kernels", 1500, "how many random kernels to run on the model of a device that flushes")

// A machine runs one thread on the words of one buffer. If it has a source of
// randomness, it flushes every subnormal that OpenCL lets it, to a zero of either sign.
type machine struct {
	flushes *rand.Rand
	words   []uint32
	values  []uint64 // by ID
	calls   int
}

func (m *machine) run(k *ir.Kernel, words []uint32) []uint32 {
	m.words, m.values, m.calls = slices.Clone(words), make([]uint64, k.NumValues()), 0
	m.region(k.Body)
	return m.words
}

func (m *machine) operands(v *ir.Value) (x []uint64) {
	for _, a := range v.Args {
		if a.Op == ir.Const {
			m.values[a.ID] = a.Imm
		}
		x = append(x, m.values[a.ID])
	}
	return append(x, 0, 0, 0)
}

func (m *machine) assign(receivers []*ir.Value, x []uint64) {
	for i, r := range receivers {
		m.values[r.ID] = x[i]
	}
}

// region returns the jump that leaves r.
func (m *machine) region(r ir.Region) *ir.Value {
	for _, v := range r {
		switch x := m.operands(v); {
		case v.Construct != nil:
			m.assign(v.Params, x)
			body := v.Body
			if v.Op == ir.If && x[0] == 0 {
				body = v.Else
			}
			jump := m.region(body)
			for jump.Op == ir.Continue && jump.Target == v {
				jump = m.region(body)
			}
			if jump.Target != v {
				return jump
			}
		case v.Op == ir.Return:
			return v
		case v.Op.IsJump():
			m.assign(v.Receivers(), x)
			return v
		case v.Op == ir.Arg: // an opaque zero
		case v.Op == ir.Load:
			m.values[v.ID] = uint64(m.words[x[0]/4])
		case v.Op == ir.Store:
			m.words[x[0]/4] = uint32(x[1])
		case v.Op == ir.Call:
			m.values[v.ID] = ir.Eval(v.Callee().Op, v.Callee().To, v.Callee().From, x[0], x[1], x[2])
			m.calls++
		default:
			m.values[v.ID] = m.compute(v, x)
		}
	}
	panic("a region has no jump")
}

func (m *machine) compute(v *ir.Value, x []uint64) uint64 {
	flush := func(t ir.Type, bits uint64, below uint64) uint64 {
		if magnitude := bits & math.MaxInt32; m.flushes != nil && t == ir.F32 && v.Op != ir.Bitcast && 0 < magnitude && magnitude < below {
			return m.flushes.Uint64N(2) << 31
		}
		return bits
	}
	var wide [3]uint64
	for i, a := range v.Args {
		x[i] = flush(a.Type, x[i], 1<<23)
		wide[i] = math.Float64bits(float64(math.Float32frombits(uint32(x[i]))))
	}
	below := uint64(1 << 23)
	if v.Op == ir.FMul || v.Op == ir.FDiv || v.Op == ir.FMA { // a result may be flushed before it is rounded
		if math.Abs(math.Float64frombits(ir.Eval(v.Op, ir.F64, ir.F64, wide[0], wide[1], wide[2]))) < 0x1p-126 {
			below++
		}
	}
	return flush(v.Type, ir.Eval(v.Op, v.Type, v.Args[0].Type, x[0], x[1], x[2]), below)
}

const floatInputs = 4

// nearPower returns a float just above a power of two or just below the next, so that much can cancel.
func nearPower(r *rand.Rand, exponent int) uint32 {
	fraction := []float64{1, 1 + 0x1p-23, 1 + 0x1p-22, 2 - 0x1p-23, 2 - 0x1p-22, 1 + r.Float64()}[r.IntN(6)]
	return math.Float32bits(float32(math.Ldexp(fraction, exponent))) | r.Uint32N(2)<<31
}

// randomFloats returns a kernel that computes from the first words of its buffer, and
// stores to the next ones. It also returns its loads.
func randomFloats(r *rand.Rand) (k *ir.Kernel, loads []*ir.Value) {
	buffer := &ir.Object{ID: 1, Size: 4, Offset: backend.BlockHeaderSize}
	k = &ir.Kernel{Objects: []*ir.Object{buffer}, BlockSize: backend.BlockHeaderSize + backend.BufferSize}
	ir.Build(k, func(b *ir.Builder) {
		for i := range floatInputs {
			loads = append(loads, b.Emit(ir.Value{Op: ir.Load, Type: ir.F32, Mem: ir.MemF32, Obj: buffer, Args: []*ir.Value{b.Int(ir.I64, int64(4*i))}}))
		}
		pool := slices.Clone(loads)
		pick := func() *ir.Value {
			if r.IntN(6) == 0 {
				return b.Const(ir.F32, uint64(nearPower(r, []int{0, 20, -r.IntN(155), -r.IntN(155), -100, -126, -200}[r.IntN(7)])))
			}
			return pool[len(pool)-1-r.IntN(1+r.IntN(len(pool)))]
		}
		store := func(word int, x *ir.Value) {
			b.Emit(ir.Value{Op: ir.Store, Mem: ir.MemF32, Obj: buffer, Args: []*ir.Value{b.Int(ir.I64, int64(4*(floatInputs+word))), b.Op(ir.Canonicalize, x)}})
		}
		one := func(ops ...ir.Op) ir.Op { return ops[r.IntN(len(ops))] }
		var compute func(steps int) *ir.Value
		nested := func(extra ...*ir.Value) *ir.Value {
			outer := pool
			defer func() { pool = outer }()
			pool = slices.Concat(pool, extra)
			return compute(r.IntN(3))
		}
		compute = func(steps int) (x *ir.Value) {
			for range steps + 1 {
				switch choice := r.IntN(24); choice {
				case 0, 1, 2, 3:
					x = b.Op(ir.FMA, pick(), pick(), pick())
				case 4, 5, 6:
					x = b.Op(one(ir.FNeg, ir.FNeg, ir.FAbs, ir.Sqrt, ir.Sqrt, ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven), pick())
				case 7:
					x = b.Op(ir.Select, b.Op(one(ir.FEq, ir.FNe, ir.FLt, ir.FLe), pick(), pick()), pick(), pick())
				case 8:
					trip := [][2]ir.Op{{ir.FloatToS, ir.SToFloat}, {ir.FloatToU, ir.UToFloat}, {ir.ToHalf, ir.FromHalf}}[r.IntN(3)]
					x = b.Convert(trip[1], ir.F32, b.Convert(trip[0], ir.I32, pick()))
				case 9:
					x = b.Convert(ir.FloatConv, ir.F32, b.Op(ir.FSub, b.Convert(ir.FloatConv, ir.F64, pick()), b.Convert(ir.FloatConv, ir.F64, pick())))
				case 10:
					x = b.If(b.Op(ir.FLt, pick(), pick()), func(self *ir.Value) { b.Break(self, nested()) }, func(self *ir.Value) { b.Break(self, pick()) })[0]
				case 11:
					x = b.Loop([]*ir.Value{pick(), b.Bool(false)}, func(loop *ir.Value) {
						b.If(loop.Params[1], func(*ir.Value) { b.Break(loop, loop.Params[0]) }, nil)
						b.Continue(loop, nested(loop.Params[0]), b.Bool(true))
					})[0]
				case 12: // ends a run
					x = pick()
					store(1, x)
				default:
					x = b.Op(one(ir.FAdd, ir.FSub, ir.FMul, ir.FMul, ir.FAdd, ir.FSub, ir.FMul, ir.FDiv), pick(), pick())
				}
				pool = append(pool, x)
			}
			return x
		}
		store(0, compute(r.IntN(7)))
	})
	return k, loads
}

// Inputs lie around the thresholds that they are tested against, where a wrong margin would show.
func TestSubnormalsSurviveFlushing(t *testing.T) {
	var trials, fast, spoilt int
	for seed := range uint64(*underflowKernels) {
		r := rand.New(rand.NewPCG(seed, 1))
		k, loads := randomFloats(r)
		u, emulated := analyzeUnderflow(k), floatsAsBits(emulateSubnormals(k), Target{Emulate: backend.EmulateSubnormals})
		if err := ir.Verify(emulated); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, k)
		}
		exact, device := machine{}, machine{flushes: r}
		for range 60 {
			words, shared := make([]uint32, floatInputs+2), -r.IntN(150)
			for i, load := range loads {
				edge := u.margin(load).threshold()
				words[i] = nearPower(r, []int{edge, edge, edge, edge, edge, edge + 1, edge - 1, shared, shared, 0, -200, 100, 200}[r.IntN(13)])
			}
			want := exact.run(k, words)
			if got := device.run(emulated, words); !slices.Equal(got, want) {
				t.Fatalf("seed %d: got %#x, want %#x, from\n%s\n%s", seed, got, want, k, emulated)
			}
			if trials++; device.calls == 0 {
				fast++
			}
			if !slices.Equal(device.run(k, words), want) {
				spoilt++
			}
		}
	}
	if fast < trials/4 || spoilt < trials/50 {
		t.Errorf("of %d trials, %d take only fast paths and %d need emulation: too few to show much", trials, fast, spoilt)
	}
}

func TestOrdinaryNumbersTakeTheFastPath(t *testing.T) {
	k, err := ir.Parse(`kernel k
		buffer x#1 size 4 at 56
	{
		a:f32 = load.f32 x#1 0
		b:f32 = load.f32 x#1 4
		d:f32 = fsub a, b
		square:f32 = fmul d, d
		cube:f32 = fmul square, d
		sum:f32 = fma cube, a, square
		root:f32 = sqrt sum
		q:f32 = fdiv root, b
		store.f32 x#1 0, q
		return
	}`)
	if err != nil {
		t.Fatal(err)
	}
	emulated := emulateSubnormals(k)
	for _, c := range []struct {
		a, b float32
		slow bool
	}{{3, 2, false}, {0, 0, false}, {2, 2, false}, {3e-4, 1e-4, false}, {1e30, float32(math.NaN()), false}, {3e-30, 1e-30, true}} {
		var m machine
		if m.run(emulated, []uint32{math.Float32bits(c.a), math.Float32bits(c.b)}); (m.calls > 0) != c.slow {
			t.Errorf("%g and %g take %d calls", c.a, c.b, m.calls)
		}
	}
}
