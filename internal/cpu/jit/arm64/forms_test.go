package arm64

import (
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A form is an instruction, and what it becomes with its result in register 1
// and its operands in those that follow.
type form struct {
	op   lir.Op
	mem  ir.Mem
	typ  lir.Type
	args []lir.Type
	want string
}

const i32, i64, v32, v64, m64 = lir.I32, lir.I64, lir.V32, lir.V64, lir.M64

func arithmeticForms() (all []form) {
	add := func(op lir.Op, want string, typ lir.Type, args ...lir.Type) {
		all = append(all, form{op, ir.NoMem, typ, args, want})
	}
	for t, r := range map[lir.Type]string{i32: "w", i64: "x"} {
		sized := strings.NewReplacer("R", r).Replace
		for op, name := range map[lir.Op]string{
			ir.Add: "add", ir.Sub: "sub", ir.Mul: "mul", ir.DivU: "udiv", ir.And: "and", ir.Or: "orr", ir.Xor: "eor",
			ir.Shl: "lsl", ir.ShrU: "lsr", ir.ShrS: "asr",
		} {
			add(op, sized(name+" R1, R2, R3"), t, t, t)
		}
		for op, name := range map[lir.Op]string{ir.Eq: "eq", ir.Ne: "ne", ir.LtS: "lt", ir.LeS: "le", ir.LtU: "cc", ir.LeU: "ls"} {
			add(op, sized("cmp R2, R3; cset w1, "+name), i32, t, t)
		}
		add(ir.Select, sized("cmp R2, R3; csel x1, x4, x5, lt"), t, t, t, t, t)
		add(ir.Clz, sized("clz R1, R2"), t, t)
		add(lir.Ctz, sized("rbit R1, R2; clz R1, R1"), t, t)
		add(ir.Popcount, "dup v29.2d, x2; cnt v29.16b, v29.16b; addv b29, v29.8b; mov w1, v29.s[0]", t, t)
	}
	add(ir.MulHiU, "umull x1, w2, w3; lsr x1, x1, #32", i32, i32, i32)
	add(ir.MulHiU, "umulh x1, x2, x3", i64, i64, i64)
	add(ir.SExt, "sxtw x1, w2", i64, i32)
	add(ir.Narrow, "mov w1, w2", i32, i64)

	for t, lanes := range map[lir.Type]string{v32: ".4s", v64: ".2d"} {
		sized := strings.NewReplacer(".T", lanes).Replace
		for op, name := range map[lir.Op]string{
			ir.Add: "add", ir.Sub: "sub", ir.Shl: "ushl", ir.FAdd: "fadd", ir.FSub: "fsub", ir.FMul: "fmul", ir.FDiv: "fdiv",
		} {
			add(op, sized(name+" v1.T, v2.T, v3.T"), t, t, t)
		}
		for op, name := range map[lir.Op]string{ir.And: "and", ir.Or: "orr", ir.Xor: "eor", lir.AndNot: "bic"} {
			add(op, name+" v1.16b, v2.16b, v3.16b", t, t, t)
		}
		for op, name := range map[lir.Op]string{ir.Eq: "cmeq", ir.LtS: "cmgt", ir.LtU: "cmhi", ir.FEq: "fcmeq", ir.FLt: "fcmgt", ir.FLe: "fcmge"} {
			add(op, sized(name+" v1.T, v3.T, v2.T"), t.Mask(), t, t)
		}
		for op, name := range map[lir.Op]string{
			ir.Sqrt: "fsqrt", ir.Floor: "frintm", ir.Ceil: "frintp", ir.Trunc: "frintz", ir.RoundEven: "frintn",
			ir.SToFloat: "scvtf", ir.UToFloat: "ucvtf", ir.FloatToS: "fcvtzs", ir.FloatToU: "fcvtzu", lir.Truncate: "fcvtzs",
		} {
			add(op, sized(name+" v1.T, v2.T"), t, t)
		}
		add(ir.ShrU, sized("neg v30.T, v3.T; ushl v1.T, v2.T, v30.T"), t, t, t)
		add(ir.ShrS, sized("neg v30.T, v3.T; sshl v1.T, v2.T, v30.T"), t, t, t)
		add(ir.FNe, sized("fcmeq v1.T, v2.T, v3.T; mvn v1.16b, v1.16b"), t.Mask(), t, t)
		add(ir.FMA, sized("mov v1.16b, v4.16b; fmla v1.T, v2.T, v3.T"), t, t, t, t)
		add(ir.Select, "mov v1.16b, v2.16b; bsl v1.16b, v3.16b, v4.16b", t, t.Mask(), t, t)
		add(lir.Bits, bitsOf("2", "1"), i32, t.Mask())
	}
	for op, name := range map[lir.Op]string{ir.Mul: "mul", ir.MinS: "smin", ir.MinU: "umin", ir.MaxS: "smax", ir.MaxU: "umax"} {
		add(op, name+" v1.4s, v2.4s, v3.4s", v32, v32, v32)
	}
	add(ir.Clz, "clz v1.4s, v2.4s", v32, v32)
	add(ir.Popcount, "cnt v1.16b, v2.16b; uaddlp v1.8h, v1.16b; uaddlp v1.4s, v1.8h; uaddlp v1.2d, v1.4s", v64, v64)
	add(ir.MulHiU, "umull v31.2d, v2.2s, v3.2s; umull2 v1.2d, v2.4s, v3.4s; uzp2 v1.4s, v31.4s, v1.4s", v32, v32, v32)
	add(lir.MulWide, "xtn v29.2s, v2.2d; xtn v30.2s, v3.2d; umull v1.2d, v29.2s, v30.2s", v64, v64, v64)
	add(ir.SExt, "sxtl v1.2d, v2.2s", v64, v32)
	add(ir.ZExt, "uxtl v1.2d, v2.2s", v64, v32)
	add(ir.Narrow, "uzp1 v1.4s, v2.4s, v3.4s", v32, v64, v64)
	add(ir.SToFloat, "sxtl v1.2d, v2.2s; scvtf v1.2d, v1.2d", v64, v32)
	add(ir.FromHalf, "xtn v1.4h, v2.4s; fcvtl v1.4s, v1.4h", v32, v32)
	add(ir.ToHalf, "fcvtn v1.4h, v2.4s; uxtl v1.4s, v1.4h", v32, v32)
	add(ir.FloatConv, "fcvtl v1.2d, v2.2s", v64, v32)
	add(ir.FloatConv, "fcvtn v1.2s, v2.2d; fcvtn2 v1.4s, v3.2d", v32, v64, v64)
	add(lir.Splat, "dup v1.4s, w2", v32, i32)
	add(lir.First, "mov x1, v2.d[0]", i64, v64)
	add(lir.Permute, "ldr q29, .+0x0; and v30.16b, v3.16b, v29.16b; ldr q31, .+0x0; ldr q29, .+0x0; "+
		"mla v31.4s, v30.4s, v29.4s; tbl v1.16b, {v2.16b}, v31.16b", v32, v32, v32)
	return all
}

// bitsOf returns the code that puts the bits of one register's mask into another.
func bitsOf(mask, to string) string {
	return "ldr q30, .+0x0; and v29.16b, v" + mask + ".16b, v30.16b; addv s29, v29.4s; mov w" + to + ", v29.s[0]"
}

func memoryForms() (all []form) {
	add := func(op lir.Op, mem ir.Mem, want string, typ lir.Type, args ...lir.Type) {
		all = append(all, form{op, mem, typ, append([]lir.Type{i64}, args...), strings.ReplaceAll(want, "@", "[x2,x3]")})
	}
	for mem, want := range map[ir.Mem][4]string{
		ir.MemU8:  {"ldrb w1, @", "ldr s1, @; uxtl v1.8h, v1.8b; uxtl v1.4s, v1.4h", "strb w4, @", "xtn v29.4h, v4.4s; xtn v29.8b, v29.8h; str s29, @"},
		ir.MemS16: {"ldrsh w1, @", "ldr d1, @; sxtl v1.4s, v1.4h", "strh w4, @", "xtn v29.4h, v4.4s; str d29, @"},
		ir.MemF32: {"ldr w1, @", "ldr q1, @", "str w4, @", "str q4, @"},
		ir.MemI64: {"ldr x1, @", "ldr q1, @", "str x4, @", "str q4, @"},
	} {
		for i, t := range []lir.Type{i32, v32} {
			if mem.Size() == 8 {
				t = t.OtherWidth()
			}
			add(ir.Load, mem, want[i], t, i64)
			add(ir.Store, mem, want[2+i], lir.Void, i64, t)
		}
	}
	add(lir.LoadSigned, ir.MemI32, "ldrsw x1, @", i64, i64)
	add(lir.LoadFloat16, ir.MemU16, "ldr d1, @; fcvtl v1.4s, v1.4h", v32, i64)
	add(lir.StoreFirst, ir.MemF32, "str s4, @", lir.Void, i64, v32)
	add(lir.StoreFirst, ir.MemF64, "str d4, @", lir.Void, i64, v64)
	const address = "add x14, x2, x3; "
	add(lir.LoadSplat, ir.MemF32, address+"ld1r {v1.4s}, [x14]", v32, i64)
	add(lir.LoadSplat, ir.MemF64, address+"ld1r {v1.2d}, [x14]", v64, i64)
	add(ir.AtomicAdd, ir.MemI64, address+"ldaxr x13, [x14]; add x16, x13, x4; stlxr w17, x16, [x14]; cbnz w17, .+0xfffffffffffffff4; mov x1, x13", i64, i64, i64)
	add(ir.AtomicSwap, ir.MemI32, address+"ldaxr w13, [x14]; stlxr w17, w4, [x14]; cbnz w17, .+0xfffffffffffffff8; mov x1, x13", i32, i64, i32)
	add(ir.AtomicCAS, ir.MemI32, address+"ldaxr w13, [x14]; cmp w13, w4; b.ne .+0xc; stlxr w17, w5, [x14]; cbnz w17, .+0xfffffffffffffff0; mov x1, x13", i32, i64, i32, i32)

	start := bitsOf("5", "13") + fmt.Sprintf("; add x16, x26, #%#x", frame.Registers)
	lanes := func(each string) string {
		return strings.NewReplacer("I", "0", "BIT", "0x1", "AT", "0x0").Replace(each) + strings.NewReplacer("I", "1", "BIT", "0x2", "AT", "0x8").Replace(each)
	}
	const indexed, diverted = "; mov x15, v3.d[I]; add x15, x2, x15", "; tst w13, #BIT; csel x15, x15, x16, ne"
	add(lir.Gather, ir.MemI64, start+"; movi v1.2d, #0x0"+lanes(indexed+diverted+"; ld1 {v1.d}[I], [x15]"), v64, v64, v64, m64)
	add(lir.Scatter, ir.MemI64, start+lanes(indexed+diverted+"; st1 {v4.d}[I], [x15]"), lir.Void, v64, v64, m64)
	add(lir.StoreMasked, ir.MemI64, start+"; add x14, x2, x3"+lanes("; add x15, x14, #AT"+diverted+"; st1 {v4.d}[I], [x15]"), lir.Void, i64, v64, m64)
	return all
}

// encode encodes f, with its result and then its operands at the given places.
func (f form) encode(a *assembler, loc func(i int) lir.Loc) {
	in := &lir.Instr{Op: f.op, Type: f.typ, Mem: f.mem, Cond: ir.LtS, Loc: loc(0)}
	for i, t := range f.args {
		in.Args[i] = &lir.Instr{Type: t, Loc: loc(i + 1)}
	}
	a.Instr(in)
}

func inOrder(i int) lir.Loc { return reg(1 + i).loc() }

func TestInstructions(t *testing.T) {
	for _, f := range append(arithmeticForms(), memoryForms()...) {
		a := newAssembler()
		if f.encode(a, inOrder); a.listing(t) != f.want {
			t.Errorf("%s.%v:\n got %s\nwant %s", lir.Name(f.op), f.typ, a.listing(t), f.want)
		}
	}
}

// TestLSE takes its encodings from Go's assembler, since the decoder lacks them.
func TestLSE(t *testing.T) {
	for op, want := range map[lir.Op]pair{
		ir.AtomicAdd:  {0xb8e401cd, 0xf8e401cd}, // LDADDAL R4, (R14), R13
		ir.AtomicSwap: {0xb8e481cd, 0xf8e481cd}, // SWPAL R4, (R14), R13
		ir.AtomicCAS:  {0x88edfdc5, 0xc8edfdc5}, // CASAL R13, (R14), R5
	} {
		for typ, mem := range map[lir.Type]ir.Mem{i32: ir.MemI32, i64: ir.MemI64} {
			a := NEON{LSE: true}.NewAssembler(0).(*assembler)
			form{op: op, mem: mem, typ: typ, args: []lir.Type{i64, i64, typ, typ}}.encode(a, inOrder)
			if got := a.text[len(a.text)-2]; got != want.at(typ) {
				t.Errorf("%s.%v: got %#x, want %#x", op, typ, got, want.at(typ))
			}
		}
	}
}

func TestShuffles(t *testing.T) {
	for from, want := range map[[4]uint32]string{
		{0, 2, 4, 6}: "uzp1 v1.4s, v2.4s, v3.4s", {1, 3, 5, 7}: "uzp2 v1.4s, v2.4s, v3.4s",
		{0, 4, 1, 5}: "zip1 v1.4s, v2.4s, v3.4s", {2, 6, 3, 7}: "zip2 v1.4s, v2.4s, v3.4s",
		{0, 4, 2, 6}: "trn1 v1.4s, v2.4s, v3.4s", {1, 5, 3, 7}: "trn2 v1.4s, v2.4s, v3.4s",
		{0, 1, 4, 5}: "zip1 v1.2d, v2.2d, v3.2d", {2, 3, 6, 7}: "zip2 v1.2d, v2.2d, v3.2d",
		{3, 4, 5, 6}: "ext v1.16b, v2.16b, v3.16b, #12", {6, 6, 6, 6}: "dup v1.4s, v3.s[2]",
		{7, 0, 3, 3}: "ldr q31, .+0x0; mov v30.16b, v3.16b; mov v29.16b, v2.16b; tbl v1.16b, {v29.16b, v30.16b}, v31.16b",
	} {
		data, _ := binary.Append(nil, binary.LittleEndian, from) // an array of numbers cannot fail
		a, in := newAssembler(), &lir.Instr{Op: lir.Shuffle, Type: v32, Loc: inOrder(0)}
		in.Args = [4]*lir.Instr{{Type: v32, Loc: inOrder(1)}, {Type: v32, Loc: inOrder(2)}, {Data: string(data)}}
		if a.Instr(in); a.listing(t) != want {
			t.Errorf("%v:\n got %s\nwant %s", from, a.listing(t), want)
		}
	}
}

// TestReservedRegisters tries each instruction with its values in every mix of
// places. No emulator minds R18, and few signals arrive at the wrong moment.
func TestReservedRegisters(t *testing.T) {
	a, places := newAssembler(), []lir.Loc{reg(0).loc(), reg(24).loc(), field(1 << 20)}
	for _, f := range append(arithmeticForms(), memoryForms()...) {
		for mix := range int(math.Pow(3, float64(1+len(f.args)))) {
			f.encode(a, func(i int) lir.Loc { return places[mix/int(math.Pow(3, float64(i)))%3] })
		}
	}
	for _, op := range []lir.Op{lir.Pause, lir.Poll, lir.Switch, ir.Return} {
		a.Instr(&lir.Instr{Op: op, Imm: 12345})
	}
	a.Finish() // which names every register that can be allocated
	reserved := regexp.MustCompile(`\b([wx](18|27|28|29|30)|w?sp|blr?)\b`)
	for line := range strings.SplitSeq(a.listing(t), "; ") {
		if reserved.MatchString(line) {
			t.Fatal(line)
		}
	}
}
