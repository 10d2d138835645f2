package arm64

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// A transfer is a load or a store, in the form with a small displacement in bytes.
type transfer struct {
	op  opcode
	log int64 // of its size
}

// storeOf returns the store of the low bytes of a register.
func storeOf(class lir.Class, size int) transfer {
	log := int64(bits.TrailingZeros(uint(size)))
	return transfer{opcode(0x38000000).with(log, 30, 2).with(bit(class == vectors), 26, 1).with(log>>2, 23, 1), log}
}

// whole holds the stores of whole registers.
var whole = [...]transfer{scalars: storeOf(scalars, 8), vectors: storeOf(vectors, vectorBytes)}

// load returns the load that mirrors a store. It fills the rest of its register with zeros.
func (t transfer) load() transfer { return transfer{t.op | 1<<22, t.log} }

// signed returns the scalar load that extends by the sign instead, to 32 bits.
// Of a store, it returns the load that extends to 64.
func (t transfer) signed() transfer { return transfer{t.op | 1<<23, t.log} }

func (t transfer) size() int64 { return 1 << t.log }

// scaled returns the form whose displacement is a multiple of the size.
func (t transfer) scaled(disp int64) opcode { return (t.op | 1<<24).with(disp>>t.log, 10, 12) }

// indexed returns the form that adds a register, or that times the size.
func (t transfer) indexed(scaled bool) opcode { return (t.op | 0x00206800).with(bit(scaled), 12, 1) }

const (
	vld1r opcode = 0x4d40c800
	vld1  opcode = 0x0d408000 // of one lane
	vst1  opcode = 0x0d008000

	// The atomics all acquire and release, as those of Go and of amd64 do.
	ldaxr opcode = 0x885ffc00
	stlxr opcode = 0x8800fc00
)

var lseAtomics = [...]opcode{ir.AtomicAdd: 0xb8e00000, ir.AtomicSwap: 0xb8e08000, ir.AtomicCAS: 0x88e0fc00}

// transfer encodes a transfer between r and memory.
func (a *assembler) transfer(t transfer, r, base reg, disp int64) {
	switch {
	case disp&(t.size()-1) == 0 && uint64(disp>>t.log) < 1<<12:
		a.put(t.scaled(disp), r, base, 0)
	case -256 <= disp && disp < 256:
		a.put(t.op.with(disp, 12, 9), r, base, 0)
	default:
		a.put(t.indexed(false), r, base, a.loadInt(far, disp, true))
	}
}

// addShifted encodes d = x + y<<shift.
func (a *assembler) addShifted(d, x, y reg, shift uint8) reg {
	a.put(add.sized(true).with(int64(shift), 10, 6), d, x, y)
	return d
}

// displaced returns a register that holds r + disp: r itself, or else tmp1.
func (a *assembler) displaced(r reg, disp int64) reg {
	if disp == 0 {
		return r
	}
	a.addInt(0, true, tmp1, r, disp)
	return tmp1
}

// base returns a register with the address of an access, but for its displacement. It may use tmp1 and tmp2.
func (a *assembler) base(in *lir.Instr) reg {
	base := a.inReg(in.Args[0], tmp1)
	if in.Args[1] == nil {
		return base
	}
	return a.addShifted(tmp1, base, a.inReg(in.Args[1], tmp2), in.Shift)
}

// address is base with the displacement, for the instructions that can add nothing.
func (a *assembler) address(in *lir.Instr) reg { return a.displaced(a.base(in), in.Imm) }

// transferAt encodes a transfer between r and the address of an access.
func (a *assembler) transferAt(t transfer, r reg, in *lir.Instr) {
	if index := in.Args[1]; index != nil && in.Imm == 0 && (in.Shift == 0 || int64(in.Shift) == t.log) {
		a.put(t.indexed(in.Shift != 0), r, a.inReg(in.Args[0], tmp1), a.inReg(index, tmp2))
	} else {
		a.transfer(t, r, a.base(in), in.Imm)
	}
}

func (a *assembler) access(in *lir.Instr) {
	x, size := in.Args[2], in.Mem.Size()
	switch {
	case in.Op == lir.Gather || in.Op == lir.Scatter || in.Op == lir.StoreMasked:
		a.laneByLane(in)
	case in.Op == ir.Store && x.Type.IsScalar():
		a.transferAt(storeOf(scalars, size), a.orZero(x, tmp0), in)
	case in.Op == lir.StoreFirst:
		a.transferAt(storeOf(vectors, size), a.inReg(x, vtmp0), in)
	case in.Op == ir.Store:
		r := a.inReg(x, vtmp0)
		for bytes := 2; bytes >= size; bytes /= 2 {
			a.put(vxtn.to(int64(bytes)), vtmp0, r, 0)
			r = vtmp0
		}
		a.transferAt(storeOf(vectors, min(4*size, vectorBytes)), r, in)
	case in.Op.IsAtomic():
		a.atomic(in)
	default:
		a.define(in, a.read(in))
	}
}

// read encodes a load, and returns the register that it leaves the result in.
func (a *assembler) read(in *lir.Instr) reg {
	size, signed := in.Mem.Size(), in.Mem == ir.MemS8 || in.Mem == ir.MemS16
	if in.Type.IsScalar() {
		d, t := home(in, tmp0), storeOf(scalars, size).load()
		if signed {
			t = t.signed()
		} else if in.Op == lir.LoadSigned {
			t = storeOf(scalars, size).signed()
		}
		a.transferAt(t, d, in)
		return d
	}
	d, extend := home(in, vtmp0), vuxtl
	if in.Op == lir.LoadSplat {
		a.put(vld1r.with(bit(in.Type.Wide()), 10, 1), d, a.address(in), 0)
		return d
	}
	if signed {
		extend = vsxtl
	}
	a.transferAt(storeOf(vectors, min(4*size, vectorBytes)).load(), d, in)
	if in.Op == lir.LoadFloat16 {
		a.put(vfcvtl&^double, d, d, 0)
		return d
	}
	for ; size < 4; size *= 2 {
		a.put(extend.from(int64(size)), d, d, 0)
	}
	return d
}

// laneByLane encodes a Gather, Scatter or StoreMasked, for which NEON has no
// instruction. Lanes outside the mask go to an idle part of the frame instead
// of their address, which takes no jump that could be mispredicted.
func (a *assembler) laneByLane(in *lir.Instr) {
	mask, size := in.Args[3], in.Mem.Size()
	masked := !mask.Filled(-1)
	if masked {
		a.maskBits(tmp0, mask)
		a.addInt(0, true, tmp3, frameReg, frame.Registers)
	}
	locate := a.laneAddresses(in)
	op, r := vld1, home(in, vtmp0)
	if in.Op != lir.Gather {
		op, r = vst1, a.inReg(in.Args[2], vtmp0)
	} else {
		if r == home(in.Args[1], vtmp1) {
			r = vtmp0
		}
		a.put(vzeros, r, 0, 0) // or it would wait for r's old value
	}
	for i := range vectorBytes / size {
		locate(i)
		if masked {
			own, _ := logicalImmediate(1<<i, false)
			a.put(tstImm|own, 0, tmp0, 0)
			a.put(csel.when(conditions[ir.Ne]), tmp2, tmp2, tmp3)
		}
		at := int64(i * size)
		a.put(op.with(at>>3, 30, 1).with(at>>2, 12, 1).with(bit(size == 8), 10, 1), r, tmp2, 0)
	}
	if in.Op == lir.Gather {
		a.define(in, r)
	}
}

// laneAddresses returns a function that puts the address of a lane into tmp2. It takes tmp1 and vtmp1.
func (a *assembler) laneAddresses(in *lir.Instr) func(lane int) {
	if in.Op == lir.StoreMasked {
		at := a.address(in)
		return func(lane int) { a.addInt(0, true, tmp2, at, int64(lane*in.Mem.Size())) }
	}
	base, index := a.displaced(a.inReg(in.Args[0], tmp1), in.Imm), a.inReg(in.Args[1], vtmp1)
	return func(lane int) {
		if in.Args[1].Type.Wide() {
			a.getLane(tmp2, lir.V64, index, lane)
		} else {
			a.put(vsmov.lane(lir.V32, lane), tmp2, index, 0)
		}
		a.addShifted(tmp2, base, tmp2, in.Shift)
	}
}

// atomic finds the old value in tmp0, since the result's register may still be needed as an operand.
func (a *assembler) atomic(in *lir.Instr) {
	wide := in.Type.Wide()
	sized := func(op opcode) opcode { return op.with(bit(wide), 30, 1) }
	at, x := a.address(in), a.inReg(in.Args[2], tmp2)
	stored := x
	if in.Op == ir.AtomicCAS {
		stored = a.inReg(in.Args[3], tmp3)
	}
	switch {
	case a.lse && in.Op == ir.AtomicCAS:
		a.copyReg(scalars, tmp0, x)
		a.put(sized(lseAtomics[in.Op]), stored, at, tmp0)
	case a.lse:
		a.put(sized(lseAtomics[in.Op]), tmp0, at, x)
	default:
		// No other access may come between the load and the store, or the store could fail for ever.
		retry := len(a.text)
		a.put(sized(ldaxr), tmp0, at, 0)
		switch in.Op {
		case ir.AtomicAdd:
			stored = tmp3
			a.put(add.sized(wide), stored, tmp0, x)
		case ir.AtomicCAS:
			a.put((add | subtracts | setsFlags).sized(wide), zero, tmp0, x)
			a.put(conditions[ir.Ne].jump().by(3), 0, 0, 0)
		}
		a.put(sized(stlxr), stored, at, far)
		a.put(cbnz.by(retry-len(a.text)), far, 0, 0)
	}
	a.define(in, tmp0)
}
