package selftest_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
)

// A shape is that of an mma instruction. Its functions say which row and column of a matrix
// a thread's element i is, after "Matrix Fragments" in the PTX ISA. There, g is groupID and
// q is threadID_in_group. They count int8s one by one, from the low end of each register.
type shape struct {
	terms, bits int // of A and B
	a, b        func(g, q, i int) (row, col int)
}

var shapes = map[string]shape{
	"m8n8k4.row.col.f64.f64.f64.f64": {4, 64,
		func(g, q, _ int) (int, int) { return g, q },
		func(g, q, _ int) (int, int) { return q, g }},
	"m16n8k8.row.col.f64.f64.f64.f64": {8, 64,
		func(g, q, i int) (int, int) { return g + plus(8, i == 1 || i == 3), q + plus(4, i >= 2) },
		func(g, q, i int) (int, int) { return q + plus(4, i == 1), g }},
	"m8n8k16.row.col.s32.s8.s8.s32": {16, 8,
		func(g, q, i int) (int, int) { return g, q*4 + i },
		func(g, q, i int) (int, int) { return q*4 + i, g }},
	"m16n8k32.row.col.s32.s8.s8.s32": {32, 8,
		func(g, q, i int) (int, int) {
			return g + plus(8, !(i < 4 || 8 <= i && i < 12)), q*4 + i&3 + plus(16, i >= 8)
		},
		func(g, q, i int) (int, int) { return q*4 + i&3 + plus(16, i >= 4), g }},
}

// accumulator is the same for C and D of all shapes.
func accumulator(g, q, i int) (row, col int) { return g + plus(8, i >= 2), q*2 + i&1 }

func plus(n int, cond bool) int {
	if cond {
		return n
	}
	return 0
}

// units say how simulated matrix units add up a row times a column.
type units struct {
	floats func(a, b []float64, c float64) float64
	ints   func(sum int64) int32
	// misplace, if set, changes the layout of the instructions.
	misplace func(shape) shape
}

type lanes = [32]uint64

// A warp runs PTX that has no branches. Its one buffer is at address zero.
type warp struct {
	units
	memory, args []byte
	registers    map[string]*lanes
}

func simulate(text string, u units, l *backend.Launch) error {
	_, entry, _ := strings.Cut(text, ".entry")
	_, body, _ := strings.Cut(entry, "{")
	var code [][]string
	for line := range strings.Lines(body) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n,;{}", r) })
		if len(words) > 0 && !strings.ContainsAny(words[0][:1], "./") {
			code = append(code, words)
		}
	}
	w := warp{u, l.Args[0].Buffer.(backend.HostBuffer).Bytes(), l.Args[2].Value, map[string]*lanes{}}
	for group := range l.Groups[0] {
		w.set("%tid.x", func(lane int) uint64 { return uint64(lane) })
		w.set("%ctaid.x", func(int) uint64 { return uint64(group) })
		for _, words := range code {
			if err := w.execute(words[0], words[1:]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *warp) set(register string, f func(lane int) uint64) {
	var x lanes
	for lane := range x {
		x[lane] = f(lane)
	}
	w.registers[register] = &x
}

// get returns a register, a constant or an address. Other names are zero.
func (w *warp) get(operand string) (x lanes) {
	name, offset, _ := strings.Cut(strings.Trim(operand, "[]"), "+")
	if r := w.registers[name]; r != nil {
		x = *r
	} else if offset == "" {
		offset = strings.Replace(name, "0d", "0x", 1)
	}
	n, _ := strconv.ParseInt(offset, 0, 64)
	for lane := range x {
		x[lane] += uint64(n)
	}
	return x
}

func (w *warp) execute(op string, operands []string) error {
	if name, ok := strings.CutPrefix(op, "mma.sync.aligned."); ok && shapes[name].a != nil {
		w.mma(shapes[name], operands)
		return nil
	}
	var x [4]lanes
	for i, operand := range operands[:min(len(operands), len(x))] {
		x[i] = w.get(operand)
	}
	le := binary.LittleEndian
	var f func(lane int) uint64
	switch op {
	case "ret":
		return nil
	case "st.global.u32", "st.global.f64":
		for lane, at := range x[0] {
			copy(w.memory[at:], le.AppendUint64(nil, x[1][lane])[:4+plus(4, op == "st.global.f64")])
		}
		return nil
	case "ld.global.u32":
		f = func(i int) uint64 { return uint64(le.Uint32(w.memory[x[1][i]:])) }
	case "ld.global.f64":
		f = func(i int) uint64 { return le.Uint64(w.memory[x[1][i]:]) }
	case "ld.param.u64":
		f = func(i int) uint64 {
			if strings.HasPrefix(operands[1], "[args") {
				return le.Uint64(w.args[x[1][i]:])
			}
			return 0
		}
	case "mov.u32", "mov.b32", "mov.u64", "mov.f64", "cvt.u64.u32", "cvta.to.global.u64":
		f = func(i int) uint64 { return x[1][i] }
	case "add.s64":
		f = func(i int) uint64 { return x[1][i] + x[2][i] }
	case "mul.lo.s64":
		f = func(i int) uint64 { return x[1][i] * x[2][i] }
	case "and.b64":
		f = func(i int) uint64 { return x[1][i] & x[2][i] }
	case "shl.b64":
		f = func(i int) uint64 { return x[1][i] << x[2][i] }
	case "shr.s64":
		f = func(i int) uint64 { return uint64(int64(x[1][i]) >> x[2][i]) }
	case "setp.nan.f64":
		f = func(i int) uint64 {
			return uint64(plus(1, math.IsNaN(math.Float64frombits(x[1][i])) || math.IsNaN(math.Float64frombits(x[2][i]))))
		}
	case "selp.f64":
		f = func(i int) uint64 { return x[2-x[3][i]][i] }
	default:
		return fmt.Errorf("the simulated warp lacks the instruction %s", op)
	}
	w.set(operands[0], f)
	return nil
}

// mma takes the registers of D, A, B and C, in that order.
func (w *warp) mma(s shape, registers []string) {
	if w.misplace != nil {
		s = w.misplace(s)
	}
	inA, inB, inC := 1, 1, 2
	if len(registers) > 6 {
		inA, inB, inC = 4, 2, 4
	}
	gather := func(registers []string, bits int, at func(g, q, i int) (int, int)) (m [32][32]uint64) {
		perRegister := max(32/bits, 1)
		for r, name := range registers {
			for lane, x := range w.registers[name] {
				for n := range perRegister {
					row, col := at(lane>>2, lane%4, r*perRegister+n)
					m[row][col] = x >> (n * bits)
				}
			}
		}
		return m
	}
	a, b := gather(registers[inC:][:inA], s.bits, s.a), gather(registers[inC+inA:][:inB], s.bits, s.b)
	c := gather(registers[inC+inA+inB:], 64, accumulator)
	for i, name := range registers[:inC] {
		w.set(name, func(lane int) uint64 {
			row, col := accumulator(lane>>2, lane%4, i)
			if s.bits == 8 {
				sum := int64(int32(c[row][col]))
				for k := range s.terms {
					sum += int64(int8(a[row][k])) * int64(int8(b[k][col]))
				}
				return uint64(uint32(w.ints(sum)))
			}
			x, y := make([]float64, s.terms), make([]float64, s.terms)
			for k := range s.terms {
				x[k], y[k] = math.Float64frombits(a[row][k]), math.Float64frombits(b[k][col])
			}
			return math.Float64bits(w.floats(x, y, math.Float64frombits(c[row][col])))
		})
	}
}
