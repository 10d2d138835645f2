package amd64

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// disassemble has GNU objdump list some pieces of code, so that encodings are
// checked on processors that cannot run them.
func disassemble(t *testing.T, pieces [][]byte) []string {
	t.Helper()
	if help, err := exec.CommandContext(t.Context(), "objdump", "--help").Output(); err != nil || !strings.Contains(string(help), "i386:x86-64") {
		t.Skip("there is no GNU objdump for x86-64")
	}
	var text []byte
	for _, piece := range pieces {
		text = append(append(text, piece...), 0xc3)
	}
	file := filepath.Join(t.TempDir(), "code")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), "objdump", "-D", "-bbinary", "-mi386:x86-64", "-Mintel", "--no-show-raw-insn", file).Output()
	if err != nil {
		t.Fatal(err)
	}
	var listings, lines []string
	for line := range strings.Lines(string(out)) {
		_, line, ok := strings.Cut(line, ":\t")
		line, _, _ = strings.Cut(noise.Replace(line), "#")
		if line = strings.Join(strings.Fields(line), " "); line == "ret" {
			listings, lines = append(listings, strings.Join(lines, "; ")), nil
		} else if ok {
			lines = append(lines, inPoolSyntax.ReplaceAllString(line, "[const]"))
		}
	}
	if len(listings) != len(pieces) {
		t.Fatalf("%d pieces read as %d:\n%s", len(pieces), len(listings), out)
	}
	return listings
}

var noise = strings.NewReplacer(" PTR ", " ", "{evex} ", "")

var inPoolSyntax = regexp.MustCompile(`\[rip\+\w+\]`)

// avx512Forms returns forms whose want is their whole listing. In it $0 is the
// number of the result's register, and $1 to $4 those of the operands'. The
// address of an access is [@], and scalars are rsi, rdi and so on, in order.
func avx512Forms() (all []form) {
	const i32, i64, v32, v64, m32, m64, void = lir.I32, lir.I64, lir.V32, lir.V64, lir.M32, lir.M64, lir.Void
	add := func(op lir.Op, mem ir.Mem, want string, typ lir.Type, args ...lir.Type) {
		all = append(all, form{op: op, mem: mem, typ: typ, args: args, want: want})
	}
	for _, w := range []struct {
		t            lir.Type
		mem          ir.Mem
		i, f, k, ptr string
	}{{v32, ir.MemI32, "d", "ps", "w", "DWORD"}, {v64, ir.MemI64, "q", "pd", "b", "QWORD"}} {
		t, m, bits := w.t, w.t.Mask(), fmt.Sprint(w.t.Bits())
		for op, name := range map[lir.Op]string{
			ir.Add: "vpadd" + w.i, ir.Sub: "vpsub" + w.i, ir.And: "vpand" + w.i, ir.Or: "vpor" + w.i, ir.Xor: "vpxor" + w.i,
			ir.Shl: "vpsllv" + w.i, ir.ShrU: "vpsrlv" + w.i, ir.ShrS: "vpsrav" + w.i,
			ir.MinS: "vpmins" + w.i, ir.MinU: "vpminu" + w.i, ir.MaxS: "vpmaxs" + w.i, ir.MaxU: "vpmaxu" + w.i,
			ir.FAdd: "vadd" + w.f, ir.FSub: "vsub" + w.f, ir.FMul: "vmul" + w.f, ir.FDiv: "vdiv" + w.f,
		} {
			add(op, 0, name+" zmm$0,zmm$1,zmm$2", t, t, t)
		}
		for op, name := range map[lir.Op]string{
			ir.Eq: "vpcmpeq" + w.i, ir.LtS: "vpcmplt" + w.i, ir.LtU: "vpcmpltu" + w.i,
			ir.FEq: "vcmpeq" + w.f, ir.FNe: "vcmpneq" + w.f, ir.FLt: "vcmplt_oq" + w.f, ir.FLe: "vcmple_oq" + w.f,
		} {
			add(op, 0, name+" k$0,zmm$1,zmm$2", m, t, t)
		}
		for op, name := range map[lir.Op]string{ir.And: "kand", ir.Or: "kor", ir.Xor: "kxor", lir.AndNot: "kandn"} {
			add(op, 0, name+w.k+" k$0,k$2,k$1", m, m, m)
		}
		for op, mode := range map[lir.Op]string{ir.RoundEven: "8", ir.Floor: "9", ir.Ceil: "a", ir.Trunc: "b"} {
			add(op, 0, "vrndscale"+w.f+" zmm$0,zmm$1,0x"+mode, t, t)
		}
		for op, name := range map[lir.Op]string{
			ir.Sqrt: "vsqrt" + w.f, ir.Clz: "vplzcnt" + w.i,
			ir.SToFloat: "vcvt" + w.i + "q2" + w.f, ir.UToFloat: "vcvtu" + w.i + "q2" + w.f, lir.Truncate: "vcvtt" + w.f + "2" + w.i + "q",
		} {
			add(op, 0, name+" zmm$0,zmm$1", t, t)
		}
		constant := w.ptr + " BCST [const]"
		add(ir.FloatToS, 0, "vcmpeq"+w.f+" k1,zmm$1,zmm$1; vcvtt"+w.f+"2"+w.i+"q zmm15{k1}{z},zmm$1; "+
			"vcmpge_oq"+w.f+" k1,zmm$1,"+constant+"; vpblendm"+w.i+" zmm$0{k1},zmm15,"+constant, t, t)
		add(ir.FloatToU, 0, "vcmpgt_oq"+w.f+" k1,zmm$1,"+constant+"; vcvtt"+w.f+"2u"+w.i+"q zmm$0{k1}{z},zmm$1", t, t)
		add(lir.AndNot, 0, "vpandn"+w.i+" zmm$0,zmm$2,zmm$1", t, t, t)
		add(ir.FMA, 0, "vmovups zmm$0,zmm$3; vfmadd231"+w.f+" zmm$0,zmm$1,zmm$2", t, t, t, t)
		for imm, name := range map[int64]string{negatedAddend: "vfmsub", negatedProduct: "vfnmadd", negatedAddend | negatedProduct: "vfnmsub"} {
			add(ir.FMA, 0, "vmovups zmm$0,zmm$3; "+name+"231"+w.f+" zmm$0,zmm$1,zmm$2", t, t, t, t)
			all[len(all)-1].imm = imm
		}
		add(ir.Select, 0, "vpblendm"+w.i+" zmm$0{k$1},zmm$3,zmm$2", t, m, t, t)
		add(ir.Sub, 0, "vmovups zmm$0,zmm$3; vpsub"+w.i+" zmm$0{k$4},zmm$1,zmm$2", t, t, t, t, m)
		add(ir.Canonicalize, 0, "vmovups zmm$0,zmm$3; vfixupimm"+w.f+" zmm$0,zmm$1,"+constant+",0x0", t, t, t, t)
		add(lir.Ternary, 0, "vmovups zmm$0,zmm$1; vpternlog"+w.i+" zmm$0,zmm$2,zmm$3,0x0", t, t, t, t)
		add(ir.FLt, 0, "vcmpnlt_uq"+w.f+" k$0{k$4},zmm$1,zmm$2", m, t, t, t, m)
		all[len(all)-1].imm = 1
		add(ir.Not, 0, "knot"+w.k+" k$0,k$1", m, m)
		add(lir.Bits, 0, "kmovw esi,k$1", i32, m)
		add(lir.LoadSplat, w.mem, "vpbroadcast"+w.i+" zmm$0,"+w.ptr+" [@]", t, i64, i64)
		add(ir.Load, w.mem, "vmovdqu"+bits+" zmm$0,ZMMWORD [@]", t, i64, i64)
		add(lir.LoadMasked, w.mem, "vmovdqu"+bits+" zmm$0{k$4}{z},ZMMWORD [@]", t, i64, i64, t, m)
		add(ir.Store, w.mem, "vmovdqu"+bits+" ZMMWORD [@],zmm$3", void, i64, i64, t)
		add(lir.StoreMasked, w.mem, "vmovdqu"+bits+" ZMMWORD [@]{k$4},zmm$3", void, i64, i64, t, m)
		each := w.ptr + " [rdi+zmm$2*1+0x40]"
		add(lir.Gather, w.mem, "kmovw k1,k$4; vpxord xmm$0,xmm$0,xmm$0; vpgather"+w.i+w.i+" zmm$0{k1},"+each, t, i64, t, t, m)
		add(lir.Scatter, w.mem, "kmovw k1,k$4; vpscatter"+w.i+w.i+" "+each+"{k1},zmm$3", void, i64, t, t, m)
	}
	for mem, names := range map[ir.Mem][3]string{
		ir.MemU8: {"vpmovzxbd", "vpmovdb", "XMMWORD"}, ir.MemS8: {"vpmovsxbd", "vpmovdb", "XMMWORD"},
		ir.MemU16: {"vpmovzxwd", "vpmovdw", "YMMWORD"}, ir.MemS16: {"vpmovsxwd", "vpmovdw", "YMMWORD"},
	} {
		at := names[2] + " [@]"
		add(ir.Load, mem, names[0]+" zmm$0,"+at, v32, i64, i64)
		add(lir.LoadMasked, mem, names[0]+" zmm$0{k$4}{z},"+at, v32, i64, i64, v32, m32)
		add(ir.Store, mem, names[1]+" "+at+",zmm$3", void, i64, i64, v32)
		add(lir.StoreMasked, mem, names[1]+" "+at+"{k$4},zmm$3", void, i64, i64, v32, m32)
	}
	for op, name := range map[lir.Op]string{ir.SExt: "vpmovsxdq", ir.ZExt: "vpmovzxdq", ir.SToFloat: "vcvtdq2pd", ir.FloatConv: "vcvtps2pd"} {
		add(op, 0, name+" zmm$0,ymm$1", v64, v32)
		add(op, 0, "vextracti32x8 ymm$0,zmm$1,0x1; "+name+" zmm$0,ymm$0", v64, v32)
		all[len(all)-1].imm = 1
	}
	add(ir.SExt, 0, "kmovb k$0,k$1", m64, m32)
	add(ir.SExt, 0, "kshiftrw k$0,k$1,0x8", m64, m32)
	all[len(all)-1].imm = 1
	add(ir.Narrow, 0, "kunpckbw k$0,k$2,k$1", m32, m64, m64)
	add(ir.Narrow, 0, "vmovups zmm$0,ZMMWORD [const]; vpermi2d zmm$0,zmm$1,zmm$2", v32, v64, v64)
	add(ir.FromHalf, 0, "vpmovdw ymm$0,zmm$1; vcvtph2ps zmm$0,ymm$0", v32, v32)
	add(lir.LoadFloat16, ir.MemU16, "vcvtph2ps zmm$0,YMMWORD [@]", v32, i64, i64)
	add(ir.ToHalf, 0, "vcvtps2ph ymm$0,zmm$1,0x0; vpmovzxwd zmm$0,ymm$0", v32, v32)
	add(ir.FloatConv, 0, "vcvtpd2ps ymm15,zmm$2; vcvtpd2ps ymm$0,zmm$1; vinserti32x8 zmm$0,zmm$0,ymm15,0x1", v32, v64, v64)
	add(ir.Mul, 0, "vpmulld zmm$0,zmm$1,zmm$2", v32, v32, v32)
	add(ir.Mul, 0, "vpxord xmm$0,xmm$0,xmm$0; vpmullq zmm$0,zmm$1,zmm$2", v64, v64, v64)
	add(lir.RsqrtEstimate, 0, "vrsqrt14ps zmm$0,zmm$1", v32, v32)
	add(lir.RsqrtEstimate, 0, "vrsqrt14ps zmm$0{k$4}{z},zmm$1", v32, v32, v32, v32, m32)
	add(lir.PermutePair, 0, "vmovups zmm$0,zmm$3; vpermi2d zmm$0,zmm$1,zmm$2", v32, v32, v32, v32)
	add(lir.Prefetch, ir.MemU8, "prefetcht0 BYTE [@]", void, i64, i64)
	add(lir.PrefetchStore, ir.MemU8, "prefetchw BYTE [@]", void, i64, i64)
	add(lir.MulWide, 0, "vpmuludq zmm$0,zmm$1,zmm$2", v64, v64, v64)
	add(lir.Permute, 0, "vpxord xmm$0,xmm$0,xmm$0; vpermd zmm$0,zmm$2,zmm$1", v32, v32, v32)
	add(lir.Splat, 0, "vpbroadcastd zmm$0,edi", v32, i32)
	add(lir.Splat, 0, "vpbroadcastq zmm$0,rdi", v64, i64)
	add(lir.First, 0, "vmovd esi,xmm$1", i32, v32)
	add(lir.First, 0, "vmovq rsi,xmm$1", i64, v64)
	for i, f := range all {
		if f.mem != ir.NoMem {
			all[i].imm = 0x40
		}
	}
	return all
}

func TestAVX512Instructions(t *testing.T) {
	var pieces [][]byte
	var wants []string
	for _, f := range avx512Forms() {
		// Each bit of each vector's number is both set and clear.
		for _, vector := range [][5]int{{0, 1, 2, 3, 4}, {31, 30, 29, 28, 27}, {8, 16, 13, 23, 9}, {23, 13, 16, 8, 20}} {
			types, names := append([]lir.Type{f.typ}, f.args...), []string{"[@]", "[rdi+r8*1+0x40]"}
			pieces = append(pieces, f.encode(AVX512{}, func(i int) lir.Loc {
				n := [...]int{scalars: 6 + i, vectors: vector[i], masks: 2 + (vector[0]+i)%6}[AVX512{}.Class(types[i])]
				names = append(names, fmt.Sprint("$", i), fmt.Sprint(n))
				return register(n)
			}))
			wants = append(wants, strings.NewReplacer(names...).Replace(f.want))
		}
	}
	for i, got := range disassemble(t, pieces) {
		if got != wants[i] {
			t.Errorf("got  %s\nwant %s", got, wants[i])
		}
	}
}

// TestAVX512Slots tries each instruction with its values in every mix of
// places. Displacements are in units that depend on the instruction.
func TestAVX512Slots(t *testing.T) {
	const near, far = 0xc0, 0x4000
	places := []lir.Loc{register(3), register(7), {Kind: lir.Slot, N: near}, {Kind: lir.Slot, N: far}}
	var pieces [][]byte
	for _, f := range avx512Forms() {
		for mix := range int(math.Pow(4, float64(1+len(f.args)))) {
			pieces = append(pieces, f.encode(AVX512{}, func(i int) lir.Loc { return places[mix>>(2*i)&3] }))
		}
	}
	slots, inFrame := []string{"0xc0", "0xe0", "0x4000", "0x4020"}, regexp.MustCompile(`\[rbp\+?([^]]*)\]`)
	for _, got := range disassemble(t, pieces) {
		strays := slices.ContainsFunc(inFrame.FindAllStringSubmatch(got, -1), func(m []string) bool { return !slices.Contains(slots, m[1]) })
		if strays || strings.Contains(got, "bad") {
			t.Fatal(got)
		}
	}
}

func TestAVX512Constants(t *testing.T) {
	in := func(t lir.Type, n int) *lir.Instr { return &lir.Instr{Type: t, Loc: register(n)} }
	count := &lir.Instr{Op: ir.Const, Type: lir.I32, Imm: 5}
	var pieces [][]byte
	var wants []string
	try := func(want string, op lir.Op, t lir.Type, args ...*lir.Instr) {
		a, instr := AVX512{}.NewAssembler(0).(avx512), &lir.Instr{Op: op, Type: t, Loc: register(2)}
		if copy(instr.Args[:], args); op == ir.Const {
			instr.Data = args[0].Data
		}
		a.Instr(instr)
		pieces, wants = append(pieces, a.text), append(wants, want)
	}
	for op, name := range map[lir.Op]string{ir.Shl: "vpsll", ir.ShrU: "vpsrl", ir.ShrS: "vpsra"} {
		try(name+"d zmm2,zmm17,0x5", op, lir.V32, in(lir.V32, 17), count)
		try(name+"q zmm2,zmm17,0x5", op, lir.V64, in(lir.V64, 17), count)
	}
	try("vpaddd zmm2,zmm3,DWORD BCST [const]", ir.Add, lir.V32, in(lir.V32, 3), filledWith(lir.V32, 7))
	try("vpaddq zmm2,zmm3,QWORD BCST [const]", ir.Add, lir.V64, filledWith(lir.V64, 7), in(lir.V64, 3))
	try("vpaddd zmm2,zmm3,ZMMWORD [const]", ir.Add, lir.V32, in(lir.V32, 3), filledWith(lir.V64, 7))
	try("vpbroadcastq zmm15,QWORD [const]; vpsubq zmm2,zmm15,zmm3", ir.Sub, lir.V64, filledWith(lir.V64, 7), in(lir.V64, 3))
	try("vpcmpnleud k2,zmm3,DWORD BCST [const]", ir.LtU, lir.M32, filledWith(lir.V32, 7), in(lir.V32, 3))
	try("vcmpge_oqpd k2,zmm3,QWORD BCST [const]", ir.FLe, lir.M64, filledWith(lir.V64, 7), in(lir.V64, 3))
	try("vmovdqu32 zmm2{k3}{z},zmm4", ir.Select, lir.V32, in(lir.M32, 3), in(lir.V32, 4), filledWith(lir.V32, 0))
	try("vpxord xmm2,xmm2,xmm2", ir.Const, lir.V32, filledWith(lir.V32, 0))
	try("kxorw k2,k0,k0", ir.Const, lir.M32, filledWith(lir.M32, 0))
	try("kxnorb k2,k0,k0", ir.Const, lir.M64, filledWith(lir.M64, math.MaxUint64))
	try("kmovw k2,WORD [const]", ir.Const, lir.M32, filledWith(lir.M64, math.MaxUint32))
	x, y, z := in(lir.V32, 2), in(lir.V32, 3), in(lir.V32, 4)
	try("vmovups zmm2,ZMMWORD [const]; vpermd zmm2,zmm2,zmm3", lir.Shuffle, lir.V32, y, y, evenWords)
	try("vmovups zmm15,ZMMWORD [const]; vpermd zmm2,zmm15,zmm2", lir.Shuffle, lir.V32, x, x, evenWords)
	try("vmovups zmm15,ZMMWORD [const]; vpermt2d zmm2,zmm15,zmm3", lir.Shuffle, lir.V32, x, y, evenWords)
	try("vmovups zmm14,ZMMWORD [const]; vpermi2d zmm14,zmm4,zmm2; vmovups zmm2,zmm14", lir.Shuffle, lir.V32, z, x, evenWords)
	for i, got := range disassemble(t, pieces) {
		if got != wants[i] {
			t.Errorf("got  %s\nwant %s", got, wants[i])
		}
	}
}
