package amd64

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
	"github.com/lockstep-go/lockstep/internal/testing/disasm"
)

func newAVX2() avx2 { return avx2{newAssembler(0)} }

func listing(t *testing.T, text []byte) string {
	t.Helper()
	return strings.Join(disasm.AMD64(t, text), "; ")
}

func TestEveryAddress(t *testing.T) {
	names := strings.Fields("rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15")
	for base := range reg(16) {
		for index := noReg; index < 16; index++ {
			for shift, disp := range []int32{0, -128, 128, math.MinInt32} {
				if index == rsp {
					continue
				}
				address := names[base]
				if index != noReg {
					address += []string{"+", "+2*", "+4*", "+8*"}[shift] + names[index]
				}
				if disp != 0 {
					address += fmt.Sprintf("%+#x", disp)
				}
				a, o := newAVX2(), operand{inMemory, base, index, uint8(shift), disp}
				a.load(15-base, o)
				a.loadVector(15-base, o)
				want := fmt.Sprintf("mov %s, qword ptr [%s]; vmovups ymm%d, ymmword ptr [%[2]s]", names[15-base], address, 15-base)
				// The decoder shows some displacements of 32 bits without their sign.
				if got := strings.ReplaceAll(listing(t, a.text), "+0x80000000", "-0x80000000"); got != want {
					t.Fatalf("got %q, want %q", got, want)
				}
			}
		}
	}
}

// A form is an instruction, and the names of what it becomes when its values have different registers.
type form struct {
	op   lir.Op
	mem  ir.Mem
	typ  lir.Type
	args []lir.Type
	want string
	imm  int64
}

func forms() (all []form) {
	const i32, i64, v32, v64, m32, m64 = lir.I32, lir.I64, lir.V32, lir.V64, lir.M32, lir.M64
	add := func(op lir.Op, mem ir.Mem, want string, typ lir.Type, args ...lir.Type) {
		all = append(all, form{op: op, mem: mem, typ: typ, args: args, want: want})
	}
	for op, names := range map[lir.Op][2]string{
		ir.Add: {"vpaddd", "vpaddq"}, ir.Sub: {"vpsubd", "vpsubq"}, ir.Mul: {"vpmulld"}, lir.MulWide: {1: "vpmuludq"},
		ir.And: {"vpand", "vpand"}, ir.Or: {"vpor", "vpor"}, ir.Xor: {"vpxor", "vpxor"}, lir.AndNot: {"vpandn", "vpandn"},
		ir.Shl: {"vpsllvd", "vpsllvq"}, ir.ShrU: {"vpsrlvd", "vpsrlvq"}, ir.ShrS: {"vpsravd"},
		ir.MinS: {"vpminsd"}, ir.MinU: {"vpminud"}, ir.MaxS: {"vpmaxsd"}, ir.MaxU: {"vpmaxud"},
		ir.Eq: {"vpcmpeqd", "vpcmpeqq"}, ir.LtS: {"vpcmpgtd", "vpcmpgtq"}, lir.Permute: {"vpermd"},
	} {
		for wide, t := range []lir.Type{v32, v64} {
			if names[wide] != "" {
				add(op, 0, names[wide], t, t, t)
			}
		}
	}
	for t, suffix := range map[lir.Type]string{v32: "ps", v64: "pd"} {
		for op, name := range map[lir.Op]string{
			ir.FAdd: "vadd", ir.FSub: "vsub", ir.FMul: "vmul", ir.FDiv: "vdiv", ir.Sqrt: "vsqrt", ir.Floor: "vround",
			ir.FEq: "vcmpeq", ir.FNe: "vcmpneq",
		} {
			add(op, 0, name+suffix, t, t, t)
		}
		add(ir.FMA, 0, "vmovups vfmadd231"+suffix, t, t, t, t)
		add(ir.Select, 0, "vblendv"+suffix, t, t.Mask(), t, t)
		add(lir.Bits, 0, "vmovmsk"+suffix, i32, t.Mask())
	}
	for op, want := range map[lir.Op]string{
		ir.Add: "lea", ir.Sub: "mov sub", ir.Mul: "mov imul", ir.And: "mov and", ir.Or: "mov or", ir.Xor: "mov xor",
		ir.Shl: "shlx", ir.ShrU: "shrx", ir.ShrS: "sarx", ir.MulHiU: "mov mul mov", ir.DivU: "mov xor div mov",
		ir.Clz: "lzcnt", lir.Ctz: "tzcnt", ir.Popcount: "popcnt", ir.Eq: "cmp setz movzx", ir.Ne: "cmp setnz movzx",
		ir.LtS: "cmp setl movzx", ir.LeS: "cmp setle movzx", ir.LtU: "cmp setb movzx", ir.LeU: "cmp setbe movzx",
	} {
		add(op, 0, want, i32, i32, i32)
		add(op, 0, want, i64, i64, i64)
	}
	for mem, want := range map[ir.Mem][4]string{
		ir.MemU8:  {"movzx", "vpmovzxbd", "mov", "vpshufb vextracti128 vpunpckldq vmovq"},
		ir.MemS8:  {"movsx", "vpmovsxbd", "mov", "vpshufb vextracti128 vpunpckldq vmovq"},
		ir.MemU16: {"movzx", "vpmovzxwd", "mov", "vpshufb vpermq vmovups"},
		ir.MemS16: {"movsx", "vpmovsxwd", "mov", "vpshufb vpermq vmovups"},
		ir.MemF32: {"mov", "vmovups", "mov", "vmovups"},
	} {
		for i, t := range []lir.Type{i32, v32} {
			add(ir.Load, mem, want[i], t, i64, i64)
			add(ir.Store, mem, want[2+i], lir.Void, i64, i64, t)
		}
	}
	add(ir.SExt, 0, "movsxd", i64, i32)
	add(ir.SExt, 0, "vpmovsxdq", v64, v32)
	add(ir.ZExt, 0, "vpmovzxdq", v64, v32)
	add(ir.Narrow, 0, "vshufps vpermq", v32, v64, v64)
	add(ir.SToFloat, 0, "vcvtdq2ps", v32, v32)
	add(ir.SToFloat, 0, "vcvtdq2pd", v64, v32)
	add(ir.FloatConv, 0, "vcvtps2pd", v64, v32)
	add(ir.FloatConv, 0, "vcvtpd2ps vcvtpd2ps vinserti128", v32, v64, v64)
	add(ir.FromHalf, 0, "vpshufb vpermq vcvtph2ps", v32, v32)
	add(ir.ToHalf, 0, "vcvtps2ph vpmovzxwd", v32, v32)
	add(ir.FloatToS, 0, "vcmpeqps vpand vcmpps vcvttps2dq vpxor", v32, v32)
	add(lir.Splat, 0, "vmovd vpbroadcastd", v32, i32)
	add(lir.Splat, 0, "vmovq vpbroadcastq", v64, i64)
	add(lir.First, 0, "vmovq", i64, v64)
	add(lir.LoadSplat, ir.MemF32, "vpbroadcastd", v32, i64, i64)
	add(lir.LoadSigned, ir.MemI32, "movsxd", i64, i64, i64)
	add(lir.LoadFloat16, ir.MemU16, "vcvtph2ps", v32, i64, i64)
	add(lir.LoadHalves, ir.MemI32, "vmovups vinserti128", v32, i64, i64, i64)
	add(lir.StoreFirst, ir.MemF32, "vmovd", lir.Void, i64, i64, v32)
	add(lir.StoreFirst, ir.MemF64, "vmovq", lir.Void, i64, i64, v64)
	add(lir.Gather, ir.MemI32, "vmovups vpxor vpgatherdd", v32, i64, v32, v32, m32)
	add(lir.Gather, ir.MemI64, "vmovups vpxor vpgatherqq", v64, i64, v64, v64, m64)
	add(lir.StoreMasked, ir.MemI32, "vpmaskmovd", lir.Void, i64, i64, v32, m32)
	add(lir.StoreMasked, ir.MemI64, "vpmaskmovq", lir.Void, i64, i64, v64, m64)
	add(ir.AtomicAdd, ir.MemI64, "mov xadd mov", i64, i64, i64, i64)
	add(ir.AtomicSwap, ir.MemI32, "mov xchg mov", i32, i64, i64, i32)
	add(ir.AtomicCAS, ir.MemI32, "mov lea mov mov cmpxchg mov mov", i32, i64, i64, i32, i32)
	return all
}

// encode returns the code of f, with its result and then its operands at the given places.
func (f form) encode(isa emit.ISA, loc func(i int) lir.Loc) []byte {
	a, in := isa.NewAssembler(0), &lir.Instr{Op: f.op, Type: f.typ, Mem: f.mem, Imm: f.imm, Loc: loc(0)}
	for i, t := range f.args {
		in.Args[i] = &lir.Instr{Type: t, Loc: loc(i + 1)}
	}
	a.Instr(in)
	return a.(interface{ encoded() []byte }).encoded()
}

func (a *assembler) encoded() []byte { return a.text }

func register(n int) lir.Loc { return lir.Loc{Kind: lir.Register, N: int32(n)} }

func TestInstructions(t *testing.T) {
	for _, f := range forms() {
		var names []string
		for line := range strings.SplitSeq(listing(t, f.encode(AVX2{}, func(i int) lir.Loc { return register(6 + i) })), "; ") {
			line, locked := strings.CutPrefix(line, "lock ")
			name := strings.Fields(line)[0]
			if names = append(names, name); locked != (name == "xadd" || name == "cmpxchg") && name != "xchg" {
				t.Errorf("%s: locked is %v", line, locked)
			}
		}
		if got := strings.Join(names, " "); got != f.want {
			t.Errorf("%s.%v: got %q, want %q", lir.Name(f.op), f.typ, got, f.want)
		}
	}
}

// TestNoLegacySSE tries each instruction with its values in every mix of places.
func TestNoLegacySSE(t *testing.T) {
	places := []lir.Loc{register(1), register(13), {Kind: lir.Slot, N: 4096}}
	for _, f := range forms() {
		for mix := range int(math.Pow(3, float64(1+len(f.args)))) {
			text := f.encode(AVX2{}, func(i int) lir.Loc { return places[mix/int(math.Pow(3, float64(i)))%3] })
			for line := range strings.SplitSeq(listing(t, text), "; ") {
				if strings.Contains(line, "mm") && line[0] != 'v' {
					t.Errorf("%s.%v: %s", lir.Name(f.op), f.typ, line)
				}
			}
		}
	}
}

func TestByteRegisters(t *testing.T) {
	a := newAVX2()
	for _, r := range []reg{rbx, 6, 14} {
		a.legacy(storeByte, r, memory(rax, 0))
	}
	const want = "mov byte ptr [rax], bl; mov byte ptr [rax], sil; mov byte ptr [rax], r14b"
	if got := listing(t, a.text); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
